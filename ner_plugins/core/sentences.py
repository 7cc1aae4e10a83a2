"""Where sentences begin. The rule reads the text alone, never the gold mentions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from ner_plugins.core.document import Document, Mention

_CLOSERS = "\"'”’)\\]」』）》"
_BREAK = re.compile(
    rf"[\n\r\u2028\u2029]\s*"
    rf"|[。！？][。！？{_CLOSERS}]*\s*"
    rf"|(?P<stop>[.!?])[{_CLOSERS}]*(?P<space>\s+)"
)
_ABBREVIATION = re.compile(
    r"(?<![^\s(.])(?:[^\W\d_]|Dr|Mr|Mrs|Ms|Prof|St|Jr|No|Figs?|vs|al|approx)\Z"
)
_LONGEST_ABBREVIATION = len("approx")


def split_sentences(text: str) -> list[int]:
    """Start offsets, the first of them 0: after line breaks, and after the marks that end a
    sentence unless a small letter follows or an abbreviation precedes."""
    starts = [0]
    for match in _BREAK.finditer(text):
        if match.end() < len(text) and not _continues(text, match):
            starts.append(match.end())
    return starts


def _continues(text: str, match: re.Match[str]) -> bool:
    if match["stop"] is None or match["space"].strip(" \t\xa0"):
        return False
    if text[match.end()].islower():
        return True
    earliest = max(0, match.start() - _LONGEST_ABBREVIATION)
    return match["stop"] == "." and bool(_ABBREVIATION.search(text, earliest, match.start()))


def sentence_starts(document: Document) -> list[int]:
    """Offsets that cut the whole text into sentences, so that no token lies outside one."""
    if document.sentences is None:
        return split_sentences(document.text)
    return [0, *(start for start, _ in document.sentences[1:])]


def by_sentence(mentions: Iterable[Mention], starts: Sequence[int]) -> list[list[Mention]]:
    """Give each mention to the sentence that it starts in."""
    groups: list[list[Mention]] = [[] for _ in starts]
    for mention in mentions:
        groups[bisect_right(starts, mention.start) - 1].append(mention)
    return groups
