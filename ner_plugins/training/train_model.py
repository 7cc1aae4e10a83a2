"""The run that our recipes ask for: the host's, readable on screen and exact across workers."""

import sys
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import is_distributed
from allennlp.training.util import evaluate

from ner_plugins.host.console import QUIET_TRAINING, host_bars, quiet_console, say
from ner_plugins.training.distributed import EveryWeightAccelerator, workers_on_machine
from ner_plugins.training.patience import WaitForFirstScore
from ner_plugins.training.progress import Progress, tracked_scores


@TrainModel.register(QUIET_TRAINING, constructor="from_partial_objects")
class Training(TrainModel):
    @classmethod
    def from_params(cls, params: Params, **extras: Any) -> "Training":
        if is_distributed():
            # A worker sets up its log before it has loaded the plugin.
            quiet_console()
            torch.set_num_threads(max(1, torch.get_num_threads() // workers_on_machine()))
            for name in ("data_loader", "validation_data_loader"):
                if params.get(name, None) is not None:
                    params[name].setdefault("type", "even_batches")
            extras["ddp_accelerator"] = extras["ddp_accelerator"] or EveryWeightAccelerator(
                local_rank=extras["local_rank"], cuda_device=params["trainer"]["cuda_device"]
            )
        with host_bars(file=sys.stderr, leave=False, disable=None):
            return super().from_params(params, **extras)

    def run(self) -> dict[str, Any]:
        self.trainer._callbacks.append(WaitForFirstScore(self.serialization_dir))
        if self.trainer._primary:
            self.trainer._callbacks.append(Progress(self.serialization_dir))
        with host_bars(disable=True):
            metrics = super().run()
            if self.evaluate_on_test and self.evaluation_data_loader and not self.trainer._primary:
                # The host evaluates in the first worker alone, which holds only its share.
                evaluate(self.model, self.evaluation_data_loader, self.trainer.cuda_device)
        return metrics

    def finish(self, metrics: dict[str, Any]) -> None:
        with host_bars(disable=True):
            super().finish(metrics)
        if scores := tracked_scores(self.trainer, metrics, "best_validation_"):
            epoch = metrics["best_epoch"] + 1
            say(f"best on validation: {', '.join(scores)}, in epoch {epoch}", sys.stdout)
        if scores := tracked_scores(self.trainer, metrics, "test_"):
            say(f"on test: {', '.join(scores)}", sys.stdout)
        say(f"writing {Path(self.serialization_dir, 'model.tar.gz')}", sys.stdout)
