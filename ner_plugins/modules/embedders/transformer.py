"""A pretrained transformer as a token embedder, whole inside an archive."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder
from llvmlite.binding import get_host_cpu_features

from ner_plugins.archives.description import TransformerDescription, WordPieces
from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.features.batching import like_lengths
from ner_plugins.modules.described import description_of
from ner_plugins.modules.embedders.sentence_cache import SentenceCache

PRECISIONS = ("auto", "float32", "bfloat16")
# The pieces that are read at once, unless the model takes fewer. Some state no limit.
_MOST_PIECES = 512
# Padding this many sentences costs about as much as one more pass.
_PADDING_ROWS = 3
# These are their embeddings and then their layers, with nothing between or after, so a pass can
# stop at any layer and go on from there later.
PLAIN_STACKS = ("bert", "camembert", "distilbert", "mpnet", "roberta", "xlm-roberta")


@TokenEmbedder.register("transformer")
class Transformer(TokenEmbedder):
    """For the `word_pieces` indexer: each token gets the mean of its pieces' last layer.

    `pretrained_file` is a name on the Hugging Face hub, or a folder. AllenNLP drops that key when
    it loads an archive, and the network is then built from the description.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        pretrained_file: str | None = None,
        frozen_layers: int = 0,
        precision: str = "auto",
        layers: int | None = None,
        cache_megabytes: int = 2048,
    ) -> None:
        super().__init__()
        require_choice("precision", precision, PRECISIONS)
        self._precision = precision
        self.transformer = transformer_network(vocab, pretrained_file, layers)
        self._freeze(frozen_layers)
        is_plain = self.transformer.config.model_type in PLAIN_STACKS
        self._cached_layers = frozen_layers if is_plain else 0
        self._cache = SentenceCache(cache_megabytes)

    def get_output_dim(self) -> int:
        return self.transformer.config.hidden_size

    def forward(
        self, pieces: torch.Tensor, lengths: torch.Tensor, owners: torch.Tensor, sizes: torch.Tensor
    ) -> torch.Tensor:
        """`pieces` has a row for each window. `owners` gives each piece's token in the flattened
        batch, or -1, and `sizes` each token's number of pieces."""
        is_cached = self._cached_layers and self._cache.is_wanted(self.training)
        read = self._read_with_cache if is_cached else self.read
        # Row -1 takes the marks, the padding and the pieces that are only context.
        sums = torch.zeros(sizes.numel() + 1, self.get_output_dim(), device=pieces.device)
        row_lengths = lengths.tolist()
        for rows in like_lengths(row_lengths, _PADDING_ROWS):
            width = row_lengths[rows[0]]
            is_real = torch.arange(width, device=pieces.device) < lengths[rows][:, None]
            with in_precision(self._precision, pieces.device.type):
                outputs = read(pieces[rows, :width], is_real.long())
            places = owners[rows, :width].flatten() % len(sums)
            sums = sums.index_add(0, places, outputs.flatten(0, 1).float())
        return sums[:-1].view(*sizes.shape, -1) / sizes.clamp(min=1)[:, :, None]

    def read(self, pieces: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.transformer(pieces, attention_mask=mask)[0]

    def _read_with_cache(self, pieces: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        def read_frozen(rows: list[int]) -> torch.Tensor:
            with self._only(slice(self._cached_layers), training=False):
                return self.read(pieces[rows], mask[rows])

        frozen = self._cache.outputs(pieces, mask.sum(1).tolist(), read_frozen)
        if self._cached_layers == self.transformer.config.num_hidden_layers:
            return frozen
        in_place_of_embeddings = self.transformer.embeddings.register_forward_hook(
            lambda *_: frozen
        )
        with in_place_of_embeddings, self._only(slice(self._cached_layers, None), self.training):
            return self.read(pieces, mask)

    @contextmanager
    def _only(self, part: slice, training: bool) -> Iterator[None]:
        """Meanwhile the transformer has only this part of its layers."""
        stack = self._stack()
        layers = list(stack)
        del stack[:]
        stack.extend(layers[part])
        self.transformer.train(training)
        try:
            yield
        finally:
            del stack[:]
            stack.extend(layers)
            self.transformer.train(self.training)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *arguments: Any) -> None:
        # This constant is among the weights in early releases of transformers only.
        key = f"{prefix}transformer.embeddings.position_ids"
        state.pop(key, None)
        if key in (own := self.state_dict(prefix=prefix)):
            state[key] = own[key]
        super()._load_from_state_dict(state, prefix, *arguments)

    def _stack(self) -> torch.nn.ModuleList:
        return next(m for m in self.transformer.modules() if isinstance(m, torch.nn.ModuleList))

    def _freeze(self, count: int) -> None:
        """The table of pieces is never trained: most rows would get no gradient."""
        self.transformer.get_input_embeddings().requires_grad_(False)
        if count:
            layers = self._stack()
            if count > len(layers):
                raise ConfigurationError(f"frozen_layers is {count}, of {len(layers)} layers")
            self.transformer.requires_grad_(False)
            layers[count:].requires_grad_(True)


def in_precision(precision: str, device: str) -> AbstractContextManager[Any]:
    """`auto` follows the trainer's `use_amp`, and takes bfloat16 on a CPU that has it."""
    if precision != "auto":
        return torch.autocast(device, torch.bfloat16, enabled=precision == "bfloat16")
    if device == "cpu" and get_host_cpu_features().get("avx512bf16"):
        return torch.autocast(device, torch.bfloat16)
    return nullcontext()


def transformer_network(vocab: Vocabulary, name: str | None, layers: int | None) -> Any:
    """The lowest `layers` of the named one, which enters the description, or else the one that is
    described there, without its weights."""
    from transformers import AutoConfig, AutoModel

    if name is None:
        network = AutoModel.from_config(AutoConfig.for_model(**transformer_of(vocab).config))
    else:
        network, description_of(vocab).transformer = _pretrained(name, layers)
    # No token uses it, and distributed training wants a gradient for every weight.
    network.pooler = None
    return network


def transformer_of(vocab: Vocabulary) -> TransformerDescription:
    if (described := description_of(vocab).transformer) is None:
        raise ConfigurationError(
            "the transformer embedder needs a model's name or folder as `pretrained_file`"
        )
    return described


def _pretrained(name: str, layers: int | None) -> tuple[Any, TransformerDescription]:
    from transformers import AutoConfig, AutoModel, AutoTokenizer
    from transformers.utils import logging

    # It would warn of the language-model head and the pooler, which are not used.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise ConfigurationError(f"{name!r} has a decoder; take an encoder, such as BERT")
        if layers is not None:
            if not 0 < layers <= config.num_hidden_layers:
                raise ConfigurationError(f"layers is {layers}, of {config.num_hidden_layers}")
            config.num_hidden_layers = layers
        model = AutoModel.from_pretrained(name, config=config, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"the transformer {name!r} could not be loaded; give a model's name on the Hugging "
            f"Face hub or its folder. {error}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
    if not tokenizer.is_fast:
        raise InputError(f"{name!r} has no fast tokenizer (tokenizer.json); take another model")
    marked = tokenizer("a", return_special_tokens_mask=True)
    inner = [place for place, mark in enumerate(marked["special_tokens_mask"]) if not mark]
    rules = json.loads(tokenizer.backend_tokenizer.to_str())
    # Users' text stays text: a typed "[SEP]" is no mark.
    rules["added_tokens"] = [token for token in rules["added_tokens"] if not token["special"]]
    limits = tokenizer.model_max_length, getattr(config, "max_position_embeddings", 0), _MOST_PIECES
    pieces = WordPieces(
        tokenizer=rules | {"truncation": None, "padding": None},
        opening=marked["input_ids"][: inner[0]],
        closing=marked["input_ids"][inner[-1] + 1 :],
        unknown=tokenizer.unk_token_id or 0,
        padding=tokenizer.pad_token_id or 0,
        limit=min(limit for limit in limits if limit > 0),
    )
    shown = Path(name).name if Path(name).is_dir() else name
    return model, TransformerDescription(shown, config.to_dict() | {"_name_or_path": ""}, pieces)
