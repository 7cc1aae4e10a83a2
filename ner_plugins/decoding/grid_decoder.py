"""Between the logits of a batch's cells and its mentions, both ways."""

from collections.abc import Collection, Sequence

import numpy as np

from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.decoding import grid
from ner_plugins.decoding.cells import CellLayout

# Decoding reads at most this many cells that start at one token, the best ones.
MAX_CELLS_A_TOKEN = 16


class GridDecoder:
    """A channel is a label and one of `grid.CHANNELS`. Only the labels that had a discontinuous
    mention in training have the channels for parts."""

    def __init__(
        self,
        labels: Sequence[str],
        counts: grid.MentionCounts,
        max_width: int,
        threshold: float,
        part_threshold: float,
    ) -> None:
        self.max_width, self._counts = max_width, counts
        self.channels = [
            (label, kind)
            for label in labels
            for kind in (grid.CHANNELS if label in counts.discontinuous_labels else [grid.WHOLE])
        ]
        self.channel_ids = {channel: index for index, channel in enumerate(self.channels)}
        self._kinds = np.array([kind for _, kind in self.channels])
        self._label_ids = (self._kinds == grid.WHOLE).cumsum() - 1
        self._is_part = np.isin(self._kinds, (grid.FRAGMENT, grid.GAP))
        self.set_thresholds(threshold, part_threshold)

    def set_thresholds(self, threshold: float, part_threshold: float) -> None:
        least = np.where(self._is_part, part_threshold, threshold)
        self.least_logits = np.log(least / (1 - least)).astype(np.float32)

    def __call__(self, logits: np.ndarray, lengths: Sequence[int]) -> list[Predictions]:
        """`logits` has a row for each cell of the `CellLayout`."""
        cells, channels = np.divmod(np.flatnonzero(logits > self.least_logits), logits.shape[1])
        marked: list[list[tuple[grid.Cell, float]]] = [[] for _ in lengths]
        if not len(cells):
            return [[] for _ in lengths]
        layout, logits = CellLayout(lengths, self.max_width), logits[cells, channels]
        firsts, lasts = layout.spans(cells)
        chosen = self._worth_reading(firsts, lasts, channels, logits, sum(lengths))
        rows = layout.sentence_starts.searchsorted(firsts, side="right") - 1
        starts = layout.sentence_starts[rows]
        columns = rows, channels, firsts - starts, lasts - starts, 1 / (1 + np.exp(-logits))
        in_order = zip(*(column[chosen].tolist() for column in columns), strict=True)
        for row, channel, first, last, score in in_order:
            label, kind = self.channels[channel]
            marked[row].append((grid.Cell(label, kind, first, last), score))
        return [self._counts.plausible(grid.mentions_of(row)) if row else [] for row in marked]

    def _worth_reading(
        self,
        firsts: np.ndarray,
        lasts: np.ndarray,
        channels: np.ndarray,
        logits: np.ndarray,
        tokens: int,
    ) -> np.ndarray:
        """The best cells of each token in turn, less the parts that no envelope holds."""
        order = np.lexsort((-logits, firsts))
        if (is_part := self._is_part[channels]).any():
            # Each label's cells are set apart, since an envelope holds only parts of its own.
            apart = self._label_ids[channels] * tokens
            is_enveloped = _enveloped(self._kinds[channels], firsts + apart, lasts + apart)
            order = order[(is_enveloped | ~is_part)[order]]
        if len(order) <= MAX_CELLS_A_TOKEN:
            return order
        ranks = np.arange(len(order)) - firsts[order].searchsorted(firsts[order])
        return order[ranks < MAX_CELLS_A_TOKEN]

    def targets(
        self, gold: Sequence[Collection[TokenMention]], lengths: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Which cells are marked, which count in the loss, and how many mentions they express."""
        layout, expressed = CellLayout(lengths, self.max_width), 0
        targets = np.zeros((layout.cell_counts.sum(), len(self.channels)), dtype=np.float32)
        # Decoding reads a fragment only within an envelope, so only there is it learnt.
        counted = np.tile(self._kinds != grid.FRAGMENT, (len(targets), 1))
        for start, mentions in zip(layout.sentence_starts[:-1], gold, strict=True):
            for mention in filter(self._can_express, mentions):
                expressed += 1
                for label, kind, first, last in grid.cells_of(mention):
                    cell = layout.first_cell[start + first] + last - first
                    targets[cell, self.channel_ids[label, kind]] = 1
                    if kind == grid.ENVELOPE:
                        inner = layout.cells_within(start + first, start + last)
                        counted[inner, self.channel_ids[label, grid.FRAGMENT]] = True
        return targets, counted, expressed

    def _can_express(self, mention: TokenMention) -> bool:
        kind = grid.WHOLE if grid.is_unbroken(mention) else grid.ENVELOPE
        return (
            grid.width_of(mention) <= self.max_width and (mention.label, kind) in self.channel_ids
        )


def _enveloped(kinds: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Whether each cell lies within an envelope."""
    is_envelope = kinds == grid.ENVELOPE
    order = np.lexsort((~is_envelope, firsts))
    reached = np.empty_like(lasts)
    reached[order] = np.maximum.accumulate(np.where(is_envelope, lasts, -1)[order])
    return lasts <= reached
