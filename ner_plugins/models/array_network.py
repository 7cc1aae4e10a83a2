"""A model's network as the functions that `runtime/array_model.py` calls, fit to be traced."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import torch
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder

from ner_plugins.core.errors import InputError
from ner_plugins.models.mention_model import MentionModel
from ner_plugins.modules.embedders.character_cnn import CharacterCnn
from ner_plugins.modules.embedders.frozen_transformer import FrozenTransformer
from ner_plugins.modules.embedders.lexicon import LEXICON, LexiconEmbedder
from ner_plugins.modules.embedders.transformer import Transformer
from ner_plugins.modules.embedders.word_embedding import WordEmbedding
from ner_plugins.modules.encoders.bilstm import (
    BidirectionalLayer,
    CompiledBiLstm,
    Steps,
    input_gates,
    step,
)
from ner_plugins.runtime.array_model import Feature, is_by_word

_TRANSFORMERS = (Transformer, FrozenTransformer)
_EMBEDDERS = (WordEmbedding, CharacterCnn, LexiconEmbedder, *_TRANSFORMERS)


class NotExportable(InputError):
    def __init__(self, part: object) -> None:
        super().__init__(f"a model.ner cannot hold the model's {type(part).__name__}")


def embedders_of(model: MentionModel) -> dict[str, torch.nn.Module]:
    """By their indexers' keys, in the order in which their vectors are joined."""
    if type(model.text_field_embedder) is not BasicTextFieldEmbedder:
        raise NotExportable(model.text_field_embedder)
    embedders = dict(sorted(model.text_field_embedder._token_embedders.items()))
    for embedder in embedders.values():
        if type(embedder) not in _EMBEDDERS:
            raise NotExportable(embedder)
    if sum(isinstance(embedder, _TRANSFORMERS) for embedder in embedders.values()) > 1:
        raise InputError("a model.ner cannot hold two transformers")
    if hasattr(model, "encoder") and type(model.encoder) is not CompiledBiLstm:
        raise NotExportable(model.encoder)
    return embedders | ({LEXICON: model.lexicon} if getattr(model, "lexicon", None) else {})


class ArrayNetwork(torch.nn.Module):
    def __init__(self, model: MentionModel, features: Mapping[str, Feature]) -> None:
        super().__init__()
        self.model, self._embedders, self._features = model, embedders_of(model), features
        self._sided = getattr(model, "lexicon", None)
        self._tables = self._sided.pooling.sides if self._sided else 1

    def function(self, name: str) -> Any:
        direction, _, part = name.partition("_")
        if part in ("gates", "step"):
            lstm = getattr(self._first_layer(), f"{direction}s")
            return partial(input_gates if part == "gates" else step, lstm)
        return getattr(self if hasattr(self, name) else self.model.parser, name)

    def transformer(self, pieces: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor]:
        [embedder] = [each for each in self._embedders.values() if isinstance(each, _TRANSFORMERS)]
        return (embedder.read(pieces, mask),)

    def embed(self, word_of: torch.Tensor, *arrays: torch.Tensor) -> tuple[torch.Tensor, ...]:
        remaining, all_by_word = iter(arrays), all(map(is_by_word, self._features.values()))
        tables: list[list[torch.Tensor]] = [[] for _ in range(self._tables)]
        for key, embedder in self._embedders.items():
            vectors = _vectors(embedder, remaining, word_of.shape[0])
            if is_by_word(self._features[key]) and not all_by_word:
                vectors = [vectors[0][word_of]]
            for side, table in enumerate(tables):
                table += [vectors[side]] if embedder is self._sided else vectors
        return tuple(torch.cat(table, 1) for table in tables)

    def encode(self, rows: torch.Tensor, *arrays: torch.Tensor) -> tuple[torch.Tensor]:
        steps, head_inputs = Steps(*arrays[:4]), arrays[4 : -self._tables]
        inputs = [table[rows] for table in arrays[-self._tables :]]
        states = self._first_layer().with_torch(inputs[0], inputs[-1], steps)
        return (self.model.encode_rest(states, steps, *head_inputs),)

    def encode_rest(self, states: torch.Tensor, *arrays: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.model.encode_rest(states, Steps(*arrays[:4]), *arrays[4:]),)

    def _first_layer(self) -> BidirectionalLayer:
        return next(each for each in self.model.modules() if isinstance(each, BidirectionalLayer))


def _vectors(
    embedder: torch.nn.Module, arrays: Iterator[torch.Tensor], tokens: int
) -> list[torch.Tensor]:
    """Takes as many arrays as the embedder's feature gives."""
    if isinstance(embedder, WordEmbedding):
        return [embedder.look_up(*islice(arrays, 2))]
    if isinstance(embedder, CharacterCnn):
        return [embedder.read(next(arrays))]
    if isinstance(embedder, LexiconEmbedder):
        trained, known, first, last = islice(arrays, 4)
        return embedder.pooled(trained, known, first, last, tokens)
    return [next(arrays)]
