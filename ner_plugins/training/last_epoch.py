"""Keeping the last epoch, where the held-out score is too noisy to choose one."""

from typing import Any

from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback


@TrainerCallback.register("keep_last_epoch")
class KeepLastEpoch(TrainerCallback):
    """Each epoch is still scored, but takes the place of those before it whatever its score."""

    def on_batch(self, trainer: GradientDescentTrainer, *_: Any, **__: Any) -> None:
        trainer._metric_tracker._best_so_far = None
