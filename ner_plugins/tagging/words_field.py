"""A sentence as plain strings that reaches a model as a `TextField` would, so that AllenNLP's
own taggers can read it too. Indexing waits for the batch."""

from allennlp.data import TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import SequenceField

from ner_plugins.dataset_readers.indexers import BatchIndexer
from ner_plugins.dataset_readers.passage_field import index_sentences
from ner_plugins.features.token_batch import Words, mask_of
from ner_plugins.host.vocabulary import Counter, Survey, survey_in


class WordsField(SequenceField):
    __slots__ = ["words", "indexers", "_vocab"]

    def __init__(self, words: Words) -> None:
        self.words = words
        self.indexers: dict[str, TokenIndexer] = {}
        self._vocab: Vocabulary | None = None

    def __len__(self) -> int:
        return len(self.words)

    def __str__(self) -> str:
        return " ".join(self.words)

    def sequence_length(self) -> int:
        return len(self.words)

    def human_readable_repr(self) -> list[str]:
        return list(self.words)

    def count_vocab_items(self, counter: Counter) -> None:
        survey_in(counter, Survey)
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
        mask = mask_of(list(map(len, tensor_list)))
        tensors = index_sentences(tensor_list, mask, self.indexers, self._vocab)
        # AllenNLP takes the mask from the first tensor, and `spellings` has none that shows it.
        return dict(sorted(tensors.items(), key=lambda item: "words" in item[1]))
