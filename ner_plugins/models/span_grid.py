"""One model for flat, nested and discontinuous mentions: a grid of independent span decisions."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding import grid
from ner_plugins.decoding.cells import CellLayout
from ner_plugins.features.token_batch import Words
from ner_plugins.models.mention_model import Gold, MentionModel
from ner_plugins.modules.dropout import Dropout
from ner_plugins.modules.encoders.bilstm import Sentences, Steps
from ner_plugins.modules.heads.span_cells import SpanCells
from ner_plugins.modules.named_rows import RowNames
from ner_plugins.runtime.heads import GridHead
from ner_plugins.runtime.stored_model import Part


@Model.register("span_grid")
class SpanGrid(MentionModel):
    """Options are described in docs/configuration.md, and the channels in `decoding/grid.py`."""

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder,
        cell_dim: int = 96,
        max_width: int = grid.MAX_WIDTH,
        threshold: float = 0.4,
        dropout: float = 0.5,
        part_threshold: float | None = None,
        span_sums: bool = False,
        token_dropout: float = 0.0,
        shared_parts: bool = False,
        pool_repeats: bool = False,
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
        counts = self.description.mentions
        self.width = min(counts.widest, max_width)
        self._decoding: dict[str, Any] = {
            "labels": self.labels,
            "counts": asdict(counts),
            "max_width": self.width,
            "threshold": threshold,
            "part_threshold": of_parts,
            "pool_repeats": pool_repeats,
        }
        if shared_parts and counts.discontinuous:
            self._decoding["phrases"] = self.description.phrases
        self.decoder = GridHead(**self._decoding).decoder
        self._reads_whole_documents = pool_repeats
        self.cells = SpanCells(
            encoder.get_output_dim(), cell_dim, self.width, len(self.decoder.channels), span_sums
        )
        self.initialise()

    def row_names(self) -> RowNames:
        return dict.fromkeys(("cells.output.weight", "cells.output.bias"), [self.decoder.channels])

    def encode(self, tensors: TextFieldTensors, mask: torch.Tensor) -> torch.Tensor:
        """The logits of every cell."""
        embedded = self.dropout(self.text_field_embedder(tensors))
        if self.training and self._token_dropout:
            is_kept = torch.rand(mask.shape, device=mask.device) >= self._token_dropout
            embedded = embedded * is_kept[:, :, None]
        tokens = self.dropout(Sentences(mask).real(self.encoder(embedded, mask)))
        return self.cells(tokens, CellLayout(mask.sum(1).tolist(), self.width))

    def encode_rest(
        self, states: torch.Tensor, steps: Steps, *head_inputs: torch.Tensor
    ) -> torch.Tensor:
        return self.cells.with_torch(
            self.encoder.after_first_layer(states, steps), steps, *head_inputs
        )

    def stored_head(self) -> Part:
        return {"kind": "grid", "settings": self._decoding}

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: list[Gold]
    ) -> tuple[torch.Tensor, int]:
        targets, counted, expressed = self.decoder.targets(gold, lengths)
        wanted, weights = (torch.from_numpy(each).to(encoded) for each in (targets, counted))
        bce = torch.nn.functional.binary_cross_entropy_with_logits
        return bce(encoded, wanted, weights, reduction="sum"), expressed

    def decode(self, encoded: torch.Tensor, sentences: Sequence[Words]) -> list[Predictions]:
        return self.decoder(encoded.detach().float().cpu().numpy(), sentences)

    def in_documents(
        self, sentences: Sequence[Words], found: list[Predictions], documents: Sequence[int]
    ) -> list[Predictions]:
        return self.decoder.in_documents(sentences, found, documents)

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = super().get_metrics(reset)
        return metrics | {"width_limit": self.width} if self.training and reset else metrics
