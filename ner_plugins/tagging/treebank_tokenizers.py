"""Tokenizers for taggers, whose training data has words such as "n't" and "苏州"."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import regex

from ner_plugins.core.errors import require_choice
from ner_plugins.core.tokens import TOKENIZERS, Tokenizer, Tokens
from ner_plugins.formats.tokenized import aligned
from ner_plugins.resources.word_lists import SPACY_PREFIX

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cc}]")
_HALF_PAIR = regex.compile(r"\p{Cs}")


@cache
def tokenizer_named(name: str) -> Tokenizer:
    """`spacy:LANGUAGE` is spaCy's rules for that language, which need no downloaded model."""
    if name.startswith(SPACY_PREFIX):
        import spacy

        rules = spacy.blank(name.removeprefix(SPACY_PREFIX)).tokenizer
        return partial(_located, partial(_spacy_words, rules))
    tokenizers = TOKENIZERS | {"jieba": partial(_located, _jieba_words)}
    require_choice("tokenizer", name, [*tokenizers, f"{SPACY_PREFIX}LANGUAGE"])
    return tokenizers[name]


def _spacy_words(rules: Any, text: str) -> list[str]:
    return [token.text for token in rules(text) if not token.is_space]


def _jieba_words(text: str) -> list[str]:
    from ner_plugins.vectors.segmentation import split_words

    return split_words(text, segmented=False, simplify=False)


def _located(split: Callable[[str], list[str]], text: str) -> Tokens:
    """The libraries are shown a text of the same length without the characters they trip on."""
    shown = _HALF_PAIR.sub("\ufffd", _INVISIBLE.sub(" ", text))
    return Tokens.at(text, aligned(split(shown), shown))
