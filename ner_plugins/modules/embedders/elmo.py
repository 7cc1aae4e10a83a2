"""AllenNLP's ELMo, made stateless, cached while it is frozen, and whole inside an archive."""

import json
import tempfile
from pathlib import Path
from typing import Any

import h5py
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.data import Vocabulary
from allennlp.modules import ScalarMix, TokenEmbedder
from allennlp.modules.elmo import _ElmoBiLm

from ner_plugins.archives.description import ElmoDescription
from ner_plugins.core.files import reading
from ner_plugins.modules.described import description_of
from ner_plugins.modules.embedders.sentence_cache import SentenceCache


@TokenEmbedder.register("cached_elmo")
class CachedElmo(TokenEmbedder):
    """For the `elmo_characters` indexer. `pretrained_file` is the HDF5 weights file.

    AllenNLP drops that key when it loads an archive. The options and the weights' layout are
    therefore kept in the description.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        options_file: str,
        pretrained_file: str | None = None,
        requires_grad: bool = False,
        cache_megabytes: int = 2048,
    ) -> None:
        super().__init__()
        description = description_of(vocab)
        if pretrained_file is not None:
            files = _local(options_file), _local(pretrained_file)
            self.bilm, description.elmo = _ElmoBiLm(*files, requires_grad), _layout(*files)
        elif description.elmo:
            self.bilm = _blank_bilm(description.elmo, requires_grad)
        else:
            raise ConfigurationError(
                "the elmo embedder needs its HDF5 weights as `pretrained_file`"
            )
        self.bilm._elmo_lstm.stateful = False
        self.mix = ScalarMix(self.bilm.num_layers)
        self._is_frozen = not requires_grad
        self._cache = SentenceCache(cache_megabytes)

    def get_output_dim(self) -> int:
        return self.bilm.get_output_dim()

    def forward(self, elmo_tokens: torch.Tensor) -> torch.Tensor:
        if self._is_frozen and self._cache.is_wanted(self.training):
            lengths = (elmo_tokens[:, :, 0] > 0).sum(1).tolist()
            layers = self._cache.outputs(
                elmo_tokens, lengths, lambda rows: self._layers(elmo_tokens[rows])
            )
        else:
            layers = self._layers(elmo_tokens)
        return self.mix(layers.unbind(2)) * (elmo_tokens[:, :, :1] > 0)

    def _layers(self, elmo_tokens: torch.Tensor) -> torch.Tensor:
        """(sentences, tokens, layers, dim), without the sentence marks."""
        activations = self.bilm(elmo_tokens)["activations"]
        self.bilm._elmo_lstm.reset_states()
        return torch.stack(activations, 2)[:, 1:-1]


def _local(source: str) -> str:
    with reading(source):
        return cached_path(source)


def _layout(options_file: str, weights_file: str) -> ElmoDescription:
    shapes = {}

    def note(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset):
            shapes[name] = list(node.shape)

    with h5py.File(weights_file, "r") as weights:
        weights.visititems(note)
    return ElmoDescription(json.loads(Path(options_file).read_bytes()), shapes)


def _blank_bilm(layout: ElmoDescription, requires_grad: bool) -> _ElmoBiLm:
    """The network with zeros for the archive's weights to replace. The host builds it from
    files only; HDF5 stores nothing for a dataset that was never written."""
    with tempfile.TemporaryDirectory() as folder:
        options_file, weights_file = Path(folder, "options.json"), Path(folder, "weights.hdf5")
        options_file.write_text(json.dumps(layout.options))
        with h5py.File(weights_file, "w") as weights:
            for name, shape in layout.shapes.items():
                weights.create_dataset(name, shape, dtype="float32")
        return _ElmoBiLm(str(options_file), str(weights_file), requires_grad)
