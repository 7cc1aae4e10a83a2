"""Imported once by the server that forks our test processes, so that each starts in no time."""

import contextlib

import numba
from allennlp.commands import train

import tests.training.processes  # noqa: F401

with contextlib.suppress(ImportError):  # Today's optimizers import this at first use.
    import torch._dynamo  # noqa: F401

# Numba sets itself up at the first call.
numba.njit(lambda: None)()
# Ours is loaded, and each worker would import all other plugins anew.
train.import_plugins = lambda: None
