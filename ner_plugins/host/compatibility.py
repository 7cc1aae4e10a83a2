"""Repairs of AllenNLP 2.10.1 for today's libraries. No other module knows about versions."""

import warnings
from typing import Any

import numpy as np
import torch
from allennlp.common import cached_transformers
from allennlp.training.learning_rate_schedulers import (
    LearningRateScheduler,
    ReduceOnPlateauLearningRateScheduler,
)
from allennlp.training.optimizers import Optimizer

# Registering over it would put a line about that on screen at every start.
del LearningRateScheduler._registry[LearningRateScheduler]["reduce_on_plateau"]


@LearningRateScheduler.register("reduce_on_plateau")
class ReduceOnPlateau(ReduceOnPlateauLearningRateScheduler):
    """The host's scheduler, less the `verbose` argument that torch no longer takes."""

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        threshold_mode: str = "rel",
        threshold: float = 1e-4,
        cooldown: int = 0,
        min_lr: float | list[float] = 0,
        eps: float = 1e-8,
    ) -> None:
        self.lr_scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimizer,
            mode,  # type: ignore[arg-type]
            factor,
            patience,
            threshold,
            threshold_mode,  # type: ignore[arg-type]
            cooldown,
            min_lr,
            eps,
        )


_host_get_tokenizer = cached_transformers.get_tokenizer


def _get_tokenizer(model_name: str, add_special_tokens: bool = True, **options: Any) -> Any:
    """transformers once ignored `add_special_tokens` here, and now refuses it."""
    return _host_get_tokenizer(model_name, **options)


cached_transformers.get_tokenizer = _get_tokenizer

# The `cosine` scheduler leaves a numpy float in checkpoints. Weights-only loading stays on, and
# learns that one type.
_rebuild_scalar = np.float64(0).__reduce__()[0]
torch.serialization.add_safe_globals([_rebuild_scalar, np.dtype, type(np.dtype(np.float64))])  # type: ignore[list-item]

# No user can act on this, which the host's trainer draws.
IDLE_WARNINGS = r"`torch\.cuda\.amp\.autocast"
warnings.filterwarnings("ignore", message=IDLE_WARNINGS)
