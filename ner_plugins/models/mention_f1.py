"""The scorer as an AllenNLP metric."""

from collections.abc import Iterable

import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric

from ner_plugins.core.document import Mention
from ner_plugins.evaluation.scoring import Scorer


@Metric.register("mention_f1")
class MentionF1(Metric):
    """Workers' counts are summed when the metric is reset, which all do at the end of an epoch.
    Until then each reports its own, so that no batch waits for another worker."""

    supports_distributed = True

    def __init__(self, per_label: bool = False) -> None:
        self._per_label = per_label
        self._scorer = Scorer()

    def __call__(self, gold: Iterable[Mention], predicted: Iterable[Mention]) -> None:
        """Count one sentence."""
        self._scorer.add_sentence(gold, predicted)

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        scorer = self._scorer
        if reset:
            self.reset()
        if reset and is_distributed():
            scorers = [scorer] * torch.distributed.get_world_size()
            torch.distributed.all_gather_object(scorers, scorer)
            scorer = Scorer()
            for other in scorers:
                scorer.merge(other)
        return scorer.metrics(self._per_label)

    def reset(self) -> None:
        self._scorer = Scorer()
