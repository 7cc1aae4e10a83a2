"""One model for flat, nested and discontinuous mentions: a grid of independent span decisions."""

from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder

from ner_plugins.core.tokens import Finds
from ner_plugins.dataset_readers.passage_field import SHAPES
from ner_plugins.decoding import grid
from ner_plugins.models.mention_model import Gold, MentionModel
from ner_plugins.modules.dropout import Dropout
from ner_plugins.modules.encoders.bilstm import Sentences
from ner_plugins.modules.heads.span_cells import CellLayout, SpanCells
from ner_plugins.modules.tallies import tallies

# Decoding reads at most this many cells that start at one token, the best ones.
MAX_CELLS_A_TOKEN = 16


@Model.register("span_grid")
class SpanGrid(MentionModel):
    """Options are described in docs/configuration.md, and the channels in `decoding/grid.py`."""

    least_logits: torch.Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder,
        cell_dim: int = 96,
        max_width: int = grid.MAX_WIDTH,
        threshold: float = 0.4,
        dropout: float = 0.5,
        part_threshold: Optional[float] = None,
        span_sums: bool = False,
        token_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        of_parts = threshold if part_threshold is None else part_threshold
        for value in (threshold, of_parts):
            if not 0 < value < 1:
                raise ConfigurationError(f"a threshold of {value} is not between 0 and 1")
        if not 0 <= token_dropout < 1:
            raise ConfigurationError(f"a token_dropout of {token_dropout} is not from 0 to below 1")
        self.text_field_embedder, self.encoder = text_field_embedder, encoder
        self.dropout, self._token_dropout = Dropout(dropout), token_dropout
        self._shapes = grid.Shapes(tallies(vocab, SHAPES))
        self.width = min(self._shapes.widest, max_width)
        kinds = grid.CHANNELS if self._shapes.has_discontinuous else [grid.WHOLE]
        self._channels = [(label, kind) for label in self.labels for kind in kinds]
        self._channel_ids = {channel: index for index, channel in enumerate(self._channels)}
        self._label_ids, self._kinds = np.divmod(np.arange(len(self._channels)), len(kinds))
        self._is_part = np.isin(self._kinds, (grid.FRAGMENT, grid.GAP))
        least = [of_parts if is_part else threshold for is_part in self._is_part]
        self.register_buffer("least_logits", torch.tensor(least).logit(), persistent=False)
        self.cells = SpanCells(
            encoder.get_output_dim(), cell_dim, self.width, len(self._channels), span_sums
        )
        self.initialise()

    def encode(self, tensors: TextFieldTensors, mask: torch.Tensor) -> torch.Tensor:
        """The logits of every cell."""
        embedded = self.dropout(self.text_field_embedder(tensors))
        if self.training and self._token_dropout:
            is_kept = torch.rand(mask.shape, device=mask.device) >= self._token_dropout
            embedded = embedded * is_kept[:, :, None]
        tokens = self.dropout(Sentences(mask).real(self.encoder(embedded, mask)))
        return self.cells(tokens, CellLayout(mask.sum(1).tolist(), self.width))

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: list[Gold]
    ) -> tuple[torch.Tensor, int]:
        layout = CellLayout(lengths, self.width)
        targets, expressed = np.zeros(encoded.shape, dtype=np.float32), 0
        # Decoding reads a fragment only within an envelope, so only there is it learnt.
        counted = np.tile(self._kinds != grid.FRAGMENT, (len(targets), 1))
        for start, mentions in zip(layout.sentence_starts[:-1], gold, strict=True):
            for mention in mentions:
                cells = grid.cells_of(mention)
                if grid.width_of(mention) <= self.width and cells[0][:2] in self._channel_ids:
                    expressed += 1
                    for label, kind, first, last in cells:
                        cell = layout.first_cell[start + first] + last - first
                        targets[cell, self._channel_ids[label, kind]] = 1
                        if kind == grid.ENVELOPE:
                            inner = layout.cells_within(start + first, start + last)
                            counted[inner, self._channel_ids[label, grid.FRAGMENT]] = True
        wanted, weights = (torch.from_numpy(each).to(encoded) for each in (targets, counted))
        bce = torch.nn.functional.binary_cross_entropy_with_logits
        return bce(encoded, wanted, weights, reduction="sum"), expressed

    def decode(self, encoded: torch.Tensor, lengths: list[int]) -> list[Finds]:
        layout = CellLayout(lengths, self.width)
        chosen = (encoded > self.least_logits).nonzero()
        scores = encoded[chosen[:, 0], chosen[:, 1]].detach().sigmoid().cpu().numpy()
        cells, channels = chosen.cpu().numpy().T
        firsts, lasts = layout.spans(cells)
        # Each label's cells are set apart, since an envelope holds only parts of its own.
        kinds, apart = self._kinds[channels], self._label_ids[channels] * sum(lengths)
        is_enveloped = _enveloped(kinds, firsts + apart, lasts + apart)
        useful = np.flatnonzero(is_enveloped | ~self._is_part[channels])
        order = useful[_best_of_each_token(firsts[useful], scores[useful])]
        rows = np.searchsorted(layout.sentence_starts, firsts, side="right") - 1
        starts = layout.sentence_starts[rows]
        columns = rows, channels, firsts - starts, lasts - starts, scores
        marked: list[list[tuple[grid.Cell, float]]] = [[] for _ in lengths]
        for row, channel, *span, score in zip(*(c[order].tolist() for c in columns), strict=True):
            marked[row].append((grid.Cell(*self._channels[channel], *span), score))
        return [self._shapes.plausible(grid.mentions_of(row)) if row else [] for row in marked]

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = super().get_metrics(reset)
        return metrics | {"width_limit": self.width} if self.training and reset else metrics


def _enveloped(kinds: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Whether each cell lies within an envelope."""
    is_envelope = kinds == grid.ENVELOPE
    order = np.lexsort((~is_envelope, firsts))
    reached = np.empty_like(lasts)
    reached[order] = np.maximum.accumulate(np.where(is_envelope, lasts, -1)[order])
    return lasts <= reached


def _best_of_each_token(firsts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    # `firsts` is sorted already, so this order moves cells only among those of one token.
    order = np.lexsort((-scores, firsts))
    return order[np.arange(len(order)) - np.searchsorted(firsts, firsts) < MAX_CELLS_A_TOKEN]
