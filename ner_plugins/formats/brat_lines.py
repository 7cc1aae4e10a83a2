"""The lines of a brat .ann file: mentions, relations, events, attributes, concepts and notes."""

import re
from collections.abc import Iterator
from typing import Any

from ner_plugins.core.document import Argument, Concept, Relation, Span
from ner_plugins.core.files import MAX_DIGITS
from ner_plugins.formats.findings import STRAY
from ner_plugins.formats.quotations import Annotation
from ner_plugins.formats.source import Source

# The field in which an annotation remembers how the lines of its details began.
LINE_HEADS = "_brat"
REFERENCE_TYPE, NOTE_TYPE = "Reference", "AnnotatorNotes"
# brat wants DATABASE:ID, so a bare id gets this in front.
NO_TERMINOLOGY = "_:"

_SPELT = re.compile(r"_x((?:10|[0-9A-F])?[0-9A-F]{4})_")
_LOOKS_SPELT = r"_(?=x[0-9A-F]{4})"
UNFIT_FOR_NAME = re.compile(rf"[^a-zA-Z0-9_-]|{_LOOKS_SPELT}")
UNFIT_FOR_VALUE = re.compile(rf"[\s|,]|{_LOOKS_SPELT}")

_PAIR = rf"\d{{1,{MAX_DIGITS}}} +\d{{1,{MAX_DIGITS}}}"
SPANS = rf"(?P<spans>{_PAIR}(?: *; *{_PAIR})*)"
_TEXT_BOUND = re.compile(
    rf"(?P<id>T\S*)\s+(?P<label>[^\t]+?)\s+{SPANS}"
    r"(?: *\t(?P<quotation>.*)| +(?P<spaced>[^;\s].*)| *)",
    re.ASCII,
)
_ARGUMENT = r"[^\s:]+:\S+"
_RELATION = re.compile(rf"(R\S*)\s+(\S+)((?: +{_ARGUMENT})+)\s*(?:\t.*)?")
_EVENT = re.compile(rf"(E\S*)\s+({_ARGUMENT}(?: +{_ARGUMENT})*)\s*(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+){2,})\s*")
_ATTRIBUTE = re.compile(r"([AM]\S*)\s+(\S+) +(\S+)(?: +(\S[^\t]*))?\s*")
_REFERENCE = re.compile(r"(N\S*)\s+(\S+) +(?:Annotation:)?(\S+) +(?:Referent:)?(\S+)(?:\s(.*))?")
_NOTE = re.compile(r"(#\S*)\s+(\S+) +(\S+)(?:\s(.*))?")


def spelt(name: str, unfit: re.Pattern[str] = UNFIT_FOR_NAME) -> str:
    """With a code such as _x002E_ for each character that brat's configuration would not take."""
    return unfit.sub(lambda match: f"_x{ord(match[0]):04X}_", name)


def unspelt(name: str) -> str:
    return _SPELT.sub(lambda match: chr(int(match[1], 16)), name) if "_x" in name else name


def spans_of(match: re.Match[str]) -> tuple[Span, ...]:
    offsets = list(map(int, match["spans"].replace(";", " ").split()))
    return tuple(zip(offsets[::2], offsets[1::2], strict=True))


class AnnotationFile:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.mentions: list[Annotation] = []
        self._links: list[tuple[str, list[Argument], dict[str, Any]]] = []
        # The keyword arguments of each mention, relation and event, by its id.
        self._details: dict[str, dict[str, Any]] = {}
        others = list(self._read_annotations())
        strays = [(number, line) for number, line in others if not self._read_detail(line, number)]
        read = len(self.mentions) + len(self._links) + len(others) - len(strays)
        for number, line in strays:
            cause = f"{line[:60]!r} is not a brat annotation, or points at none"
            if len(strays) > 1 and not read:
                remedy = "write an id, a tab, 'LABEL START END', a tab and the text"
                raise source.error(f"{cause}, nor is any other line; {remedy}", number)
            source.warn(STRAY, f"{cause}; it was passed over", number)

    def relations(self) -> list[Relation]:
        return [link for link in self._all_links() if link.trigger is None]

    def events(self) -> list[Relation]:
        return [link for link in self._all_links() if link.trigger is not None]

    def _all_links(self) -> Iterator[Relation]:
        for label, arguments, details in self._links:
            yield Relation(unspelt(label), tuple(arguments), **details)

    def _read_annotations(self) -> Iterator[tuple[int, str]]:
        """Yields the other lines, which may point at an annotation that comes later."""
        mentions, previous = self.mentions, 0
        for number, line in self.source.lines():
            line = line.lstrip().rstrip("\x1a")
            if match := _TEXT_BOUND.fullmatch(line):
                quotation = (match["quotation"] or match["spaced"] or "").strip()
                details = self._declared(match["id"])
                label, previous = unspelt(match["label"]), number
                mentions.append(
                    Annotation(label, spans_of(match), quotation, None, number, details)
                )
            elif self._read_link(line):
                continue
            elif (
                previous == number - 1
                and mentions
                and "\t" not in line
                and _is_cut_short(mentions[-1])
            ):
                # Converters often quote a mention with its line break.
                quotation, previous = f"{mentions[-1].quotation}\n{line}", number
                mentions[-1] = mentions[-1]._replace(quotation=quotation)
            elif line:
                yield number, line

    def _declared(self, id: str) -> dict[str, Any]:
        details = {"id": id}
        self._details.setdefault(id, details)
        return details

    def _read_link(self, line: str) -> bool:
        if match := _RELATION.fullmatch(line):
            self._links.append((match[2], _arguments(match[3]), self._declared(match[1])))
        elif match := _EVENT.fullmatch(line):
            (label, trigger), *arguments = _arguments(match[2])
            details = self._declared(match[1])
            details["trigger"] = trigger
            self._links.append((spelt(label), arguments, details))
        elif match := _EQUIVALENCE.fullmatch(line):
            self._links.append((match[1], [Argument("", id) for id in match[2].split()], {}))
        return match is not None

    def _read_detail(self, line: str, number: int) -> bool:
        match = _ATTRIBUTE.fullmatch(line) or _REFERENCE.fullmatch(line) or _NOTE.fullmatch(line)
        if match is None or (details := self._details.get(match[3])) is None:
            return False
        head, kind = match[1], match[2]
        if match.re is _ATTRIBUTE:
            name, value = unspelt(kind), unspelt((match[4] or "").rstrip()) or True
            if details.setdefault("attributes", {}).setdefault(name, value) != value:
                message = f"left out a second value of {name!r} for {match[3]}"
                self.source.warn("attributes left out", message, number)
            key = f"A {name}"
        elif match.re is _REFERENCE:
            concept = Concept(unspelt(match[4]).removeprefix(NO_TERMINOLOGY), match[5] or None)
            details["concepts"] = (*details.get("concepts", ()), concept)
            key, head = f"N {concept.id}", head if kind == REFERENCE_TYPE else f"{head} {kind}"
        else:
            details["notes"] = (*details.get("notes", ()), match[4] or "")
            key = f"# {len(details['notes']) - 1}"
            head = head if kind == NOTE_TYPE else f"{head} {kind}"
        details.setdefault("fields", {LINE_HEADS: {}})[LINE_HEADS].setdefault(key, head)
        return True


def _arguments(pairs: str) -> list[Argument]:
    halves = (pair.split(":", 1) for pair in pairs.split())
    return [Argument(unspelt(role), id) for role, id in halves]


def _is_cut_short(annotation: Annotation) -> bool:
    return 0 < len(annotation.quotation or "") < sum(end - start for start, end in annotation.spans)
