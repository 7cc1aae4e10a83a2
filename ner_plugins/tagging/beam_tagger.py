"""One tag for each token, from any encoder and the tags before it, by beam search."""

from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN, DEFAULT_PADDING_TOKEN
from allennlp.models import Model
from allennlp.modules import Embedding, Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import get_text_field_mask
from allennlp.training.metrics import BooleanAccuracy

from ner_plugins.features.word_table import UNKNOWN
from ner_plugins.modules.dropout import Dropout
from ner_plugins.tagging.dynamic_window import DynamicWindow
from ner_plugins.tagging.tag_decoder import TagDecoder

# The class of a tag that training never had: it has no loss, and no prediction equals it.
UNSEEN = -1


@Model.register("beam_tagger")
class BeamTagger(Model):
    """With no history this is a softmax at each token. Options are described in docs/taggers.md."""

    default_predictor = "token_tags"

    tag_ids: torch.Tensor
    classes: torch.Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Seq2SeqEncoder | None = None,
        hidden_dim: int | None = 300,
        history: int = 2,
        beam_size: int = 5,
        tag_embedding: Lazy[Embedding] = Lazy(Embedding, embedding_dim=50),  # noqa: B008
        pos_embedding: Lazy[Embedding] | None = None,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
        label_namespace: str = "labels",
        pos_namespace: str = "pos_tags",
        initializer: InitializerApplicator = InitializerApplicator(),  # noqa: B008
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if beam_size < 1:
            raise ConfigurationError(f"beam_size is {beam_size}; give at least 1")
        self.beam_size, self.pos_namespace = beam_size, pos_namespace
        ids = _open_namespace(vocab, label_namespace, "tags; check `label_namespace` and `tagged`")
        self.tags = list(ids)
        self.register_buffer("tag_ids", torch.tensor(list(ids.values())), persistent=False)
        # The extra last entry serves the ids that `evaluate --extend-vocab` brings.
        classes = torch.full((vocab.get_vocab_size(label_namespace) + 1,), UNSEEN)
        classes[self.tag_ids] = torch.arange(len(ids))
        self.register_buffer("classes", classes, persistent=False)

        self.text_field_embedder, self.pos_embedding = text_field_embedder, None
        size = text_field_embedder.get_output_dim()
        if pos_embedding is not None:
            advice = "parts of speech; give the reader `pos_column` or `pos_tagger`"
            _open_namespace(vocab, pos_namespace, advice)
            self.pos_embedding = pos_embedding.construct(vocab=vocab, vocab_namespace=pos_namespace)
            size += self.pos_embedding.get_output_dim()
        self.encoder = encoder or DynamicWindow(size, radius=3, gating="fixed")
        check_dimensions_match(
            size, self.encoder.get_input_dim(), "the embeddings' size", "the encoder's input size"
        )
        self.tag_embedding, tag_dim = None, 0
        if history:
            self.tag_embedding = tag_embedding.construct(
                vocab=vocab, vocab_namespace=label_namespace
            )
            tag_dim = self.tag_embedding.get_output_dim()
        self.input_dropout = Dropout(input_dropout)
        self.decoder = TagDecoder(
            self.encoder.get_output_dim(), len(ids), hidden_dim, history, tag_dim, dropout
        )
        self._accuracy, self._accuracy_unknown = BooleanAccuracy(), BooleanAccuracy()
        self._knows_words = False
        initializer(self)

    def forward(
        self, tokens: TextFieldTensors, tags: torch.Tensor | None = None, **fields: Any
    ) -> dict[str, Any]:
        mask = get_text_field_mask(tokens)
        context = self.decoder.context(self.encoder(self._embed(tokens, fields), mask))
        tag_vectors = self._tag_vectors()
        outputs: dict[str, Any] = {}
        if tags is not None:
            gold = self.classes[tags.clamp(max=len(self.classes) - 1)].masked_fill(~mask, UNSEEN)
            history = gold.masked_fill(gold == UNSEEN, self.decoder.num_tags)
            logits = self.decoder(context, history, tag_vectors)
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), gold.flatten(), ignore_index=UNSEEN, reduction="sum"
            )
            outputs["loss"] = loss / len(mask)
        # Accuracy with gold history would flatter the model, so training reports none.
        if not self.training:
            found = self.decoder.search(context, mask, tag_vectors, self.beam_size)
            outputs["tags"] = self._names(found, mask)
            if tags is not None:
                self._count(found, gold, tokens, mask)
        return outputs

    @torch.inference_mode()
    def tag(
        self, tokens: TextFieldTensors, n_best: int = 0, gates: bool = False, **fields: Any
    ) -> list[dict[str, Any]]:
        """For each sentence its `tags`, and on request each token's `n_best` and `gates`."""
        mask, embedded = get_text_field_mask(tokens), self._embed(tokens, fields)
        context, tag_vectors = (
            self.decoder.context(self.encoder(embedded, mask)),
            self._tag_vectors(),
        )
        found = self.decoder.search(context, mask, tag_vectors, self.beam_size)
        outputs: dict[str, list[Any]] = {"tags": self._names(found, mask)}
        if n_best:
            probabilities = self.decoder(context, found, tag_vectors).softmax(2)
            values, classes = probabilities.topk(min(n_best, len(self.tags)))
            outputs["n_best"] = [
                list(map(self._ranking, *sentence, strict=True))
                for sentence in zip(_unpadded(classes, mask), _unpadded(values, mask), strict=True)
            ]
        if gates:
            if not isinstance(self.encoder, DynamicWindow):
                raise ConfigurationError("only a `dynamic_window` has gates; leave `gates` out")
            outputs["gates"] = _unpadded(self.encoder.gates(embedded, mask), mask)
        return [dict(zip(outputs, row, strict=True)) for row in zip(*outputs.values(), strict=True)]

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            return {}
        metrics = {"accuracy": self._accuracy.get_metric(reset)}
        if self._knows_words:
            metrics["accuracy_unknown"] = self._accuracy_unknown.get_metric(reset)
        return metrics

    def _embed(self, tokens: TextFieldTensors, fields: dict[str, Any]) -> torch.Tensor:
        embedded = self.text_field_embedder(tokens)
        if self.pos_embedding is not None:
            if self.pos_namespace not in fields:
                raise ConfigurationError(
                    'this tagger reads parts of speech; give "pos" beside "tokens", or give its '
                    "reader a `pos_tagger`"
                )
            embedded = torch.cat([embedded, self.pos_embedding(fields[self.pos_namespace])], 2)
        return self.input_dropout(embedded)

    def _tag_vectors(self) -> torch.Tensor | None:
        return None if self.tag_embedding is None else self.tag_embedding(self.tag_ids)

    def _count(
        self, found: torch.Tensor, gold: torch.Tensor, tokens: TextFieldTensors, mask: torch.Tensor
    ) -> None:
        self._accuracy(found[mask], gold[mask])
        # An indexer of word pieces has no unknown words.
        if (words := tokens.get("tokens", {}).get("tokens")) is not None:
            self._knows_words = True
            self._accuracy_unknown(found[mask], gold[mask], words[mask] == UNKNOWN)

    def _names(self, found: torch.Tensor, mask: torch.Tensor) -> list[list[str]]:
        return [[self.tags[tag] for tag in row] for row in _unpadded(found, mask)]

    def _ranking(self, classes: list[int], probabilities: list[float]) -> list[dict[str, Any]]:
        pairs = zip(classes, probabilities, strict=True)
        return [{"tag": self.tags[tag], "probability": probability} for tag, probability in pairs]


def _unpadded(values: torch.Tensor, mask: torch.Tensor) -> list[list[Any]]:
    pairs = zip(values.tolist(), mask.sum(1).tolist(), strict=True)
    return [row[:length] for row, length in pairs]


def _open_namespace(vocab: Vocabulary, namespace: str, lacking: str) -> dict[str, int]:
    """The real tags and their ids. With a token for the unknown, AllenNLP maps an unseen tag to
    it, whichever reader brings one, and does not stop."""
    ids = {
        tag: index
        for tag, index in vocab.get_token_to_index_vocabulary(namespace).items()
        if tag not in (DEFAULT_OOV_TOKEN, DEFAULT_PADDING_TOKEN)
    }
    if not ids:
        raise ConfigurationError(
            f"the namespace {namespace!r} of the training data has no {lacking}"
        )
    vocab.add_token_to_namespace(DEFAULT_OOV_TOKEN, namespace)
    return ids
