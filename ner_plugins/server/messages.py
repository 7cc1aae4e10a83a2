"""JSON in and out of HTTP bodies, and the refusal of a request."""

import json
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

from fastapi import Request, Response

from ner_plugins.core.errors import InputError
from ner_plugins.formats.json_records import UNREADABLE

MAX_BODY_BYTES = 5_000_000

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Posted(NamedTuple):
    content: Any
    size: int  # in bytes
    client_left: Callable[[], Awaitable[bool]]


class Refusal(Exception):
    """Why a request gets no result. The message goes to the client, and never to the log."""

    def __init__(
        self, status: HTTPStatus, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers

    def response(self) -> Response:
        return json_response({"detail": str(self)}, self.status, self.headers)


def too_large(what: str, limit: int, unit: str) -> Refusal:
    message = f"{what} has more than {limit:,} {unit}; send it in smaller parts"
    return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def json_response(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    # Half an emoji, which JSON can hold and UTF-8 cannot, goes back as the escape that it was.
    body = _encode(content).encode(errors="backslashreplace")
    return Response(body, status, headers, "application/json")


async def read_json(request: Request) -> Posted:
    """The body as JSON, whatever type it claims, since `curl -d` calls everything a form."""
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    if declared <= MAX_BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                break
    if max(declared, len(body)) > MAX_BODY_BYTES:
        raise too_large("the body", MAX_BODY_BYTES, "bytes")
    try:
        return Posted(json.loads(body), len(body), request.is_disconnected)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        message = f'the body is not JSON in UTF-8 ({error}); send {{"text": "..."}}'
        raise InputError(message) from None
    except RecursionError, ValueError:
        raise InputError(UNREADABLE) from None
