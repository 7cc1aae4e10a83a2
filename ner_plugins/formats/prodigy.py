"""Prodigy's tasks, as `db-out` gives them."""

from collections.abc import Iterator
from functools import partial

from ner_plugins.core.document import Document, Relation
from ner_plugins.formats import json_records as records
from ner_plugins.formats.annotators import disagreement
from ner_plugins.formats.json_records import Record, optional, required
from ner_plugins.formats.links import arrow
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.record_kinds import check_unlabelled
from ner_plugins.formats.record_layouts import span_object
from ner_plugins.formats.source import Source

_READ = ("id", "text", "spans", "relations", "answer", "tokens")
_READ_OF_A_SPAN = ("token_start", "token_end", "input_hash")
# These keys belong to questions about the whole text, whose answer says nothing of mentions.
_OF_OTHER_QUESTIONS = {"label", "options", "accept", "cats"}


def read(source: Source, annotator: str | None = None) -> Iterator[Document]:
    """Several people may answer one task, and all their answers lie in one file."""
    first_answers: dict[int, tuple[str, int]] = {}
    for line, person, document in records.parsed_records(source, partial(_answer, only=annotator)):
        if document is None:
            continue
        if document.labelled and person:
            mentions = hash(tuple(document.mentions))
            other, theirs = first_answers.setdefault(hash(document.text), (person, mentions))
            if other != person:
                if theirs != mentions:
                    raise disagreement([other, person]).at(source.path, line)
                source.findings["agreeing copies read once"] += 1
                continue
        yield document


def _answer(
    task: Record, source: Source, line: int, only: str | None
) -> tuple[int, str, Document | None]:
    person = str(task.get("_annotator_id") or task.get("_session_id") or "")
    if only is not None and person != str(only):
        source.warn("tasks passed over", f"passed over a task that {only} did not answer", line)
    elif task.get("answer") == "reject":
        source.warn("rejected tasks left out", "left out a task that was rejected", line)
    else:
        return line, person, _document(task, source, line)
    return line, person, None


def _document(task: Record, source: Source, line: int) -> Document:
    text, spans = required(task, "text", str), optional(task, "spans", list)
    if spans is None and task.get("answer") == "accept" and not task.keys() & _OF_OTHER_QUESTIONS:
        spans = []
    if spans is None:
        check_unlabelled(task, "prodigy", source, line)
    elif task.get("answer") == "ignore":
        source.warn("unlabelled tasks", "this task was ignored; it is unlabelled", line)
        spans = None
    elif task.get("_view_id") == "ner" or task.get("_is_binary") is True:
        message = "this task asks yes or no of one span, not for all mentions; it is unlabelled"
        source.warn("unlabelled tasks", message, line)
        spans = None
    annotations = [span_object(span, known=_READ_OF_A_SPAN) for span in spans or ()]
    relations = _relations(task, annotations) if annotations else []
    return annotated_document(
        source,
        text,
        None if spans is None else annotations,
        line,
        id=records.as_id(task.get("id")),
        relations=relations,
        fields=records.other_fields(task, _READ),
    )


def _relations(task: Record, annotations: list[Annotation]) -> list[Relation]:
    """They name their ends by offsets. This numbers the annotations for them to point at."""
    if not (entries := optional(task, "relations", list)):
        return []
    numbers = {}
    for number, each in enumerate(annotations):
        annotations[number] = each._replace(details={**each.details, "id": number})
        numbers[each.spans[0]] = number
    relations = []
    for entry in entries:
        ends = (required(entry, key, dict) for key in ("head_span", "child_span"))
        spans = (records.as_span([end.get("start"), end.get("end")]) for end in ends)
        label = records.as_label(entry.get("label"))
        relations.append(arrow(label, *(numbers.get(span, "") for span in spans)))
    return relations
