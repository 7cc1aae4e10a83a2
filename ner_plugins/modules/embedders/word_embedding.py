"""Word embeddings that keep the pretrained vectors of words that training never saw.

    e(w) = P·v(w) + t(w)

v is the whole pretrained table, frozen and stored with the weights. P is learnt, so unseen words
move with the seen ones. t is learnt too but has rows for training words only, which keeps the
optimizer's step small however large the table.
"""

from typing import Any

import numpy as np
import torch
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder

from ner_plugins.features.word_table import UNKNOWN
from ner_plugins.resources.word_lists import read_plain_lexicon


def known_namespace(namespace: str) -> str:
    """Where the words of a lexicon or a vector file are kept, beside those of training."""
    return f"{namespace}_known"


@TokenEmbedder.register("word_embedding")
class WordEmbedding(TokenEmbedder):
    """For the `words` indexer. Options are described in docs/configuration.md."""

    rows: torch.Tensor
    table: torch.Tensor
    scale: torch.Tensor
    projection: torch.nn.Parameter | None

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        vocab_namespace: str = "tokens",
        pretrained_file: str | None = None,
        encoding: str = "utf-8",
        word_length: int | None = None,
        word_dropout: float = 0.0,
        add_words: bool = True,
    ) -> None:
        super().__init__()
        self._word_dropout = word_dropout
        size = vocab.get_vocab_size(vocab_namespace)
        self.trained = torch.nn.Parameter(0.1 * torch.randn(size, embedding_dim))
        namespace = known_namespace(vocab_namespace)
        rows, table = np.zeros(vocab.get_vocab_size(namespace)), np.zeros((1, 1))
        if pretrained_file is not None:
            words, file_rows, table = read_plain_lexicon(pretrained_file, encoding)
            row_of = {
                word: row + 1
                for word, row in zip(words, file_rows.tolist(), strict=True)
                if word_length in (None, len(word))
            }
            if add_words:
                vocab.add_tokens_to_namespace(list(row_of), namespace)
            known = vocab.get_token_to_index_vocabulary(namespace)
            used, rows = np.unique([row_of.get(word, 0) for word in known], return_inverse=True)
            table = np.pad(table, [(1, 0), (0, 0)])[used]
        # Row 0 is the zero vector of a word that has none.
        self.register_buffer("rows", torch.tensor(rows, dtype=torch.int32))
        self.register_buffer("table", torch.tensor(table, dtype=torch.float32))
        # Files differ in scale by orders of magnitude; one learning rate should suit them all.
        spread = float(np.sqrt(np.square(table[1:]).mean())) if table.any() else 1.0
        self.register_buffer("scale", torch.tensor(0.5 / spread))
        projection = torch.eye(embedding_dim, table.shape[1])
        if embedding_dim != table.shape[1]:
            torch.nn.init.normal_(projection, std=table.shape[1] ** -0.5)
        self.projection = torch.nn.Parameter(projection)

    def get_output_dim(self) -> int:
        return self.trained.shape[1]

    def forward(self, tokens: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
        # `evaluate --extend-vocab` brings ids that have no row.
        is_unknown = tokens >= len(self.trained)
        if self.training and self._word_dropout:
            is_unknown |= torch.rand(tokens.shape, device=tokens.device) < self._word_dropout
        embedded = self.look_up(tokens.masked_fill(is_unknown, UNKNOWN).flatten(), known.flatten())
        return embedded.view(*tokens.shape, self.get_output_dim())

    def look_up(self, tokens: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
        embedded = self.trained.index_select(0, tokens)
        vectors = self.table.index_select(0, self.rows.index_select(0, known))
        if self.projection is None:
            return embedded + vectors
        return torch.addmm(embedded, vectors, (self.scale * self.projection).t())

    @torch.no_grad()
    def apply_projection(self) -> None:
        """For a model that will not be trained or saved again, unless the table would grow."""
        if self.projection is not None and self.get_output_dim() <= self.table.shape[1]:
            self.table, self.projection = self.table @ (self.scale * self.projection).T, None

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *arguments: Any) -> None:
        # An archive is loaded without `pretrained_file`, so the table's shape is first known here.
        for name in ("table", "projection"):
            own, saved = getattr(self, name), state.get(prefix + name)
            if saved is not None and saved.shape != own.shape:
                own.data = own.new_empty(saved.shape)
        super()._load_from_state_dict(state, prefix, *arguments)
