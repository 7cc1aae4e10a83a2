"""Writing brat's files, with the configuration that lets brat show them without complaint."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ner_plugins.core.document import Document, Mention, Relation, Span, count_details
from ner_plugins.formats.brat_lines import (
    LINE_HEADS,
    NO_TERMINOLOGY,
    NOTE_TYPE,
    REFERENCE_TYPE,
    UNFIT_FOR_VALUE,
    spelt,
)
from ner_plugins.formats.target import Target

_ONE_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f<>:"\\|?*]|(?<![^/])[./]|/$')
_LONGEST_NAME = 200  # bytes; file systems allow 255
_ID = re.compile(r"[TREAMN#][0-9][\w.-]*", re.ASCII)


def write(documents: Iterable[Document], target: Target, labels: Iterable[str] = ()) -> None:
    """brat offers the `labels` too, though no document has them."""
    target.scratch.mkdir()
    configuration = _Configuration(target)
    configuration.entities.update(map(configuration.name, labels))
    for number, document in enumerate(documents, 1):
        stem = _free_stem(f"{number:08}" if document.id is None else str(document.id), target)
        Path(f"{stem}.txt").write_bytes(document.text.encode())
        if document.labelled:
            lines = _Lines(document, configuration, target).all()
            Path(f"{stem}.ann").write_bytes("".join(f"{line}\n" for line in lines).encode())
    configuration.save()


class _Configuration:
    """brat marks as errors the types, roles and overlaps that are not declared."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.spellings: dict[str, str] = {}
        self.entities: set[str] = set()
        self.relations: set[str] = set()
        self.roles_of_events: defaultdict[str, set[str]] = defaultdict(set)
        self.values_of_attributes: defaultdict[str, set[str]] = defaultdict(set)

    def name(self, label: str) -> str:
        if label not in self.spellings:
            self.spellings[label] = written = spelt(label)
            if written != label:
                message = (
                    f"{label!r} was written as {written!r}, which is shown and read back as it was"
                )
                self.target.warn("labels respelt", message)
        return self.spellings[label]

    def save(self) -> None:
        events = [
            f"{label}\t{', '.join(f'{role}*:<ANY>' for role in sorted(roles))}".rstrip()
            for label, roles in sorted(self.roles_of_events.items())
        ]
        attributes = [
            f"{name}\tArg:<ANY>" + (f", Value:{'|'.join(sorted(values))}" if values else "")
            for name, values in sorted(self.values_of_attributes.items())
        ]
        self._save(
            "annotation.conf",
            *("[entities]", *sorted(self.entities.difference(self.roles_of_events))),
            *("[relations]", "<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"),
            *(*sorted(self.relations), "[events]", *events, "[attributes]", *attributes),
        )
        if shown := [
            f"{written} | {_one_line(label).replace('|', '/')}"
            for label, written in self.spellings.items()
            if written != label
        ]:
            self._save("visual.conf", "[labels]", *shown, "[drawing]")

    def _save(self, name: str, *lines: str) -> None:
        (self.target.scratch / name).write_bytes("\n".join([*lines, ""]).encode())


class _Lines:
    """One document's lines. Each keeps the id that it was read with, where brat would take it."""

    def __init__(self, document: Document, configuration: _Configuration, target: Target) -> None:
        self._document, self._configuration, self._target = document, configuration, target
        annotations: list[Mention | Relation] = [
            *document.mentions,
            *document.relations,
            *document.events,
        ]
        self._reserved = {each.id for each in annotations}
        self._reserved.update(head[0] for each in annotations for head in _heads(each).values())
        self._used: set[str] = set()
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
        self._written_ids: dict[Any, str] = {}

    def all(self) -> list[str]:
        document, rows = self._document, []
        spans = {
            each: _single_lines(each, document.text, self._target) for each in document.mentions
        }
        mentions = [(self._id_of(each, "T"), each) for each in document.mentions if spans[each]]
        events = [(self._id_of(each, "E"), each) for each in document.events]
        relations = [
            ("*" if _is_equivalence(each) else self._id_of(each, "R"), each)
            for each in document.relations
        ]
        for id, mention in mentions:
            self._configuration.entities.add(label := self._configuration.name(mention.label))
            offsets = ";".join(f"{start} {end}" for start, end in spans[mention])
            quotation = Mention(label, spans[mention]).text_in(document.text)
            rows += [f"{id}\t{label} {offsets}\t{quotation}", *self._details(id, mention)]
        for kind, links in (("events", events), ("relations", relations)):
            for id, link in links:
                if (
                    body := self._event(link) if kind == "events" else self._relation(link)
                ) is None:
                    self._target.findings.count_left_out({kind: 1})
                else:
                    rows += [f"{id}\t{body}", *self._details(id, link)]
        return rows

    def _id_of(self, annotation: Mention | Relation, letter: str) -> str:
        id = self._free_id(annotation.id, letter)
        if annotation.id is not None:
            self._written_ids.setdefault(annotation.id, id)
        return id

    def _free_id(self, wanted: Any, letters: str) -> str:
        id = str(wanted)
        if not _ID.fullmatch(id) or id[0] not in letters or id in self._used:
            fresh = (f"{letters[0]}{number}" for number in self._numbers[letters[0]])
            id = next(each for each in fresh if each not in self._reserved)
        self._used.add(id)
        return id

    def _event(self, event: Relation) -> str | None:
        if event.trigger is None or not all(id in self._written_ids for id in event.targets):
            return None
        label = self._configuration.name(event.label)
        arguments = [(self._configuration.name(role or "Arg"), id) for role, id in event.arguments]
        # Theme2 is a second Theme.
        roles = (role.rstrip("0123456789") or role for role, _ in arguments)
        self._configuration.roles_of_events[label].update(roles)
        return self._paired([(label, event.trigger), *arguments])

    def _relation(self, relation: Relation) -> str | None:
        if not all(id in self._written_ids for id in relation.targets):
            return None
        if _is_equivalence(relation):
            label = self._configuration.name(relation.label)
            kind = "Arg1:<ANY>, Arg2:<ANY>, <REL-TYPE>:symmetric-transitive"
            self._configuration.relations.add(f"{label}\t{kind}")
            return " ".join([label, *(self._written_ids[id] for id in relation.targets)])
        if len(relation.arguments) != 2:
            return None
        label = self._configuration.name(relation.label)
        roles = [self._configuration.name(role) for role, _ in relation.arguments]
        if "" in roles or roles[0] == roles[1]:
            roles = ["Arg1", "Arg2"]
        self._configuration.relations.add(f"{label}\t{roles[0]}:<ANY>, {roles[1]}:<ANY>")
        ids = (id for _, id in relation.arguments)
        return f"{label} {self._paired(zip(roles, ids, strict=True))}"

    def _paired(self, arguments: Iterable[tuple[str, Any]]) -> str:
        return " ".join(f"{role}:{self._written_ids[id]}" for role, id in arguments)

    def _details(self, id: str, annotation: Mention | Relation) -> Iterator[str]:
        if id == "*":  # Nothing can point at it.
            self._target.findings.count_left_out(count_details([annotation]))
            return
        heads = _heads(annotation)
        for name, value in annotation.attributes.items():
            if value is False or value is None or value == "":  # To brat, false is absent.
                self._target.findings.count_left_out({"false attributes": 1})
                continue
            own_id, *_ = heads.get(f"A {name}", [""])
            name = self._configuration.name(name)
            values = [] if value is True else [spelt(str(value), UNFIT_FOR_VALUE)]
            self._configuration.values_of_attributes[name].update(values)
            yield f"{self._free_id(own_id, 'AM')}\t{' '.join([name, id, *values])}"
        for concept in annotation.concepts:
            own_id, kind, *_ = [*heads.get(f"N {concept.id}", [""]), REFERENCE_TYPE]
            code = concept.id if ":" in concept.id.strip(":") else f"{NO_TERMINOLOGY}{concept.id}"
            body = f"{kind} {id} {spelt(code, UNFIT_FOR_VALUE)}"
            yield f"{self._free_id(own_id, 'N')}\t{body}\t{_one_line(concept.name or '')}"
        for number, note in enumerate(annotation.notes):
            own_id, kind, *_ = [*heads.get(f"# {number}", [""]), NOTE_TYPE]
            yield f"{self._free_id(own_id, '#')}\t{kind} {id}\t{_one_line(note)}"


def _heads(annotation: Mention | Relation) -> dict[str, list[str]]:
    """The id, and any unusual type, of each line that gave the annotation a detail."""
    heads = annotation.fields.get(LINE_HEADS)
    if not isinstance(heads, dict):
        return {}
    return {key: words for key, head in heads.items() if (words := str(head).split())}


def _is_equivalence(relation: Relation) -> bool:
    has_roles = any(role for role, _ in relation.arguments)
    return relation.id is None and len(relation.arguments) > 1 and not has_roles


def _one_line(text: str) -> str:
    return " ".join(_ONE_LINE.findall(text))


def _single_lines(mention: Mention, text: str, target: Target) -> tuple[Span, ...]:
    """A quotation must fit on its line, so a mention over a line break becomes fragments."""
    spans = tuple(
        match.span() for span in mention.spans for match in _ONE_LINE.finditer(text, *span)
    )
    if not spans:
        target.leave_out(mention.label, mention.text_in(text), "it is only a line break")
    elif (spans[0][0], spans[-1][1]) != (mention.start, mention.end):
        target.note_trimmed(mention, text)
    return spans


def _free_stem(id: str, target: Target) -> Path:
    """A path for the id that stays inside the folder and overwrites no other document."""
    name = _UNSAFE_IN_NAME.sub("_", id).encode()[:_LONGEST_NAME].decode(errors="ignore") or "_"
    if name.startswith("/") or name.endswith("/"):
        name = name.replace("/", "_")
    stem = target.scratch / name
    # Counting on from the renamings so far keeps many equal ids from taking quadratic time.
    suffixes = count(target.findings["documents renamed"] + 2)
    while Path(f"{stem}.txt").exists():
        stem = target.scratch / f"{name}-{next(suffixes)}"
    if (written := stem.relative_to(target.scratch).as_posix()) != id:
        target.warn("documents renamed", f"the document {id!r} was written as {written}.txt")
    stem.parent.mkdir(parents=True, exist_ok=True)
    return stem
