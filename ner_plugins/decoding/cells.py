"""Where the cells of a batch lie: tokens one after another, with no padding, and each token's
cells after it in order of width."""

from collections.abc import Sequence

import numpy as np


class CellLayout:
    """`cell_counts[i]` cells start at token i, from cell `first_cell[i]` on."""

    def __init__(self, lengths: Sequence[int], max_width: int) -> None:
        self.sentence_starts = np.array([0, *lengths]).cumsum()
        stops = self.sentence_starts[1:].repeat(lengths)
        self.cell_counts = np.minimum(stops - np.arange(len(stops)), max_width)
        self.first_cell = self.cell_counts.cumsum() - self.cell_counts

    def spans(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last tokens of the cells."""
        firsts = self.first_cell.searchsorted(cells, side="right") - 1
        return firsts, firsts + cells - self.first_cell[firsts]

    def all_spans(self) -> tuple[np.ndarray, np.ndarray]:
        firsts = np.arange(len(self.first_cell)).repeat(self.cell_counts)
        return firsts, firsts + np.arange(len(firsts)) - self.first_cell[firsts]

    def cells_within(self, first: int, last: int) -> np.ndarray:
        """Of a span that is a cell itself."""
        starts, ends = np.triu_indices(last - first + 1)
        return self.first_cell[first + starts] + ends - starts
