"""The run that our recipes ask for: the host's, readable on screen and exact across workers."""

import sys
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import is_distributed
from allennlp.training.util import evaluate

from ner_plugins.archives.card import DETAILS_KEY
from ner_plugins.host.console import QUIET_TRAINING, host_bars, quiet_console, say
from ner_plugins.models.mention_model import MentionModel
from ner_plugins.modules.described import description_of
from ner_plugins.runtime.details_file import write_details
from ner_plugins.training.distributed import EveryWeightAccelerator, workers_on_machine
from ner_plugins.training.held_out import HeldOut
from ner_plugins.training.patience import WaitForFirstScore
from ner_plugins.training.progress import Progress, tracked_scores
from ner_plugins.training.run_plan import PLAN_KEYS, RunPlan


@TrainModel.register(QUIET_TRAINING, constructor="from_partial_objects")
class Training(TrainModel):
    _plan: RunPlan | None = None

    @classmethod
    def from_params(cls, params: Params, **extras: Any) -> Training:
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
        if plan := _plan_in(params):
            params = Params(deepcopy(plan.main_config()))
        with host_bars(file=sys.stderr, leave=False, disable=None):
            training = super().from_params(params, **extras)
        training._plan = plan
        return training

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
        if scores := tracked_scores(self.trainer, metrics, "best_validation_"):
            epoch = metrics["best_epoch"] + 1
            say(f"best on validation: {', '.join(scores)}, in epoch {epoch}", sys.stdout)
        with host_bars(disable=True):
            if self._plan:
                scores_of_model = self._adjust_and_judge(self._plan)
                metrics |= {f"best_validation_{key}": each for key, each in scores_of_model.items()}
            if isinstance(self.model, MentionModel):
                write_details(self.model.detailer, Path(self.serialization_dir))
                if self.model.detailer:
                    metrics[DETAILS_KEY] = self.model.detailer.summary()
            super().finish(metrics)
        if scores := tracked_scores(self.trainer, metrics, "test_"):
            say(f"on test: {', '.join(scores)}", sys.stdout)
        say(f"writing {Path(self.serialization_dir, 'model.tar.gz')}", sys.stdout)

    def _adjust_and_judge(self, plan: RunPlan) -> dict[str, float]:
        folder, held_out = Path(self.serialization_dir), HeldOut(plan, self.model)
        held_out.adjust_model()
        if plan.codes or plan.attributes:
            held_out.add_details()
        saved, own = description_of(self.model.vocab), self.model.description
        saved.threshold, saved.rescoring = own.threshold, own.rescoring
        self.model.vocab.save_to_files(folder / "vocabulary")
        plan.close()
        return held_out.judge(folder)


def _plan_in(params: Params) -> RunPlan | None:
    options = {key: params.pop(key) for key in PLAN_KEYS if key in params}
    if is_distributed() and options.pop("folds", None) and torch.distributed.get_rank() == 0:
        say("a distributed run has no folds; it holds out its validation data", sys.stderr)
    if not any(options.values()):
        return None
    return RunPlan(deepcopy(params.as_dict(quiet=True)), **options)
