"""The reader for CADEC (Karimi et al. 2015), in the setting of Dai et al. (ACL 2020)."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from allennlp.data import DatasetReader

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.core.files import numbered_lines
from ner_plugins.core.tokens import split_words
from ner_plugins.dataset_readers.mentions import MentionsReader
from ner_plugins.formats import read_documents
from ner_plugins.formats.findings import STALE, STRAY, TRIMMED, Findings

TYPES = ("ADR", "Disease", "Drug", "Finding", "Symptom")
_FILLED_LINE = re.compile(r"\S[^\n]*")


class _KnownFaults(Findings):
    """CADEC misquotes four mentions, and has a blank edge and a note on nothing, which no user
    could mend."""

    def warn(self, kind: str, message: str, path: PathLike[str] | None, line: int | None) -> None:
        if kind not in (STALE, STRAY, TRIMMED):
            super().warn(kind, message, path, line)


@DatasetReader.register("cadec")
class CadecReader(MentionsReader):
    """The path to read is a list of post names, which selects a split of `corpus`, or else a
    whole corpus. A sentence is a line, and gold is widened to token edges."""

    def __init__(
        self,
        corpus: str = "data/cadec/CADEC.v2.zip",
        types: list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._corpus, self._types = corpus, types or ["ADR"]
        for name in self._types:
            require_choice("CADEC type", name, TYPES)

    def documents(self, path: str) -> Iterable[Document]:
        if Path(path).is_dir() or Path(path).suffix.lower() == ".zip":
            return map(self._prepared, self._posts(path).values())
        names = [(number, line.strip()) for number, line in numbered_lines(path) if line.strip()]
        posts = self._posts(self._corpus)
        for number, name in names:
            if name not in posts:
                raise InputError(
                    f"{self._corpus} has no post {name[:40]!r}; a split lists one name a line, "
                    "without .txt. For other files, use the `mentions` reader",
                    path,
                    number,
                )
        return (self._prepared(posts[name]) for _, name in names)

    def _posts(self, corpus: str) -> dict[Any, Document]:
        posts = read_documents(corpus, "brat", self._encoding, findings=_KnownFaults())
        return {post.id: post for post in posts}

    def _prepared(self, post: Document) -> Document:
        tokens = split_words(post.text)
        gold = [tokens.widened(m, post.text) for m in post.mentions if m.label in self._types]
        lines = [line.span() for line in _FILLED_LINE.finditer(post.text)]
        return Document(post.text, gold, post.id, sentences=lines)
