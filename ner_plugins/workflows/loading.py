"""A trained model in Python. AllenNLP and torch are imported only when one is loaded."""

import importlib
import importlib.util
import pkgutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, reading
from ner_plugins.features.batching import BATCH_CHARACTERS, batches_of

if TYPE_CHECKING:
    from ner_plugins.predictors.mentions import MentionsPredictor

_REGISTERING_PACKAGES = (
    "dataset_readers",
    "models",
    "modules",
    "predictors",
    "tagging",
    "training",
)


class Annotator:
    """A loaded model. Threads may share it, and take turns a batch at a time."""

    def __init__(self, predictor: "MentionsPredictor") -> None:
        self._predictor = predictor
        # ELMo's LSTM and the tokenizers of transformers keep state during a call.
        self._lock = threading.Lock()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(self._predictor._model.labels))

    def __call__(self, text: str | Document) -> Document:
        """The text with its mentions. A `Document` keeps its id, tokens and sentences."""
        return self._annotated([_as_document(text)])[0]

    def pipe(
        self, texts: Iterable[str | Document], batch_characters: int = BATCH_CHARACTERS
    ) -> Iterator[Document]:
        """One document for each text, in order, reading about `batch_characters` ahead."""
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts; for one, call the annotator itself")
        batches = batches_of(map(_as_document, texts), lambda each: each.text, batch_characters)
        return (document for batch in batches for document in self._annotated(batch))

    def _annotated(self, documents: list[Document]) -> list[Document]:
        with self._lock:
            return self._predictor.predict_documents(documents)


def load(archive: PathLike, cuda_device: int = -1) -> Annotator:
    """The model in a model.tar.gz that `allennlp train` wrote, on the CPU or the numbered GPU."""
    with reading(archive):
        Path(archive).stat()
    register()
    from allennlp.common.checks import ConfigurationError
    from allennlp.models import load_archive
    from allennlp.predictors import Predictor
    from torch.cuda import device_count

    from ner_plugins.predictors.mentions import MentionsPredictor

    if cuda_device >= device_count():
        raise InputError(f"there is no GPU {cuda_device} here; choose another, or -1 for the CPU")
    try:
        predictor = Predictor.from_archive(load_archive(Path(archive).absolute(), cuda_device))
    except InputError as error:
        raise InputError(error.message, archive) from None
    except (ConfigurationError, FileNotFoundError) as error:
        raise InputError(f"cannot be loaded as a model: {error}", archive) from None
    if not isinstance(predictor, MentionsPredictor):
        raise InputError("its model finds no mentions; run it with `allennlp predict`", archive)
    return Annotator(predictor)


def load_bytes(content: bytes, name: PathLike, cuda_device: int = -1) -> Annotator:
    """`load`, for an archive that has travelled in memory. Errors call it by `name`."""
    with tempfile.TemporaryDirectory() as folder:
        (archive := Path(folder, "model.tar.gz")).write_bytes(content)
        try:
            return load(archive, cuda_device)
        except InputError as error:
            raise error.at(name) if error.path else error from None


def register() -> None:
    """Make our readers, models and predictors known to AllenNLP. This loads torch."""
    if importlib.util.find_spec("allennlp") is None:
        raise InputError("AllenNLP is not installed; run `pip install --no-deps allennlp==2.10.1`")
    importlib.import_module("ner_plugins.host")
    for name in _REGISTERING_PACKAGES:
        package = importlib.import_module(f"ner_plugins.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def _as_document(text: str | Document) -> Document:
    if not isinstance(text, str | Document):
        raise TypeError(f"expected a str or a Document, not {type(text).__name__}")
    return Document(text) if isinstance(text, str) else text
