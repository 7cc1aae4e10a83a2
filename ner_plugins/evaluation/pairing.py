"""Pairing gold documents with predicted ones, whose blanks and accents may be written otherwise."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from os.path import commonprefix
from unicodedata import normalize

from ner_plugins.core.document import Document, Mention, merge_fragments
from ner_plugins.core.errors import InputError
from ner_plugins.core.tokens import split_characters

Pair = tuple[Document, list[Mention]]


def visible(text: str) -> str:
    """The text without the blanks, which tokenising loses, and with its accents decomposed."""
    return normalize("NFD", _without_blanks(text))


def _without_blanks(text: str) -> str:
    squeezed = "".join(text.split())
    return squeezed if squeezed.isprintable() else "".join(split_characters(squeezed).words)


def pair_documents(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Pair]:
    """Each gold document with the predicted mentions, on its own offsets.

    Documents with the same id and text pair first, and the rest in order.
    """
    named: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
    for index, document in enumerate(predicted):
        if document.id is not None:
            named[str(document.id), visible(document.text)].append(index)
    partners: dict[int, int] = {}
    for index, document in enumerate(gold):
        if document.id is None:
            continue
        if waiting := named.get((str(document.id), visible(document.text))):
            partners[index] = waiting.popleft()
    left = (index for index in range(len(gold)) if index not in partners)
    right = sorted(set(range(len(predicted))).difference(partners.values()))
    for one, other in zip_longest(left, right):
        if one is None or other is None or not _same_text(gold[one].text, predicted[other].text):
            raise InputError(
                f"{_mismatch(gold, one, predicted, other)} ({len(gold):,} gold documents, "
                f"{len(predicted):,} predicted); give both files the same documents, with the "
                "same ids or in the same order"
            )
        partners[one] = other
    return [(each, _moved(predicted[partners[n]], each.text)) for n, each in enumerate(gold)]


def _same_text(one: str, other: str) -> bool:
    return one == other or visible(one) == visible(other)


def _mismatch(
    gold: Sequence[Document], one: int | None, predicted: Sequence[Document], other: int | None
) -> str:
    sides = [
        (f"{side} document {index + 1}", documents[index])
        for side, documents, index in (("gold", gold, one), ("predicted", predicted, other))
        if index is not None
    ]
    texts = [" ".join(normalize("NFC", document.text).split()) for _, document in sides]
    start = max(0, len(commonprefix(texts)) - 10) if len(sides) == 2 else 0
    described = [
        f"{name}{'' if document.id is None else f' (id {document.id})'}, {text[start:][:40]!r},"
        for (name, document), text in zip(sides, texts, strict=True)
    ]
    if len(described) == 1:
        return f"{described[0]} has no partner"
    return f"{described[0]} and {described[1]} differ in their text"


def _moved(document: Document, text: str) -> list[Mention]:
    """The document's mentions on a text that differs from its own in blanks and accents alone."""
    if document.text == text or not document.mentions:
        return document.mentions
    old, new = _visible_offsets(document.text), _visible_offsets(text)
    moved: dict[Mention, None] = {}
    for mention in document.mentions:
        runs = [(bisect_left(old, start), bisect_left(old, end)) for start, end in mention.spans]
        spans = [(new[first], new[stop - 1] + 1) for first, stop in runs if first < stop]
        # A mention of blanks alone has no place there, but still counts as predicted.
        placed = merge_fragments(spans, text) or ((0, 0),)
        moved[replace(mention, spans=placed)] = None
    return list(moved)


def _visible_offsets(text: str) -> list[int]:
    """For each character of `visible(text)`, the offset in `text` that it comes from."""
    lengths = {each: len(normalize("NFD", each)) for each in set(_without_blanks(text))}
    return [offset for offset, each in enumerate(text) for _ in range(lengths.get(each, 0))]
