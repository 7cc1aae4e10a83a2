"""UIMA's CAS XMI, as INCEpTION exports it. An element's name is its layer."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from lxml.etree import _Element as Element

from ner_plugins.core.document import Document
from ner_plugins.formats.inception import Layers, Link, Marked, feature_value, read_export
from ner_plugins.formats.source import Source
from ner_plugins.formats.xml_files import local_name, offset_of, require_root, top_elements

_ID = "{http://www.omg.org/XMI}id"
_PLACING = (_ID, "sofa", "begin", "end", "Governor", "Dependent")
_MAIN_VIEW = "_InitialView"


def read(
    source: Source, layer: str | None = None, annotator: str | None = None
) -> Iterator[Document]:
    return read_export(source, (".xmi", ".xml"), partial(_parsed, wanted=layer), annotator)


def _parsed(source: Source, wanted: str | None) -> Layers:
    layers = Layers(wanted)
    layer_of, takes = cache(_layer_of), cache(layers.takes)
    texts: dict[str, tuple[str, str]] = {}  # by the name of each view, its id and text
    spans: list[tuple[str | None, Marked]] = []
    slots: dict[str, tuple[str, str, str | None]] = {}
    chains = set()  # the layers of their links
    for element in top_elements(source, in_one_piece=True):
        layer = layer_of(element.tag)
        if takes(layer) or "Governor" in element.attrib:
            if "Governor" in element.attrib:
                ends = element.get("Governor"), element.get("Dependent", "")
                layers.links.append(Link(layer, *ends, _features(element)))
            elif "end" in element.attrib:
                span = offset_of(element, "begin", source, "0"), offset_of(element, "end", source)
                marked = Marked(
                    layer, element.get(_ID), span, _features(element), element.sourceline
                )
                spans.append((element.get("sofa"), marked))
            elif "first" in element.attrib:
                chains.add(f"{layer.removesuffix('Chain')}Link")
            elif "target" in element.attrib:
                slots[element.get(_ID)] = layer, element.get("target"), element.get("role")
        elif layer == "uima.cas.Sofa" and "sofaString" in element.attrib:
            require_root(element.getparent(), source, "XMI")
            texts[element.get("sofaID")] = element.get(_ID), element.get("sofaString")
        elif "end" in element.attrib:
            layers.passed_over[layer] += 1
    if not texts:
        raise source.error("has no <cas:Sofa> with a text; export it as UIMA CAS XMI")
    view, layers.text = texts.get(_MAIN_VIEW) or next(iter(texts.values()))
    layers.passed_over.update(marked.layer for _, marked in spans if marked.layer in chains)
    spans = [(sofa, marked) for sofa, marked in spans if marked.layer not in chains]
    layers.spans = [marked for sofa, marked in spans if sofa in (view, None)]
    source.findings.count_left_out({"annotations of other views": len(spans) - len(layers.spans)})
    _fill_slots(layers, slots)
    _pass_over_other_links(layers)
    return layers


def _layer_of(tag: Any) -> str:
    """{http:///webanno/custom.ecore}Drug is webanno.custom.Drug."""
    namespace, _, name = str(tag).rpartition("}")
    package = namespace.removeprefix("{http:///").removesuffix(".ecore").replace("/", ".")
    return f"{package}.{name}"


def _features(element: Element) -> dict[str, Any]:
    features: dict[str, Any] = {
        key: feature_value(value) for key, value in element.items() if value and key not in _PLACING
    }
    for child in element:  # A feature with several values has an element for each.
        if isinstance(values := features.setdefault(local_name(child), []), list):
            values.append(child.text or "")
    return features


def _fill_slots(layers: Layers, slots: dict[str, tuple[str, str, str | None]]) -> None:
    """A slot feature lists the ids of elements that each have a role and a target."""
    for marked in layers.spans if slots else ():
        for name, value in list(marked.features.items()):
            if (ids := str(value).split()) and all(id in slots for id in ids):
                del marked.features[name]
                for layer, target, role in map(slots.__getitem__, ids):
                    layers.links.append(Link(layer, marked.id, target, {"label": role or ""}))


def _pass_over_other_links(layers: Layers) -> None:
    """Such as dependencies, which lead from token to token."""
    ids = {marked.id for marked in layers.spans}
    layers.passed_over.update(link.layer for link in layers.links if link.source not in ids)
    layers.links = [link for link in layers.links if link.source in ids]
