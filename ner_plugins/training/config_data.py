"""The documents that a config names, and a config that trains on other documents."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from allennlp.common import Params
from allennlp.data import DatasetReader

from ner_plugins.archives.contents import Config
from ner_plugins.core.document import Document
from ner_plugins.dataset_readers.passage_field import NOT_GOLD_FIELD
from ner_plugins.formats import write_documents

# Another plugin's reader would not take the JSONL that we write for it.
READERS = ("mentions", "chinese_lexicon", "cadec")
_ONLY_WITH_HELD_OUT_DATA = (
    *("validation_data_path", "test_data_path", "validation_dataset_reader"),
    *("evaluate_on_test", "datasets_for_vocab_creation"),
)


def reader_of(config: Config, key: str = "train_data_path") -> DatasetReader:
    other = config.get("validation_dataset_reader") if key != "train_data_path" else None
    return DatasetReader.from_params(Params(deepcopy(other or config["dataset_reader"])))


def labelled_documents(config: Config, key: str, say: Callable[[str], None]) -> list[Document]:
    """Those of one data path, if the config has it."""
    if not (path := config.get(key)):
        return []
    read = list(reader_of(config, key).documents(path))
    if unlabelled := sum(not document.labelled for document in read):
        say(f"{path}: left out {unlabelled:,} unlabelled of {len(read):,} documents")
    return [document for document in read if document.labelled]


def not_gold(documents: Iterable[Document]) -> list[Document]:
    """Copies that are trained on, but do not count as the model's annotated data."""
    return [replace(document, fields={NOT_GOLD_FIELD: True}) for document in documents]


def without_gold(documents: Iterable[Document]) -> list[Document]:
    """For a model to read, so that none of the gold's ids or details come back with a mention."""
    return [Document(each.text, None, each.id, each.tokens, each.sentences) for each in documents]


def without_held_out_data(config: Config) -> Config:
    """Its run keeps the last epoch, so nothing in it is chosen by the documents that score it."""
    return {key: value for key, value in config.items() if key not in _ONLY_WITH_HELD_OUT_DATA}


def training_on(documents: Iterable[Document], config: Config, folder: Path) -> Config:
    """The documents are written to `folder`."""
    write_documents(documents, path := folder / "train.jsonl")
    reader = config["dataset_reader"] | {"format": "jsonl", "format_options": {}}
    if reader["type"] == "cadec":
        reader = {key: value for key, value in reader.items() if key not in ("corpus", "types")}
        reader["type"] = "mentions"
    changes = {"dataset_reader": reader | {"encoding": "utf-8"}, "train_data_path": str(path)}
    if config.get("validation_data_path") or config.get("test_data_path"):
        own = config.get("validation_dataset_reader") or config["dataset_reader"]
        changes["validation_dataset_reader"] = deepcopy(own)
    return deepcopy(config | changes)
