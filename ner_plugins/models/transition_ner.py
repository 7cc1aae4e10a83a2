"""The stack and buffer parser for discontinuous mentions (Dai et al., ACL 2020)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding.oracle import derive
from ner_plugins.features.token_batch import Words
from ner_plugins.models.mention_model import Gold, MentionModel
from ner_plugins.modules.dropout import Dropout
from ner_plugins.modules.encoders.bilstm import Sentences, Steps
from ner_plugins.modules.heads.stack_parser import StackParser
from ner_plugins.modules.named_rows import RowNames
from ner_plugins.runtime.heads import ParserHead
from ner_plugins.runtime.stored_model import Part


@Model.register("transition_ner")
class TransitionNer(MentionModel):
    """The defaults are the paper's sizes. Options are described in docs/configuration.md."""

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder,
        stack_dim: int = 400,
        action_dim: int = 20,
        history_dim: int = 400,
        hidden_dim: int = 200,
        attention: str = "buffer",
        dropout: float = 0.5,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.text_field_embedder, self.encoder = text_field_embedder, encoder
        self.dropout = Dropout(dropout)
        self.parser = StackParser(
            self.labels,
            encoder.get_output_dim(),
            stack_dim,
            action_dim,
            history_dim,
            hidden_dim,
            attention,
        )
        self.initialise()

    def row_names(self) -> RowNames:
        actions = self.parser.action_names
        outputs = dict.fromkeys(("parser.output.weight", "parser.output.bias"), [actions])
        return outputs | {"parser.action_embedding.weight": [[*actions, "start"]]}

    def encode(self, tensors: TextFieldTensors, mask: torch.Tensor) -> torch.Tensor:
        """The real tokens of all sentences, one after another."""
        embedded = self.dropout(self.text_field_embedder(tensors))
        return self.dropout(Sentences(mask).real(self.encoder(embedded, mask)))

    def encode_rest(
        self, states: torch.Tensor, steps: Steps, *head_inputs: torch.Tensor
    ) -> torch.Tensor:
        return self.encoder.after_first_layer(states, steps)

    def stored_head(self) -> Part:
        settings = {
            "attention": self.parser.attention,
            "history_dim": self.parser.history.hidden_size,
        }
        return {"kind": "parser", "settings": {"labels": self.labels, **settings}}

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: list[Gold]
    ) -> tuple[torch.Tensor, int]:
        derivations = list(map(derive, gold, lengths, strict=True))
        loss = self.parser.loss(encoded, lengths, [actions for actions, _ in derivations])
        return loss, sum(len(expressed) for _, expressed in derivations)

    def decode(self, encoded: torch.Tensor, sentences: Sequence[Words]) -> list[Predictions]:
        @torch.no_grad()
        def network(name: str, *arrays: np.ndarray) -> list[np.ndarray]:
            inputs = [torch.from_numpy(array).to(encoded.device) for array in arrays]
            with torch.autocast(encoded.device.type, enabled=False):  # numpy has no bfloat16.
                return [output.cpu().numpy() for output in getattr(self.parser, name)(*inputs)]

        head = ParserHead(**self.stored_head()["settings"])
        return head.decode(network, encoded.detach().float().cpu().numpy(), sentences)
