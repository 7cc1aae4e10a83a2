"""Measuring a frozen transformer's layers on the training text, before the first step."""

from itertools import islice
from typing import Any

import numpy as np
import torch
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer
from allennlp.training.callbacks import TrainerCallback

from ner_plugins.core.contexts import sample_of
from ner_plugins.modules.embedders.frozen_transformer import frozen_transformer_in

# Enough to know a dimension's mean to a few hundredths of its spread.
_SAMPLE_TOKENS = 2500
# A loader that streams may have more than memory holds.
_MOST_PASSAGES = 50_000


@TrainerCallback.register("standardise_transformer")
class StandardiseTransformer(TrainerCallback):
    """A model that goes on from a checkpoint or an archive keeps the measures that it has."""

    def on_start(self, trainer: GradientDescentTrainer, **_: Any) -> None:
        embedder = frozen_transformer_in(trainer.model)
        if embedder is None or embedder.is_standardised:
            return
        instances = islice(trainer.data_loader.iter_instances(), _MOST_PASSAGES)
        texts = dict.fromkeys(each["batch"].passage.whole for each in instances)
        excerpts = [excerpt for excerpt, _, _ in sample_of(texts, _SAMPLE_TOKENS)]
        vectors = np.concatenate(embedder.layer_vectors(excerpts))
        sample = torch.from_numpy(vectors).to(embedder.means.device)
        count = dist_reduce_sum(len(sample))
        means = dist_reduce_sum(sample.sum(0)) / count
        embedder.standardise(means, dist_reduce_sum((sample - means).square().sum(0)) / count)
