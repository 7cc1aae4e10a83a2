"""Cutting Chinese text of either script into words."""

import logging
import warnings
from functools import cache
from typing import Any

import regex

_HAN_WORD = regex.compile(r"\p{Han}+")
# No word holds white space, so a bare line break can stand among the words.
LINE_BREAK = "\n"


def is_han(word: str) -> bool:
    return _HAN_WORD.fullmatch(word) is not None


def simplified(text: str) -> str:
    return _converter().convert(text)


def split_words(text: str, segmented: bool, simplify: bool) -> list[str]:
    """The words of a text, with `LINE_BREAK` between those of different lines."""
    text = simplified(text) if simplify else text
    words: list[str] = []
    for line in text.split("\n"):
        words += line.split() if segmented else _segment(line)
        words.append(LINE_BREAK)
    words.pop()
    return words


def _segment(line: str) -> list[str]:
    """jieba knows simplified words, so it is shown that script and its cuts are carried back."""
    shown = simplified(line)
    cuts = _jieba().tokenize(shown if len(shown) == len(line) else line)
    return [word for _, start, end in cuts for word in line[start:end].split()]


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


@cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about pkg_resources and its own escape sequences
        import jieba
    jieba.setLogLevel(logging.WARNING)
    return jieba
