"""What can be told of a text's drawing without its font: widths, and where a line may break."""

import unicodedata
from functools import lru_cache

import regex

_TEXT_PIXELS = 16
_CAPTION_PIXELS = 11.5  # 10.5, and a margin for bold letters and wide fonts
_CAPTION_PADDING = 6
_NARROW = frozenset("fijlrtI.,:;!|'()[]/- ")
_BROAD = frozenset("mwMW%@")
_UNBREAKABLE_SPACES = frozenset("\xa0\u2007\u202f")
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}\p{M}]")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}]")
_JOINING = regex.compile(r"(?<=[\p{jt=D}\p{jt=L}]\p{jt=T}*)(?=\p{jt=T}*[\p{jt=D}\p{jt=R}])")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_LETTER = regex.compile(r"\p{L}")


def text_width(text: str) -> float:
    """An estimate in pixels."""
    return _TEXT_PIXELS * sum(map(_ems, text))


@lru_cache(maxsize=1024)
def caption_width(caption: str) -> float:
    """A generous estimate in pixels."""
    return _CAPTION_PIXELS * sum(map(_ems, caption)) + _CAPTION_PADDING


@lru_cache(maxsize=8192)
def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if _is_wide(character):
        return 1
    if character in _NARROW:
        return 0.35
    if character in _BROAD or unicodedata.category(character).startswith("S"):
        return 0.9
    return 0.7 if character.isupper() else 0.58


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def may_break(text: str, offset: int) -> bool:
    """At a blank, after a hyphen, and beside a Chinese character unless punctuation clings."""
    before, after = text[offset - 1], text[offset]
    if before.isspace() or after.isspace():
        return _UNBREAKABLE_SPACES.isdisjoint((before, after))
    if _CLOSING.match(after) or _OPENING.match(before):
        return False
    return before == "-" or _is_wide(before) or _is_wide(after)


def letters_join(text: str, offset: int) -> bool:
    """Whether the letters on both sides are written as one stroke, as in Arabic."""
    return bool(_JOINING.match(text, offset))


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))


def direction_of(text: str) -> str:
    """That of its first letter, if it has one."""
    letter = _LETTER.search(text)
    return "" if letter is None else "rtl" if has_right_to_left(letter[0]) else "ltr"
