"""Early stopping that waits for a model to start learning."""

from typing import Any

from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback


class WaitForFirstScore(TrainerCallback):
    """On a small corpus F1 stays at zero for many epochs. These use up no patience."""

    def on_epoch(self, trainer: GradientDescentTrainer, **_: Any) -> None:
        if trainer._metric_tracker._best_so_far == 0:
            trainer._metric_tracker._epochs_with_no_improvement = 0
