"""The reader for every format, and the base of the others."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from allennlp.data import DatasetReader, Instance, TokenIndexer

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import Passage
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.dataset_readers.indexers import WordIndexer
from ner_plugins.dataset_readers.passage_field import PassageField
from ner_plugins.formats import format_of, read_documents

logger = logging.getLogger(__name__)


@DatasetReader.register("mentions")
class MentionsReader(DatasetReader):
    """One instance for each passage. Options are described in docs/configuration.md."""

    def __init__(
        self,
        token_indexers: dict[str, TokenIndexer] | None = None,
        tokenizer: str = "words",
        format: str | None = None,
        format_options: dict[str, Any] | None = None,
        encoding: str = "utf-8",
        sentences: str = "prose",
        normalise: bool = True,
        simplify: bool = True,
        split_given_tokens: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.token_indexers = token_indexers or {"tokens": WordIndexer()}
        self.segmenter = Segmenter(tokenizer, sentences, normalise, simplify, split_given_tokens)
        # A predictor sets this. Nobody knows an unlabelled text's mentions, so it has no score.
        self.keeps_unlabelled = False
        self._format, self._format_options = format, format_options or {}
        self._encoding = encoding

    def documents(self, path: str) -> Iterable[Document]:
        return read_documents(path, self.format_of(path), self._encoding, **self._format_options)

    def format_of(self, path: str) -> str:
        return self._format or format_of(
            path, "the reader's `format`", encoding=self._encoding, options=self._format_options
        )

    def _read(self, file_path: str) -> Iterator[Instance]:
        read = left_out = 0
        for document in self.documents(file_path):
            read += 1
            if document.labelled or self.keeps_unlabelled:
                yield from map(self.text_to_instance, self.segmenter(document).passages())
            else:
                left_out += 1
        if left_out and left_out == read:
            raise InputError("has no labelled document; name annotated files", file_path)
        if left_out:
            logger.warning(f"{file_path}: left out {left_out:,} unlabelled of {read:,} documents")

    def text_to_instance(self, passage: Passage) -> Instance:
        return Instance({"batch": PassageField(passage, self.segmenter)})

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["batch"].indexers = self.token_indexers
