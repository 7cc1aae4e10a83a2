"""Telling from a JSON record which tool it comes from, and whether it holds annotations."""

from collections.abc import Mapping
from typing import Any

from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import is_tag
from ner_plugins.formats.json_records import Record
from ner_plugins.formats.source import Source

# Where the datasets of Hugging Face keep a tag for each token.
TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "ner_tag", "label")

NAMES_OF_ANNOTATIONS = {"mentions", "mention", "entities", "ents", "spans", "annotations", "ner"}
_PARTS_OF_A_SPAN = ("start", "begin", "offset", "span", "entity")
_DEEPEST = 4


def format_of_record(record: Record) -> str | None:
    """None where the record has only text, or nothing that tells one tool from another."""
    if record.get("mentions") is not None:
        return "jsonl"
    if _is_task(record):
        return "label-studio"
    is_answered = "answer" in record and bool(record.keys() & {"spans", "_input_hash"})
    if is_answered or (_has_key(_first(record, "spans"), "start") and "ents" not in record):
        return "prodigy"
    if isinstance(record.get("text", record.get("data")), str) and (kind := _by_spans(record)):
        return kind
    if record.keys() & {"documents", "passages"} and not record.keys() & {
        "text",
        "tokens",
        "sentence",
    }:
        return "bioc"
    if "tokenized_text" in record:
        return "gliner"
    if isinstance(record.get("sentence"), list):
        return "w2ner"
    if isinstance(sentence := _first(record, "sentences"), list) and str in map(type, sentence):
        return "dygie"
    if isinstance(tokens := record.get(tokens_key(record)), list):
        if "tokens" in record and _has_key(_first(record, "entities"), "start"):
            return "spert"
        if any(_is_tag_list(record.get(key), len(tokens)) for key in TAG_KEYS):
            return "huggingface"
    if "classes" in record and isinstance(_first(record, "annotations"), list):
        return "spacy-json"
    return None


def tokens_key(record: Record) -> str:
    """The examples of the transformers library say "words"."""
    return "words" if "words" in record and "tokens" not in record else "tokens"


def format_of_empty_record(record: Record) -> str | None:
    """The likeliest format of a record whose list of annotations is empty."""
    if record.get("entities") == []:
        return "spert" if "text" not in record else "doccano" if "id" in record else "spacy-json"
    if [] in (record.get("label"), record.get("labels")):
        return "doccano"
    return "cluener" if record.get("label") == {} else None


def _is_task(record: Record) -> bool:
    if isinstance(record.get("data"), dict):
        return "text" not in record
    is_minimal = "annotation_id" in record and "annotator" in record
    return is_minimal or any(is_region(_first(record, key)) for key in record)


def is_region(value: Any) -> bool:
    """Whether this is a span as Label Studio gives it."""
    return _has_key(value, "start") and ("labels" in value or "taxonomy" in value)


def _by_spans(record: Record) -> str | None:
    entity = _first(record, "entities") or _first(record, "ents")
    if _has_key(entity, "start_idx"):
        return "cmeee"
    if _has_key(entity, "start_offset"):
        return "doccano"
    if _is_triple(entity) or (_has_key(entity, "start") and "type" not in entity):
        return "spacy-json"
    for key in ("label", "labels", "annotations"):
        if _is_triple(span := _first(record, key)) or _has_key(span, "start_offset"):
            return "doccano"
    if isinstance(label := record.get("label"), dict) and dict in map(type, label.values()):
        return "cluener"
    return "spacy-json" if _has_key(entity, "start") and "tokens" not in record else None


def _first(record: Record, key: str) -> Any:
    values = record.get(key)
    return values[0] if isinstance(values, list) and values else None


def _has_key(value: Any, key: str) -> bool:
    return isinstance(value, dict) and key in value


def _is_triple(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 3 and type(value[0]) in (int, float)


def _is_tag_list(value: Any, length: int) -> bool:
    if not isinstance(value, list) or not value or type(value[0]) not in (int, str):
        return False
    return len(value) == length or looks_like_annotation(value)


def looks_like_annotation(value: Any, depth: int = 0) -> bool:
    """Whether it holds offsets with a label, an object with a start, or a row of tags."""
    if not value or not isinstance(value, list | dict) or depth > _DEEPEST:
        return False
    if isinstance(value, dict):
        if depth and any(part in key.lower() for key in value for part in _PARTS_OF_A_SPAN):
            return True
        return any(looks_like_annotation(each, depth + 1) for each in value.values())
    kinds = list(map(type, value[:5]))
    if depth and kinds.count(int) >= 2 and len(value) <= 5:
        return True
    if kinds[0] is str:
        return all(type(each) is str and is_tag(each) for each in value)
    return looks_like_annotation(value[0], depth + 1)


def check_unlabelled(record: Record, format: str, source: Source, line: int) -> None:
    """Reading past another tool's keys would pass labelled text off as unlabelled."""
    if (other := format_of_record(record)) not in (None, format):
        raise InputError(f"the record is in the {other} format; read it with --from {other}")
    note_annotation_in(record, source, line)


def note_annotation_in(fields: Mapping[str, Any], source: Source, line: int) -> None:
    for key, value in fields.items():
        if not value or not isinstance(value, list | dict) or key in ("tokens", "sentences"):
            continue
        if key.strip().lower() in NAMES_OF_ANNOTATIONS or looks_like_annotation(value):
            message = (
                f'"{key}" looks like annotation, in a layout that is not read here; it was kept as '
                'a field, and the text is unlabelled. To use it, rewrite it as "mentions" in jsonl'
            )
            source.warn("fields that look like annotation", message, line)
