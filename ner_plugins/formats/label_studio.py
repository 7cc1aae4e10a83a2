"""Label Studio's tasks, as its JSON and JSON-MIN exports give them and as it imports them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

from ner_plugins.core.document import Document, Mention, Relation, count_details
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.annotators import disagreement
from ner_plugins.formats.json_records import Record, as_own_id, optional, required
from ner_plugins.formats.links import UNTYPED_RELATION, arrow
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.record_kinds import check_unlabelled, is_region
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target

# Label Studio numbers the tasks anew on import, and only their data comes back as it went in.
ID_KEY = "document_id"

# What JSON-MIN puts beside a task's data.
_BOOKKEEPING = (
    *("id", "annotator", "annotation_id", "created_at", "updated_at"),
    *("lead_time", "agreement", "was_cancelled"),
)
_ADDRESS = re.compile(
    r"/data/(?:upload|local-files)/.*|(?:s3|gs|azure-blob)://\S+|https?://\S+\.txt(?:\?\S*)?"
)


class _Reading(NamedTuple):
    """What one person, or one model, made of a task."""

    annotations: list[Annotation]
    relations: list[Relation]
    answers: Record  # to questions about the whole text


def read(
    source: Source, text_key: str | None = None, annotator: str | int | None = None
) -> Iterator[Document]:
    for line, task in _tasks(source):
        try:
            if (document := _document(task, source, line, text_key, annotator)) is not None:
                yield document
        except InputError as error:
            raise error.at(source.path, line) from None


def _tasks(source: Source) -> Iterator[tuple[int, Record]]:
    """JSON-MIN has a record for each annotation, so it is put back into the full export's form."""

    def task_of(numbered: tuple[int, Record]) -> Any:
        record = numbered[1]
        return [record["id"]] if record.get("annotation_id") and "id" in record else object()

    for _, group in groupby(records.read_records(source), task_of):
        lines, rows = zip(*group, strict=True)
        try:
            is_full = isinstance(rows[0].get("data"), dict)
            yield lines[0], rows[0] if is_full else _from_minimal(rows, source, lines[0])
        except InputError as error:
            raise error.at(source.path, lines[0]) from None


def _from_minimal(rows: Sequence[Record], source: Source, line: int) -> Record:
    work = []
    controls: set[str] = set()
    for row in rows:
        # The regions are listed under the name that the project gave its control.
        lists = {
            key: values
            for key, values in row.items()
            if isinstance(values, list) and any(map(is_region, values))
        }
        controls.update(lists)
        if lists or row.get("annotation_id"):
            result = [{"value": value} for values in lists.values() for value in values]
            author, skipped = row.get("annotator"), row.get("was_cancelled")
            work.append({"result": result, "completed_by": author, "was_cancelled": skipped})
        else:
            check_unlabelled(row, "label-studio", source, line)
    data = dict(records.other_fields(rows[0], (*_BOOKKEEPING, *controls)))
    is_export = work or "annotation_id" in rows[0]
    return {"id": rows[0].get("id"), "data": data} | ({"annotations": work} if is_export else {})


def _document(
    task: Record, source: Source, line: int, text_key: str | None, annotator: str | int | None
) -> Document | None:
    data = task["data"]
    text_key = _text_key(data, text_key)
    work = _submitted(task)
    if annotator is not None:
        if not (work := [each for each in work if str(annotator) in _author(each)]):
            message = f"passed over a task that annotator {annotator} did not label"
            source.warn("tasks passed over", message, line)
            return None
    elif not task.keys() & {"annotations", "completions"}:
        # A file made for import. In an export, a model's suggestions must not pass for gold.
        work = optional(task, "predictions", list) or []
    elif not work:
        source.warn("unlabelled tasks", "nobody labelled this task; it is unlabelled", line)
    reading = _agreed(work) if work else None
    return annotated_document(
        source,
        data[text_key],
        reading and reading.annotations,
        line,
        id=records.as_id(data.get(ID_KEY, task.get("id"))),
        relations=reading.relations if reading else (),
        fields={
            **records.other_fields(data, (text_key, ID_KEY)),
            **(reading.answers if reading else {}),
        },
    )


def _text_key(data: Record, key: str | None) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str) and name != ID_KEY]
    if key is None:
        key = strings[0] if len(strings) == 1 else "text"
    if key not in strings:
        remedy = f"name one of {strings} with --text-key" if strings else "check the format"
        raise InputError(f'the task has no text under "{key}"; {remedy}')
    if _ADDRESS.fullmatch(data[key]):
        raise InputError(
            f"the task holds the path {data[key][:80]!r} in place of its text, which the export "
            f'leaves out; put that file\'s content under "{key}"'
        )
    return key


def _submitted(task: Record) -> list[Record]:
    # Releases before 1.0 call them completions.
    work = optional(task, "annotations", list) or optional(task, "completions", list) or []
    for each in work:
        required(each, "result", list)
    return [each for each in work if not each.get("was_cancelled") and not each.get("skipped")]


def _author(work: Record) -> list[str]:
    author = work.get("completed_by")
    names = [author.get("id"), author.get("email")] if isinstance(author, dict) else [author]
    return list(map(str, names))


def _agreed(work: list[Any]) -> _Reading:
    readings = [(each, _reading(required(each, "result", list))) for each in work]
    readings = [pair for pair in readings if pair[0].get("ground_truth")] or readings
    versions = {
        frozenset((each.label, each.spans) for each in reading.annotations)
        for _, reading in readings
    }
    if len(versions) > 1:
        raise disagreement([_author(each)[0] for each, _ in readings])
    return readings[0][1]


def _reading(results: list[Any]) -> _Reading:
    reading = _Reading([], [], {})
    regions: dict[Any, Record] = {}  # each labelled region's attributes, by its id
    others = []
    for result in results:
        if isinstance(result, dict) and not str(result.get("type", "labels")).endswith("labels"):
            others.append(result)
        else:
            reading.annotations.extend(_labelled(required(result, "value", dict), result, regions))
    for result in others:
        id, value = as_own_id(result.get("id")), optional(result, "value", dict) or {}
        if result["type"] == "relation":
            reading.relations.extend(_relations(result))
        elif "start" in value and "taxonomy" in value and (id is None or id not in regions):
            reading.annotations.extend(_labelled(value, result, regions))
        else:
            answer = value.get("text" if result["type"] == "textarea" else str(result["type"]))
            answers = regions.get(id, reading.answers) if "start" in value else reading.answers
            if isinstance(answer, list) and len(answer) == 1:
                [answer] = answer
            answers[str(result.get("from_name"))] = answer
    return reading


def _labelled(value: Record, result: Record, regions: dict[Any, Record]) -> list[Annotation]:
    labels = optional(value, "labels", list) or [
        "/".join(map(str, path)) if isinstance(path, list) else path
        for path in optional(value, "taxonomy", list) or ()
    ]
    if not labels or "startOffset" in value:
        raise InputError(
            f"the region {records.abridged(value)} is not a labelled span of plain text; label or "
            "delete it, in a project that uses the Text and Labels tags"
        )
    span = records.as_span([required(value, key, object) for key in ("start", "end")])
    quotation, score = optional(value, "text", str), records.as_score(result.get("score"))
    id = as_own_id(result.get("id"))
    notes = optional(optional(result, "meta", dict) or {}, "text", list) or ()
    attributes = {} if id is None else regions.setdefault(id, {})
    details = {"id": id, "attributes": attributes, "notes": tuple(map(str, notes))}
    return [
        Annotation(records.as_label(label), (span,), quotation, score, details=details)
        for label in labels
    ]


def _relations(result: Record) -> list[Relation]:
    ends = [as_own_id(required(result, key, object)) for key in ("from_id", "to_id")]
    source, target = reversed(ends) if result.get("direction") == "left" else ends
    labels = optional(result, "labels", list) or [UNTYPED_RELATION]
    return [arrow(records.as_label(label), source, target) for label in labels]


def write(documents: Iterable[Document], target: Target) -> None:
    """A model's mentions go in as `predictions`, to be reviewed, and a person's as `annotations`.

    Only a model gives scores. A document without mentions is taken for a person's finished work
    only where the file has mentions, and none of them has a score.
    """
    are_scored: set[bool] = set()

    def drafts() -> Iterator[tuple[Record, list[Record] | None, bool | None]]:
        for document in documents:
            scores = {mention.score is not None for mention in document.mentions}
            are_scored.update(scores)
            results = _results(document, target) if document.labelled else None
            yield _data(document), results, max(scores, default=None)

    def task(data: Record, results: list[Record] | None, is_scored: bool | None) -> Record:
        is_predicted = are_scored != {False} if is_scored is None else is_scored
        kind = "predictions" if is_predicted else "annotations"
        return {"data": data} | ({} if results is None else {kind: [{"result": results}]})

    with target.spooled(drafts()) as spool:
        records.write_records((task(*draft) for draft in spool), target, array=True)


def labelling_config(labels: Iterable[str]) -> str:
    """The labelling interface that shows what `write` wrote."""
    choices = "".join(f'    <Label value="{escape(label)}"/>\n' for label in labels)
    return (
        f'<View>\n  <Labels name="label" toName="text">\n{choices}  </Labels>\n'
        '  <Text name="text" value="$text"/>\n</View>\n'
    )


def _data(document: Document) -> Record:
    data: Record = {"text": document.text} | ({} if document.id is None else {ID_KEY: document.id})
    return records.with_fields(data, document.fields, (ID_KEY,))


def _results(document: Document, target: Target) -> list[Record]:
    mentions = target.continuous(document)
    results = results_of(document.text, mentions)
    ids = {each.id: result["id"] for each, result in zip(mentions, results, strict=True)}
    for relation in document.relations:
        if len(relation.targets) == 2 and all(id in ids for id in relation.targets):
            source, end = (ids[id] for id in relation.targets)
            results.append(
                {"type": "relation", "from_id": source, "to_id": end, "direction": "right"}
                | {"labels": [relation.label]}
            )
        else:
            target.findings.count_left_out({"relations": 1})
    if links := (*document.relations, *document.events):
        target.findings.count_left_out({"notes": count_details(links)["notes"]})
    return results


def results_of(
    text: str, mentions: Iterable[Mention], from_name: str = "label", to_name: str = "text"
) -> list[Record]:
    """A region for each mention, which must be unbroken."""
    results, taken = [], set()
    for number, mention in enumerate(mentions, 1):
        id = f"m{number}" if mention.id is None else str(mention.id)
        while id in taken:  # Results with one id are one region.
            id = f"{id}-{number}"
        taken.add(id)
        value = {"start": mention.start, "end": mention.end, "labels": [mention.label]}
        results.append(
            {"id": id, "from_name": from_name, "to_name": to_name, "type": "labels"}
            | {"value": value | {"text": mention.text_in(text)}}
            | ({} if mention.score is None else {"score": mention.score})
            | ({"meta": {"text": list(mention.notes)}} if mention.notes else {})
        )
    return results
