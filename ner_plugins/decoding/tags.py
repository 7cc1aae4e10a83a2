"""Tags such as `B-ORG` to runs of tokens and back, in the schemes that corpora use."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ner_plugins.core.errors import InputError

UNTYPED_LABEL = "Entity"

# The prefixes of a mention's first, inner and last tokens, and of a mention of one token.
SCHEMES = {
    "BIO": ("B", "I", "I", "B"),
    "IOB1": ("I", "I", "I", "I"),
    "BIOES": ("B", "I", "E", "S"),
    "BMES": ("B", "M", "E", "S"),
    "BILOU": ("B", "I", "L", "U"),
}

_TAG = re.compile(r"(?P<prefix>[BIMELSU])(?:[-_](?P<label>\S.*))?|O", re.IGNORECASE | re.ASCII)


class Run(NamedTuple):
    """The labelled tokens from `first` up to, but without, `stop`."""

    label: str
    first: int
    stop: int


class Tag(NamedTuple):
    label: str
    begins: bool
    ends: bool


def is_tag(value: str) -> bool:
    return _TAG.fullmatch(value) is not None


@lru_cache(maxsize=4096)
def parse_tag(value: str) -> Tag | None:
    """The meaning of a tag in any scheme; None for a token outside every mention."""
    match = _TAG.fullmatch(value)
    if match is None:
        raise InputError(f"{value!r} is not a tag; write O, or a prefix and a label as in B-ORG")
    if match["prefix"] is None:
        return None
    prefix = match["prefix"].upper()
    return Tag(match["label"] or UNTYPED_LABEL, prefix in "BSU", prefix in "ELSU")


def detect_scheme(sequences: Sequence[Sequence[str]]) -> str:
    """BIOES for any scheme that marks ends; IOB1 if B only parts neighbours; otherwise BIO."""
    seen = [parse_tag(value) for value in set().union(*sequences) if is_tag(value)]
    if any(tag and tag.ends for tag in seen):
        return "BIOES"
    for tags in sequences:
        for previous, value in zip(["O", *tags], tags, strict=False):
            if value[0] in "Bb" and (previous in "Oo" or previous[2:] != value[2:]):
                return "BIO"
    return "IOB1"


def decode_tags(tags: Sequence[str], scheme: str = "BIO") -> tuple[list[Run], list[int]]:
    """The runs, and the positions of the tags that break the scheme.

    No tagged token is lost: a tag that continues nothing opens a run, and a run that is never
    closed ends at its last tag.
    """
    runs: list[Run] = []
    broken: list[int] = []
    marks_starts, marks_ends = scheme != "IOB1", scheme not in ("BIO", "IOB1")
    label, first = None, 0
    for position, tag in enumerate(map(parse_tag, [*tags, "O"])):
        if label is not None and (tag is None or tag.begins or tag.label != label):
            runs.append(Run(label, first, position))
            label = None
            if marks_ends and position - 1 not in broken[-1:]:
                broken.append(position - 1)
        if tag is None:
            continue
        if label is None:
            label, first = tag.label, position
            if marks_starts and not tag.begins:
                broken.append(position)
        if tag.ends:
            runs.append(Run(label, first, position + 1))
            label = None
    return runs, broken


def encode_tags(runs: Iterable[Run], length: int, scheme: str = "BIO") -> list[str]:
    """One tag a token, for runs that are in order and do not overlap."""
    begin, inner, end, single = SCHEMES[scheme]
    tags = ["O"] * length
    for label, first, stop in runs:
        prefixes = single if stop - first == 1 else begin + inner * (stop - first - 2) + end
        if scheme == "IOB1" and first and tags[first - 1][2:] == label:
            prefixes = "B" + prefixes[1:]
        tags[first:stop] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags
