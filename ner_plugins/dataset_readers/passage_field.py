"""The one field of our instances.

How a passage is cut depends on whether the model is training, which only the model knows. So a
batch reaches it as passages, with the means to index whatever pieces it cuts.
"""

from collections import Counter as Counts
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from allennlp.data import Field, TextFieldTensors, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField

from ner_plugins.core.passages import Passage
from ner_plugins.core.segmenter import Segmenter, non_breaking
from ner_plugins.dataset_readers.indexers import BatchIndexer
from ner_plugins.decoding.grid import MentionCounts
from ner_plugins.decoding.shared_parts import phrase_digest
from ner_plugins.features.token_batch import TokenBatch, Words
from ner_plugins.host.vocabulary import Counter, Survey, survey_in
from ner_plugins.modules.described import description_of

LABELS = "labels"
# The field that marks a training document as made up, repeated or labelled by a model.
NOT_GOLD_FIELD = "ner_plugins_not_gold"


@dataclass
class PassageBatch:
    passages: Sequence[Passage]
    indexers: dict[str, TokenIndexer]

    def __repr__(self) -> str:
        """The host logs a run's first batch, and the user's text does not belong in a log."""
        return f"PassageBatch of {len(self.passages)}"

    def to_json(self) -> list[dict[str, Any]]:
        """What `allennlp evaluate --predictions-output-file` shows of the input."""
        return [{"id": p.document.id, "tokens": list(p.tokens.words)} for p in self.passages]


class PassageField(Field):
    __slots__ = ["passage", "segmenter", "indexers"]

    def __init__(self, passage: Passage, segmenter: Segmenter) -> None:
        self.passage, self.segmenter = passage, segmenter
        self.indexers: dict[str, TokenIndexer] = {}

    def __len__(self) -> int:
        return len(self.passage.tokens)

    def __str__(self) -> str:
        return " ".join(self.passage.tokens.words)

    def count_vocab_items(self, counter: Counter) -> None:
        words = self.passage.tokens.words
        for indexer in self.indexers.values():
            if isinstance(indexer, BatchIndexer):
                indexer.count_words(words, counter)
        if stock := _stock(self.indexers):
            _text_field(words, stock).count_vocab_items(counter)
        for mention in self.passage.gold:
            counter[LABELS][mention.label] += 1
        if NOT_GOLD_FIELD not in self.passage.document.fields:
            survey_in(counter, _CorpusSurvey, _CorpusSurvey).add(self.passage, self.segmenter)

    def human_readable_repr(self) -> list[str]:
        return list(self.passage.tokens.words)

    def get_padding_lengths(self) -> dict[str, int]:
        return {"tokens": len(self)}

    def as_tensor(self, padding_lengths: dict[str, int]) -> Passage:
        return self.passage

    def batch_tensors(self, tensor_list: list[Passage]) -> PassageBatch:
        return PassageBatch(tensor_list, self.indexers)


class _CorpusSurvey(Survey):
    """What the description says of the training data."""

    def __init__(self) -> None:
        self._documents = self._sentences = self._tokens = 0
        self._mentions = MentionCounts()
        self._phrases: defaultdict[str, set[str]] = defaultdict(set)
        self._breaks: Counts[tuple[str, bool]] = Counts()

    def add(self, passage: Passage, segmenter: Segmenter) -> None:
        if passage.first == 0 and passage.tokens:
            self._documents += 1
            self._breaks.update(segmenter.break_contexts(passage.document))
        self._sentences += 1
        self._tokens += len(passage.tokens)
        self._mentions.add(gold := passage.token_gold())
        for mention in gold:
            if len(mention.positions) > 1:
                self._phrases[mention.label].add(phrase_digest(mention, passage.tokens.words))

    def finish(self, vocab: Vocabulary, counter: Counter) -> None:
        description = description_of(vocab)
        description.documents += self._documents
        description.sentences += self._sentences
        description.tokens += self._tokens
        description.mentions.merge(self._mentions)
        phrases = (self._phrases[label] for label in description.mentions.discontinuous_labels)
        description.phrases = sorted(set(description.phrases).union(*phrases))
        description.non_breaking = sorted({*description.non_breaking, *non_breaking(self._breaks)})


def index_sentences(
    sentences: Sequence[Words],
    mask: np.ndarray,
    indexers: dict[str, TokenIndexer],
    vocab: Vocabulary,
) -> TextFieldTensors:
    """What a `TextField` of each sentence would give, batched."""
    batch = TokenBatch(sentences)
    tensors = {
        name: indexer.index_batch(batch, mask, vocab)
        for name, indexer in indexers.items()
        if isinstance(indexer, BatchIndexer)
    }
    if stock := _stock(indexers):
        fields = [_text_field(words, stock) for words in sentences]
        for field in fields:
            field.index(vocab)
        needs = [field.get_padding_lengths() for field in fields]
        lengths = {key: max(need[key] for need in needs) for key in needs[0]}
        tensors |= fields[0].batch_tensors([field.as_tensor(lengths) for field in fields])
    return tensors


def _stock(indexers: dict[str, TokenIndexer]) -> dict[str, TokenIndexer]:
    return {name: one for name, one in indexers.items() if not isinstance(one, BatchIndexer)}


def _text_field(words: Words, indexers: dict[str, TokenIndexer]) -> TextField:
    return TextField([Token(word) for word in words], indexers)
