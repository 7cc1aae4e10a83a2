"""Grouping texts so that memory is bounded and little work goes to padding."""

from collections.abc import Callable, Iterable, Iterator, Sized

# Enough sentences to find company of like length for each, yet only a few megabytes.
BATCH_CHARACTERS = 200_000
# A document's own upkeep, counted as characters, which bounds a batch of empty texts too.
_DOCUMENT_CHARACTERS = 20
# A group is closed at this many padded tokens, which bounds memory in prediction.
MAX_GROUP_TOKENS = 8192


def batches_of[Item](
    items: Iterable[Item], text_of: Callable[[Item], Sized], characters: int = BATCH_CHARACTERS
) -> Iterator[list[Item]]:
    """Runs of items, each closed by the one that takes its texts to `characters`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(text_of(item)) + _DOCUMENT_CHARACTERS
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def like_lengths(
    lengths: list[int], padding_rows: float, tokens: int = MAX_GROUP_TOKENS
) -> Iterator[list[int]]:
    """Indices, longest first, in groups. One is closed when its padding would fill more than
    `padding_rows` rows, which should be about what starting another costs."""
    group: list[int] = []
    width = padding = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        padding += width - lengths[index]
        if group and (padding > padding_rows * width or len(group) * width >= tokens):
            yield group
            group = []
        if not group:
            width, padding = lengths[index], 0
        group.append(index)
    if group:
        yield group


def runs_within(lengths: list[int], tokens: int) -> list[slice]:
    """Runs of falling lengths, each of one or else of at most so many tokens when padded."""
    runs, first = [], 0
    while first < len(lengths):
        stop = min(first + max(1, tokens // lengths[first]), len(lengths))
        runs.append(slice(first, stop))
        first = stop
    return runs
