"""The spaCy component `ner_plugins`. Its factory is in `ner_plugins_spacy.py`."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import filter_spans, minibatch

from ner_plugins.core.document import Concept, Document, Mention
from ner_plugins.core.files import PathLike, reading
from ner_plugins.workflows.loading import Annotator, load_bytes, require_threshold
from ner_plugins_spacy import NAME

# The name of the saved copy, which may also be a model.ner: its content tells.
_SAVED_MODEL = "model.tar.gz"
# spaCy keeps a token's own data under (this, a name, the token's offset, None). It moves the
# offset when it joins or cuts documents, so a mention is kept there, relative to its start.
_MOVES_WITH_TEXT = "._."


class MentionFinder:
    """The model is read at first use: `spacy.load` builds a component from its config, where
    the path may be long gone, and only then hands it the saved copy."""

    def __init__(
        self,
        name: str,
        archive: PathLike,
        spans_key: str,
        set_ents: bool,
        cuda_device: int,
        threshold: float | None,
    ) -> None:
        require_threshold(threshold)
        self.name, self._path = name, Path(archive).absolute()
        self._spans_key, self._set_ents, self._cuda_device = spans_key, set_ents, cuda_device
        self._threshold = threshold
        self._content: bytes | None = None

    @cached_property
    def _annotator(self) -> Annotator:
        return load_bytes(self.to_bytes(), self._path, self._cuda_device, self._threshold)

    def __call__(self, doc: Doc) -> Doc:
        return self._marked(doc, self._annotator(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(
                self._marked, batch, self._annotator.pipe(doc.text for doc in batch), strict=True
            )

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """For `nlp.evaluate`, under the names that spaCy's own `ner` and `spancat` use."""
        examples = list(examples)
        scores = Scorer.score_spans(
            examples,
            f"spans_{self._spans_key}",
            getter=lambda doc, _: doc.spans.get(self._spans_key, []),
            has_annotation=lambda doc: self._spans_key in doc.spans,
            allow_overlap=True,
        )
        return scores | (get_ner_prf(examples) if self._set_ents else {})

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        """The model's file, kept in memory so that what is saved is the model that ran."""
        if self._content is None:
            with reading(self._path):
                self._content = self._path.read_bytes()
        return self._content

    def from_bytes(self, content: bytes, exclude: Iterable[str] = ()) -> MentionFinder:
        self._content = content
        vars(self).pop("_annotator", None)
        return self

    def to_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        Path(path, _SAVED_MODEL).write_bytes(self.to_bytes())

    def from_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> MentionFinder:
        self._path = Path(path, _SAVED_MODEL)
        with reading(self._path):
            return self.from_bytes(self._path.read_bytes())

    def __getstate__(self) -> dict[str, Any]:
        """The model travels too, since its path may mean nothing where the pickle goes."""
        self.to_bytes()
        return {name: value for name, value in vars(self).items() if name != "_annotator"}

    def _marked(self, doc: Doc, found: Document) -> Doc:
        _keep_mentions(doc, f"{NAME}:{self._spans_key}", found.mentions)
        continuous = [mention for mention in found.mentions if not mention.is_discontinuous]
        spans = [span for mention in continuous for span in _fragments(doc, mention)]
        attrs: dict[str, Any] = {"scores": [mention.score for mention in continuous]}
        if any(mention.attributes for mention in continuous):
            attrs["attributes"] = [dict(mention.attributes) for mention in continuous]
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, spans=spans, attrs=attrs)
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
            key = f"{prefix}{number}"
            attrs: dict[str, Any] = {"label": mention.label, "score": mention.score}
            if mention.attributes:
                attrs["attributes"] = dict(mention.attributes)
            doc.spans[key] = SpanGroup(doc, name=key, spans=_fragments(doc, mention), attrs=attrs)


def _fragments(doc: Doc, mention: Mention) -> list[Span]:
    code = mention.concepts[0].id if mention.concepts else ""
    return [
        doc.char_span(*span, mention.label, code, alignment_mode="expand") for span in mention.spans
    ]


def _kept(doc: Doc) -> list[tuple[str, str, int, None]]:
    """The keys under which any component of ours keeps mentions."""
    keys = (key for key in doc.user_data if isinstance(key, tuple) and len(key) == 4)
    return [key for key in keys if key[0] == _MOVES_WITH_TEXT and key[1].startswith(f"{NAME}:")]


def _keep_mentions(doc: Doc, name: str, mentions: list[Mention]) -> None:
    for stale in (key for key in _kept(doc) if key[1] == name):
        del doc.user_data[stale]
    for mention in mentions:
        spans = [(start - mention.start, end - mention.start) for start, end in mention.spans]
        # As plain values, which spaCy can serialise.
        rows = doc.user_data.setdefault((_MOVES_WITH_TEXT, name, mention.start, None), [])
        concepts = [(concept.id, concept.name, concept.score) for concept in mention.concepts]
        details = (dict(mention.attributes), concepts) if mention.has_details else ()
        rows.append((mention.label, spans, mention.score, *details))


def _mentions_of(doc: Doc) -> list[Mention]:
    """A document cut from a longer one has only the mentions that lie wholly within it."""
    mentions, length = [], len(doc.text)
    for key in _kept(doc):
        _, _, offset, _ = key
        for label, spans, score, *details in doc.user_data[key]:
            placed = tuple((offset + start, offset + end) for start, end in spans)
            attributes, concepts = details or ({}, ())
            concepts = [Concept(*concept) for concept in concepts]
            mentions.append(Mention(label, placed, score, None, attributes, concepts))
    return [mention for mention in mentions if mention.start >= 0 and mention.end <= length]


# On import, which is also all that unpickling a pipeline does.
Doc.set_extension("mentions", getter=_mentions_of, force=True)
