"""All that a `model.ner` says of its model, and the pipeline that this describes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ner_plugins.archives.rescoring import Rescoring
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import Predictions
from ner_plugins.details.detailer import Detailer
from ner_plugins.details.storing import detailer_from
from ner_plugins.features.token_batch import Words
from ner_plugins.runtime.array_model import FEATURES, ArrayModel
from ner_plugins.runtime.heads import HEADS
from ner_plugins.runtime.onnx_network import OnnxNetwork, thread_count
from ner_plugins.runtime.pipeline import Pipeline
from ner_plugins.runtime.rescorer import Rescorer
from ner_plugins.runtime.thresholds import with_threshold

# A `kind`, which is a key of `FEATURES` or `HEADS`, and the `settings` that build it.
Part = dict[str, Any]

SMALLEST_WINDOW = 8


@dataclass(frozen=True)
class StoredModel:
    card: dict[str, Any]
    segmenter: dict[str, Any]
    window: int
    non_breaking: list[str]
    features: dict[str, Part]
    head: Part
    functions: dict[str, dict[str, Any]]
    rescoring: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] | None = None

    def pipeline(self, threshold: float | None = None) -> Pipeline:
        if self.window < SMALLEST_WINDOW:
            raise ValueError(f"a window of {self.window} tokens")
        features = {key: built(part, FEATURES) for key, part in self.features.items()}
        network = OnnxNetwork(self.functions)
        head = built(self.head, HEADS)
        model = ArrayModel(features, network, head, "encode_rest" in self.functions, thread_count())
        segmenter, non_breaking = Segmenter(**self.segmenter), set(self.non_breaking)
        rescorer = Rescorer(Rescoring.from_dict(self.rescoring))

        def predict(sentences: Sequence[Words], documents: Sequence[int]) -> list[Predictions]:
            return rescorer(sentences, head.in_documents(sentences, model(sentences), documents))

        detailer = detailer_from(self.details) if self.details else Detailer()
        pipeline = Pipeline(
            segmenter,
            self.window,
            non_breaking,
            predict,
            model.reads_context,
            rescorer,
            detailer.for_labels(self.card["labels"]),
            model.frozen_encoder,
        )
        return with_threshold(pipeline, getattr(head, "decoder", None), threshold)


def built(part: Part, kinds: dict[str, Any]) -> Any:
    return kinds[part["kind"]](**part["settings"])
