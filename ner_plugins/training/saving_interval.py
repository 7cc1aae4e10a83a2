"""Validating and saving only now and then, where the weights are large and an epoch is short."""

from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback


@TrainerCallback.register("saving_interval")
class SavingInterval(TrainerCallback):
    """Only each `epochs`-th epoch and the last are scored, and may be written as the best or as a
    checkpoint. The host's `should_validate_callback` may miss the last."""

    def __init__(self, serialization_dir: str, epochs: int) -> None:
        super().__init__(serialization_dir)
        if epochs < 1:
            raise ConfigurationError(f"a saving_interval of {epochs} epochs; give 1 or more")
        self._epochs = epochs

    def on_batch(self, trainer: GradientDescentTrainer, *_: Any, **__: Any) -> None:
        epoch = trainer._epochs_completed + 1
        is_due = epoch % self._epochs == 0 or epoch == trainer._num_epochs
        trainer._should_validate_this_epoch = is_due
        # It counts validations, and after --recover it names the best epoch by that count.
        trainer._metric_tracker._epoch_number = trainer._epochs_completed
        if trainer._checkpointer:
            trainer._checkpointer._save_completed_epochs = is_due
