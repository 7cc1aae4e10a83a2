"""The server's routes."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats.jsonl import document_from_json, document_to_json
from ner_plugins.server import label_studio, schemas
from ner_plugins.server.batcher import Batcher
from ner_plugins.server.gate import Gate
from ner_plugins.server.messages import json_response, read_json, too_large
from ner_plugins.viewer import drawing, typing_page
from ner_plugins.workflows.loading import Annotator

MAX_TEXTS = 10_000
MAX_DRAWN_CHARACTERS = 50_000

# FastAPI would hand the messages of exceptions to any OpenTelemetry set up around it.
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def create_app(annotator: Annotator, name: str, token: str | None = None) -> FastAPI:
    # The stock pages for OpenAPI load their scripts from other hosts.
    app = FastAPI(
        title="ner-plugins", version="1", docs_url=None, redoc_url=None, telemetry=_NO_TELEMETRY
    )
    app.add_middleware(Gate, token=token)
    batcher, labels, card = Batcher(annotator), annotator.labels, annotator.card
    page = typing_page(name, labels)

    async def annotate(request: Request) -> Response:
        posted = await read_json(request)
        is_list = isinstance(posted.content, list)
        documents = _documents(posted.content) if is_list else [_document(posted.content)]
        found = await batcher.annotate(documents, posted)
        records = [document_to_json(each) for each in found]
        return json_response(records if is_list else records[0])

    # A plain route skips FastAPI's search for parameters, which costs more than reading the JSON.
    app.add_route("/annotate", annotate, methods=["POST"])

    @app.get("/info")
    async def info() -> Response:
        """The model's card, as `ner-plugins info --json` prints it."""
        return json_response(card)

    @app.get("/health")
    async def health() -> Response:
        """Whether the server answers. It needs no token."""
        return json_response({"status": "UP"})

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return _html(page)

    @app.post("/draw", include_in_schema=False)
    async def draw(request: Request) -> Response:
        posted = await read_json(request)
        document = _document(posted.content)
        if len(document.text) > MAX_DRAWN_CHARACTERS:
            raise too_large("the text", MAX_DRAWN_CHARACTERS, "characters")
        [found] = await batcher.annotate([document], posted)
        return _html(await run_in_threadpool(drawing, found, labels))

    app.include_router(label_studio.routes(batcher, labels, card), tags=["Label Studio"])
    schemas.complete(app.openapi(), needs_token=token is not None)
    return app


def _document(item: Any) -> Document:
    return Document(item) if isinstance(item, str) else document_from_json(item)


def _documents(items: list[Any]) -> list[Document]:
    if len(items) > MAX_TEXTS:
        raise too_large("the list", MAX_TEXTS, "texts")
    documents = []
    for number, item in enumerate(items, 1):
        try:
            documents.append(_document(item))
        except InputError as error:
            raise InputError(f"item {number} of the list: {error}") from None
    return documents


def _html(content: str) -> Response:
    headers = {"X-Frame-Options": "DENY", "Cache-Control": "no-store"}
    return HTMLResponse(content.encode(errors="replace"), headers=headers)
