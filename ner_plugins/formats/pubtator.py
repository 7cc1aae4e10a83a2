"""PubTator: a title, an abstract, a line for each mention or relation, and a blank line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ner_plugins.core.document import Concept, Document, Relation, count_details
from ner_plugins.formats.findings import STRAY
from ner_plugins.formats.quotations import Annotation, annotated_document, stale_among
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target

TEXT_LINE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)

_OFFSET = re.compile(r"\d{1,18}", re.ASCII)
# Bars and commas also occur inside one id, as in the variant c|SUB|C|677|T.
_ID = r"(?:[\w.-]+:[\w.:-]+|[A-Za-z_-]*\d+)"
_SEVERAL_IDS = re.compile(rf"{_ID}(?: *[|,;] *{_ID})*")
_NO_CONCEPT = ("", "-", "-1", "None")
_BREAKS = re.compile(r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_NOT_IN_ID = re.compile(r"[\s|]")
_PARTLY_HELD = ("attributes", "names of concepts", "relations")
_ENDS_OF_A_RELATION = ("entity1", "entity2", "novel")


@dataclass
class _Article:
    id: str
    line: int
    parts: dict[str, str] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)

    def document(self, source: Source) -> Document:
        # Offsets count one character between the two. A line break ends the title's sentence.
        title, abstract = self.parts.get("t", ""), self.parts.get("a", "")
        text = f"{title}\n{abstract}" if abstract else title
        trimmed = f"{title.rstrip()}\n{abstract}"  # An editor may have left blanks after the title.
        if title[-1:].isspace() and stale_among(text, self.annotations) > stale_among(
            trimmed, self.annotations
        ):
            text = trimmed
        parts = {"id": self.id, "relations": self.relations}
        return annotated_document(source, text, self.annotations, self.line, **parts)


def read(source: Source) -> Iterator[Document]:
    article = None
    for number, line in source.lines():
        if match := TEXT_LINE.fullmatch(line):
            id, part, text = match[1].strip(), match[2], match[3]
            if article is not None and (id != article.id or part in article.parts):
                yield article.document(source)
                article = None
            article = article or _Article(id, number)
            article.parts[part] = text
        elif line.strip(" \t\x1a"):
            cells = [cell.strip() for cell in line.rstrip().split("\t")]
            if article is None or cells[0] != article.id:
                raise source.error(
                    f"{line[:60]!r} is no line of the article above it; after ID|t|TITLE and "
                    "ID|a|ABSTRACT, write the id, start, end, text and type, parted by tabs",
                    number,
                )
            if not _add(article, cells, number):
                message = f"{line[:60]!r} is neither a mention nor a relation; it was passed over"
                source.warn(STRAY, message, number)
    if article is not None:
        yield article.document(source)


def _add(article: _Article, cells: list[str], line: int) -> bool:
    if len(cells) >= 5 and _OFFSET.fullmatch(cells[1]) and _OFFSET.fullmatch(cells[2]) and cells[4]:
        details: dict[str, object] = {"concepts": concepts_in(cells[5])} if len(cells) > 5 else {}
        if len(cells) > 6:  # BC5CDR lists the mentions that a composite one stands for.
            details["attributes"] = {"parts": "\t".join(cells[6:])}
        span = int(cells[1]), int(cells[2])
        article.annotations.append(Annotation(cells[4], (span,), cells[3], None, line, details))
    elif len(cells) in (4, 5) and cells[1] and not cells[1].isdecimal():
        # It holds between two concepts, wherever they are mentioned.
        ends = dict(zip(_ENDS_OF_A_RELATION, cells[2:], strict=False))
        article.relations.append(Relation(cells[1], (), attributes=ends))
    else:
        return False
    return True


def concepts_in(cell: str) -> tuple[Concept, ...]:
    ids = re.split(r" *[|,;] *", cell) if _SEVERAL_IDS.fullmatch(cell) else [cell]
    return tuple(Concept(id) for id in ids if id not in _NO_CONCEPT)


def write(documents: Iterable[Document], target: Target) -> None:
    with target.opened() as file:
        for number, document in enumerate(documents, 1):
            file.writelines(f"{line}\n" for line in _lines(document, number, target))


def _lines(document: Document, number: int, target: Target) -> Iterator[str]:
    id = str(number if document.id is None else document.id)
    if (written := _NOT_IN_ID.sub("_", id) or "_") != id:
        target.warn("documents renamed", f"the document {id!r} was written as {written!r}")
    id, text = written, _BREAKS.sub(" ", document.text)
    title_end = len(document.text.partition("\n")[0])
    title, abstract = text[:title_end], text[title_end + 1 :]
    if (f"{title}\n{abstract}" if abstract else title) != document.text:
        target.findings["texts whose line breaks or tabs became spaces"] += 1
    yield from (f"{id}|t|{title}", f"{id}|a|{abstract}")
    left_out = count_details([*document.mentions, *document.relations, *document.events])
    for mention in target.continuous(document):
        cells = [str(mention.start), str(mention.end), mention.text_in(text)]
        cells += [
            target.label(mention.label, _BREAKS),
            "|".join(c.id for c in mention.concepts) or "-",
        ]
        if "parts" in mention.attributes:
            cells.append(str(mention.attributes["parts"]))
            left_out["attributes"] -= 1
        left_out["names of concepts"] += sum(each.name is not None for each in mention.concepts)
        yield _row(id, cells)
    for relation in document.relations:
        if relation.arguments or len(relation.attributes) not in (2, 3):
            left_out["relations"] += 1
            continue
        left_out["attributes"] -= len(relation.attributes)
        yield _row(id, [relation.label, *map(str, relation.attributes.values())])
    target.findings.count_left_out({kind: left_out[kind] for kind in _PARTLY_HELD})
    yield ""


def _row(id: str, cells: list[str]) -> str:
    return "\t".join([id, *(_BREAKS.sub(" ", cell) for cell in cells)])
