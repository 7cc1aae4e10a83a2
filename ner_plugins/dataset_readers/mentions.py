"""The reader for every format, and the base of the others."""

from collections.abc import Iterable, Iterator
from typing import Any, Optional

from allennlp.data import DatasetReader, Instance, TokenIndexer

from ner_plugins.core.document import Document
from ner_plugins.core.errors import require_choice
from ner_plugins.core.passages import Passage, passages_of
from ner_plugins.core.tokens import TOKENIZERS
from ner_plugins.dataset_readers.indexers import WordIndexer
from ner_plugins.dataset_readers.passage_field import PassageField
from ner_plugins.formats import format_of, read_documents


@DatasetReader.register("mentions")
class MentionsReader(DatasetReader):
    """One instance for each passage. Options are described in docs/configuration.md."""

    def __init__(
        self,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        tokenizer: str = "words",
        format: Optional[str] = None,
        format_options: Optional[dict[str, Any]] = None,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require_choice("tokenizer", tokenizer, TOKENIZERS)
        self.token_indexers = token_indexers or {"tokens": WordIndexer()}
        self._tokenizer = TOKENIZERS[tokenizer]
        self._format, self._format_options = format, format_options or {}
        self._encoding = encoding

    def documents(self, path: str) -> Iterable[Document]:
        return read_documents(path, self.format_of(path), self._encoding, **self._format_options)

    def format_of(self, path: str) -> str:
        return self._format or format_of(path, "the reader's `format`")

    def passages(self, document: Document) -> Iterator[Passage]:
        return passages_of(document, self._tokenizer)

    def _read(self, file_path: str) -> Iterator[Instance]:
        for document in self.documents(file_path):
            yield from map(self.text_to_instance, self.passages(document))

    def text_to_instance(self, passage: Passage) -> Instance:
        return Instance({"batch": PassageField(passage)})

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["batch"].indexers = self.token_indexers
