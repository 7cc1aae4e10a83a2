"""The scorer as an AllenNLP metric."""

from collections.abc import Iterable

import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric

from ner_plugins.core.document import Mention
from ner_plugins.evaluation.details import DetailScorer
from ner_plugins.evaluation.scoring import Scorer


@Metric.register("mention_f1")
class MentionF1(Metric):
    """Workers' counts are summed when the metric is reset, which all do at the end of an epoch.
    Until then each reports its own, so that no batch waits for another worker."""

    supports_distributed = True

    def __init__(self, per_label: bool = False) -> None:
        self._per_label = per_label
        self.reset()

    def __call__(self, gold: Iterable[Mention], predicted: Iterable[Mention]) -> None:
        """Count one sentence."""
        self._scorer.add_sentence(gold, predicted)

    def add_details(self, gold: Iterable[Mention], predicted: Iterable[Mention]) -> None:
        """Count codes and attributes too, for a model that gives them."""
        self._details.add(gold, predicted)

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        scorer, details = self._scorer, self._details
        if reset:
            self.reset()
        if reset and is_distributed():
            gathered = [(scorer, details)] * torch.distributed.get_world_size()
            torch.distributed.all_gather_object(gathered, (scorer, details))
            scorer, details = Scorer(), DetailScorer()
            for other, other_details in gathered:
                scorer.merge(other)
                details.merge(other_details)
        return scorer.metrics(self._per_label) | details.metrics()

    def reset(self) -> None:
        self._scorer, self._details = Scorer(), DetailScorer()
