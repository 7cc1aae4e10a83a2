"""Counts that describe a corpus: its size, labels, shapes, lengths and repetitions."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from math import ceil

from ner_plugins.core.document import Document
from ner_plugins.core.passages import Passage
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.evaluation.pairing import visible
from ner_plugins.evaluation.reach import MODELS, count_reachable, is_on_token_edges
from ner_plugins.evaluation.scoring import overlapping

MENTION_SHAPES = ("nested", "discontinuous", "multi_type", "off_token_edges", "across_sentences")


class Census:
    """Tokens and sentences are those of a model with this segmenter and what it has learnt."""

    def __init__(
        self,
        documents: Iterable[Document],
        segmenter: Segmenter,
        non_breaking: Collection[str] = (),
        models: Collection[str] = MODELS,
    ) -> None:
        self._segmenter, self._non_breaking = segmenter, non_breaking
        self.documents = self.unlabelled_documents = self.empty_documents = 0
        self.repeated_documents = self.conflicting_documents = 0
        self.labels: Counter[str] = Counter()
        self.shapes = dict.fromkeys(MENTION_SHAPES, 0)
        self.sentence_lengths: Counter[int] = Counter()
        self.mention_lengths: Counter[int] = Counter()
        self.reached = Counter(dict.fromkeys(models, 0))
        # Hashes of visible text, so that corpora are compared without being kept.
        self.sentence_hashes: Counter[int] = Counter()
        self.mentions_by_text: dict[int, int] = {}
        for document in documents:
            self._add(document)

    def _add(self, document: Document) -> None:
        mentions = document.mentions
        self.documents += 1
        self.unlabelled_documents += not document.labelled
        self.empty_documents += document.labelled and not mentions
        self.labels.update(mention.label for mention in mentions)
        self.shapes["nested"] += len(overlapping(mentions))
        self.shapes["discontinuous"] += sum(mention.is_discontinuous for mention in mentions)
        labels_at = Counter(mention.spans for mention in mentions)
        self.shapes["multi_type"] += sum(count for count in labels_at.values() if count > 1)
        segmented = self._segmenter(document)
        sentence_starts = []
        for first, stop in segmented.sentences(0, len(segmented.tokens), self._non_breaking):
            if first < stop:
                sentence_starts.append(segmented.tokens.starts[first])
                self.sentence_lengths[stop - first] += 1
                self.sentence_hashes[hash("".join(segmented.tokens.words[first:stop]))] += 1
        for passage in segmented.passages():
            self._add_gold(passage, sentence_starts)
        if document.labelled:
            self._add_repetition(document)

    def _add_gold(self, passage: Passage, sentence_starts: list[int]) -> None:
        self.reached.update(count_reachable(passage, list(self.reached), self._non_breaking))
        for mention in passage.gold:
            self.mention_lengths[len(passage.tokens.positions(mention))] += 1
            is_exact = is_on_token_edges(mention, passage.tokens, passage.document.text)
            self.shapes["off_token_edges"] += not is_exact
            next_sentence = bisect_right(sentence_starts, mention.start, lo=1)
            is_across = next_sentence < bisect_left(sentence_starts, mention.end)
            self.shapes["across_sentences"] += is_across

    def _add_repetition(self, document: Document) -> None:
        if not (text := visible(document.text)):
            return
        quoted = [(each.label, visible(each.text_in(document.text))) for each in document.mentions]
        mentions = hash(tuple(quoted))
        self.repeated_documents += hash(text) in self.mentions_by_text
        first_seen = self.mentions_by_text.setdefault(hash(text), mentions)
        self.conflicting_documents += first_seen != mentions

    def shared_with(self, other: Census) -> dict[str, int]:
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
