"""The XML of the i2b2 and n2c2 challenges, and of the MAE tool: a <TEXT>, and its <TAGS>."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from ner_plugins.core.document import Document, Span
from ner_plugins.formats.links import arrow
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.source import Source
from ner_plugins.formats.xml_files import local_name, offset_of, whole_tree

_PLACING = ("id", "start", "end", "spans", "text", "comment")
_LINKING = ("id", "fromID", "toID", "fromText", "toText")
_FRAGMENT = re.compile(r"(?<![-\d])(\d{1,18})~(\d{1,18})")


def read(source: Source) -> Iterator[Document]:
    root = whole_tree(source)
    if (text := root.find("TEXT")) is None or len(text):
        raise source.error("has no <TEXT> of plain text under its top element; check --from")
    annotations, relations = [], []
    for tag in root.iterfind("TAGS//*"):
        if "fromID" in tag.attrib:
            label, attributes = _described(tag, _LINKING)
            relations.append(
                arrow(
                    label, tag.get("fromID"), tag.get("toID"), tag.get("id"), attributes=attributes
                )
            )
        elif spans := _spans(tag, source):
            label, attributes = _described(tag, _PLACING)
            notes = [comment] if (comment := tag.get("comment")) else []
            details = {"id": tag.get("id"), "attributes": attributes, "notes": notes}
            quotation = tag.get("text", "").replace(" ... ", " " if len(spans) > 1 else " ... ")
            annotations.append(Annotation(label, spans, quotation, None, tag.sourceline, details))
        else:
            message = f"left out a <{local_name(tag)}> that marks no text"
            source.warn("tags without a span left out", message, tag.sourceline)
    yield annotated_document(
        source,
        text.text or "",
        None if root.find("TAGS") is None else annotations,
        id=str(source.plain_name.with_suffix("")),
        relations=relations,
    )


def _spans(tag: Element, source: Source) -> tuple[Span, ...]:
    if "spans" in tag.attrib:
        return tuple((int(start), int(end)) for start, end in _FRAGMENT.findall(tag.get("spans")))
    if tag.get("start", "-1") == "-1":  # MAE's mark of a tag about the whole text
        return ()
    return ((offset_of(tag, "start", source), offset_of(tag, "end", source)),)


def _described(tag: Element, read: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """<NAME TYPE="DOCTOR"> is a DOCTOR of the category NAME."""
    attributes = {key: value for key, value in tag.items() if key not in read and value.strip()}
    name = local_name(tag)
    label = (attributes.pop("TYPE", None) or attributes.pop("type", None) or name).strip()
    return label, attributes if label == name else {"category": name, **attributes}
