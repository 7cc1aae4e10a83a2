"""Rewriting some training sentences as people also type them, so that a model does not lean on
capitals and punctuation alone: in lower case, in upper case, or run together with no marks.

A sentence's context is rewritten with it. So an excerpt has only a few forms, and a frozen
transformer reads each of them once."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate, compress
from random import Random

from ner_plugins.core.contexts import Excerpt, Place, WordsInContext
from ner_plugins.core.passages import Piece
from ner_plugins.core.tokens import TokenMention, Tokens

# Shares of the rewritten sentences; the rest are in lower case. So are most unpunctuated ones.
_UNPUNCTUATED, _UPPER_CASE = 0.6, 0.25


def restyled(pieces: Sequence[Piece], share: float, limit: int, random: Random) -> list[Piece]:
    """The pieces, with about this share of them rewritten. Those with no punctuation are joined,
    up to `limit` tokens."""
    kept: list[Piece] = []
    run_on: list[Piece] = []
    for piece in pieces:
        way = random.random() / share
        if way >= 1:
            kept.append(piece)
        elif way >= _UNPUNCTUATED:
            kept.append(_in_case(piece, str.upper if way >= 1 - _UPPER_CASE else str.lower))
        elif run_on and len(run_on[-1].tokens) + len(piece.tokens) <= limit:
            run_on[-1] = _joined(run_on[-1], _unpunctuated(piece))
        else:
            run_on.append(_unpunctuated(piece))
    return kept + [_in_case(each, str.lower) if random.random() < 0.75 else each for each in run_on]


def _piece(words: list[str], gold: frozenset[TokenMention]) -> Piece:
    """It is in no document, so its offsets only count its tokens."""
    return Piece(
        Tokens(words, range(len(words)), range(1, len(words) + 1)), gold, range(len(words))
    )


def _in_case(piece: Piece, change: Callable[[str], str]) -> Piece:
    if isinstance(words := piece.tokens.words, WordsInContext):
        places = (place._replace(excerpt=place.excerpt.in_case(change)) for place in words.places)
        return _piece(WordsInContext(places), piece.gold)
    return _piece(list(map(change, words)), piece.gold)


def _are_no_marks(words: Sequence[str]) -> list[bool]:
    return [not unicodedata.category(word[0]).startswith("P") for word in words]


def _unpunctuated(piece: Piece) -> Piece:
    """A piece that would lose a mention or all its tokens stays as it is."""
    words = piece.tokens.words
    stays = _are_no_marks(words)
    places = list(accumulate(stays, initial=0))
    gold = frozenset(
        TokenMention(label, tuple(places[each] for each in positions if stays[each]))
        for label, positions in piece.gold
    )
    if not any(stays) or len(gold) < len(piece.gold) or not all(each.positions for each in gold):
        return piece
    if isinstance(words, WordsInContext):
        kept = map(_unpunctuated_place, words.places)
        return _piece(WordsInContext(place for place in kept if place.first < place.stop), gold)
    return _piece(list(compress(words, stays)), gold)


def _unpunctuated_place(place: Place) -> Place:
    """A space takes the place of each mark."""
    words, spaced = place.excerpt
    stays = _are_no_marks(words)
    spaces = (spaced[index] or not stays[index - 1] for index in range(1, len(words)))
    excerpt = Excerpt(tuple(compress(words, stays)), tuple(compress([False, *spaces], stays)))
    return Place(excerpt, sum(stays[: place.first]), sum(stays[: place.stop]))


def _joined(first: Piece, second: Piece) -> Piece:
    moved = (
        TokenMention(label, tuple(len(first.tokens) + position for position in positions))
        for label, positions in second.gold
    )
    left, right, gold = first.tokens.words, second.tokens.words, first.gold.union(moved)
    if isinstance(left, WordsInContext) and isinstance(right, WordsInContext):
        return _piece(WordsInContext(left.places + right.places), gold)
    return _piece([*left, *right], gold)
