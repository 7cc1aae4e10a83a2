"""A vocabulary that our readers filled carries a `Description`, and is saved and loaded with it.
Other vocabularies are left as they are."""

import os
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import FromParams, Params
from allennlp.data import Vocabulary

from ner_plugins.archives.description import DESCRIPTION_FILE, Description
from ner_plugins.archives.migration import VERSION_1_NAMESPACES, description_in_vocabulary
from ner_plugins.core.files import PathLike
from ner_plugins.evaluation.reach import MODELS
from ner_plugins.host.archives import extracted_archive
from ner_plugins.modules.described import description_of, is_described

_SURVEYS = "ner_plugins surveys"

_host_extend = Vocabulary._extend
_host_save = Vocabulary.save_to_files
_host_set_from_file = Vocabulary.set_from_file
_host_from_files = Vocabulary.from_files.__func__

Counter = dict[str, dict[str, int]]


class Survey:
    """Whatever is gathered from the training data besides counts of tokens."""

    def finish(self, vocab: Vocabulary, counter: Counter) -> None:
        """Called when all instances are counted, before their tokens enter the vocabulary."""


def survey_in(counter: Counter, key: object, start: Callable[[], Survey] = Survey) -> Any:
    """The survey under this key, which the first call starts."""
    surveys: dict[Any, Any] = counter[_SURVEYS]
    if key not in surveys:
        surveys[key] = start()
    return surveys[key]


def _extend(self: Vocabulary, counter: Any = None, *arguments: Any, **options: Any) -> None:
    if counter and _SURVEYS in counter:
        description_of(self)
        for survey in counter.pop(_SURVEYS).values():
            survey.finish(self, counter)
        # The host lists equally common words in order of first use, which spells out phrases.
        for namespace, counts in counter.items():
            counter[namespace] = dict(sorted(counts.items()))
    _host_extend(self, counter, *arguments, **options)


def _save(self: Vocabulary, directory: PathLike) -> None:
    """Each file appears whole, and the description last, so that it marks a whole vocabulary."""
    if not is_described(self):
        _host_save(self, directory)
        return
    Path(directory).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=Path(directory).parent) as scratch:
        _host_save(self, scratch)
        names = [name for name in os.listdir(scratch) if not name.startswith(".")]
        Path(scratch, DESCRIPTION_FILE).write_text(description_of(self).to_json())
        for name in (*names, DESCRIPTION_FILE):
            Path(scratch, name).replace(Path(directory, name))


def _set_from_file(self: Vocabulary, filename: str, *arguments: Any, **options: Any) -> None:
    if Path(filename).name == DESCRIPTION_FILE:
        self.description = Description.from_json(Path(filename).read_bytes())
    else:
        _host_set_from_file(self, filename, *arguments, **options)


def _from_files(
    cls: type, directory: PathLike, padding_token: str | None = None, oov_token: str | None = None
) -> Vocabulary:
    if Path(directory).name.endswith(".gz") and tarfile.is_tarfile(directory):
        # The host would unpack it unchecked, and leave the user's words in its cache.
        with extracted_archive(directory) as folder:
            inner = Path(folder, "vocabulary")
            return _from_files(cls, inner if inner.is_dir() else folder, padding_token, oov_token)
    vocab = _host_from_files(cls, directory, padding_token, oov_token)
    earlier = description_in_vocabulary(vocab.get_namespaces(), vocab.get_token_to_index_vocabulary)
    if earlier and not is_described(vocab):
        vocab.description = earlier
    for namespace in VERSION_1_NAMESPACES:
        vocab._token_to_index.pop(namespace, None)
        vocab._index_to_token.pop(namespace, None)
    return vocab


def _training_from_params(cls: type, params: Params, **extras: Any) -> TrainModel:
    """Weights must meet their own words and labels. After `--recover` the host would count the
    data again, though it may have changed, and in fine-tuning only the new data."""
    saved = Path(extras.get("serialization_dir") or os.devnull, "vocabulary")
    settings = params.params.get("vocabulary", {})
    is_counted = settings.get("type", "from_instances") in ("from_instances", "extend")
    if is_counted and saved.is_dir() and any(saved.parent.glob("model_state_*")):
        marks = {key: settings[key] for key in ("padding_token", "oov_token") if key in settings}
        params["vocabulary"] = {"type": "from_files", "directory": str(saved), **marks}
    elif not settings and (earlier := _archive_to_start_from(params.params.get("model"))):
        params["vocabulary"] = {"type": "extend", "directory": earlier}
    return FromParams.from_params.__func__(cls, params, **extras)


def _archive_to_start_from(model: Any) -> str | None:
    is_ours = isinstance(model, dict) and model.get("type") in MODELS
    return model.get("pretrained_file") if is_ours else None


Vocabulary._extend = _extend
Vocabulary.save_to_files = _save
Vocabulary.set_from_file = _set_from_file
Vocabulary.from_files = classmethod(_from_files)
TrainModel.from_params = classmethod(_training_from_params)
