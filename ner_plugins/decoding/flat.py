"""Flat mentions as one BMES tag a token: O is 0, and label k has the tags 4k + 1 to 4k + 4."""

from collections.abc import Iterable

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.grid import is_unbroken

OUTSIDE = 0
BEGIN, MIDDLE, END, SINGLE = ROLES = range(4)


def tag_count(labels: int) -> int:
    return 1 + len(ROLES) * labels


def tag_of(label: int, role: int) -> int:
    return 1 + len(ROLES) * label + role


def label_of(tag: int) -> int:
    return (tag - 1) // len(ROLES)


def opens(tag: int) -> bool:
    """Whether the tag may stand first, or after a finished mention."""
    return tag == OUTSIDE or (tag - 1) % len(ROLES) in (BEGIN, SINGLE)


def closes(tag: int) -> bool:
    """Whether the tag may stand last."""
    return tag == OUTSIDE or (tag - 1) % len(ROLES) in (END, SINGLE)


def may_follow(previous: int, tag: int) -> bool:
    if closes(previous):
        return opens(tag)
    return not opens(tag) and label_of(tag) == label_of(previous)


def mention_tags(label: int, length: int) -> list[int]:
    if length == 1:
        return [tag_of(label, SINGLE)]
    return [tag_of(label, BEGIN), *[tag_of(label, MIDDLE)] * (length - 2), tag_of(label, END)]


def largest_flat_subset(mentions: Iterable[TokenMention]) -> list[TokenMention]:
    """As many unbroken mentions as fit without overlap; of two that end together, the longer."""
    chosen: list[TokenMention] = []
    for mention in sorted(mentions, key=lambda m: (m.positions[-1], m.positions[0], m.label)):
        if is_unbroken(mention) and (not chosen or chosen[-1].positions[-1] < mention.positions[0]):
            chosen.append(mention)
    return chosen
