"""Checkpoints from which a run goes on, at whatever moment it is killed."""

import io
import shutil
from pathlib import Path
from typing import Any

import torch
from allennlp.training import Checkpointer, GradientDescentTrainer
from allennlp.training.trainer import TrainerCheckpoint

from ner_plugins.core.files import UNFINISHED, PathLike, atomic_output
from ner_plugins.training.distributed import workers_on_machine


@Checkpointer.register("atomic")
class AtomicCheckpointer(Checkpointer):
    @property
    def _is_primary(self) -> bool:
        # Each machine keeps a folder of its own, so each must clear out old checkpoints.
        return self._rank % workers_on_machine() == 0

    def save_checkpoint(self, trainer: GradientDescentTrainer) -> None:
        if (checkpoint := trainer.get_checkpoint_state()) is not None:
            weights, state = checkpoint
            moment = state["epochs_completed"], state["batches_in_epoch_completed"]
            is_validated = moment[1] == 0 and trainer._should_validate_this_epoch
            state["is_best"] = is_validated and trainer._metric_tracker.is_best_so_far()
            state["random_state"] = torch.get_rng_state()
            # The host finds a checkpoint by its weights, so they come last.
            _save(state, self._training_state_path(*moment))
            _save(weights, self._model_state_path(*moment))
        # The host leaves files that exist alone, and removes older ones.
        super().save_checkpoint(trainer)

    def load_checkpoint(self) -> TrainerCheckpoint | None:
        if self._is_primary:
            for leftover in Path(self._serialization_dir).glob(f"{UNFINISHED}*"):
                shutil.rmtree(leftover)
        if (checkpoint := super().load_checkpoint()) is not None:
            torch.set_rng_state(checkpoint.trainer_state["random_state"])
            if not self.state_is_sharded:
                self._restore_best(*checkpoint)
        return checkpoint

    def _restore_best(self, weights: dict[str, Any], state: dict[str, Any]) -> None:
        """The host writes the best weights after the checkpoint, and may not have got there."""
        best = Path(self._serialization_dir, "best.th")
        if state["is_best"] and self._is_primary:
            averages = state.get("moving_average", {}).get("shadows", {})
            averages = {name.removeprefix("module."): each for name, each in averages.items()}
            _save(weights | averages, best)
        if state["is_best"] or best.exists():
            state["best_model_filename"] = str(best)


def _save(content: dict[str, Any], path: PathLike) -> None:
    with atomic_output(path) as scratch:
        # Where torch's own write fails it gives no reason.
        torch.save(content, buffer := io.BytesIO())
        scratch.write_bytes(buffer.getbuffer())
