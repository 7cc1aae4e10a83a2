import importlib
import sys
import threading

import pytest
import torch

from ner_plugins.host import threads


@pytest.mark.skipif(sys.platform != "linux", reason="the spinning is libgomp's")
@pytest.mark.parametrize(
    ("count", "cores", "chosen", "teams"),
    [(4, 4, None, 1), (4, 8, None, 2), (1, 8, None, 0), (4, 4, "OMP_WAIT_POLICY", 0)],
)
def test_idle_teams_take_the_threads_past_the_cores(monkeypatch, count, cores, chosen, teams):
    started = []
    monkeypatch.setattr(threading.Thread, "start", lambda thread: started.append(thread.daemon))
    monkeypatch.setattr(torch, "get_num_threads", lambda: count)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores))
    monkeypatch.setattr("os.environ", {chosen: "active"} if chosen else {})
    importlib.reload(threads)
    assert started == [True] * teams
