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
        margins = (self._width - 1) // 2, self._width // 2
        windows = torch.nn.functional.pad(characters, margins).unfold(1, self._width, 1)
        is_real = characters > 0
        features = self.filters(self.embedding(windows[is_real]).flatten(1))
        # A max-pooling bag over consecutive rows spends nothing on padding.
        lengths = is_real.sum(1)
        rows = torch.arange(len(features), device=features.device)
        pooled = torch.nn.functional.embedding_bag(
            rows, features, lengths.cumsum(0) - lengths, mode="max"
        )
        return pooled.relu().index_select(0, words.flatten()).view(*words.shape, -1)
