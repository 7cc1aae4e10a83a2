"""OpenAPI's description of /annotate and of the token. `formats/jsonl.py` checks the bodies."""

from typing import Any

from ner_plugins.server.messages import MAX_BODY_BYTES

Schema = dict[str, Any]


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _object(title: str, required: list[str], **properties: Schema) -> Schema:
    schema = {"title": title, "type": "object", "properties": properties}
    return {**schema, "required": required} if required else schema


def _json(schema: Schema, description: str) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_STRING = {"type": "string"}
_SPAN = _list_of({"type": "integer"}) | {
    "minItems": 2,
    "maxItems": 2,
    "description": "A start and an exclusive end, in code points.",
}
_GIVEN: dict[str, Schema] = {
    "text": _STRING,
    "id": {"anyOf": [_STRING, {"type": "number"}]},
    "tokens": _list_of(_STRING),
    "sentences": _list_of(_SPAN),
}
_CONCEPT = _object("Concept", ["id"], id=_STRING, name=_STRING, score={"type": "number"})
_MENTION = _object(
    "Mention",
    ["label", "spans", "text"],
    label=_STRING,
    spans=_list_of(_SPAN),
    text=_STRING,
    score={"type": "number"},
    attributes={"type": "object", "description": "Such as Negated, if the model has learnt any."},
    concepts=_list_of(_CONCEPT),
)
_TEXT = [_object("Text", [], **_GIVEN), _STRING]
_DOCUMENT = _object("Document", ["text", "mentions"], **_GIVEN, mentions=_list_of(_MENTION))
_REFUSAL = _object("Refusal", ["detail"], detail=_STRING)

_ANNOTATE = {
    "operationId": "annotate",
    "summary": "Find the mentions in a text, or in each of a list.",
    "requestBody": {
        "required": True,
        **_json(
            {"anyOf": [*_TEXT, _list_of({"anyOf": _TEXT})]},
            "A string, an object with `text` or `tokens`, or a list of these.",
        ),
    },
    "responses": {
        "200": _json(
            {"anyOf": [_DOCUMENT, _list_of(_DOCUMENT)]}, "The document, or the list in its order."
        ),
        "401": _json(_REFUSAL, "The token is missing or wrong."),
        "403": _json(_REFUSAL, "The request names another host, or comes from another site."),
        "413": _json(_REFUSAL, f"Over {MAX_BODY_BYTES:,} bytes, or too many texts."),
        "422": _json(_REFUSAL, "The body is not as described."),
        "503": _json(_REFUSAL, "The queue is full, or the server is stopping."),
    },
}

_TOKEN_SCHEMES = {
    "token": {"type": "http", "scheme": "bearer"},
    "password": {"type": "http", "scheme": "basic", "description": "Any name, and the token."},
}


def complete(description: Schema, needs_token: bool) -> None:
    """Add what FastAPI cannot read off the routes."""
    description["paths"] = {"/annotate": {"post": _ANNOTATE}, **description["paths"]}
    if needs_token:
        description.setdefault("components", {})["securitySchemes"] = _TOKEN_SCHEMES
        description["security"] = [{name: []} for name in _TOKEN_SCHEMES]
        description["paths"]["/health"]["get"]["security"] = []
