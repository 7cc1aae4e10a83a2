"""A threshold chosen after training: the least score of the mentions that a model gives."""

from collections.abc import Sequence
from dataclasses import replace

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding.grid_decoder import GridDecoder
from ner_plugins.features.token_batch import Words
from ner_plugins.runtime.pipeline import Pipeline


def with_threshold(pipeline: Pipeline, decoder: object, threshold: float | None) -> Pipeline:
    """A grid's `decoder` is changed, so that a lower threshold finds more. The CRF and the parser
    choose one analysis of a sentence, from which a threshold can only take away."""
    if threshold is None:
        return pipeline
    pipeline.rescorer.least_chance = threshold
    if isinstance(decoder, GridDecoder):
        calibration = pipeline.rescorer.calibration
        raw = calibration.raw(threshold) if calibration else threshold
        decoder.set_thresholds(raw, raw)

    def predict(sentences: Sequence[Words], documents: Sequence[int]) -> list[Predictions]:
        return [
            [(mention, score) for mention, score in predictions if score >= threshold]
            for predictions in pipeline.predict(sentences, documents)
        ]

    return replace(pipeline, predict=predict)
