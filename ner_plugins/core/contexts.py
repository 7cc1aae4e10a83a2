"""The text around a sentence, for a transformer that reads a document in excerpts.

Excerpts overlap, and are cut by counting the document's tokens. So they are the same whatever the
gold mentions, the sentence breaks and the batch, and each token is read in exactly one of them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from math import ceil
from random import Random
from typing import NamedTuple

from ner_plugins.core.passages import Piece, SegmentedText
from ner_plugins.core.tokens import UNSPACED, Tokens, split_words

# Stored models depend on these. A token has at least the margin on each side, if its text does.
EXCERPT_TOKENS, _MARGIN = 256, 32
_STRIDE = EXCERPT_TOKENS - 2 * _MARGIN


class Excerpt(NamedTuple):
    """Tokens in their plain form, and whether a space stands before each."""

    words: tuple[str, ...]
    spaced: tuple[bool, ...]

    def in_case(self, change: Callable[[str], str]) -> Excerpt:
        return Excerpt(tuple(map(change, self.words)), self.spaced)


class Place(NamedTuple):
    """The tokens of an excerpt from `first` to `stop`."""

    excerpt: Excerpt
    first: int
    stop: int


class WordsInContext(list[str]):
    """A sentence's words, which are those of `places`, one after another."""

    def __init__(self, places: Iterable[Place]) -> None:
        self.places = list(places)
        super().__init__(
            word for excerpt, first, stop in self.places for word in excerpt.words[first:stop]
        )


def in_context(text: SegmentedText, pieces: Sequence[Piece]) -> list[Piece]:
    """These pieces of the text, with words that know their surroundings."""
    last, excerpt = _excerpt_count(text) - 1, cache(partial(_excerpt, text))

    def places(first: int, end: int) -> Iterator[Place]:
        while first < end:
            number = min(max(0, first - _MARGIN) // _STRIDE, last)
            start = number * _STRIDE
            stop = end if number == last else min(end, start + _MARGIN + _STRIDE)
            yield Place(excerpt(number), first - start, stop - start)
            first = stop

    def placed(piece: Piece) -> Piece:
        words = WordsInContext(places(piece.first, piece.first + len(piece.tokens)))
        return piece._replace(tokens=Tokens(words, piece.tokens.starts, piece.tokens.ends))

    return list(map(placed, pieces))


def sample_of(
    texts: Iterable[SegmentedText], tokens: int
) -> Iterator[tuple[Excerpt, SegmentedText, int]]:
    """Excerpts of about so many tokens in all, the same every time. Each comes with its text, and
    its first token's position in that."""
    choices = [(text, number) for text in texts for number in range(_excerpt_count(text))]
    Random(0).shuffle(choices)
    for text, number in choices:
        yield (excerpt := _excerpt(text, number)), text, number * _STRIDE
        if (tokens := tokens - len(excerpt.words)) <= 0:
            return


def excerpt_of(name: str) -> Excerpt:
    """A short text that is read alone."""
    tokens = split_words(name) or split_words("?")
    return Excerpt(tuple(tokens.words), tuple(_spaces(tokens, name)))


def _excerpt_count(text: SegmentedText) -> int:
    return max(1, ceil((len(text.tokens) - 2 * _MARGIN) / _STRIDE)) if text.tokens else 0


def _excerpt(text: SegmentedText, number: int) -> Excerpt:
    tokens = text.tokens.cut(number * _STRIDE, number * _STRIDE + EXCERPT_TOKENS)
    return Excerpt(tuple(tokens.words), tuple(_spaces(tokens, text.document.text)))


def _spaces(tokens: Tokens, text: str) -> Iterator[bool]:
    """Any run of blanks is one space, so that wrapping the lines changes nothing. A line may also
    be wrapped where no space was: after a hyphen, and anywhere in a script such as Chinese."""
    yield (is_spaced := False)
    for index in range(1, len(tokens)):
        before, gap = tokens.words[index - 1], text[tokens.ends[index - 1] : tokens.starts[index]]
        follows_hyphen = before == "-" and not is_spaced
        is_spaced = (
            any(map(str.isspace, gap))
            and not (follows_hyphen and ("\n" in gap or "\r" in gap))
            and not UNSPACED.search(before[-1] + tokens.words[index][0])
        )
        yield is_spaced
