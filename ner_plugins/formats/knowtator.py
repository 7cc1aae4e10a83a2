"""Knowtator's XML, as CRAFT and eHOST have it, and Knowtator 2's. The text is in another file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from lxml.etree import _Element as Element

from ner_plugins.core.document import Concept, Document, Relation
from ner_plugins.core.files import PathLike, is_stream
from ner_plugins.formats.links import UNTYPED_RELATION, arrow
from ner_plugins.formats.quotations import Annotation, checked_document, recounted
from ner_plugins.formats.source import Source, data_files_of, files_of
from ner_plugins.formats.xml_files import (
    offset_of,
    opening_tag,
    require_root,
    whole_tree,
    xml_files,
)

# A protein's isoform has a number after a hyphen, as in PR:P12757-1.
_ONTOLOGY_CLASS = re.compile(
    r"(?:http://purl\.obolibrary\.org/obo/)?([A-Za-z][A-Za-z_]*)[:_](\w+(?:-\d+)?)"
)
# Where Knowtator 2 and eHOST keep the texts, seen from the annotations.
_USUAL_FOLDERS = (".", "../Articles", "../corpus", "..")


class Layer(NamedTuple):
    """What one file says of one text."""

    file: Source
    text_name: str
    annotations: list[Annotation]
    relations: list[Relation]


def read(source: Source, texts: PathLike | None = None) -> Iterator[Document]:
    """Files about the same text are layers of one document. `texts` is the folder of the texts."""
    shelf = source if texts is None else replace(source, path=Path(texts))
    with data_files_of(source) as files, files_of(shelf) as shelved:
        by_name: dict[str, list[Source]] = {}
        for file in shelved:
            by_name.setdefault(file.name.name, []).append(file)
        by_text: dict[Path, tuple[Source, list[Iterable[Layer]]]] = {}
        for file in xml_files(source, files):
            for name, unread in _layers_by_text(file):
                text = _text_of(file, name, by_name.get(name, []))
                by_text.setdefault(text.path, (text, []))[1].append(unread)
        for text, groups in by_text.values():
            layers = list(chain.from_iterable(groups))
            if len(layers) > 1:
                message = (
                    f"{len(layers)} files annotate this text; their mentions were put together"
                )
                text.warn("texts with several layers", message)
            yield document_of(text, layers)
        for file in files:
            if file.name.suffix.lower() == ".txt" and file.path not in by_text:
                file.warn("texts without annotations", "has no XML file, so it is unlabelled")
                yield Document(file.text(), id=file.name.stem)


def document_of(text_file: Source, layers: list[Layer]) -> Document:
    text = text_file.text()
    annotations = [
        annotation
        for layer in layers
        for annotation in recounted(layer.file, text, layer.annotations, None)
    ]
    relations = [relation for layer in layers for relation in layer.relations]
    id = text_file.name.name.removesuffix(".txt")
    return checked_document(layers[0].file, text, annotations, None, id=id, relations=relations)


def _layers_by_text(file: Source) -> Iterator[tuple[str, Iterable[Layer]]]:
    """The first edition names its text at the top, so the rest is read only when it is needed."""
    root = None if is_stream(file.path) else opening_tag(file)
    if root is not None and root.tag == "annotations":
        yield _text_name(root, file), layers_in(file)
    else:
        yield from ((layer.text_name, [layer]) for layer in layers_in(file))


def _text_name(root: Element, file: Source) -> str:
    return _last_part(root.get("textSource", file.plain_name.stem.removesuffix(".knowtator")))


def _text_of(file: Source, name: str, namesakes: list[Source]) -> Source:
    """The nearest file of that name. Only the name's last part counts, wherever the XML points."""
    if len(namesakes) == 1:
        return namesakes[0]
    if namesakes:
        return max(namesakes, key=lambda each: len({*each.path.parents} & {*file.path.parents}))
    for folder in _USUAL_FOLDERS if file.zip_member is None else ():
        path = file.path.parent / folder / name
        if path.suffix.lower() in (".txt", "") and len(path.name) < 100 and path.is_file():
            return replace(file, path=path, name=PurePosixPath(path.name))
    raise file.error(
        f"annotates {name!r}, which was not found; put the text beside it, or name "
        "the folder of the texts with --texts"
    )


def layers_in(file: Source) -> Iterator[Layer]:
    root = whole_tree(file)
    require_root(root, file, "annotations", "knowtator-project")
    if root.tag == "annotations":
        yield _first_edition(root, Layer(file, _text_name(root, file), [], []))
    for document in root.iterfind("document"):
        name = document.get("text-file") or f"{document.get('id')}.txt"
        yield _second_edition(document, Layer(file, _last_part(name), [], []))


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _first_edition(root: Element, layer: Layer) -> Layer:
    """An annotation has the spans, its class mention the class, and slot mentions the rest."""
    described = {each.get("id"): each for each in root if str(each.tag).endswith("Mention")}
    for element in root.iterfind("annotation"):
        id = _child_id(element, "mention")
        mention = described.get(id)
        if mention is None or (kind := mention.find("mentionClass")) is None:
            kind = element.makeelement("none")
        attributes = {}
        for slot in () if mention is None else mention.iterfind("hasSlotMention"):
            if (slot := described.get(slot.get("id"))) is None:
                continue
            name = _child_id(slot, "mentionSlot") or UNTYPED_RELATION
            values = [each.get("value") for each in slot.iter() if "value" in each.attrib]
            if slot.tag == "complexSlotMention":
                layer.relations.extend(arrow(name, id, value) for value in values)
            elif values:
                attributes[name] = values[0] if len(values) == 1 else values
        notes = [note] if (note := element.findtext("annotationComment")) else []
        details = {"id": id, "attributes": attributes, "notes": notes}
        _add(layer, element, kind.get("id"), kind.text, element.findtext("spannedText"), details)
    return layer


def _second_edition(document: Element, layer: Layer) -> Layer:
    for element in document.iterfind("annotation"):
        kind = element.find("class")
        name = None if kind is None else kind.get("label", "").strip("'")
        quotation = " ".join(span.text or "" for span in element.iterfind("span"))
        _add(
            layer, element, _child_id(element, "class"), name, quotation, {"id": element.get("id")}
        )
    for graph in document.iterfind("graph-space"):
        ids = {vertex.get("id"): vertex.get("annotation") for vertex in graph.iterfind("vertex")}
        for triple in graph.iterfind("triple"):
            ends = (ids.get(triple.get(end), "") for end in ("subject", "object"))
            layer.relations.append(arrow(triple.get("property") or UNTYPED_RELATION, *ends))
    return layer


def _child_id(element: Element, name: str) -> str | None:
    return None if (child := element.find(name)) is None else child.get("id")


def _add(
    layer: Layer,
    element: Element,
    kind: str | None,
    name: str | None,
    quotation: str | None,
    details: dict[str, Any],
) -> None:
    """A class of an ontology, such as CL:0000604, is a concept, and the ontology is the label."""
    file, line = layer.file, element.sourceline
    spans = tuple(
        (offset_of(span, "start", file), offset_of(span, "end", file))
        for span in element.iterfind("span")
    )
    if not spans or not (label := (kind or "").strip()):
        message = "left out an annotation that has no span or no class"
        file.warn("incomplete annotations left out", message, line)
        return
    if ":" in label and (match := _ONTOLOGY_CLASS.fullmatch(label)):
        label, details["concepts"] = match[1], [Concept(f"{match[1]}:{match[2]}", name or None)]
    if quotation and len(spans) > 1:
        quotation = quotation.replace(" ... ", " ")
    layer.annotations.append(Annotation(label, spans, quotation, None, line, details))
