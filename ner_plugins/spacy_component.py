"""The spaCy component `ner_plugins`. spaCy imports this at every start, so it loads no AllenNLP."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.files import PathLike, reading
from ner_plugins.formats.spacy import SPANCAT_KEY
from ner_plugins.workflows.loading import Annotator, load_bytes

NAME = "ner_plugins"
_SAVED_ARCHIVE = "model.tar.gz"


@Language.factory(NAME, assigns=["doc.ents", "doc.spans", "doc._.mentions"])
class MentionFinder:
    """The archive is read at first use: `spacy.load` builds a component from its config, where
    the path may be long gone, and only then hands it the saved copy."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        archive: str,
        spans_key: str = SPANCAT_KEY,
        set_ents: bool = True,
        cuda_device: int = -1,
    ) -> None:
        self.name, self._path = name, Path(archive).absolute()
        self._spans_key, self._set_ents, self._cuda_device = spans_key, set_ents, cuda_device
        self._content: bytes | None = None
        Doc.set_extension("mentions", getter=_mentions_of, force=True)

    @cached_property
    def _annotator(self) -> Annotator:
        return load_bytes(self.to_bytes(), self._path, self._cuda_device)

    def __call__(self, doc: Doc) -> Doc:
        return self._marked(doc, self._annotator(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._marked, batch, self._annotator.pipe(doc.text for doc in batch))

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        """The archive, kept in memory so that what is saved is the model that ran."""
        if self._content is None:
            with reading(self._path):
                self._content = self._path.read_bytes()
        return self._content

    def from_bytes(self, content: bytes, exclude: Iterable[str] = ()) -> "MentionFinder":
        self._content = content
        vars(self).pop("_annotator", None)
        return self

    def to_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        Path(path, _SAVED_ARCHIVE).write_bytes(self.to_bytes())

    def from_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> "MentionFinder":
        self._path = Path(path, _SAVED_ARCHIVE)
        with reading(self._path):
            return self.from_bytes(self._path.read_bytes())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_annotator"}

    def _marked(self, doc: Doc, found: Document) -> Doc:
        # As plain values, which spaCy can serialise.
        rows = [(mention.label, mention.spans, mention.score) for mention in found.mentions]
        doc.user_data.setdefault(NAME, {})[self._spans_key] = rows
        continuous = [mention for mention in found.mentions if not mention.is_discontinuous]
        spans = [span for mention in continuous for span in _fragments(doc, mention)]
        scores = {"scores": [mention.score for mention in continuous]}
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, spans=spans, attrs=scores)
        self._group_discontinuous(doc, found.mentions)
        if self._set_ents:
            free = [span for span in spans if not any(token.ent_type for token in span)]
            doc.set_ents(filter_spans(free), default="unmodified")
        return doc

    def _group_discontinuous(self, doc: Doc, mentions: list[Mention]) -> None:
        """A group for each, so that no fragment passes for a whole mention."""
        prefix = f"{self._spans_key}_discontinuous_"
        for stale in [key for key in doc.spans if key.startswith(prefix)]:
            del doc.spans[stale]
        for number, mention in enumerate(m for m in mentions if m.is_discontinuous):
            key, attrs = f"{prefix}{number}", {"label": mention.label, "score": mention.score}
            doc.spans[key] = SpanGroup(doc, name=key, spans=_fragments(doc, mention), attrs=attrs)


def _fragments(doc: Doc, mention: Mention) -> list[Span]:
    return [doc.char_span(*span, mention.label, alignment_mode="expand") for span in mention.spans]


def _mentions_of(doc: Doc) -> list[Mention]:
    rows = (row for rows in doc.user_data.get(NAME, {}).values() for row in rows)
    return [Mention(label, tuple(map(tuple, spans)), score) for label, spans, score in rows]
