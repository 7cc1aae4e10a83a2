"""The terms that one of GENIA's coordinations stands for.

    <cons lex="(AND B_cell T_cell)" sem="(AND G#cell_type G#cell_type)">
      <cons lex="B*">B</cons> and <cons lex="T*">T</cons> <cons lex="*cell">cells</cons></cons>

`lex` spells each term in full, and the term is the run of parts that spells the same. The stars
do not settle it, since they say neither which parts exclude each other nor where a term ends.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ner_plugins.core.document import Span

_OPERATOR = re.compile(r"\([A-Z_/]+ ")
# The corpus is careless with hyphens, brackets and case, but CD4+ is not CD4-.
_NOT_SPELLING = re.compile(r"[^\w+]|_")


class Part(NamedTuple):
    lex: str
    span: Span


def terms_of(lex: str) -> list[str]:
    """The terms, without the brackets that close operators."""
    terms = _OPERATOR.sub("", lex).split()
    return [term.removesuffix(")" * (term.count(")") - term.count("("))) for term in terms]


def is_unfinished(term: str) -> bool:
    """Whether the term is only a part of one that a coordination around it lists."""
    return term.startswith("*") or term.endswith("*")


def fragments_of(term: str, parts: Sequence[Part], text: str) -> tuple[Span, ...] | None:
    """The parts, in order, whose `lex` or own text spells the term; None if none do."""
    wanted = _spelling(term)
    spellings = [(_spelling(lex), _spelling(text[start:end])) for lex, (start, end) in parts]

    @cache
    def completed(spelt: int, first: int) -> tuple[Span, ...] | None:
        if spelt == len(wanted):
            return ()
        for index in range(first, len(parts)):
            for spelling in filter(None, spellings[index]):
                if wanted.startswith(spelling, spelt):
                    rest = completed(spelt + len(spelling), index + 1)
                    if rest is not None:
                        return (parts[index].span, *rest)
        return None

    return completed(0, 0) or None


def _spelling(words: str) -> str:
    return _NOT_SPELLING.sub("", words).lower()
