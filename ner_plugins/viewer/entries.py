"""What the page lists: each mention, or with gold each match and each mistake, by sentence."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.sentences import joined_sentences, sentence_starts
from ner_plugins.evaluation.mistakes import find_mistakes
from ner_plugins.evaluation.scoring import overlapping

CORRECT = "correct"
SIGNS = {CORRECT: "✓", "missed": "−", "spurious": "+", "wrong_label": "×", "wrong_boundary": "↔"}
MENTION_SHAPES = FLAT, NESTED, DISCONTINUOUS = ("flat", "nested", "discontinuous")


class Entry(NamedTuple):
    """What a filter keeps or hides as one. Without gold, `outcome` is empty."""

    outcome: str
    gold: Mention | None  # only where no prediction equals it
    found: Mention | None
    shapes: frozenset[str]

    @property
    def mentions(self) -> list[Mention]:
        return [mention for mention in (self.gold, self.found) if mention is not None]

    @property
    def start(self) -> int:
        return min(mention.start for mention in self.mentions)

    @property
    def end(self) -> int:
        return max(mention.end for mention in self.mentions)

    @property
    def length(self) -> int:
        return max(mention.end - mention.start for mention in self.mentions)


class Excerpt(NamedTuple):
    """A sentence, or several where an entry runs across them, without its blank edges."""

    number: int
    start: int
    end: int
    entries: list[Entry]


def plain_entries(mentions: Sequence[Mention]) -> list[Entry]:
    nested = overlapping(mentions)
    return [Entry("", None, mention, _shapes(mention, nested)) for mention in mentions]


def compared_entries(gold: Sequence[Mention], predicted: Sequence[Mention]) -> list[Entry]:
    """An entry has the shapes of both its mentions, each judged on its own side."""
    nested_gold, nested_found, wanted = overlapping(gold), overlapping(predicted), set(gold)
    entries = [
        Entry(CORRECT, None, each, _shapes(each, nested_gold) | _shapes(each, nested_found))
        for each in predicted
        if each in wanted
    ]
    for kind, missed, found in find_mistakes(gold, predicted):
        shapes = _shapes(missed, nested_gold) | _shapes(found, nested_found)
        entries.append(Entry(kind, missed, found, shapes))
    return entries


def _shapes(mention: Mention | None, nested: set[Mention]) -> frozenset[str]:
    if mention is None:
        return frozenset()
    held = {NESTED: mention in nested, DISCONTINUOUS: mention.is_discontinuous}
    return frozenset([shape for shape, holds in held.items() if holds])


def dispute_in(excerpt: Excerpt) -> float:
    """The highest score of a prediction that gold lacks. A missed mention has no score to say how
    sure the model was, so it ranks below every such prediction, and above agreement."""
    mistakes = (entry for entry in excerpt.entries if entry.outcome != CORRECT)
    return max(((entry.found and entry.found.score) or 0 for entry in mistakes), default=-inf)


def excerpts_of(document: Document, entries: Sequence[Entry]) -> Iterator[Excerpt]:
    text, starts = document.text, sentence_starts(document)
    borders = [*starts, len(text)]
    by_sentence: list[list[Entry]] = [[] for _ in starts]
    for entry in sorted(entries, key=lambda entry: entry.start):
        by_sentence[bisect_right(starts, entry.start) - 1].append(entry)
    for sentences in joined_sentences(starts, [(entry.start, entry.end) for entry in entries]):
        start, end = borders[sentences.start], borders[sentences.stop]
        within = [entry for number in sentences for entry in by_sentence[number]]
        # A mention that begins or ends with a blank keeps it.
        whole = text[start:end]
        first = min([end - len(whole.lstrip()), *(entry.start for entry in within)])
        last = max([start + len(whole.rstrip()), *(entry.end for entry in within)])
        if first < last or within:
            yield Excerpt(sentences.start + 1, first, last, within)
