"""One progress bar for the whole run, and one line an epoch."""

import sys
import time
from statistics import fmean
from typing import Any

from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback
from tqdm import tqdm

from ner_plugins.host.console import say

_EPOCHS_OF_PACE = 5


class Progress(TrainerCallback):
    """For the one worker that has the screen. The bar shows on a terminal only."""

    def on_start(self, trainer: GradientDescentTrainer, **_: Any) -> None:
        self._epochs, self._has_warned = trainer._num_epochs, False
        try:
            self._batches: int | None = len(trainer.data_loader)
        except TypeError:  # A loader that streams has no length.
            self._batches = None
        done = trainer._start_after_epochs_completed
        if done:
            _say(f"going on after epoch {done}")
        self._bar = tqdm(
            desc="training",
            total=self._batches and self._batches * self._epochs,
            initial=done * (self._batches or 0),
            unit=" batches",
            leave=False,
            disable=None,
        )
        self._epoch_start = time.monotonic()
        self._seconds: list[float] = []

    def on_batch(
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: list[Any],
        *_: Any,
        is_training: bool,
        **__: Any,
    ) -> None:
        if is_training:
            self._bar.update(len(batch_inputs))

    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **_: Any
    ) -> None:
        if (left_out := metrics.get("training_mentions_left_out")) and not self._has_warned:
            self._has_warned = True
            _say(
                f"warning: this model cannot express {left_out:,} of the training mentions and "
                "does not learn from them; `ner-plugins check` compares the models"
            )
        started, self._epoch_start = self._epoch_start, time.monotonic()
        is_scored = trainer._should_validate_this_epoch
        scores = tracked_scores(trainer, metrics, "validation_") if is_scored else []
        parts = [f"epoch {epoch + 1:{len(str(self._epochs))}}/{self._epochs}"]
        if "training_loss" in metrics:  # Not so where a checkpoint holds the epoch's last batch.
            parts.append(f"loss {metrics['training_loss']:8.4f}")
        self._seconds.append(self._epoch_start - started)
        parts += [*scores, tqdm.format_interval(self._seconds[-1])]
        is_stopping = trainer._metric_tracker.should_stop_early()
        if epoch + 1 < self._epochs and not is_stopping:
            parts.append(self._time_left(self._epochs - epoch - 1))
        _say("  ".join([*parts, "best"] if scores and metrics["best_epoch"] == epoch else parts))
        if is_stopping and epoch + 1 < self._epochs:
            _say(f"stopping early: no gain since epoch {metrics['best_epoch'] + 1}")

    def _time_left(self, epochs: int) -> str:
        """The first epoch is slow, since it also compiles kernels and fills caches."""
        first, *later = self._seconds
        if not later:
            return f"at most {tqdm.format_interval(epochs * first)} left"
        return f"{tqdm.format_interval(epochs * fmean(later[-_EPOCHS_OF_PACE:]))} left"

    def on_end(self, trainer: GradientDescentTrainer, **_: Any) -> None:
        self._bar.close()


def tracked_scores(
    trainer: GradientDescentTrainer, metrics: dict[str, Any], prefix: str
) -> list[str]:
    """The metrics that choose the best epoch, as far as `metrics` has them under the prefix."""
    names = [name for _, name in trainer._metric_tracker.tracked_metrics]
    return [f"{name} {metrics[prefix + name]:.4f}" for name in names if prefix + name in metrics]


def _say(line: str) -> None:
    say(line, sys.stderr)
