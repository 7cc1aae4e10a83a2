"""A pretrained transformer that reads whole excerpts of a document, and is never trained."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder

from ner_plugins.core.contexts import Excerpt
from ner_plugins.core.errors import require_choice
from ner_plugins.features.text_pieces import TextPieces, WordsWithVectors, with_vectors
from ner_plugins.features.token_batch import Words
from ner_plugins.features.word_pieces import Read
from ner_plugins.modules.embedders.eight_bit_reading import (
    EightBitReading,
    cpu_gains_from_eight_bits,
)
from ner_plugins.modules.embedders.transformer import (
    PLAIN_STACKS,
    PRECISIONS,
    in_precision,
    transformer_network,
    transformer_of,
)
from ner_plugins.modules.embedders.vector_cache import VectorCache

# A dimension that hardly varies is scaled as if it had this share of its layer's mean variance.
_LEAST_VARIANCE = 1e-3


class _SharedReading:
    def __init__(self) -> None:
        self.measures: tuple[torch.Tensor, torch.Tensor] | None = None
        # By the means, since a model whose weights come from elsewhere may have its own.
        self.caches: defaultdict[bytes, VectorCache] = defaultdict(VectorCache)


_shared_reading: ContextVar[_SharedReading | None] = ContextVar("shared_reading", default=None)


@contextmanager
def reading_once() -> Iterator[None]:
    """For models of one config that are built within: they read each excerpt once between them,
    also in prediction. All take the first one's measures, into which no label enters."""
    earlier = _shared_reading.set(_SharedReading())
    try:
        yield
    finally:
        _shared_reading.reset(earlier)


@TokenEmbedder.register("frozen_transformer")
class FrozenTransformer(TokenEmbedder):
    """For the `text_pieces` indexer: the mean of `layers`, each standardised by dimension. They
    count from 1, and those above the highest are dropped.

    The model has `with_vectors` read its sentences before it batches them.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        layers: list[int],
        pretrained_file: str | None = None,
        precision: str = "auto",
    ) -> None:
        super().__init__()
        require_choice("precision", precision, PRECISIONS)
        if not layers or min(layers) < 1:
            raise ConfigurationError(f"layers is {layers}; give one or more, counted from 1")
        self._layers, self._precision = layers, precision
        self.transformer = transformer_network(vocab, pretrained_file, max(layers))
        self.transformer.requires_grad_(False).eval()
        self._pieces = TextPieces(**vars(transformer_of(vocab).pieces))
        self.register_buffer("means", torch.zeros(len(layers), self.get_output_dim()))
        self.register_buffer("scales", torch.zeros(len(layers), self.get_output_dim()))
        self._shared = _shared_reading.get()
        self._keeps_vectors = self._shared is not None
        if self._shared and self._shared.measures:
            self.standardise(*self._shared.measures)

    def get_output_dim(self) -> int:
        return self.transformer.config.hidden_size

    def train(self, mode: bool = True) -> FrozenTransformer:
        self.training = mode
        return self

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors

    @property
    def is_standardised(self) -> bool:
        return bool(self.scales.any())

    def standardise(self, means: torch.Tensor, variances: torch.Tensor) -> None:
        """Both are those of `layer_vectors`."""
        least = _LEAST_VARIANCE * variances.mean(1, keepdim=True) + torch.finfo().eps
        self.means.copy_(means)
        self.scales.copy_(variances.maximum(least).rsqrt())
        if self._shared:
            self._shared.measures = means, variances

    def with_vectors(self, sentences: Sequence[Words]) -> Iterator[list[WordsWithVectors]]:
        if not self.is_standardised:
            raise ConfigurationError(
                "a frozen_transformer needs { type: 'standardise_transformer' } among the "
                "trainer's callbacks"
            )
        # Only training and its validation see a text again; prediction keeps nothing.
        self._keeps_vectors |= self.training
        return with_vectors(sentences, self.vectors)

    def vectors(self, excerpts: Sequence[Excerpt]) -> list[np.ndarray]:
        """For each excerpt, a vector for each token."""
        return self._cached(excerpts) if self._keeps_vectors else self._vectors(excerpts)

    def read(self, pieces: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return ((self._read_layers(pieces, mask) - self.means) * self.scales).mean(2)

    def layer_vectors(self, excerpts: Sequence[Excerpt]) -> list[np.ndarray]:
        """For each excerpt: (tokens, layers, dimensions), not yet standardised."""
        read = self._on_arrays(lambda *inputs: self._read_layers(*inputs).flatten(2))
        vectors = self._pieces.vectors(excerpts, read)
        return [each.reshape(len(each), *self.means.shape) for each in vectors]

    def _read_layers(self, pieces: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        outputs = self.transformer(pieces, attention_mask=mask, output_hidden_states=True)
        return torch.stack([outputs.hidden_states[layer].float() for layer in self._layers], 2)

    def _vectors(self, excerpts: Sequence[Excerpt]) -> list[np.ndarray]:
        # Validation reads as the archive will, so that its score is the archive's.
        read = self._training_read if self.training else self._on_arrays(self.read)
        return self._pieces.vectors(excerpts, read)

    @cached_property
    def _training_read(self) -> Read:
        exact = self._on_arrays(self.read)
        may_round = self._precision == "auto" and self.transformer.config.model_type in PLAIN_STACKS
        if may_round and self.means.is_cpu and cpu_gains_from_eight_bits():
            return EightBitReading(self.transformer, self.read, exact)
        return exact

    def _on_arrays(self, function: Callable[..., torch.Tensor]) -> Read:
        def read(*arrays: np.ndarray) -> np.ndarray:
            device = self.means.device
            tensors = (torch.from_numpy(each).to(device) for each in arrays)
            with torch.no_grad(), in_precision(self._precision, device.type):
                return function(*tensors).cpu().numpy()

        return read

    def _cached(self, excerpts: Sequence[Excerpt]) -> list[np.ndarray]:
        if self._pieces.ignores_case():  # Then a copy in another case need not be read again.
            excerpts = [each.in_case(str.lower) for each in excerpts]
        return self._cache.vectors(excerpts, self._vectors)

    @cached_property
    def _cache(self) -> VectorCache:
        if self._shared:
            return self._shared.caches[self.means.cpu().numpy().tobytes()]
        return VectorCache()


def share_frozen_transformer(owner: torch.nn.Module, other: torch.nn.Module) -> None:
    """Give a model of the same config the owner's, with all that it has read and measured."""
    joined: Any = other.text_field_embedder
    for key, embedder in getattr(joined, "_token_embedders", {}).items():
        if isinstance(embedder, FrozenTransformer):
            joined._token_embedders[key] = frozen_transformer_in(owner)
            setattr(joined, f"token_embedder_{key}", joined._token_embedders[key])


def frozen_columns(joined: Any) -> slice:
    """Where a frozen transformer's vectors lie in the output of a text field embedder."""
    first = 0
    if type(joined) is BasicTextFieldEmbedder:
        for _, embedder in sorted(joined._token_embedders.items()):
            if isinstance(embedder, FrozenTransformer):
                return slice(first, first + embedder.get_output_dim())
            first += embedder.get_output_dim()
    return slice(0, 0)


def frozen_transformer_in(model: torch.nn.Module) -> FrozenTransformer | None:
    return next((each for each in model.modules() if isinstance(each, FrozenTransformer)), None)
