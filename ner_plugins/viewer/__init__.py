"""Mentions drawn as HTML: a page that stands alone, a notebook's picture, the server's page."""

import base64
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ner_plugins.core.document import Concept, Document, Mention
from ner_plugins.evaluation.mistakes import KINDS
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.viewer.chart import Chart, Point
from ner_plugins.viewer.entries import (
    CORRECT,
    FLAT,
    MENTION_SHAPES,
    SIGNS,
    Entry,
    Excerpt,
    compared_entries,
    dispute_in,
    excerpts_of,
    plain_entries,
)
from ner_plugins.viewer.layout import Bar, attribute_notes
from ner_plugins.viewer.runs import runs_of, written_form

# The browser lays out a section only when it comes near the screen.
SENTENCES_IN_A_SECTION = 50
_MOST_QUOTED = 200  # characters of a fragment

_HUES = (255, 45, 150, 335, 200, 90, 295, 20, 175, 120)
# A line break would lift the text off its bars, and a browser hides or drops the other controls.
_VISIBLE_CONTROLS = {code: 0x2400 + code for code in range(0x20)} | {
    **dict.fromkeys(map(ord, "\n\x85\u2028\u2029"), "↵"),
    **{ord("\r"): "", ord("\t"): " "},
}


def _visible(text: str) -> str:
    return text if text.isprintable() else text.translate(_VISIBLE_CONTROLS)


def _quotation(mention: Mention, text: str) -> str:
    fragments = [
        text[start:end] if end - start <= _MOST_QUOTED else f"{text[start : start + _MOST_QUOTED]}…"
        for start, end in mention.spans
    ]
    return _visible(" … ".join(fragments))


def _details(bar: Bar, text: str) -> str:
    """What a mention shows when it is pointed at or has the focus."""
    mention, outcome = bar.mention, bar.entry.outcome.replace("_", " ")
    side = "gold" if mention is bar.entry.gold else "predicted"
    name = f"{outcome}, {side} {mention.label}" if outcome else mention.label
    figures = [f"[{start}, {end})" for start, end in mention.spans]
    figures += [] if mention.score is None else [f"score {mention.score:.2f}"]
    lines = [f"{name}: {_quotation(mention, text)}", " ".join(figures)]
    lines += [*map(_concept_line, mention.concepts), *attribute_notes(mention)]
    return "\n".join(map(_visible, lines))


def _concept_line(concept: Concept) -> str:
    score = None if concept.score is None else f"({concept.score:.2f})"
    return " ".join(filter(None, [concept.id, concept.name, score]))


_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    Chart=Chart,
    SIGNS=SIGNS,
    details=_details,
    quotation=_quotation,
    runs_of=runs_of,
    written_form=written_form,
)
_templates.filters["visible"] = _visible


class Scores(NamedTuple):
    """The figures of a comparison, ready to print. Each table begins with its heading row."""

    headline: dict[str, str]
    interval: str
    tables: Sequence[Sequence[Sequence[str]]]
    confusions: Sequence[Sequence[str]]
    curve: Sequence[Point]


class _Row(NamedTuple):
    name: str
    text: str
    excerpt: Excerpt


def picture(document: Document) -> str:
    """One document, with its styles and without any script."""
    rows = _rows([(document, plain_entries(document.mentions))])
    return _templates.get_template("picture.html").render(rows=rows, hues=_hues(_labels_in(rows)))


def typing_page(title: str, labels: Iterable[str]) -> str:
    """A page that posts what is typed to `draw`, and shows the `drawing` that comes back."""
    template = _templates.get_template("typing.html")
    return template.render(title=title, hues=_hues(labels), **_script("typing.js"))


def drawing(document: Document, labels: Iterable[str]) -> str:
    """A document's sentences, for the typing page of these labels."""
    rows = _rows([(document, plain_entries(document.mentions))])
    template = _templates.get_template("drawing.html")
    return template.render(rows=rows, hues=_hues(labels), count=len(document.mentions))


def page(documents: Iterable[Document], title: str) -> Iterator[str]:
    rows = _rows((each, plain_entries(each.mentions)) for each in documents)
    return _page(rows, title, None)


def comparison_page(
    pairs: Iterable[Pair], title: str, scores: Scores, disputes_first: bool = False
) -> Iterator[str]:
    rows = _rows((gold, compared_entries(gold.mentions, predicted)) for gold, predicted in pairs)
    if disputes_first:
        rows.sort(key=lambda row: dispute_in(row.excerpt), reverse=True)
    return _page(rows, title, scores, disputes_first)


def _rows(documents: Iterable[tuple[Document, list[Entry]]]) -> list[_Row]:
    return [
        _Row(f"#{number}" if document.id is None else str(document.id), document.text, excerpt)
        for number, (document, entries) in enumerate(documents, 1)
        for excerpt in excerpts_of(document, entries)
    ]


def _page(
    rows: list[_Row], title: str, scores: Scores | None, disputes_first: bool = False
) -> Iterator[str]:
    hues = _hues(_labels_in(rows))
    facets = {"label": list(hues), "shape": list(MENTION_SHAPES)}
    if scores:
        facets = {"outcome": [CORRECT, *KINDS], **facets}
    return _templates.get_template("page.html").generate(
        rows=rows,
        title=title,
        scores=scores,
        disputes_first=disputes_first,
        hues=hues,
        facets=facets,
        index=[[_facets_of(entry) for entry in row.excerpt.entries] for row in rows],
        section_size=SENTENCES_IN_A_SECTION,
        **_script("search.js", "page.js"),
    )


def _script(*names: str) -> dict[str, str]:
    """A page's script, and the hash by which its security policy allows that one alone."""
    parts = [_templates.get_template(name).render() for name in ("lighting.js", *names)]
    script = "\n".join(['"use strict";', *parts])
    digest = hashlib.sha256(script.encode()).digest()
    return {"script": script, "script_hash": base64.b64encode(digest).decode()}


def _facets_of(entry: Entry) -> dict[str, list[str]]:
    labels = sorted({mention.label for mention in entry.mentions})
    return {"outcome": [entry.outcome], "label": labels, "shape": sorted(entry.shapes) or [FLAT]}


def _labels_in(rows: list[_Row]) -> set[str]:
    entries = (entry for row in rows for entry in row.excerpt.entries)
    return {mention.label for entry in entries for mention in entry.mentions}


def _hues(labels: Iterable[str]) -> dict[str, int]:
    """A label keeps its hue from picture to picture, unless another has taken it."""
    hues: dict[str, int] = {}
    free: list[int] = []
    for label in sorted(labels):
        free = free or list(_HUES)
        own = _HUES[zlib.crc32(label.encode(errors="replace")) % len(_HUES)]
        hues[label] = free.pop(free.index(own) if own in free else 0)
    return hues
