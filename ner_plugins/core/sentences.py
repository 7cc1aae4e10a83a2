"""Where sentences begin. The rules read the text alone, never the gold mentions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.tokens import UNSPACED

_CLOSERS = "\"'”’)\\]」』）》"
_LINE_ENDS = "\n\r\u2028\u2029"


def _ends_of_sentences(full_stops: str, stops: str) -> re.Pattern[str]:
    """`full_stops` always end a sentence; `stops` are also used within one."""
    return re.compile(
        rf"(?=[{_LINE_ENDS}{full_stops}.!?])"
        rf"(?:[{_LINE_ENDS}]\s*|[{full_stops}][{full_stops}{_CLOSERS}]*\s*|{stops})"
    )


def _after(abbreviations: str) -> re.Pattern[str]:
    """Predictions a single letter, or one of the abbreviations, at the end."""
    return re.compile(rf"(?<![^\s(.])(?:[^\W\d_]|{'|'.join(abbreviations.split())})\Z")


_SPACED_STOP = rf"(?P<stop>[.!?])[{_CLOSERS}]*(?P<space>\s+)"
_END_IN_LINES = _ends_of_sentences("。！？", _SPACED_STOP)
_END_IN_PROSE = _ends_of_sentences("。！？।॥؟۔።։", rf"{_SPACED_STOP}|(?P<bare>[!?]+)[{_CLOSERS}]*")
_COMMONEST = "Dr Mr Mrs Ms Prof St Jr No Fig Figs vs al approx"
_ABBREVIATION_IN_LINES = _after(_COMMONEST)
_ABBREVIATION_IN_PROSE = _after(
    f"{_COMMONEST} Mt Ft Sr Gen Col Lt Sgt Capt Maj Adm Gov Sen Rep Rev Hon Pres Bros Dept Univ "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Vol Eq Ref Nr cf ca sp spp subsp var"
)
_LONGEST_ABBREVIATION = len("approx")

_LINE = re.compile(rf"([^{_LINE_ENDS}]*)(?:\r\n|[{_LINE_ENDS}]|\Z)")
_LIST_ITEM = re.compile(r"\s*(?:[-*•·▪–]|\(?\d{1,2}[.)]|\(?[a-z]\))\s")
_FINISHED = re.compile(rf"[.!?。！？।؟][{_CLOSERS}]*\Z")
# Few lists have names so long, and little prose is wrapped narrower. In columns.
_PROSE_WIDTH = 40
# Type is of varying width, so a full line can be somewhat shorter than the longest.
_FULL_SHARE = 0.85
# A title of a Chinese work is closed within so many characters.
_TITLE_LENGTH = 40


def split_prose(text: str) -> list[int]:
    """Start offsets, the first of them 0: after line breaks that are no mere wrapping, and after
    the marks that end a sentence unless a small letter follows or an abbreviation precedes."""
    prose = _Prose(text)
    ends = (end for end in _END_IN_PROSE.finditer(text) if end.end() < len(text))
    return [0, *(end.end() for end in ends if not prose.continues(end))]


def split_lines(text: str) -> list[int]:
    """A simpler rule, for text whose every line break ends a sentence."""
    starts = [0]
    for end in _END_IN_LINES.finditer(text):
        if end.end() < len(text) and not (
            _is_within_line(end)
            and (text[end.end()].islower() or _follows(_ABBREVIATION_IN_LINES, end))
        ):
            starts.append(end.end())
    return starts


SENTENCE_RULES = {"prose": split_prose, "lines": split_lines}


def _is_within_line(end: re.Match[str]) -> bool:
    return end["stop"] is not None and not end["space"].strip(" \t\xa0")


def _follows(abbreviation: re.Pattern[str], end: re.Match[str]) -> bool:
    earliest = max(0, end.start() - _LONGEST_ABBREVIATION)
    return end["stop"] == "." and bool(abbreviation.search(end.string, earliest, end.start()))


class _Prose:
    def __init__(self, text: str) -> None:
        self._text = text

    def continues(self, end: re.Match[str]) -> bool:
        text, start = self._text, end.start()
        if _is_within_line(end):
            return text[end.end()].islower() or _follows(_ABBREVIATION_IN_PROSE, end)
        if end["stop"]:
            return _follows(_ABBREVIATION_IN_PROSE, end) and end.end() in self._after_wraps
        if text[start] in _LINE_ENDS:
            return end.end() in self._after_wraps
        # Plain text has no full-width marks, so the script around them tells what they were.
        if end["bare"] and not UNSPACED.search(text, max(0, start - 1), end.end() + 1):
            return True
        before = text[max(0, start - _TITLE_LENGTH) : start]
        is_in_title = before.rfind("《") > before.rfind("》") and "》" not in end[0]
        return is_in_title and "》" in text[end.end() : end.end() + _TITLE_LENGTH]

    @cached_property
    def _after_wraps(self) -> set[int]:
        """Where the text goes on after each line that was broken only because it was full."""
        places = set()
        for lines in _paragraphs(self._text):
            texts = [line[1].rstrip() for line in lines]
            # A long address or formula overruns the margin, and says nothing of where that is.
            breakable = (text for text in texts if " " in text or UNSPACED.search(text))
            width = max(map(len, breakable), default=0)
            is_punctuated = any(map(_FINISHED.search, texts))
            for (text, following), line in zip(pairwise(texts), lines[1:], strict=True):
                if _is_wrapped(text, following, width, is_punctuated):
                    places.add(line.start() + len(following) - len(following.lstrip()))
        return places


def _paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    """Each run of two or more lines that are not blank."""
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(text):
        if line[1].strip():
            lines.append(line)
            continue
        if len(lines) > 1:
            yield lines
        lines = []


def _is_wrapped(line: str, following: str, width: int, is_punctuated: bool) -> bool:
    is_unspaced = bool(UNSPACED.search(line, len(line) - 2))
    next_word = following.split(maxsplit=1)[0][: 1 if is_unspaced else None]
    if len(line) + 1 + len(next_word) <= _FULL_SHARE * width or _LIST_ITEM.match(following):
        return False
    if width * (2 if is_unspaced else 1) >= _PROSE_WIDTH:
        return is_punctuated or next_word[0].islower()
    return is_punctuated and next_word[0].islower() and len(line.split()) > 2 and line[-1] != ":"


def sentence_starts(document: Document) -> list[int]:
    """Offsets that cut the whole text into sentences, so that no token lies outside one."""
    if document.sentences is None:
        return split_prose(document.text)
    return [0, *(start for start, _ in document.sentences[1:])]


def by_sentence(mentions: Iterable[Mention], starts: Sequence[int]) -> list[list[Mention]]:
    """Give each mention to the sentence that it starts in."""
    groups: list[list[Mention]] = [[] for _ in starts]
    for mention in mentions:
        groups[bisect_right(starts, mention.start) - 1].append(mention)
    return groups


def joined_sentences(starts: Sequence[int], extents: Iterable[tuple[int, int]]) -> list[range]:
    """The sentences' numbers, in the shortest runs that cut none of the (start, end) extents."""
    crossed: set[int] = set()
    for start, end in extents:
        crossed.update(range(bisect_right(starts, start), bisect_right(starts, end - 1)))
    firsts = [number for number in range(len(starts)) if number not in crossed]
    return [range(first, stop) for first, stop in pairwise([*firsts, len(starts)])]
