"""What the exports of INCEpTION and WebAnno share: layers with features, and project folders."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ner_plugins.core.document import Concept, Document, Span
from ner_plugins.formats.annotators import Copy, one_copy_each, require_annotator
from ner_plugins.formats.findings import PASSED_OVER
from ner_plugins.formats.links import arrow
from ner_plugins.formats.offsets import UTF_16, has_wide_characters, translate
from ner_plugins.formats.quotations import Annotation, checked_document
from ner_plugins.formats.source import Source, data_files_of

_NAMED_ENTITIES = "de.tudarmstadt.ukp.dkpro.core.api.ner.type."
_BUILT_IN = ("de.tudarmstadt.ukp.", "org.dkpro.", "uima.")
_LABEL_FEATURES = ("value", "label", "labels", "type", "category", "tag", "class", "kind")
_NOT_ANNOTATION = re.compile(
    r"Token|Sentence|DocumentMetaData|DocumentAnnotation|TagsetDescription"
)
# In a project's export, these stand beside the annotators.
_CURATOR, _UNTOUCHED = "CURATION_USER", "INITIAL_CAS"


class Marked(NamedTuple):
    """A span of a layer. The offsets count UTF-16 units, as Java does."""

    layer: str
    id: str
    span: Span
    features: dict[str, Any]
    line: int


class Link(NamedTuple):
    layer: str
    source: str
    target: str
    features: dict[str, Any]


@dataclass
class Layers:
    """One file's annotations. `wanted` is the user's LAYER or LAYER:FEATURE."""

    wanted: str | None
    text: str = ""
    spans: list[Marked] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    features: dict[str, list[str]] = field(default_factory=dict)  # by layer, where declared
    passed_over: Counter[str] = field(default_factory=Counter)

    def takes(self, layer: str) -> bool:
        """Named entities and the project's own layers, but not parts of speech and the like."""
        if self.wanted is None:
            return layer.startswith(_NAMED_ENTITIES) or not layer.startswith(_BUILT_IN)
        return self.wanted.partition(":")[0] in (layer, _short(layer))

    def document(self, source: Source, id: str) -> Document:
        for layer, count in self.passed_over.items():
            if not _NOT_ANNOTATION.fullmatch(_short(layer)):
                message = f"passed over the layer {_short(layer)} ({count:,} marks); see --layer"
                source.warn("layers passed over", message)
        naming = self._naming_features()
        positions = UTF_16.positions(self.text) if has_wide_characters(self.text) else None
        annotations = []
        for layer, own_id, span, features, line in self.spans:
            if span[0] == span[1]:
                message = f"left out a {_short(layer)} of no width"
                source.warn("annotations of no width left out", message, line)
                continue
            if (spans := translate((span,), positions) if positions else (span,)) is None:
                cause = f"the offsets {list(span)} split a character or lie outside the text"
                raise source.error(f"{cause}; correct them", line)
            details: dict[str, Any] = {"id": own_id, "attributes": features}
            if "identifier" in features:
                details["concepts"] = [Concept(str(features.pop("identifier")))]
            for label in _labels(layer, features, naming[layer]):
                annotations.append(Annotation(label, spans, None, None, line, details))
        relations = [
            arrow(label, start, end, attributes=features)
            for layer, start, end, features in self.links
            for label in _labels(layer, features, naming[layer])
        ]
        return checked_document(source, self.text, annotations, None, id=id, relations=relations)

    def _naming_features(self) -> dict[str, str | None]:
        """The feature that gives each layer's labels: one of a usual name, or the only one."""
        wordy: dict[str, set[str]] = {}
        flags: set[tuple[str, str]] = set()
        for layer, *_, features in [*(each[:4] for each in self.spans), *self.links]:
            wordy.setdefault(layer, set(self.features.get(layer, ()))).update(features)
            flags.update((layer, key) for key, value in features.items() if _is_no_name(value))
        chosen = (self.wanted or "").partition(":")[2]
        naming = {}
        for layer, names in wordy.items():
            usual = [
                name for each in _LABEL_FEATURES for name in sorted(names) if name.lower() == each
            ]
            names = {name for name in names if (layer, name) not in flags} - {"identifier"}
            only = names.pop() if len(names) == 1 else None
            naming[layer] = chosen if chosen and self.takes(layer) else usual[0] if usual else only
        return naming


def _is_no_name(value: Any) -> bool:
    return type(value) is bool or str(value).replace(".", "").isdecimal()


def _labels(layer: str, features: dict[str, Any], naming: str | None) -> list[str]:
    values = features.pop(naming, None) if naming else None
    labels = [
        str(each).strip() for each in (values if isinstance(values, list) else [values or ""])
    ]
    return list(filter(None, labels)) or [_short(layer)]


def _short(layer: str) -> str:
    return layer.rpartition(".")[2] or "Entity"


def feature_value(text: str) -> Any:
    return {"true": True, "false": False}.get(text, text)


def read_export(
    source: Source,
    suffixes: tuple[str, ...],
    parse: Callable[[Source], Layers],
    annotator: str | None,
) -> Iterator[Document]:
    """Loose files, or a project's annotation/DOCUMENT/PERSON and curation/DOCUMENT/ folders."""
    with data_files_of(source) as files:
        by_document: dict[str, dict[str, Source]] = {}
        in_project = [file for file in files if is_in_project(file)]
        for file in in_project:
            by_document.setdefault(file.name.parts[-2], {})[file.name.stem] = file
        require_annotator(source, annotator, (file.name.stem for file in in_project))

        def document_of(file: Source, id: str) -> Iterator[Document]:
            with ExitStack() as stack:  # Each person's XMI comes zipped with its type system.
                is_zip = file.name.suffix.lower() == ".zip"
                inner = stack.enter_context(data_files_of(file)) if is_zip else [file]
                for each in inner:
                    if each.path == source.path or each.plain_name.suffix.lower() in suffixes:
                        yield parse(each).document(each, id)
                    else:
                        each.warn(PASSED_OVER, f"is not named {suffixes[0]}; it was not read")

        for file in () if in_project else files:
            yield from document_of(file, str(file.plain_name.with_suffix("")))
        for name, people in by_document.items():
            chosen = [_CURATOR] if _CURATOR in people else [p for p in people if p != _UNTOUCHED]
            chosen = chosen if annotator is None else [p for p in people if p == str(annotator)]
            id = name.removesuffix(".txt")
            if copies := [Copy(p, each) for p in chosen for each in document_of(people[p], id)]:
                yield from one_copy_each(source, [copies])
            else:
                untouched = document_of(next(iter(people.values())), id)
                yield from (Document(each.text, id=id) for each in untouched)


def is_in_project(file: Source) -> bool:
    return len(file.name.parts) >= 2 and file.path.parent.parent.name in ("annotation", "curation")
