"""The XML of the GENIA term corpus: an article is a document, with a line for each sentence."""

import math
import re
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from typing import IO

from lxml import etree
from lxml.etree import _Element as Element

from ner_plugins.core.document import Document, Mention, Span
from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.core.files import is_tar, open_file
from ner_plugins.core.passages import Passage, SegmentedText, passages_of
from ner_plugins.formats.findings import DUPLICATES
from ner_plugins.formats.genia_coordination import Part, fragments_of, is_unfinished, terms_of
from ner_plugins.formats.source import Source, files_of
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import fitted_tokens, placed
from ner_plugins.formats.xml_files import whole_tree, xml_files

SPLITS = ("train", "dev", "test")
TYPES = ("DNA", "RNA", "protein", "cell_line", "cell_type")

OTHER_CLASSES = "terms of other classes passed over"
COORDINATIONS = "coordinations passed over"
UNSPELT = "coordinated terms left out"

_ONTOLOGY = "G#"
_CLASS = re.compile(rf"{_ONTOLOGY}[^\s)]+")
_KEPT_SHARE = 0.9
_READ_AS_SYNTAX = re.compile(r"^\(|(?<=^G)#")


def read(
    source: Source, split: str | None = None, coordinations: bool = False, all_classes: bool = False
) -> Iterator[Document]:
    if split is not None:
        require_choice("split", split, SPLITS)
    sentences = [
        ((file, article), sentence)
        for file, root in _trees(source)
        for article in root.iter("article")
        for sentence in article.iter("sentence")
    ]
    for (file, article), run in groupby(sentences[_part(split, len(sentences))], itemgetter(0)):
        reading = _Article(file, coordinations, all_classes)
        for _, sentence in run:
            try:
                reading.add_sentence(sentence)
            except RecursionError:
                raise file.error(
                    "nests its terms too deeply; mend it", sentence.sourceline
                ) from None
        yield reading.document(article)


def _part(split: str | None, count: int) -> slice:
    """The last tenth of the sentences is test, and the last tenth of the rest is dev."""
    test = math.ceil(_KEPT_SHARE * count)
    dev = math.ceil(_KEPT_SHARE * test)
    bounds = {None: (0, count), "train": (0, dev), "dev": (dev, test), "test": (test, count)}
    return slice(*bounds[split])


def _trees(source: Source) -> Iterator[tuple[Source, Element]]:
    if is_tar(source.path):
        yield from _packed_trees(source)
        return
    with files_of(source) as files:
        # The corpus comes with a DTD, a style sheet and a manual.
        yield from ((file, _parsed(file)) for file in xml_files(source, files))


def _packed_trees(source: Source) -> Iterator[tuple[Source, Element]]:
    try:
        with source.binary() as packed, tarfile.open(fileobj=packed) as archive:
            for member in archive:
                file = replace(source, path=source.path / member.name)
                if not member.isfile() or file.path.name.startswith("."):
                    continue
                if file.path.suffix.lower() == ".xml" and (content := archive.extractfile(member)):
                    yield file, _parsed(file, content)
    except tarfile.TarError:
        raise source.error("cannot be unpacked; fetch it again") from None


def _parsed(source: Source, file: IO[bytes] | None = None) -> Element:
    root = whole_tree(source, file)
    if root.tag != "set":
        raise source.error(
            f"has <{root.tag}> at the top, where GENIA's XML has <set>; give GENIAcorpus3.02.xml",
            root.sourceline,
        )
    for stray in root.xpath("//cons[not(ancestor::sentence)] | //sentence[not(ancestor::article)]"):
        cause = f"has a <{stray.tag}> out of place"
        raise source.error(f"{cause}; nest <article>, <sentence> and <cons>", stray.sourceline)
    return root


@dataclass(slots=True)
class _Article:
    source: Source
    coordinations: bool
    all_classes: bool
    text: str = ""
    sentences: list[Span] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)

    def add_sentence(self, sentence: Element) -> None:
        self.text += "\n" if self.sentences else ""
        start = len(self.text)
        self._walk(sentence)
        self.sentences.append((start, len(self.text)))

    def document(self, article: Element) -> Document:
        id = article.findtext("articleinfo/bibliomisc", "").strip() or None
        document = Document(self.text, self.mentions, id, sentences=self.sentences)
        # The corpus wraps some terms in themselves, which is not the user's to mend one by one.
        if repeats := len(self.mentions) - len(document.mentions):
            self.source.findings[DUPLICATES] += repeats
        return document

    def _walk(self, element: Element) -> list[Part]:
        """Take in the element, and return the parts that it offers to a coordination around it."""
        start, parts = len(self.text), []
        self.text += element.text or ""
        for child in element:
            parts += self._walk(child)
            self.text += child.tail or ""
        if element.tag != "cons":
            return parts
        sem, span = element.get("sem", "").strip(), (start, len(self.text))
        if sem.startswith("("):
            self._add_coordination(element, parts)
            return parts
        if sem and (label := self._label(sem)):
            if start == len(self.text):
                cause = f"a {sem} term holds no text"
                raise self.source.error(f"{cause}; fill or remove it", element.sourceline)
            self.mentions.append(Mention(label, (span,)))
        elif sem:
            self.source.findings[OTHER_CLASSES] += 1
        return [Part(element.get("lex", ""), span)]

    def _add_coordination(self, element: Element, parts: list[Part]) -> None:
        labels = list(map(self._label, _CLASS.findall(element.get("sem", ""))))
        if not any(labels) or not self.coordinations:
            self.source.findings[COORDINATIONS if any(labels) else OTHER_CLASSES] += 1
            return
        terms = terms_of(element.get("lex", ""))
        if len(set(labels)) == 1:
            labels = labels[:1] * len(terms)
        if not terms or len(terms) != len(labels):
            message = "a coordination's lex does not list a term for each class; it was left out"
            self.source.warn(UNSPELT, message, element.sourceline)
            return
        is_inner = element.getparent().get("sem", "").startswith("(")
        for label, term in zip(labels, terms, strict=True):
            if is_inner and is_unfinished(term):
                continue
            if label is None:
                self.source.findings[OTHER_CLASSES] += 1
            elif fragments := fragments_of(term, parts, self.text):
                self.mentions.append(Mention(label, fragments))
            else:
                message = f"left out {term!r}, which the parts of its coordination do not spell"
                self.source.warn(UNSPELT, message, element.sourceline)

    def _label(self, sem: str) -> str | None:
        """One of the five types, or else the class itself. A foreign label stays as it is."""
        name = sem.removeprefix(_ONTOLOGY)
        if self.all_classes or name == sem:
            return name
        return next((each for each in TYPES if name.startswith(each)), None)


def write(documents: Iterable[Document], target: Target) -> None:
    with open_file(target.scratch, "wb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<set>\n')
        for document in documents:
            try:
                article = _article(document, target)
            except ValueError:
                cause = f"{document.text[:40]!r} or a label of it holds a character that XML bars"
                raise InputError(f"{cause}; remove it, or write jsonl", target.path) from None
            file.write(etree.tostring(article, encoding="utf-8") + b"\n")
        file.write(b"</set>\n")


def _article(document: Document, target: Target) -> Element:
    article = etree.Element("article")
    name = etree.SubElement(etree.SubElement(article, "articleinfo"), "bibliomisc")
    name.text = "" if document.id is None else str(document.id)
    etree.SubElement(article, "title")
    abstract = etree.SubElement(article, "abstract")
    tokens = fitted_tokens(document)
    continuous = replace(document, mentions=target.continuous(document))
    passages = list(passages_of(continuous, lambda _: tokens))
    for passage in passages or [Passage(SegmentedText(document, tokens, [0]), 0, tokens, [], [0])]:
        abstract.append(_sentence(passage, target))
        abstract[-1].tail = "\n"
    return article


def _sentence(passage: Passage, target: Target) -> Element:
    text, starts, ends = passage.document.text, passage.tokens.starts, passage.tokens.ends
    marked = placed(passage.document, passage.gold, passage.tokens, target)
    terms = [(starts[first], ends[stop - 1], label) for label, [(first, stop)] in marked]
    builder = etree.TreeBuilder()
    builder.start("sentence", {})
    written = starts[0] if starts else 0
    open_ends: list[int] = []

    def advance(offset: int) -> None:
        nonlocal written
        while open_ends and open_ends[-1] <= offset:
            builder.data(text[written : open_ends[-1]])
            builder.end("cons")
            written = open_ends.pop()
        builder.data(text[written:offset])
        written = offset

    for start, end, label in sorted(terms, key=lambda term: (term[0], -term[1])):
        advance(start)
        if open_ends and open_ends[-1] < end:
            target.leave_out(label, text[start:end], "it crosses another, which XML cannot hold")
            continue
        sem = _ONTOLOGY + label if label in TYPES else target.label(label, _READ_AS_SYNTAX)
        builder.start("cons", {"lex": "_".join(text[start:end].split()), "sem": sem})
        open_ends.append(end)
    advance(ends[-1] if ends else 0)
    builder.end("sentence")
    return builder.close()
