"""Rewriting some training sentences as people also type them, so that a model does not lean on
capitals and punctuation alone: in lower case, in upper case, or run together with no marks."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random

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
    return _piece(list(map(change, piece.tokens.words)), piece.gold)


def _unpunctuated(piece: Piece) -> Piece:
    """A piece that would lose a mention or all its tokens stays as it is."""
    words = piece.tokens.words
    stays = [not unicodedata.category(word[0]).startswith("P") for word in words]
    places = list(accumulate(stays, initial=0))
    gold = frozenset(
        TokenMention(label, tuple(places[each] for each in positions if stays[each]))
        for label, positions in piece.gold
    )
    if not any(stays) or len(gold) < len(piece.gold) or not all(each.positions for each in gold):
        return piece
    return _piece([word for word, is_kept in zip(words, stays, strict=True) if is_kept], gold)


def _joined(first: Piece, second: Piece) -> Piece:
    moved = (
        TokenMention(label, tuple(len(first.tokens) + position for position in positions))
        for label, positions in second.gold
    )
    return _piece([*first.tokens.words, *second.tokens.words], first.gold.union(moved))
