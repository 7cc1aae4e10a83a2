"""What the page lists: each mention, or with gold each match and each mistake, by sentence."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.sentences import sentence_starts
from ner_plugins.evaluation.mistakes import find_mistakes
from ner_plugins.evaluation.scoring import overlapping

CORRECT = "correct"
SHAPES = FLAT, NESTED, DISCONTINUOUS = ("flat", "nested", "discontinuous")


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


def excerpts_of(document: Document, entries: Sequence[Entry]) -> Iterator[Excerpt]:
    text, starts = document.text, sentence_starts(document)
    groups: list[list[Entry]] = [[] for _ in starts]
    for entry in sorted(entries, key=lambda entry: entry.start):
        groups[bisect_right(starts, entry.start) - 1].append(entry)
    opened, reach, gathered = 0, 0, []
    for index, end in enumerate([*starts[1:], len(text)]):
        gathered += groups[index]
        reach = max([reach, *(each.end for entry in groups[index] for each in entry.mentions)])
        if reach > end:
            continue
        sentence = text[starts[opened] : end]
        first = min([end - len(sentence.lstrip()), *(entry.start for entry in gathered[:1])])
        last = max(starts[opened] + len(sentence.rstrip()), reach)
        if first < last or gathered:
            yield Excerpt(opened + 1, first, last, gathered)
        opened, gathered = index + 1, []
