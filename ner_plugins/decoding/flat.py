"""Flat mentions as one BMES tag a token: O is 0, and label k has the tags 4k + 1 to 4k + 4."""

from collections.abc import Iterable, Sequence

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.grid import is_unbroken
from ner_plugins.decoding.tags import SCHEMES, Run, encode_tags

_SCHEME = "BMES"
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


def tag_names(labels: Sequence[str]) -> list[str]:
    """The tags in row order, as in O, B-PER, M-PER, E-PER, S-PER, B-LOC."""
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in SCHEMES[_SCHEME])]


def gold_tags(
    labels: Sequence[str], lengths: Sequence[int], gold: Sequence[Iterable[TokenMention]]
) -> tuple[list[int], int]:
    """The tags of all sentences one after another, and how many of the mentions they express."""
    row_of = {name: row for row, name in enumerate(tag_names(labels))}
    rows: list[int] = []
    expressed = 0
    for length, mentions in zip(lengths, gold, strict=True):
        runs = [Run(label, at[0], at[-1] + 1) for label, at in largest_flat_subset(mentions)]
        rows += [row_of[name] for name in encode_tags(runs, length, _SCHEME)]
        expressed += len(runs)
    return rows, expressed


def largest_flat_subset(mentions: Iterable[TokenMention]) -> list[TokenMention]:
    """As many unbroken mentions as fit without overlap; of two that end together, the longer."""
    chosen: list[TokenMention] = []
    for mention in sorted(mentions, key=lambda m: (m.positions[-1], m.positions[0], m.label)):
        if is_unbroken(mention) and (not chosen or chosen[-1].positions[-1] < mention.positions[0]):
            chosen.append(mention)
    return chosen
