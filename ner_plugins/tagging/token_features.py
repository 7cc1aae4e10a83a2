"""The taggers' token features: f = [word; capitalisation; first characters; last characters]."""

import torch
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder

from ner_plugins.features.word_table import UNKNOWN
from ner_plugins.modules.embedders.word_embedding import WordEmbedding

# Uncased, lower case, upper case, an initial capital and mixed, after 0 for padding.
CASES = 6


@TokenEmbedder.register("token_features")
class TokenFeatures(TokenEmbedder):
    """For the indexer of the same name. Options are described in docs/taggers.md."""

    def __init__(
        self,
        vocab: Vocabulary,
        word_embedding: WordEmbedding,
        case_dim: int = 5,
        character_dim: int = 5,
        affix_length: int = 5,
        character_namespace: str = "affix_characters",
    ) -> None:
        super().__init__()
        self.word_embedding, self._affix_length = word_embedding, affix_length
        self.cases = torch.nn.Embedding(CASES, case_dim)
        self.characters = torch.nn.Embedding(
            vocab.get_vocab_size(character_namespace), character_dim
        )
        # The spread of the word vectors.
        for embedding in (self.cases, self.characters):
            torch.nn.init.normal_(embedding.weight, std=0.5)

    def get_output_dim(self) -> int:
        affixes = 2 * self._affix_length * self.characters.embedding_dim
        return self.word_embedding.get_output_dim() + self.cases.embedding_dim + affixes

    def forward(
        self, tokens: torch.Tensor, known: torch.Tensor, cases: torch.Tensor, affixes: torch.Tensor
    ) -> torch.Tensor:
        if affixes.shape[-1] != 2 * self._affix_length:
            raise ValueError(
                f"the token_features indexer has an affix_length of {affixes.shape[-1] // 2} and "
                f"its embedder one of {self._affix_length}; give both the same"
            )
        affixes = affixes.masked_fill(affixes >= self.characters.num_embeddings, UNKNOWN)
        # `gather` has a far quicker gradient than `embedding` where rows are so short.
        table = self.characters.weight
        spelt = table.gather(0, affixes.reshape(-1, 1).expand(-1, table.shape[1]))
        words = self.word_embedding(tokens, known)
        return torch.cat([words, self.cases(cases), spelt.view(*tokens.shape, -1)], -1)
