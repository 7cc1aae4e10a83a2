"""Tokenising, and the passage between character offsets and token positions."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from ner_plugins.core.document import Document, Mention, Span, merge_fragments

# Format and control characters, the byte-order mark among them, part tokens as spaces do.
_BLANK = r"\s\p{Cf}\p{Cc}"
# Each of these characters is a word or a syllable, so it is a token even among words.
_SYLLABIC = r"\p{Han}\p{Hiragana}\p{Katakana}"
# A character of a script that puts no spaces between words.
UNSPACED = regex.compile(rf"[{_SYLLABIC}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}]")
_WORD = regex.compile(rf"([[\p{{L}}\p{{M}}]--[{_SYLLABIC}]]+|\d+|[^{_BLANK}])", regex.VERSION1)
# The same on ASCII text, in the faster engine.
_ASCII_WORD = re.compile("([A-Za-z]+|[0-9]+|[!-~])")
# Where a run of letters is two words written as one: "Tau|EWS", "GFP|Glu", "TGF|β".
_WORD_JOINT = regex.compile(
    r"(?<=\p{L})(?=\p{L})(?:(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})"
    r"|(?<=\p{Latin})(?=\p{Greek})|(?<=\p{Greek})(?=\p{Latin}))"
)
_CHARACTER = regex.compile(f"([^{_BLANK}])")


class TokenMention(NamedTuple):
    """A mention as a model sees it: a label and rising token positions."""

    label: str
    positions: tuple[int, ...]


# What a model finds in one run of tokens, with scores.
Predictions = list[tuple[TokenMention, float]]


class Tokens:
    """A run of tokens as three parallel sequences, with no object for each token."""

    __slots__ = ("words", "starts", "ends")

    def __init__(self, words: Sequence[str], starts: Sequence[int], ends: Sequence[int]) -> None:
        self.words, self.starts, self.ends = words, starts, ends

    @classmethod
    def at(cls, text: str, spans: Sequence[Span]) -> Tokens:
        starts, ends = zip(*spans, strict=True) if spans else ((), ())
        return cls([text[start:end] for start, end in spans], starts, ends)

    def __len__(self) -> int:
        return len(self.words)

    def cut(self, first: int, stop: int) -> Tokens:
        return Tokens(self.words[first:stop], self.starts[first:stop], self.ends[first:stop])

    def positions(self, mention: Mention) -> tuple[int, ...]:
        """The tokens that the mention touches, also in part."""
        touched: set[int] = set()
        for start, end in mention.spans:
            touched.update(range(bisect_right(self.ends, start), bisect_left(self.starts, end)))
        return tuple(sorted(touched))

    def spans(self, positions: Iterable[int]) -> tuple[Span, ...]:
        """One fragment for each run of neighbouring positions."""
        spans: list[Span] = []
        previous = -2
        for position in positions:
            start = spans.pop()[0] if position == previous + 1 else self.starts[position]
            spans.append((start, self.ends[position]))
            previous = position
        return tuple(spans)

    def widened(self, mention: Mention, text: str) -> Mention:
        """The mention with its offsets moved out to token edges."""
        spans = merge_fragments(self.spans(self.positions(mention)), text)
        return Mention(mention.label, spans or mention.spans, mention.score)


Tokenizer = Callable[[str], Tokens]


def split_words(text: str) -> Tokens:
    """Letter runs, digit runs and single other signs. A Han or kana character stands alone."""
    return _between_blanks((_ASCII_WORD if text.isascii() else _WORD).split(text))


def split_word_parts(text: str) -> Tokens:
    """As `split_words`, and also where capitals begin or Greek letters meet Latin ones."""
    words = split_words(text)
    if not (joints := [joint.start() for joint in _WORD_JOINT.finditer(text)]):
        return words
    starts, ends = sorted([*words.starts, *joints]), sorted([*words.ends, *joints])
    return Tokens([text[start:end] for start, end in zip(starts, ends, strict=True)], starts, ends)


def split_characters(text: str) -> Tokens:
    """Every character that is not blank."""
    if text.isprintable() and " " not in text:
        return Tokens(text, range(len(text)), range(1, len(text) + 1))
    return _between_blanks(_CHARACTER.split(text))


def _between_blanks(parts: list[str]) -> Tokens:
    """`parts` are blanks and tokens in turn, and together the whole text."""
    ends = list(accumulate(map(len, parts)))
    return Tokens(parts[1::2], ends[:-1:2], ends[1::2])


TOKENIZERS: dict[str, Tokenizer] = {
    "words": split_words,
    "word_parts": split_word_parts,
    "characters": split_characters,
}


def tokens_of(document: Document, tokenizer: Tokenizer = split_words) -> Tokens:
    """The document's own tokens if it fixes them, else the tokenizer's."""
    if document.tokens is None:
        return tokenizer(document.text)
    return Tokens.at(document.text, document.tokens)
