"""Grouping sequences so that little work goes to padding."""

from collections.abc import Iterator

# A group is closed at this many padded tokens, which bounds memory in prediction.
MAX_GROUP_TOKENS = 8192


def like_lengths(lengths: list[int], padding_rows: int) -> Iterator[list[int]]:
    """Indices, longest first, in groups. One is closed when its padding would fill more than
    `padding_rows` rows, which should be about what starting another costs."""
    group: list[int] = []
    width = padding = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        padding += width - lengths[index]
        if group and (padding > padding_rows * width or len(group) * width >= MAX_GROUP_TOKENS):
            yield group
            group = []
        if not group:
            width, padding = lengths[index], 0
        group.append(index)
    if group:
        yield group
