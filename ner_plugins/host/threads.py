"""Keeping torch fast while other programs use some of the cores.

On Linux its threads spin for milliseconds at the end of each operation. That takes the core from
the very thread that they wait for, and a small model runs several times slower than on one thread.
GOMP_SPINCOUNT would mend it, but is read when torch loads, which is before any plugin. libgomp's
manual gives another way: it spins only briefly once it manages more threads than there are cores.
"""

import os
import sys
import threading

import torch


def _hold_idle_team() -> None:
    # Large enough to run in parallel. The team then sleeps for as long as this thread lives.
    torch.zeros(1 << 17).add_(1)
    threading.Event().wait()


_is_chosen = "OMP_WAIT_POLICY" in os.environ or "GOMP_SPINCOUNT" in os.environ
if sys.platform == "linux" and torch.get_num_threads() > 1 and not _is_chosen:
    # torch counts physical cores and libgomp logical ones, so one more team may not be enough.
    for _ in range(len(os.sched_getaffinity(0)) // torch.get_num_threads()):
        threading.Thread(target=_hold_idle_team, name="idle-team", daemon=True).start()
