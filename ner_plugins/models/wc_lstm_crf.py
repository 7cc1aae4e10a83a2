"""WC-LSTM with a CRF, for flat mentions in Chinese (Liu et al., NAACL 2019)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import TextFieldEmbedder

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding import flat
from ner_plugins.decoding.tag_decoder import TagDecoder
from ner_plugins.features.token_batch import Words
from ner_plugins.models.mention_model import Gold, MentionModel
from ner_plugins.modules.dropout import Dropout
from ner_plugins.modules.embedders.lexicon import LEXICON, LexiconEmbedder
from ner_plugins.modules.embedders.word_embedding import WordEmbedding
from ner_plugins.modules.encoders.bilstm import BidirectionalLayer, Sentences, Steps
from ner_plugins.modules.heads.crf import Crf
from ner_plugins.modules.named_rows import RowNames
from ner_plugins.runtime.stored_model import Part


@Model.register("wc_lstm_crf")
class WcLstmCrf(MentionModel):
    """The forward LSTM reads each character with the words that end at it, the backward one
    with those that start there. Without `word_embedding` it is a plain BiLSTM-CRF."""

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        word_embedding: Lazy[WordEmbedding] | None = None,
        strategy: str = "average",
        hidden_size: int = 100,
        dropout: float = 0.5,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.text_field_embedder = text_field_embedder
        input_size = text_field_embedder.get_output_dim()
        self.lexicon = word_embedding and LexiconEmbedder(vocab, word_embedding, strategy)
        input_size += self.lexicon.pooling.side_dim if self.lexicon else 0
        self.lstm = BidirectionalLayer(input_size, hidden_size)
        self.dropout = Dropout(dropout)
        tags = range(flat.tag_count(len(self.labels)))
        self.emissions = torch.nn.Linear(2 * hidden_size, len(tags))
        opens, closes = (np.array(list(map(rule, tags))) for rule in (flat.opens, flat.closes))
        follows = np.array([[flat.may_follow(a, b) for b in tags] for a in tags])
        self.crf = Crf(opens, follows, closes)
        self.initialise()

    def row_names(self) -> RowNames:
        tags = flat.tag_names(self.labels)
        emissions = dict.fromkeys(("emissions.weight", "emissions.bias"), [tags])
        return emissions | {"crf.transitions": [[*tags, "edge"]] * 2}

    def encode(self, tensors: TextFieldTensors, mask: torch.Tensor) -> torch.Tensor:
        """Tag scores for the real tokens of all sentences, one after another."""
        matches = tensors.pop(LEXICON, None)
        if (matches is None) != (self.lexicon is None):
            raise ConfigurationError(
                "give both the reader's `lexicon` and the model's `word_embedding`, or neither"
            )
        sentences = Sentences(mask)
        forward = backward = self.dropout(sentences.real(self.text_field_embedder(tensors)))
        if self.lexicon:
            sides = self.lexicon.sides(**matches)
            inputs = [torch.cat([forward, self.dropout(side)], 1) for side in sides]
            forward, backward = inputs[0], inputs[-1]
        return self.emissions(self.dropout(self.lstm(forward, backward, sentences)))

    def encode_rest(
        self, states: torch.Tensor, steps: Steps, *head_inputs: torch.Tensor
    ) -> torch.Tensor:
        return self.emissions(states)

    def stored_head(self) -> Part:
        transitions = self.crf.constrained().detach().cpu().numpy()
        return {"kind": "tags", "settings": {"labels": self.labels, "transitions": transitions}}

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: list[Gold]
    ) -> tuple[torch.Tensor, int]:
        tags, expressed = flat.gold_tags(self.labels, lengths, gold)
        return self.crf.loss(encoded, lengths, np.array(tags)), expressed

    def decode(self, encoded: torch.Tensor, sentences: Sequence[Words]) -> list[Predictions]:
        decoder = TagDecoder(**self.stored_head()["settings"])
        return decoder(encoded.detach().float().cpu().numpy(), list(map(len, sentences)))
