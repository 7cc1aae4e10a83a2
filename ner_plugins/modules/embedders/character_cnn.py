"""A convolution over spellings, run once for each distinct word of a batch."""

import torch
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder

from ner_plugins.features.word_table import UNKNOWN


@TokenEmbedder.register("character_cnn")
class CharacterCnn(TokenEmbedder):
    """For the `spellings` indexer: ReLU filters, centred on each character and max-pooled."""

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int = 16,
        num_filters: int = 128,
        width: int = 3,
        vocab_namespace: str = "token_characters",
    ) -> None:
        super().__init__()
        self._width = width
        size = vocab.get_vocab_size(vocab_namespace)
        self.embedding = torch.nn.Embedding(size, embedding_dim, padding_idx=0)
        self.filters = torch.nn.Linear(width * embedding_dim, num_filters)

    def get_output_dim(self) -> int:
        return self.filters.out_features

    def forward(self, characters: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        characters = characters.masked_fill(characters >= self.embedding.num_embeddings, UNKNOWN)
        return self.read(characters).index_select(0, words.flatten()).view(*words.shape, -1)

    def read(self, characters: torch.Tensor) -> torch.Tensor:
        """A vector for each row of characters, which is padded with zeros."""
        margins = (self._width - 1) // 2, self._width // 2
        wide = torch.nn.functional.pad(characters, margins)
        shifted = [wide[:, first : first + 1 - self._width or None] for first in range(self._width)]
        is_real = characters > 0
        features = self.filters(self.embedding(torch.stack(shifted, 2)).flatten(2))
        return (features * is_real[:, :, None]).amax(1).relu()
