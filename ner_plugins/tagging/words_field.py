"""A sentence as plain strings that reaches a model as a `TextField` would, so that AllenNLP's
own taggers can read it too. Indexing waits for the batch."""

from typing import Optional

import numpy as np
from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import SequenceField

from ner_plugins.dataset_readers.indexers import BatchIndexer, Counter, Words
from ner_plugins.dataset_readers.passage_field import PassageBatch


class WordsField(SequenceField):
    __slots__ = ["words", "indexers", "_vocab"]

    def __init__(self, words: Words) -> None:
        self.words = words
        self.indexers: dict[str, TokenIndexer] = {}
        self._vocab: Optional[Vocabulary] = None

    def __len__(self) -> int:
        return len(self.words)

    def __str__(self) -> str:
        return " ".join(self.words)

    def sequence_length(self) -> int:
        return len(self.words)

    def human_readable_repr(self) -> list[str]:
        return list(self.words)

    def count_vocab_items(self, counter: Counter) -> None:
        for indexer in self.indexers.values():
            if isinstance(indexer, BatchIndexer):
                indexer.count_words(self.words, counter)
            else:
                for word in self.words:
                    indexer.count_vocab_items(Token(word), counter)

    def index(self, vocab: Vocabulary) -> None:
        self._vocab = vocab

    def get_padding_lengths(self) -> dict[str, int]:
        return {"tokens": len(self.words)}

    def as_tensor(self, padding_lengths: dict[str, int]) -> Words:
        return self.words

    def batch_tensors(self, tensor_list: list[Words]) -> TextFieldTensors:
        lengths = np.array(list(map(len, tensor_list)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        tensors = PassageBatch((), self.indexers).index(tensor_list, mask, self._vocab)
        # AllenNLP takes the mask from the first tensor, and `spellings` has none that shows it.
        return dict(sorted(tensors.items(), key=lambda item: "words" in item[1]))
