"""Discontinuous mentions rewritten as nested ones, and back.

    neck and hip pain        ADR: neck ... pain
    ---- ADR__first
                 ---- ADR__last
    ----------------- ADR__whole

A whole owns the first part that starts with it, the last part that ends with it, and every middle
part between them. A mention that would so gain a neighbour's part, or give it one, goes into a
further set, with labels such as ADR__whole2, so that the way back is never in doubt.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from ner_plugins.core.document import Document, Mention

_WHOLE, _FIRST, _MIDDLE, _LAST = "whole", "first", "middle", "last"
_PART_LABEL = re.compile(rf"(.+)__({_WHOLE}|{_FIRST}|{_MIDDLE}|{_LAST})(\d*)", re.DOTALL)


def nest(document: Document) -> tuple[Document, list[Mention]]:
    """The document with continuous mentions only, and the mentions that would not come back."""
    mentions = [mention for mention in document.mentions if not mention.is_discontinuous]
    unfinished: list[tuple[Mention, int]] = []
    for mention in document.mentions:
        if mention.is_discontinuous:
            unfinished = [each for each in unfinished if each[0].end > mention.start]
            taken = {number for other, number in unfinished if _confusable(mention, other)}
            number = next(number for number in count(1) if number not in taken)
            unfinished.append((mention, number))
            mentions += _parts(mention, "" if number == 1 else str(number))
    nested = replace(document, mentions=mentions)
    returning = set(unnest(nested)[0].mentions)
    return nested, [mention for mention in document.mentions if mention not in returning]


def _parts(mention: Mention, number: str) -> Iterator[Mention]:
    first, *middles, last = mention.spans
    roles = [(_WHOLE, (mention.start, mention.end)), (_FIRST, first), (_LAST, last)]
    for role, span in roles + [(_MIDDLE, middle) for middle in middles]:
        label = f"{mention.label}__{role}{number}"
        # The whole stands for the mention, so it has the id and the details.
        yield (
            replace(mention, label=label, spans=(span,))
            if role == _WHOLE
            else Mention(label, (span,), mention.score)
        )


def _confusable(one: Mention, other: Mention) -> bool:
    return one.label == other.label and (
        (one.start == other.start and one.spans[0] != other.spans[0])
        or (one.end == other.end and one.spans[-1] != other.spans[-1])
        or _gains_a_middle(one, other)
        or _gains_a_middle(other, one)
    )


def _gains_a_middle(mention: Mention, other: Mention) -> bool:
    after, before = mention.spans[0][1], mention.spans[-1][0]
    foreign = set(other.spans[1:-1]).difference(mention.spans)
    return any(after < start and end < before for start, end in foreign)


def unnest(document: Document) -> tuple[Document, list[Mention]]:
    """The document with its discontinuous mentions, and the wholes and parts that make none."""
    mentions = []
    sets: defaultdict[tuple[str, str], defaultdict[str, list[Mention]]]
    sets = defaultdict(lambda: defaultdict(list))
    for mention in document.mentions:
        if not mention.is_discontinuous and (match := _PART_LABEL.fullmatch(mention.label)):
            label, role, number = match.groups()
            sets[label, number][role].append(mention)
        else:
            mentions.append(mention)
    used: set[Mention] = set(mentions)
    for (label, _), roles in sets.items():
        for whole, parts in _assembled(roles):
            mentions.append(
                replace(whole, label=label, spans=tuple(part.spans[0] for part in parts))
            )
            used.update([whole, *parts])
    strays = [mention for mention in document.mentions if mention not in used]
    return replace(document, mentions=mentions), strays


def _assembled(roles: dict[str, list[Mention]]) -> Iterator[tuple[Mention, list[Mention]]]:
    firsts = {part.start: part for part in _best_last(roles[_FIRST])}
    lasts = {part.end: part for part in _best_last(roles[_LAST])}
    middles = roles[_MIDDLE]
    starts = [middle.start for middle in middles]
    for whole in roles[_WHOLE]:
        first, last = firsts.get(whole.start), lasts.get(whole.end)
        if first and last and first.end < last.start:
            near = middles[bisect_left(starts, first.end + 1) : bisect_left(starts, last.start)]
            yield whole, [first, *(middle for middle in near if middle.end < last.start), last]


def _best_last(parts: Iterable[Mention]) -> list[Mention]:
    """Another tool's predictions may offer two parts for one place."""
    return sorted(parts, key=lambda part: part.score or 0)
