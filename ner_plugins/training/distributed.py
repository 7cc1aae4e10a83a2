"""Keeping workers in step: each takes as many batches, and each batch reaches every weight."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from allennlp.common.util import is_distributed
from allennlp.data import BatchSampler, DataLoader, DatasetReader, Instance
from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.models import Model
from allennlp.nn.parallel import DdpWrappedModel, TorchDdpAccelerator
from allennlp.nn.util import dist_reduce
from torch.nn.parallel import DistributedDataParallel
from torch.utils import data

from ner_plugins.core.errors import InputError

Batches = Callable[[Sequence[Instance]], Iterable[list[int]]]


def workers_on_machine() -> int:
    return int(os.environ["ALLENNLP_PROCS_PER_NODE"]) if is_distributed() else 1


@DataLoader.register("even_batches")
class EvenBatchLoader(MultiProcessDataLoader):
    """The host ends an epoch when the first worker runs out, and drops what the others have left.
    It also sets each worker's learning rates by that worker's own count of batches."""

    def __init__(self, reader: DatasetReader, data_path: Any, **kwargs: Any) -> None:
        super().__init__(reader, data_path, **kwargs)
        if self.max_instances_in_memory is not None:
            raise InputError(
                "workers cannot agree on their batches while they stream; leave out "
                "`max_instances_in_memory`, or set the loader's `type` to multiprocess, which "
                "drops what is left over"
            )
        sampler = self.batch_sampler  # type: ignore[has-type]
        batches = self._plain_batches if sampler is None else sampler.get_batch_indices
        self.batch_sampler = _EvenSampler(batches, self._instances)
        if not len(self):
            raise InputError("has too few sentences for every worker; use fewer workers", data_path)

    def _plain_batches(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        order = torch.randperm(len(instances)).tolist() if self.shuffle else range(len(instances))
        return data.BatchSampler(order, self.batch_size, self.drop_last)


class _EvenSampler(BatchSampler):
    def __init__(self, batches: Batches, instances: Sequence[Instance]) -> None:
        self._batches = batches
        # Agreed now, as later only the worker that draws the progress bar may ask.
        self._count = _fewest(len(list(batches(instances))))

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        return self._count

    def get_batch_indices(self, instances: Sequence[Instance]) -> list[list[int]]:
        """A worker with a batch too many joins its two smallest."""
        batches = list(self._batches(instances))
        for _ in range(len(batches) - _fewest(len(batches))):
            smallest = min(batches, key=len)
            batches.remove(smallest)
            min(batches, key=len).extend(smallest)
        return batches


def _fewest(count: int) -> int:
    return dist_reduce(count, torch.distributed.ReduceOp.MIN)


class EveryWeightAccelerator(TorchDdpAccelerator):
    """torch waits for every weight's gradient, and a batch need not use them all: it may match no
    lexicon word, or hold no mention."""

    def wrap_model(self, model: Model) -> tuple[Model, DdpWrappedModel]:
        model.register_forward_hook(_reach_every_weight)
        # Our buffers are constant, and whole tables of vectors: too much to send at each step.
        buffers = [name for name, _ in model.named_buffers()]
        DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(model, buffers)
        return super().wrap_model(model)


def _reach_every_weight(model: Model, _inputs: Any, outputs: dict[str, Any]) -> None:
    if model.training:
        nothing = sum(weight.flatten()[:0].sum() for weight in model.parameters())
        outputs["loss"] = outputs["loss"] + nothing
