"""Counts that describe a corpus: its size, labels, shapes, lengths and repetitions."""

from bisect import bisect_left, bisect_right
from collections import Counter
from math import ceil

from ner_plugins.core.document import Document
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import split_words
from ner_plugins.evaluation.pairing import visible
from ner_plugins.evaluation.reach import MODELS, reachable
from ner_plugins.evaluation.scoring import overlapping

SHAPES = ("nested", "discontinuous", "multi_type", "off_token_edges", "across_sentences")


class Census:
    def __init__(self) -> None:
        self.documents = self.repeated_documents = self.conflicting_documents = 0
        self.labels: Counter[str] = Counter()
        self.shapes = dict.fromkeys(SHAPES, 0)
        self.sentence_lengths: Counter[int] = Counter()
        self.mention_lengths: Counter[int] = Counter()
        self.reached = dict.fromkeys(MODELS, 0)
        # Hashes of visible text, which stand in for a corpus too large to keep.
        self.sentence_hashes: Counter[int] = Counter()
        self.mentions_by_text: dict[int, int] = {}

    def add(self, document: Document) -> None:
        mentions = document.mentions
        self.documents += 1
        self.labels.update(mention.label for mention in mentions)
        self.shapes["nested"] += len(overlapping(mentions))
        self.shapes["discontinuous"] += sum(mention.is_discontinuous for mention in mentions)
        labels_at = Counter(mention.spans for mention in mentions)
        self.shapes["multi_type"] += sum(count for count in labels_at.values() if count > 1)
        for model in MODELS:
            self.reached[model] += reachable(document, model)
        self._add_tokens(document)
        self._add_repetition(document)

    def _add_tokens(self, document: Document) -> None:
        for passage in passages_of(document, split_words):
            for sentence in passage.windows(len(passage.tokens)):
                self.sentence_lengths[len(sentence.tokens)] += 1
                self.sentence_hashes[hash("".join(sentence.tokens.words))] += 1
            borders = passage.sentence_offsets
            for mention in passage.gold:
                length = len(passage.tokens.positions(mention))
                self.mention_lengths[length] += 1
                exact = length and passage.tokens.widened(mention, document.text) == mention
                self.shapes["off_token_edges"] += not exact
                crosses = bisect_right(borders, mention.start) < bisect_left(borders, mention.end)
                self.shapes["across_sentences"] += crosses

    def _add_repetition(self, document: Document) -> None:
        if not (text := visible(document.text)):
            return
        quoted = [(each.label, visible(each.text_in(document.text))) for each in document.mentions]
        mentions = hash(tuple(quoted))
        self.repeated_documents += hash(text) in self.mentions_by_text
        first_seen = self.mentions_by_text.setdefault(hash(text), mentions)
        self.conflicting_documents += first_seen != mentions

    def shared_with(self, other: "Census") -> dict[str, int]:
        """How many of these distinct documents, and of these sentences, the other corpus has."""
        hashes = self.sentence_hashes.keys() & other.sentence_hashes.keys()
        return {
            "documents": len(self.mentions_by_text.keys() & other.mentions_by_text.keys()),
            "sentences": sum(self.sentence_hashes[each] for each in hashes),
        }


def length_summary(lengths: Counter[int]) -> dict[str, int]:
    ordered = sorted(lengths.elements()) or [0]
    shares = {"median": 0.5, "percentile_99": 0.99, "longest": 1.0}
    return {name: ordered[ceil(share * len(ordered)) - 1] for name, share in shares.items()}
