"""What our NER models share: cutting passages, batching by length, the loss and the metric."""

from collections.abc import Iterator, Sequence
from operator import le
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model, load_archive
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import dist_reduce_sum, move_to_device

from ner_plugins.core.document import Mention
from ner_plugins.core.passages import Piece
from ner_plugins.core.tokens import Finds, TokenMention
from ner_plugins.dataset_readers.passage_field import LABELS, PassageBatch
from ner_plugins.features.batching import like_lengths
from ner_plugins.formats.jsonl import document_to_json
from ner_plugins.models.mention_f1 import MentionF1

# Padding this many rows costs about as much as one more pass through the network.
_PADDING_ROWS = 40

Gold = frozenset[TokenMention]


class MentionModel(Model):
    """A subclass gives `encode`, `loss` and `decode`, all over token positions."""

    default_predictor = "mentions"

    def __init__(
        self,
        vocab: Vocabulary,
        window: int = 512,
        per_label: bool = False,
        initializer: Optional[InitializerApplicator] = None,
        pretrained_file: Optional[str] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.labels = list(vocab.get_token_to_index_vocabulary(LABELS))
        if not self.labels:
            raise ConfigurationError(
                "the training data has no mentions; look at it with `ner-plugins check`"
            )
        if window < 8:
            raise ConfigurationError(f"a window of {window} tokens is too small; give at least 8")
        self._window = window
        self._f1 = MentionF1(per_label)
        self._left_out = 0
        self._initializer, self._pretrained_file = initializer, pretrained_file

    def initialise(self) -> None:
        """A subclass calls this once its parts are built.

        With `pretrained_file`, the weights start as that archive's. Where new words or labels
        have grown a table, its first rows do. AllenNLP drops both options when it loads a model.
        """
        if self._initializer:
            self._initializer(self)
        if self._pretrained_file:
            own, earlier = self.state_dict(), load_archive(self._pretrained_file).model.state_dict()
            for name, weight in earlier.items():
                if name in own and all(map(le, weight.shape, own[name].shape)):
                    own[name][tuple(map(slice, weight.shape))] = weight
                    earlier[name] = own[name]
            self.load_state_dict(earlier)

    def encode(self, tensors: TextFieldTensors, mask: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: list[Gold]
    ) -> tuple[torch.Tensor, int]:
        """The summed loss, and how many gold mentions the model can express."""
        raise NotImplementedError

    def decode(self, encoded: torch.Tensor, lengths: list[int]) -> list[Finds]:
        raise NotImplementedError

    def forward(self, batch: PassageBatch) -> dict[str, Any]:
        if self.training:
            pieces = [
                p for passage in batch.passages for p in passage.training_pieces(self._window)
            ]
            loss, expressed = self._no_loss(), 0
            for group, encoded, lengths in self._encoded(batch, pieces):
                group_loss, count = self.loss(encoded, lengths, self._gold(pieces, group))
                loss, expressed = loss + group_loss, expressed + count
            self._left_out += sum(len(passage.gold) for passage in batch.passages) - expressed
            return {"loss": loss / len(batch.passages)}
        found, loss = self._read_windows(batch, with_loss=True)
        for passage, mentions in zip(batch.passages, found, strict=True):
            sides = passage.by_sentence(passage.gold), passage.by_sentence(mentions)
            for gold, predicted in zip(*sides, strict=True):
                self._f1(gold, predicted)
        documents = [p.excerpt(mentions) for p, mentions in zip(batch.passages, found, strict=True)]
        return {"loss": loss / len(batch.passages), "documents": documents}

    @torch.inference_mode()
    def find_mentions(self, batch: PassageBatch) -> list[list[Mention]]:
        """Each passage's mentions, on its document's offsets. The model is left unchanged."""
        return self._read_windows(batch, with_loss=False)[0]

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        return {"documents": [document_to_json(document) for document in output_dict["documents"]]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if not self.training:
            return self._f1.get_metric(reset)
        if not reset:
            return {}
        left_out, self._left_out = self._left_out, 0
        return {"mentions_left_out": dist_reduce_sum(left_out)}

    def _read_windows(
        self, batch: PassageBatch, with_loss: bool
    ) -> tuple[list[list[Mention]], torch.Tensor]:
        owners, pieces = [], []
        for owner, passage in enumerate(batch.passages):
            for piece in passage.windows(self._window):
                owners.append(owner)
                pieces.append(piece)
        found: list[list[Mention]] = [[] for _ in batch.passages]
        loss = self._no_loss()
        for group, encoded, lengths in self._encoded(batch, pieces):
            for index, finds in zip(group, self.decode(encoded, lengths), strict=True):
                owner = owners[index]
                found[owner] += pieces[index].mentions(finds, batch.passages[owner].document.text)
            if with_loss:
                loss = loss + self.loss(encoded, lengths, self._gold(pieces, group))[0]
        return found, loss

    def _encoded(
        self, batch: PassageBatch, pieces: Sequence[Piece]
    ) -> Iterator[tuple[list[int], torch.Tensor, list[int]]]:
        device = next(self.parameters()).device
        for group in like_lengths([len(piece.tokens) for piece in pieces], _PADDING_ROWS):
            words = [pieces[index].tokens.words for index in group]
            lengths = [len(sentence) for sentence in words]
            mask = np.arange(lengths[0]) < np.array(lengths)[:, None]
            tensors = move_to_device(batch.index(words, mask, self.vocab), device)
            yield group, self.encode(tensors, torch.from_numpy(mask).to(device)), lengths

    def _gold(self, pieces: Sequence[Piece], group: list[int]) -> list[Gold]:
        """A label that training never had has no loss, though the metric counts it."""
        return [frozenset(m for m in pieces[i].gold if m.label in self.labels) for i in group]

    def _no_loss(self) -> torch.Tensor:
        device = next(self.parameters()).device
        return torch.zeros((), device=device, requires_grad=self.training)
