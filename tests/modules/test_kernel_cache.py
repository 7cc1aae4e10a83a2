"""Numba's cache, where the package's own folder cannot hold it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

PROGRAM = """
import numpy as np
from ner_plugins.kernels import grid as grid_kernels
ones = [np.ones(shape, np.float32) for shape in ((1, 4, 2), (1, 2), (1, 2))]
scores = grid_kernels.forward(*ones, np.ones(1, int))
print(scores.item(), len(grid_kernels.forward.stats.cache_hits))
"""


@pytest.fixture(autouse=True)
def install_that_takes_no_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "ner_plugins", tmp_path / "ner_plugins", ignore=ignored)
    # A file in the folder's place stops even root, whom permissions do not.
    (tmp_path / "ner_plugins/kernels/__pycache__").touch()


def test_a_home_that_takes_none_either(tmp_path):
    (home := tmp_path / "home").touch()
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    shown = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment)
    assert shown.split() == [b"8.0", b"0"]


def test_two_processes_start_at_once_and_share_the_homes_cache(tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def start():
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)

    assert [process.communicate()[0].split()[0] for process in (start(), start())] == [b"8.0"] * 2
    assert start().communicate()[0].split() == [b"8.0", b"1"]
    assert any(tmp_path.rglob("*.nbi"))
