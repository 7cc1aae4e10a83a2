"""Label Studio's tasks, as its JSON and JSON-MIN exports give them and as it imports them."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, optional, required
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target


def read(
    source: Source, text_key: str | None = None, annotator: str | int | None = None
) -> Iterator[Document]:
    parse = partial(_document, text_key=text_key, annotator=annotator)
    documents = records.parsed_records(source, parse)
    return (document for document in documents if document is not None)


def _document(
    task: Record, source: Source, line: int, text_key: str | None, annotator: str | int | None
) -> Document | None:
    minimal = not isinstance(task.get("data"), dict)
    text = _text(task if minimal else task["data"], text_key)
    if annotator is not None:
        work = [task] if minimal else _submitted(task)
        work = [each for each in work if str(annotator) in _author(each)]
        if not work:
            message = f"passed over a task that annotator {annotator} did not label"
            source.warn("tasks passed over", message, line)
            return None
        task = task if minimal else {**task, "annotations": work}
    annotations = _minimal_regions(task) if minimal else _regions(task, source, line)
    document = annotated_document(source, text, annotations, line)
    document.id = records.as_id(task.get("id"))
    return document


def _text(data: Record, key: str | None) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str)]
    if key is None:
        key = strings[0] if len(strings) == 1 else "text"
    if key not in strings:
        remedy = f"name one of {strings} with --text-key" if strings else "check the format"
        raise InputError(f'the task has no text under "{key}"; {remedy}')
    return data[key]


def _submitted(task: Record) -> list[Record]:
    # Releases before 1.0 call them completions.
    work = optional(task, "annotations", list) or optional(task, "completions", list) or []
    for each in work:
        required(each, "result", list)
    return [each for each in work if not each.get("was_cancelled")]


def _author(work: Record) -> list[str]:
    author = work.get("completed_by", work.get("annotator"))
    names = [author.get("id"), author.get("email")] if isinstance(author, dict) else [author]
    return list(map(str, names))


def _regions(task: Record, source: Source, line: int) -> list[Annotation]:
    work = _submitted(task)
    if not task.keys() & {"annotations", "completions"}:
        # A file made for import. In an export, a model's suggestions must not pass for gold.
        work = optional(task, "predictions", list) or []
    elif not work:
        source.warn("unlabelled tasks", "nobody labelled this task; it has no mentions", line)
    readings = [(each, _results(required(each, "result", list))) for each in work]
    readings = [pair for pair in readings if pair[0].get("ground_truth")] or readings
    if len({frozenset(region[:2] for region in regions) for _, regions in readings}) > 1:
        authors = ", ".join(_author(each)[0] for each, _ in readings)
        raise InputError(
            f"the task has {len(readings)} annotations that differ (by {authors}); mark one as "
            "ground truth, delete the others, or choose with --annotator"
        )
    return readings[0][1] if readings else []


def _results(results: list[Any]) -> list[Annotation]:
    # Relations have no value; choices and comments attached to a region have no labels.
    return [
        annotation
        for result in results
        if not isinstance(result, dict) or result.get("type", "labels").endswith("labels")
        for annotation in _labelled(required(result, "value", dict), result.get("score"))
    ]


def _minimal_regions(task: Record) -> list[Annotation]:
    """JSON-MIN lists the regions under the name that the project gave its control."""
    regions = [
        value
        for values in task.values()
        if isinstance(values, list)
        for value in values
        if isinstance(value, dict) and "start" in value and "labels" in value
    ]
    if not regions:
        records.refuse_other_annotations(task, '"data"')
    return [annotation for value in regions for annotation in _labelled(value, None)]


def _labelled(value: Record, score: Any) -> list[Annotation]:
    labels = optional(value, "labels", list)
    if not labels or "startOffset" in value:
        raise InputError(
            f"the region {records.abridged(value)} is not a labelled span of plain text; label or "
            "delete it, in a project that uses the Text and Labels tags"
        )
    span = records.as_span([required(value, key, object) for key in ("start", "end")])
    quotation, score = optional(value, "text", str), records.as_score(score)
    return [Annotation(records.as_label(label), (span,), quotation, score) for label in labels]


def write(documents: Iterable[Document], target: Target) -> None:
    records.write_records((_task(each, target) for each in documents), target, array=True)


def results_of(
    text: str, mentions: Iterable[Mention], from_name: str = "label", to_name: str = "text"
) -> list[Record]:
    """Unbroken mentions as the results of an annotation or a prediction."""
    results = []
    for number, mention in enumerate(mentions, 1):
        value = {"start": mention.start, "end": mention.end, "labels": [mention.label]}
        results.append(
            {"id": f"m{number}", "from_name": from_name, "to_name": to_name, "type": "labels"}
            | {"value": value | {"text": mention.text_in(text)}}
            | ({} if mention.score is None else {"score": mention.score})
        )
    return results


def _task(document: Document, target: Target) -> Record:
    results = results_of(document.text, target.continuous(document))
    # Scored mentions are a model's, and go in as suggestions to review.
    scored = any(mention.score is not None for mention in document.mentions)
    kind = "predictions" if scored else "annotations"
    return {
        **records.with_id(document),
        "data": {"text": document.text},
        kind: [{"result": results}],
    }
