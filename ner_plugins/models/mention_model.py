"""What our NER models share: cutting passages, batching by length, the loss and the metric."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path
from random import Random
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, TokenIndexer, Vocabulary
from allennlp.models import Model, load_archive
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import dist_reduce_sum, move_to_device

from ner_plugins.archives.rescoring import Rescoring
from ner_plugins.core.contexts import in_context
from ner_plugins.core.document import Mention
from ner_plugins.core.passages import Passage, Piece
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.dataset_readers.passage_field import (
    LABELS,
    NOT_GOLD_FIELD,
    PassageBatch,
    index_sentences,
)
from ner_plugins.details.detailer import Detailer
from ner_plugins.details.meanings import Encoder
from ner_plugins.features.batching import like_lengths
from ner_plugins.features.token_batch import Words, mask_of
from ner_plugins.formats.jsonl import document_to_json
from ner_plugins.models.mention_f1 import MentionF1
from ner_plugins.models.restyling import restyled
from ner_plugins.models.whole_documents import WholeDocuments
from ner_plugins.modules.described import description_of
from ner_plugins.modules.embedders.frozen_transformer import frozen_columns, frozen_transformer_in
from ner_plugins.modules.encoders.bilstm import CompiledBiLstm, Steps
from ner_plugins.modules.named_rows import RowNames, copy_by_name
from ner_plugins.runtime.details_file import read_details
from ner_plugins.runtime.pipeline import Pipeline, find_mentions
from ner_plugins.runtime.rescorer import Rescorer
from ner_plugins.runtime.stored_model import SMALLEST_WINDOW, Part

# Padding this many rows costs about as much as one more pass through the network.
_PADDING_ROWS = 40

Gold = frozenset[TokenMention]
Indexers = dict[str, TokenIndexer]


class MentionModel(Model):
    """A subclass gives `encode`, `loss` and `decode`, all over token positions."""

    default_predictor = "mentions"

    def __init__(
        self,
        vocab: Vocabulary,
        window: int = 512,
        per_label: bool = False,
        initializer: InitializerApplicator | None = None,
        pretrained_file: str | None = None,
        restyled_share: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.labels = list(vocab.get_token_to_index_vocabulary(LABELS))
        if not self.labels:
            raise ConfigurationError(
                "the training data has no mentions; look at it with `ner-plugins check`"
            )
        if window < SMALLEST_WINDOW:
            raise ConfigurationError(
                f"a window of {window} tokens is too small; give at least {SMALLEST_WINDOW}"
            )
        if not 0 <= restyled_share <= 1:
            raise ConfigurationError(f"a restyled_share of {restyled_share} is not from 0 to 1")
        if pretrained_file:  # More training changes what a score means.
            described = description_of(vocab)
            described.rescoring = replace(described.rescoring, calibration=None)
        # A copy, since `evaluate --extend-vocab` would add the test data's counts.
        self.description = deepcopy(description_of(vocab))
        self._rescorer = Rescorer(self.description.rescoring)
        saved = read_details(Path(self.serialization_dir)) if self.serialization_dir else Detailer()
        self.detailer = saved.for_labels(self.labels)
        self._non_breaking = frozenset(self.description.non_breaking)
        self._window, self._restyled_share = window, restyled_share
        self._f1 = MentionF1(per_label)
        self._left_out, self._reads_context, self._reads_whole_documents = 0, False, False
        self._whole_documents = WholeDocuments()
        self._initializer, self._pretrained_file = initializer, pretrained_file

    @classmethod
    def from_params(cls, params: Params, *arguments: Any, **extras: Any) -> MentionModel:
        """The threshold that a run chose stands unless the config, or an override, gives one."""
        chosen = description_of(extras["vocab"]).threshold if "vocab" in extras else None
        if chosen and "threshold" in signature(cls.__init__).parameters:
            params.setdefault("threshold", chosen)
        return super().from_params(params, *arguments, **extras)

    def use_rescoring(self, rescoring: Rescoring) -> None:
        self.description.rescoring, self._rescorer = rescoring, Rescorer(rescoring)

    def initialise(self) -> None:
        """A subclass calls this once its parts are built.

        With `pretrained_file`, the weights start as that archive's. AllenNLP drops both options
        when it loads a model.
        """
        self._reads_context = frozen_transformer_in(self) is not None
        if isinstance(getattr(self, "encoder", None), CompiledBiLstm):
            self.encoder.layers[0].frozen_columns = frozen_columns(self.text_field_embedder)
        if self._initializer:
            self._initializer(self)
        if self._pretrained_file:
            earlier = load_archive(self._pretrained_file).model
            _require_extension(earlier.vocab, self.vocab, self._pretrained_file)
            copy_by_name(earlier, earlier.row_names(), self, self.row_names())
            self.detailer = earlier.detailer.for_labels(self.labels)

    def frozen_encoder(self) -> Encoder | None:
        frozen = frozen_transformer_in(self)
        return frozen.vectors if frozen else None

    def row_names(self) -> RowNames:
        """The weights whose rows stand for labels, channels, tags or actions."""
        raise NotImplementedError

    def encode(self, tensors: TextFieldTensors, mask: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: list[Gold]
    ) -> tuple[torch.Tensor, int]:
        """The summed loss, and how many gold mentions the model can express."""
        raise NotImplementedError

    def decode(self, encoded: torch.Tensor, sentences: Sequence[Words]) -> list[Predictions]:
        raise NotImplementedError

    def in_documents(
        self, sentences: Sequence[Words], found: list[Predictions], documents: Sequence[int]
    ) -> list[Predictions]:
        """What `decode` found, given all the sentences of each document."""
        return found

    def encode_rest(
        self, states: torch.Tensor, steps: Steps, *head_inputs: torch.Tensor
    ) -> torch.Tensor:
        """For export: `encode` from the first LSTM layer's outputs on, with no kernel."""
        raise NotImplementedError

    def stored_head(self) -> Part:
        """For export: which of `runtime.heads.HEADS` decodes, with its settings."""
        raise NotImplementedError

    def forward(self, batch: PassageBatch) -> dict[str, Any]:
        if self.training:
            return {"loss": self._training_loss(batch) / len(batch.passages)}
        self._rescorer.warn_if_trained_on(passage.document for passage in batch.passages)
        found, loss = self.read_passages(batch.passages, batch.indexers)
        for passage, mentions in zip(batch.passages, found, strict=True):
            if not passage.document.labelled:
                continue
            if self.detailer:
                self._f1.add_details(passage.gold, mentions)
            sides = passage.by_sentence(passage.gold), passage.by_sentence(mentions)
            for gold, predicted in zip(*sides, strict=True):
                self._f1(gold, predicted)
        documents = [p.excerpt(mentions) for p, mentions in zip(batch.passages, found, strict=True)]
        return {"loss": loss / len(batch.passages), "documents": documents}

    def pipeline(self, segmenter: Segmenter, indexers: Indexers) -> Pipeline:
        predict = partial(self._predict, indexers)
        return Pipeline(
            segmenter,
            self._window,
            self._non_breaking,
            predict,
            self._reads_context,
            self._rescorer,
            self.detailer,
            self.frozen_encoder(),
        )

    def read_passages(
        self, passages: Sequence[Passage], indexers: Indexers
    ) -> tuple[list[list[Mention]], torch.Tensor]:
        """Each passage's mentions, just as the pipeline finds them, and the summed loss."""
        if self._reads_whole_documents:
            return self._whole_documents(passages, partial(self._read, indexers))
        return self._read(indexers, passages)

    def _read(
        self, indexers: Indexers, passages: Sequence[Passage]
    ) -> tuple[list[list[Mention]], torch.Tensor]:
        windows = [self._placed(p, p.windows(self._window, self._non_breaking)) for p in passages]
        pieces, losses = [piece for own in windows for piece in own], [self._no_loss()]

        def add_loss(group: list[int], encoded: torch.Tensor, lengths: list[int]) -> None:
            losses.append(self.loss(encoded, lengths, self._gold(pieces, group))[0])

        predict = partial(self._decoded, indexers, on_encoded=add_loss)
        with self.detailer.sharing_vectors():
            found = find_mentions([passage.document for passage in passages], windows, predict)
            if self.detailer:
                found = self.detailer.in_passages(passages, found, self.frozen_encoder())
        return found, torch.stack(losses).sum()

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        return {"documents": [document_to_json(document) for document in output_dict["documents"]]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if reset:
            self._whole_documents.forget()
        if not self.training:
            return self._f1.get_metric(reset)
        if not reset:
            return {}
        left_out, self._left_out = self._left_out, 0
        return {"mentions_left_out": dist_reduce_sum(left_out)}

    def _training_loss(self, batch: PassageBatch) -> torch.Tensor:
        passages = list(map(_with_drawn_mentions, batch.passages))
        pieces = [
            piece
            for passage in passages
            for piece in self._placed(passage, passage.training_pieces(self._window))
        ]
        if self._restyled_share:
            # From torch's generator, which checkpoints keep.
            random = Random(int(torch.randint(1 << 62, ())))
            pieces = restyled(pieces, self._restyled_share, self._window, random)
        loss = self._no_loss()
        self._left_out += sum(len(passage.gold) for passage in passages)
        sentences = [piece.tokens.words for piece in pieces]
        for group, encoded, lengths in self._encoded(batch.indexers, sentences):
            group_loss, expressed = self.loss(encoded, lengths, self._gold(pieces, group))
            loss, self._left_out = loss + group_loss, self._left_out - expressed
        return loss

    def _placed(self, passage: Passage, pieces: list[Piece]) -> list[Piece]:
        return in_context(passage.whole, pieces) if self._reads_context else pieces

    @torch.inference_mode()
    def _predict(
        self, indexers: Indexers, sentences: Sequence[Words], documents: Sequence[int]
    ) -> list[Predictions]:
        return self._decoded(indexers, sentences, documents, on_encoded=lambda *_: None)

    def _decoded(
        self,
        indexers: Indexers,
        sentences: Sequence[Words],
        documents: Sequence[int],
        on_encoded: Callable[..., None],
    ) -> list[Predictions]:
        found: dict[int, Predictions] = {}
        for group, encoded, lengths in self._encoded(indexers, sentences):
            predictions = self.decode(encoded, [sentences[index] for index in group])
            found.update(zip(group, predictions, strict=True))
            on_encoded(group, encoded, lengths)
        in_order = [found[index] for index in range(len(sentences))]
        return self._rescorer(sentences, self.in_documents(sentences, in_order, documents))

    def _encoded(
        self, indexers: Indexers, sentences: Sequence[Words]
    ) -> Iterator[tuple[list[int], torch.Tensor, list[int]]]:
        device = next(self.parameters()).device
        for group, words in self._groups(sentences):
            mask = mask_of(lengths := list(map(len, words)))
            tensors = move_to_device(index_sentences(words, mask, indexers, self.vocab), device)
            yield group, self.encode(tensors, torch.from_numpy(mask).to(device)), lengths

    def _groups(self, sentences: Sequence[Words]) -> Iterator[tuple[list[int], list[Words]]]:
        """Sentences of like length, after their indices."""
        frozen = frozen_transformer_in(self) if self._reads_context else None
        first = 0
        for run in frozen.with_vectors(sentences) if frozen else [sentences]:
            for group in like_lengths(list(map(len, run)), _PADDING_ROWS):
                yield [first + index for index in group], [run[index] for index in group]
            first += len(run)

    def _gold(self, pieces: Sequence[Piece], group: list[int]) -> list[Gold]:
        """A label that training never had has no loss, though the metric counts it."""
        return [frozenset(m for m in pieces[i].gold if m.label in self.labels) for i in group]

    def _no_loss(self) -> torch.Tensor:
        device = next(self.parameters()).device
        return torch.zeros((), device=device, requires_grad=self.training)


def _with_drawn_mentions(passage: Passage) -> Passage:
    """A teacher's mention is trained on as often as its score says, so a student learns that."""
    if NOT_GOLD_FIELD not in passage.document.fields:
        return passage
    drawn = [each for each in passage.gold if each.score is None or torch.rand(()) < each.score]
    return replace(passage, gold=drawn)


def _require_extension(earlier: Vocabulary, vocab: Vocabulary, archive: str) -> None:
    """Rows of words and characters are copied by position, so each must have kept its place."""
    for namespace in earlier.get_namespaces() - {LABELS}:
        tokens = earlier.get_token_to_index_vocabulary(namespace).items()
        if not tokens <= vocab.get_token_to_index_vocabulary(namespace).items():
            raise ConfigurationError(
                f"the weights of {archive} belong to other {namespace} than this vocabulary's; "
                f"give the config vocabulary: {{type: 'extend', directory: '{archive}'}}"
            )
