"""Mentions drawn as HTML: a page that stands alone, and a picture for notebooks."""

import base64
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ner_plugins.core.document import Document
from ner_plugins.evaluation.mistakes import KINDS
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.viewer.entries import (
    CORRECT,
    FLAT,
    SHAPES,
    Entry,
    Excerpt,
    compared_entries,
    excerpts_of,
    plain_entries,
)
from ner_plugins.viewer.layout import cells_of

SENTENCES_AT_A_TIME = 100

_HUES = (255, 45, 150, 335, 200, 90, 295, 20, 175, 120)
# A line break would lift the text off its bars, and a browser hides or drops the other controls.
_VISIBLE_CONTROLS = {code: 0x2400 + code for code in range(0x20)} | {
    **dict.fromkeys(map(ord, "\n\x85\u2028\u2029"), "↵"),
    **{ord("\r"): "", ord("\t"): " "},
}

_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["cells_of"] = cells_of
_templates.filters["visible"] = lambda text: text.translate(_VISIBLE_CONTROLS)


class Scores(NamedTuple):
    """The figures of a comparison, ready to print. Each table begins with its heading row."""

    headline: dict[str, str]
    interval: str
    tables: Sequence[Sequence[Sequence[str]]]


class _Row(NamedTuple):
    name: str
    text: str
    excerpt: Excerpt


def picture(document: Document) -> str:
    """One document, with its styles and without any script."""
    rows = _rows([(document, plain_entries(document.mentions))])
    return _templates.get_template("picture.html").render(rows=rows, hues=_hues(rows))


def page(documents: Iterable[Document], title: str) -> Iterator[str]:
    rows = _rows((each, plain_entries(each.mentions)) for each in documents)
    return _page(rows, title, None)


def comparison_page(pairs: Iterable[Pair], title: str, scores: Scores) -> Iterator[str]:
    rows = _rows((gold, compared_entries(gold.mentions, predicted)) for gold, predicted in pairs)
    return _page(rows, title, scores)


def _rows(documents: Iterable[tuple[Document, list[Entry]]]) -> list[_Row]:
    return [
        _Row(f"#{number}" if document.id is None else str(document.id), document.text, excerpt)
        for number, (document, entries) in enumerate(documents, 1)
        for excerpt in excerpts_of(document, entries)
    ]


def _page(rows: list[_Row], title: str, scores: Scores | None) -> Iterator[str]:
    hues = _hues(rows)
    facets = {"label": list(hues), "shape": list(SHAPES)}
    if scores:
        facets = {"outcome": [CORRECT, *KINDS], **facets}
    script = _templates.get_template("page.js").render()
    return _templates.get_template("page.html").generate(
        rows=rows,
        title=title,
        scores=scores,
        hues=hues,
        facets=facets,
        index=[[_facets_of(entry) for entry in row.excerpt.entries] for row in rows],
        at_a_time=SENTENCES_AT_A_TIME,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _facets_of(entry: Entry) -> dict[str, list[str]]:
    labels = sorted({mention.label for mention in entry.mentions})
    return {"outcome": [entry.outcome], "label": labels, "shape": sorted(entry.shapes) or [FLAT]}


def _hues(rows: list[_Row]) -> dict[str, int]:
    """A label keeps its hue from picture to picture, unless another has taken it."""
    entries = (entry for row in rows for entry in row.excerpt.entries)
    hues: dict[str, int] = {}
    free: list[int] = []
    for label in sorted({mention.label for entry in entries for mention in entry.mentions}):
        free = free or list(_HUES)
        own = _HUES[zlib.crc32(label.encode(errors="replace")) % len(_HUES)]
        hues[label] = free.pop(free.index(own) if own in free else 0)
    return hues
