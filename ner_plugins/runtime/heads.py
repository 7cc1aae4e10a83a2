"""What each kind of model gives its `encode` function, and how it reads the result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding.cells import CellLayout
from ner_plugins.decoding.grid import MentionCounts
from ner_plugins.decoding.grid_decoder import GridDecoder
from ner_plugins.decoding.parser_decoder import Network, ParserDecoder
from ner_plugins.decoding.shared_parts import SharedPartsDecoder
from ner_plugins.decoding.tag_decoder import TagDecoder
from ner_plugins.features.token_batch import Words


class Head:
    """A subclass is built from values that JSON can hold, and arrays."""

    def inputs(self, lengths: Sequence[int]) -> Sequence[np.ndarray]:
        return ()

    def decode(
        self, network: Network, encoded: np.ndarray, sentences: Sequence[Words]
    ) -> list[Predictions]:
        raise NotImplementedError

    def in_documents(
        self, sentences: Sequence[Words], found: list[Predictions], documents: Sequence[int]
    ) -> list[Predictions]:
        """What `decode` found, given all the sentences of each document."""
        return found


class GridHead(Head):
    def __init__(self, counts: dict[str, Any], **settings: Any) -> None:
        kind = SharedPartsDecoder if "phrases" in settings else GridDecoder
        self.decoder = kind(counts=MentionCounts(**counts), **settings)

    def inputs(self, lengths: Sequence[int]) -> Sequence[np.ndarray]:
        return CellLayout(lengths, self.decoder.max_width).all_spans()

    def decode(
        self, network: Network, encoded: np.ndarray, sentences: Sequence[Words]
    ) -> list[Predictions]:
        return self.decoder(encoded, sentences)

    def in_documents(
        self, sentences: Sequence[Words], found: list[Predictions], documents: Sequence[int]
    ) -> list[Predictions]:
        return self.decoder.in_documents(sentences, found, documents)


class TagHead(Head):
    def __init__(self, labels: list[str], transitions: np.ndarray) -> None:
        self._decoder = TagDecoder(labels, transitions)

    def decode(
        self, network: Network, encoded: np.ndarray, sentences: Sequence[Words]
    ) -> list[Predictions]:
        return self._decoder(encoded, list(map(len, sentences)))


class ParserHead(Head):
    def __init__(self, labels: list[str], attention: str, history_dim: int) -> None:
        self._decoder = ParserDecoder(labels, attention, history_dim)

    def decode(
        self, network: Network, encoded: np.ndarray, sentences: Sequence[Words]
    ) -> list[Predictions]:
        return self._decoder(network, network("read", encoded), list(map(len, sentences)))


HEADS: dict[str, type[Head]] = {"grid": GridHead, "tags": TagHead, "parser": ParserHead}
