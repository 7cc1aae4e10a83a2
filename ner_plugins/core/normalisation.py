"""The plain form of a text, which is what a model reads, and the way back to the text's offsets.

Invisible characters go, accents are composed, and full-width forms, ligatures, typographic
apostrophes and hyphens become the ordinary ones. Traditional Chinese may become simplified.
"""

import unicodedata
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import regex

_TYPOGRAPHY = dict(zip("‘’‐‑", "''--", strict=True))
_HAN = regex.compile(r"\p{Han}")
_INVISIBLE = r"\p{Cf}\p{Default_Ignorable_Code_Point}"
_LIGATURES = "\ufb00-\ufdff\ufe70-\ufefc"
_HANGUL_ENDINGS = "\u1161-\u11ff"
_INVISIBLE_RUN = regex.compile(f"[{_INVISIBLE}]+")
_RESIZED = regex.compile(f"[{_INVISIBLE}{_LIGATURES}]")
_CLUSTER = regex.compile(
    rf"[{_INVISIBLE}]+|.(?:[{_INVISIBLE}]*[[\p{{M}}{_HANGUL_ENDINGS}]--[{_INVISIBLE}]])+"
    rf"|[{_LIGATURES}\p{{NFC_Quick_Check=No}}]",
    flags=regex.VERSION1,
)


class PlainText(NamedTuple):
    """`text[i]` stands for the characters from `starts[i]` to `ends[i]` of the original. Both are
    None where every character has kept its place."""

    text: str
    starts: Sequence[int] | None = None
    ends: Sequence[int] | None = None


def plain_text(text: str, simplify: bool = True) -> PlainText:
    if text.isascii():
        return PlainText(text)
    text = text.translate(_replacements(simplify))
    if unicodedata.is_normalized("NFC", text) and not _RESIZED.search(text):
        return PlainText(text)
    parts: list[str] = []
    starts, ends, copied = array("q"), array("q"), 0

    def copy(stop: int) -> None:
        parts.append(text[copied:stop])
        starts.extend(range(copied, stop))
        ends.extend(range(copied + 1, stop + 1))

    for cluster in _CLUSTER.finditer(text):
        visible = _INVISIBLE_RUN.sub("", cluster[0])
        plain = unicodedata.normalize("NFKC" if visible[:1].isalpha() else "NFC", visible)
        if plain != cluster[0]:
            copy(cluster.start())
            parts.append(plain)
            starts.extend([cluster.start()] * len(plain))
            ends.extend([cluster.end()] * len(plain))
            copied = cluster.end()
    copy(len(text))
    return PlainText("".join(parts), starts, ends)


class _Replacements(dict[int, str]):
    """One character for each, worked out when it is first met."""

    def __init__(self, simplify: bool) -> None:
        self._simplify = simplify

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category, usual = unicodedata.category(character), unicodedata.normalize("NFKC", character)
        if category == "Cs":  # Half a character cannot be written to any file.
            character = "\ufffd"
        elif len(usual) == 1 and category != "No":  # 10² is not 102.
            character = _TYPOGRAPHY.get(usual, usual)
        if self._simplify and _HAN.match(character):
            character = _simplifier()(character)[0]
        self[code] = character
        return character


_replacements = cache(_Replacements)


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert = OpenCC("t2s").convert
    # A few simplified characters are the traditional forms of others.
    return lambda character: convert(convert(character))
