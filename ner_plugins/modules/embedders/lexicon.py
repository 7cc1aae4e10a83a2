"""A lexicon's words as features of the characters that they cover, for any model."""

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder

from ner_plugins.modules.described import description_of
from ner_plugins.modules.embedders.lexicon_pooling import LexiconPooling
from ner_plugins.modules.embedders.word_embedding import WordEmbedding
from ner_plugins.modules.encoders.bilstm import Sentences

# The name of the indexer and of its namespace.
LEXICON = "lexicon"


@TokenEmbedder.register("lexicon")
class LexiconEmbedder(TokenEmbedder):
    """For the `lexicon` indexer. A word's count is one more than training's."""

    counts: torch.Tensor

    def __init__(
        self, vocab: Vocabulary, word_embedding: Lazy[WordEmbedding], strategy: str = "average"
    ) -> None:
        super().__init__()
        self.words = word_embedding.construct(vocab=vocab, vocab_namespace=LEXICON, add_words=False)
        self.pooling = LexiconPooling(self.words.get_output_dim(), strategy)
        seen = description_of(vocab).lexicon_counts
        counts = [1.0 + seen.get(word, 0) for word in vocab.get_token_to_index_vocabulary(LEXICON)]
        # The last serves the words that `evaluate --extend-vocab` brings.
        self.register_buffer("counts", torch.tensor([*counts, 1.0]), persistent=False)

    def get_output_dim(self) -> int:
        return self.pooling.sides * self.pooling.side_dim

    def pooled(
        self,
        tokens: torch.Tensor,
        known: torch.Tensor,
        first: torch.Tensor,
        last: torch.Tensor,
        size: int,
    ) -> list[torch.Tensor]:
        """Features of a batch's `size` real tokens, as `LexiconPooling` gives them."""
        counts = self.counts[tokens.clamp(max=len(self.counts) - 1)]
        return self.pooling(self.words(tokens, known).float(), counts, first, last, size)

    def sides(self, mask: torch.Tensor, **matches: torch.Tensor) -> list[torch.Tensor]:
        return self.pooled(**matches, size=int(mask.sum()))

    def forward(self, **matches: torch.Tensor) -> torch.Tensor:
        return Sentences(matches["mask"]).padded(torch.cat(self.sides(**matches), 1))
