"""A trained model in Python. AllenNLP and torch are imported only to load an archive."""

import importlib
import importlib.util
import mmap
import os
import pkgutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, reading
from ner_plugins.features.batching import BATCH_CHARACTERS, batches_of

if TYPE_CHECKING:
    from ner_plugins.predictors.mentions import MentionsPredictor
    from ner_plugins.resources.terms import Term
    from ner_plugins.runtime.pipeline import Pipeline

_REGISTERING_PACKAGES = (
    *("dataset_readers", "models", "modules.embedders", "modules.encoders"),
    *("predictors", "tagging", "training"),
)

Content = bytes | mmap.mmap
Annotate = Callable[[Sequence[Document]], list[Document]]
Terms = tuple["Term", ...]


class _Source(NamedTuple):
    """All that is needed to load a model again."""

    content: Content
    name: PathLike
    cuda_device: int
    threshold: float | None
    terms: Terms | None
    keep_mentions: bool


class Annotator:
    """A loaded model. Threads may share it, and take turns a batch at a time. Its pickle holds
    the model, so other processes need no file."""

    def __init__(self, annotate: Annotate, labels: Iterable[str], source: _Source) -> None:
        self.labels = tuple(sorted(labels))
        self._annotate, self._source = annotate, source
        # ELMo's LSTM and the tokenizers of transformers keep state during a call.
        self._lock = threading.Lock()

    @cached_property
    def card(self) -> dict[str, Any]:
        """Labels, held-out scores, counts of the training data, encoder, versions and date."""
        return _card_in(self._source.content, self._source.name)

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

    def __reduce__(self) -> tuple[Any, ...]:
        content, name, *options = self._source
        return _unpickled, (bytes(content), str(name), *options)

    def _annotated(self, documents: list[Document]) -> list[Document]:
        with self._lock:
            return self._annotate(documents)


def load(
    archive: PathLike,
    cuda_device: int = -1,
    threshold: float | None = None,
    terms: PathLike | Iterable[Term | str] | None = None,
    keep_mentions: bool = False,
) -> Annotator:
    """A model.ner or a model.tar.gz. An archive can also run on the numbered GPU.

    With a `threshold`, the model gives only mentions of at least that score. A span grid takes it
    in place of its own, so a lower one finds more.

    `terms` take the place of the list that the model was trained with: a file, or the names.

    With `keep_mentions`, it finds none, but adds codes and attributes to a `Document`'s own.
    """
    require_threshold(threshold)
    path = Path(archive)
    content = _mapped_if_there(path / "model.tar.gz") if path.is_dir() else _mapped(path)
    source = _Source(content, archive, cuda_device, threshold, terms_of(terms), keep_mentions)
    if is_model_file(content) and not path.is_dir():
        return _from_model_file(source)
    return _from_archive(path, source)


def load_bytes(
    content: bytes,
    name: PathLike,
    cuda_device: int = -1,
    threshold: float | None = None,
    terms: Terms | None = None,
    keep_mentions: bool = False,
) -> Annotator:
    """`load`, for a model that has travelled in memory. Errors call it by `name`."""
    require_threshold(threshold)
    source = _Source(content, name, cuda_device, threshold, terms, keep_mentions)
    if is_model_file(content):
        return _from_model_file(source)
    with _as_file(content, name) as path:
        return _from_archive(path, source)


def require_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(
            f"a threshold of {threshold:g} is not between 0 and 1; give a score such as 0.5"
        )


def terms_of(given: PathLike | Iterable[Term | str] | None) -> Terms | None:
    if given is None:
        return None
    from ner_plugins.resources.terms import Term, read_terms

    if isinstance(given, str | os.PathLike):
        return tuple(read_terms(given))
    return tuple(Term(each) if isinstance(each, str) else Term(*each) for each in given)


def card_of(model: PathLike) -> dict[str, Any]:
    """The card of a model.ner or an archive, without loading the model."""
    return _card_in(_mapped(Path(model)), model)


@lru_cache(maxsize=1)
def _unpickled(content: bytes, name: str, *options: Any) -> Annotator:
    """A pool of processes sends the annotator again with each lot of texts."""
    return load_bytes(content, name, *options)


def load_predictor(archive: PathLike, cuda_device: int = -1) -> MentionsPredictor:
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
    return predictor


def register() -> None:
    """Make our readers, models and predictors known to AllenNLP. This loads torch."""
    if importlib.util.find_spec("allennlp") is None:
        raise InputError(
            "AllenNLP is not installed, so only a model.ner can run here; for archives, run "
            "`pip install --no-deps allennlp==2.10.1` after the README's first lines"
        )
    importlib.import_module("ner_plugins.host.archives").after_training = _export_run  # type: ignore[attr-defined]
    for name in _REGISTERING_PACKAGES:
        package = importlib.import_module(f"ner_plugins.{name}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def _export_run(folder: Path) -> None:
    from ner_plugins.workflows.exporting import export_run

    export_run(folder)


def _from_archive(path: Path, source: _Source) -> Annotator:
    from ner_plugins.runtime.thresholds import with_threshold

    predictor = load_predictor(path, source.cuda_device)
    decoder = getattr(predictor._model, "decoder", None)
    pipeline = with_threshold(predictor.pipeline, decoder, source.threshold)
    return Annotator(_as_asked(pipeline, source), predictor._model.labels, source)


def _as_asked(pipeline: Pipeline, source: _Source) -> Annotate:
    if source.terms is not None:
        pipeline = _with_terms(pipeline, source.terms, source)
    if not source.keep_mentions:
        return pipeline
    if source.threshold is not None:
        raise InputError("a threshold chooses among found mentions; leave it out to keep the given")
    if not pipeline.detailer:
        raise InputError(
            "has no codes or attributes to add to the given mentions; train it on mentions that "
            "have them, or give it terms with codes",
            source.name,
        )
    return pipeline.with_details


def _with_terms(pipeline: Pipeline, terms: Terms, source: _Source) -> Pipeline:
    """Any model can link to the terms' codes. Only one that was trained with terms finds them."""
    if pipeline.rescorer.has_terms:
        if not source.keep_mentions:
            pipeline.rescorer.use_terms(terms, pipeline.segmenter)
    elif not any(term.code for term in terms):
        raise InputError(
            "was trained without terms, so it cannot tell how far to trust a match; train it with "
            "`ner-plugins init --terms`",
            source.name,
        )
    return replace(pipeline, detailer=pipeline.detailer.with_terms(terms, pipeline.frozen_encoder))


def _from_model_file(source: _Source) -> Annotator:
    from ner_plugins.runtime.model_file import read_model_file
    from ner_plugins.runtime.stored_model import StoredModel

    content, name, cuda_device, threshold, *_ = source
    if cuda_device >= 0:
        raise InputError("runs on the CPU only; for a GPU, name the model.tar.gz", name)
    with _faults_of(name):
        stored = StoredModel(**read_model_file(content))
        pipeline = _as_asked(stored.pipeline(threshold), source)
        # Parts that do not fit together show themselves now, and not at the user's first text.
        pipeline([Document("A trial, of 2 sentences. 试")])
        return Annotator(partial(_annotate_with, pipeline, name), stored.card["labels"], source)


def _annotate_with(
    pipeline: Annotate, name: PathLike, documents: Sequence[Document]
) -> list[Document]:
    """A file that was tampered with can pass its checksum, and fail only on some texts."""
    try:
        return pipeline(documents)
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"failed on this text ({error!r:.200}); export it again", name) from error


def _card_in(content: Content, name: PathLike) -> dict[str, Any]:
    from ner_plugins.archives.contents import summary_of
    from ner_plugins.runtime.model_file import read_model_file

    if not is_model_file(content):
        with _as_file(content, name) as path:
            return summary_of(path).card
    with _faults_of(name):
        return dict(read_model_file(content)["card"])


def is_model_file(content: Content) -> bool:
    """Whatever is not gzip is taken for one, so that a damaged one needs no torch to be refused."""
    return content[:2] != b"\x1f\x8b"


@contextmanager
def _faults_of(name: PathLike) -> Iterator[None]:
    from ner_plugins.runtime.model_file import damaged

    try:
        yield
    except InputError as error:
        raise error.at(name) from None
    except ImportError:
        raise
    except Exception as error:  # ONNX Runtime and tokenizers have no common class of their own.
        raise damaged(repr(error)[:200]).at(name) from None


def _mapped(path: Path) -> Content:
    """The file's bytes, which are read only where they are used, and outlive its replacement."""
    with reading(path), path.open("rb") as file:
        if not path.stat().st_size:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _mapped_if_there(path: Path) -> Content:
    return _mapped(path) if path.exists() else b""


@contextmanager
def _as_file(content: Content, name: PathLike) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.tar.gz")).write_bytes(content)
        try:
            yield path
        except InputError as error:
            raise error.at(name) if error.path else error from None


def _as_document(text: str | Document) -> Document:
    if isinstance(text, str):
        return Document(text)
    if not isinstance(text, Document):
        raise TypeError(f"expected a str or a Document, not {type(text).__name__}")
    return text
