"""Token embedders that describe a Chinese character by its glyph or by its components.

Both keep a fixed table with a row for each entry of a vocabulary namespace. The table is saved with
the weights, so an archive needs no `pretrained_file`.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders import TokenEmbedder

from ner_plugins.resources.character_tables import read_character_table
from ner_plugins.resources.vector_files import read_glyph_features, standardised

logger = logging.getLogger(__name__)


class _CharacterTableEmbedder(TokenEmbedder):
    """The table's characters join the namespace, so those that training never saw keep their rows.
    Every other token has a row of zeros."""

    table: torch.Tensor

    def __init__(self, vocab: Vocabulary, vocab_namespace: str, embedding_dim: int) -> None:
        super().__init__()
        if vocab_namespace not in vocab.get_namespaces():
            raise ConfigurationError(
                f"no token indexer fills the namespace {vocab_namespace!r}; give this embedder "
                f'the indexer {{"type": "single_id", "namespace": "{vocab_namespace}"}}'
            )
        self._namespace, self._embedding_dim = vocab_namespace, embedding_dim
        self.register_buffer("table", torch.empty(0))

    def _fill(
        self, vocab: Vocabulary, rows: Mapping[str, Sequence[int] | np.ndarray], dtype: type
    ) -> None:
        seen = vocab.get_token_to_index_vocabulary(self._namespace)
        logger.info(
            f"{sum(token in rows for token in seen)} of {len(seen)} tokens are in the table"
        )
        ids = vocab.add_tokens_to_namespace(list(rows), self._namespace)
        shape = vocab.get_vocab_size(self._namespace), max(map(len, rows.values()))
        table: np.ndarray = np.zeros(shape, dtype)
        for index, row in zip(ids, rows.values(), strict=True):
            table[index, : len(row)] = row
        self.table = torch.from_numpy(table)

    def _rows(self, tokens: torch.Tensor) -> torch.Tensor:
        if not len(self.table):
            raise ConfigurationError(f"{type(self).__name__} needs a pretrained_file")
        # The namespace may have grown since; its new tokens get the row of padding.
        return self.table[tokens.masked_fill(tokens >= len(self.table), 0)]

    def _load_from_state_dict(self, state: Any, prefix: str, *arguments: Any) -> None:
        # Built without its file, the embedder learns the table's shape and type only now.
        if f"{prefix}table" in state:
            self.table = torch.empty_like(state[f"{prefix}table"], device=self.table.device)
        super()._load_from_state_dict(state, prefix, *arguments)

    def get_output_dim(self) -> int:
        return self._embedding_dim


@TokenEmbedder.register("glyph")
class GlyphEmbedder(_CharacterTableEmbedder):
    """A learnt projection of frozen glyph features.

    `pretrained_file` is the output of `ner-plugins vectors glyphs`, or other vectors of characters
    with `feature_dim` numbers each.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        pretrained_file: str | None = None,
        vocab_namespace: str = "glyphs",
        feature_dim: int = 512,
    ) -> None:
        super().__init__(vocab, vocab_namespace, embedding_dim)
        self.projection = torch.nn.Linear(feature_dim, embedding_dim)
        if pretrained_file:
            self._fill(vocab, standardised(read_glyph_features(pretrained_file)), np.float32)
            if self.table.shape[1] != feature_dim:
                raise ConfigurationError(
                    f"{pretrained_file} has {self.table.shape[1]} features a character, not "
                    f"{feature_dim}; set feature_dim to that"
                )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.projection(self._rows(tokens))


@TokenEmbedder.register("components")
class ComponentEmbedder(_CharacterTableEmbedder):
    """The mean of learnt vectors for a character's components or, with `radicals`, its radical.

    `pretrained_file` is Make Me a Hanzi's dictionary, a table in JWE's format or, for radicals,
    Unihan.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        pretrained_file: str | None = None,
        vocab_namespace: str = "components",
        radicals: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(vocab, vocab_namespace, embedding_dim)
        part_namespace = f"{vocab_namespace}_{'radicals' if radicals else 'parts'}"
        if pretrained_file:
            table = read_character_table(pretrained_file, radicals, encoding)
            rows = {
                character: vocab.add_tokens_to_namespace(list(parts), part_namespace)
                for character, parts in table.items()
            }
            self._fill(vocab, rows, np.int64)
        self.parts = torch.nn.Embedding(vocab.get_vocab_size(part_namespace), embedding_dim, 0)
        torch.nn.init.xavier_uniform_(self.parts.weight.data[1:])

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        parts = self._rows(tokens)
        present = (parts != 0).unsqueeze(-1)
        return (self.parts(parts) * present).sum(-2) / present.sum(-2).clamp(min=1)
