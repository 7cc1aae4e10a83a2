"""Between the logits of a batch's cells and its mentions, both ways."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.decoding import grid
from ner_plugins.decoding.cells import CellLayout
from ner_plugins.decoding.repeats import LEAST_POOLED_SCORE, pooled

# Decoding reads at most this many cells that start at one token, the best ones.
MAX_CELLS_A_TOKEN = 16

# A sentence's cells that pass their threshold, with their logits.
Marked = list[tuple[grid.Cell, float]]


class GridDecoder:
    """A channel is a label and one of `grid.CHANNELS`. Only the labels that had a discontinuous
    mention in training have the channels for parts.

    With `pool_repeats`, a call gives mere candidates, and `in_documents` chooses among them.
    """

    def __init__(
        self,
        labels: Sequence[str],
        counts: grid.MentionCounts,
        max_width: int,
        threshold: float,
        part_threshold: float,
        pool_repeats: bool = False,
    ) -> None:
        self.max_width, self._counts, self.pools_repeats = max_width, counts, pool_repeats
        self.channels = self._channels(labels)
        self.channel_ids = {channel: index for index, channel in enumerate(self.channels)}
        self._kinds = np.array([kind for _, kind in self.channels])
        self._label_ids = (self._kinds == grid.WHOLE).cumsum() - 1
        self._is_part = np.isin(self._kinds, (grid.FRAGMENT, grid.GAP))
        broken = set(labels).intersection(counts.discontinuous_labels)
        self._learnt_within = sorted({c for b in broken for c in self._channels_learnt_within(b)})
        self.set_thresholds(threshold, part_threshold)

    def set_thresholds(self, threshold: float, part_threshold: float) -> None:
        self._threshold, least = threshold, np.where(self._is_part, part_threshold, threshold)
        if self.pools_repeats:
            least[self._kinds == grid.WHOLE] = min(threshold, LEAST_POOLED_SCORE)
        self.least_logits = np.log(least / (1 - least)).astype(np.float32)

    def __call__(self, logits: np.ndarray, sentences: Sequence[Sequence[str]]) -> list[Predictions]:
        """`logits` has a row for each cell of the `CellLayout`."""
        cells, channels = np.divmod(np.flatnonzero(logits > self.least_logits), logits.shape[1])
        if not len(cells):
            return [[] for _ in sentences]
        layout = CellLayout(list(map(len, sentences)), self.max_width)
        (firsts, lasts), passed = layout.spans(cells), logits[cells, channels]
        chosen = self._worth_reading(firsts, lasts, channels, passed, len(layout.first_cell))
        rows = layout.sentence_starts.searchsorted(firsts, side="right") - 1
        starts = layout.sentence_starts[rows]
        columns = rows, channels, firsts - starts, lasts - starts, passed
        in_order = zip(*(column[chosen].tolist() for column in columns), strict=True)
        marked: list[Marked] = [[] for _ in sentences]
        for row, channel, first, last, logit in in_order:
            label, kind = self.channels[channel]
            marked[row].append((grid.Cell(label, kind, first, last), logit))
        found = [
            self._candidates(own, logits, layout.first_cell[start:], words) if own else []
            for own, start, words in zip(marked, layout.sentence_starts, sentences, strict=False)
        ]
        if self.pools_repeats:
            return found
        return [self._plausible(own) if len(own) > 1 else own for own in found]

    def in_documents(
        self, sentences: Sequence[Sequence[str]], found: list[Predictions], documents: Sequence[int]
    ) -> list[Predictions]:
        """The last step, once every sentence of the documents is decoded."""
        if not self.pools_repeats:
            return found
        return [
            self._plausible(
                [
                    (m, score)
                    for m, score in own
                    if score > self._threshold or not grid.is_unbroken(m)
                ]
            )
            for own in pooled(sentences, found, documents)
        ]

    def _channels(self, labels: Sequence[str]) -> list[tuple[str, int]]:
        broken = self._counts.discontinuous_labels
        return [
            (label, kind)
            for label in labels
            for kind in (grid.CHANNELS if label in broken else [grid.WHOLE])
        ]

    def _candidates(
        self, marked: Marked, logits: np.ndarray, first_cells: np.ndarray, words: Sequence[str]
    ) -> Predictions:
        """Of one sentence, whose tokens' cells begin at `first_cells` in `logits`."""
        return grid.mentions_of((cell, grid.probability(logit)) for cell, logit in marked)

    def _plausible(self, candidates: Predictions) -> Predictions:
        return self._counts.plausible(candidates)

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
        counted = np.ones(targets.shape, dtype=np.float32)
        counted[:, self._learnt_within] = 0
        for start, mentions in zip(layout.sentence_starts[:-1], gold, strict=True):
            for mention in filter(self._can_express, mentions):
                expressed += 1
                for cell in grid.cells_of(mention):
                    row = layout.first_cell[start + cell.first] + cell.last - cell.first
                    for channel in self._marked_channels(cell):
                        targets[row, channel] = 1
                    if cell.channel == grid.ENVELOPE:
                        inner = layout.cells_within(start + cell.first, start + cell.last)
                        counted[np.ix_(inner, self._channels_learnt_within(cell.label))] = 1
        return targets, counted, expressed

    def _marked_channels(self, cell: grid.Cell) -> Iterable[int]:
        return [self.channel_ids[cell.label, cell.channel]]

    def _channels_learnt_within(self, label: str) -> list[int]:
        """Those that decoding reads only within an envelope, and that are learnt only there."""
        return [self.channel_ids[label, grid.FRAGMENT]]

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
