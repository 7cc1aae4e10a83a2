"""The indexer of the taggers' token features, for our readers and for anyone else's."""

import numpy as np
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary

from ner_plugins.dataset_readers.indexers import Tensors, WordIndexer
from ner_plugins.features.token_batch import TokenBatch, Words
from ner_plugins.features.word_table import UNKNOWN, code_points_of
from ner_plugins.features.words import word_form
from ner_plugins.host.vocabulary import Counter

UNCASED, LOWER, UPPER, CAPITALISED, MIXED = range(1, 6)


def case_of(word: str) -> int:
    if word.islower():
        return LOWER
    if word.lower() == word:
        return UNCASED
    if word[1:] == word[1:].lower():
        return CAPITALISED
    return UPPER if word.isupper() else MIXED


@TokenIndexer.register("token_features")
class FeatureIndexer(WordIndexer):
    """A word in lower case with every digit as 0, its case, and that form's two ends."""

    def __init__(
        self,
        namespace: str = "tokens",
        affix_length: int = 5,
        character_namespace: str = "affix_characters",
    ) -> None:
        super().__init__(namespace)
        self._affix_length, self._character_namespace = affix_length, character_namespace

    def count_words(self, words: Words, counter: Counter) -> None:
        super().count_words(words, counter)
        counts = counter[self._character_namespace]
        for character in word_form("".join(words), lowercase=True):
            counts[character] += 1

    def index_batch(self, batch: TokenBatch, mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        words, size = batch.words, self._affix_length
        forms = [word_form(word, lowercase=True) for word in words]
        # NUL pads a short word, away from the end that is read.
        ends = "".join(
            [form[:size].ljust(size, "\0") + form[::-1][:size].ljust(size, "\0") for form in forms]
        )
        distinct, inverse = np.unique(code_points_of(ends), return_inverse=True)
        index = vocab.get_token_to_index_vocabulary(self._character_namespace).get
        ids = np.array([point and index(chr(point), UNKNOWN) for point in distinct.tolist()])
        cases, affixes = np.zeros(mask.shape, np.int64), np.zeros((*mask.shape, 2 * size), np.int64)
        cases[mask] = np.array(list(map(case_of, words)))[batch.word_of]
        affixes[mask] = ids[inverse].reshape(len(words), 2 * size)[batch.word_of]
        features = {"cases": torch.from_numpy(cases), "affixes": torch.from_numpy(affixes)}
        return super().index_batch(batch, mask, vocab) | features

    # AllenNLP's own `TextField` goes one sentence at a time, through these three.

    def count_vocab_items(self, token: Token, counter: Counter) -> None:
        self.count_words([token.text], counter)

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> Tensors:
        words = [token.text for token in tokens]
        batch = self.index_batch(TokenBatch([words]), np.ones((1, len(words)), bool), vocabulary)
        return {name: values[0] for name, values in batch.items()}

    def as_padded_tensor_dict(self, tokens: Tensors, padding_lengths: dict[str, int]) -> Tensors:
        padded = {}
        for name, values in tokens.items():
            padded[name] = values.new_zeros(padding_lengths[name], *values.shape[1:])
            padded[name][: len(values)] = values
        return padded
