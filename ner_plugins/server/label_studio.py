"""Label Studio's protocol for ML backends: its project's layout in, suggestions out.

Label Studio calls /health and /setup before each /predict, and reports its events to /webhook.
"""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

from fastapi import APIRouter, Request, Response

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats.json_records import Record, required
from ner_plugins.formats.label_studio import results_of
from ner_plugins.server.batcher import Batcher
from ner_plugins.server.messages import Refusal, json_response, read_json

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Control:
    """A project's <Labels> tag, and the <Text> tag that it marks."""

    name: str
    text_name: str
    data_key: str
    labels: Mapping[str, str]  # the project's name for each label of the model that it offers


def routes(batcher: Batcher, labels: Sequence[str], card: Record) -> APIRouter:
    router = APIRouter()
    # Label Studio asks again about a task only when this changes.
    digest = hashlib.sha256(json.dumps(card, sort_keys=True).encode()).hexdigest()
    version = f"ner-plugins-{digest[:12]}"

    @router.post("/setup")
    async def setup(request: Request) -> Response:
        """Check that the project's labelling config, under `schema`, suits the model."""
        posted = await read_json(request)
        config = required(posted.content, "schema", str)
        try:
            controls_of(config, labels)
        except InputError as error:
            # Label Studio shows no answer's body, and sends its user to this log.
            logger.warning("a Label Studio project was refused: %s", error)
            raise
        return json_response({"model_version": version})

    @router.post("/predict")
    async def predict(request: Request) -> Response:
        """One prediction for each of `tasks`, laid out for `label_config`."""
        posted = await read_json(request)
        controls = controls_of(required(posted.content, "label_config", str), labels)
        keys = list(dict.fromkeys(control.data_key for control in controls))
        tasks = [required(task, "data", dict) for task in required(posted.content, "tasks", list)]
        texts = [Document(_text_of(data, key)) for data in tasks for key in keys]
        found = iter(await batcher.annotate(texts, posted))
        predictions, left_out = [], Counter[str]()
        for _ in tasks:
            documents = {key: next(found) for key in keys}
            predictions.append(_prediction(documents, controls) | {"model_version": version})
            left_out.update(_reasons_to_leave_out(documents, controls))
        if left_out:
            counts = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
            logger.warning("mentions left out of Label Studio's suggestions: %s", counts)
        return json_response({"results": predictions})

    @router.post("/webhook")
    async def webhook(request: Request) -> Response:
        """Acknowledge an event. The served model does not learn from annotations."""
        posted = await read_json(request)
        if required(posted.content, "action", str) == "START_TRAINING":
            message = "this server does not train; export the project, and see `ner-plugins init`"
            raise Refusal(HTTPStatus.NOT_IMPLEMENTED, message)
        return json_response({"status": "ok"})

    return router


def controls_of(config: str, labels: Sequence[str]) -> list[Control]:
    """The controls that offer any of the model's labels. No message quotes the config."""
    try:
        root = ElementTree.fromstring(config.strip())
    except ElementTree.ParseError, UnicodeError:
        raise InputError("the labelling config is not well-formed XML; correct it") from None
    data_keys = {
        text.get("name"): text.attrib["value"][1:]
        for text in root.iter("Text")
        if text.get("value", "").startswith("$") and text.get("valueType") != "url"
    }
    controls = [
        Control(tag.get("name", ""), text_name, data_keys[text_name], offered)
        for tag in root.iter("Labels")
        if (text_name := tag.get("toName", "")) in data_keys and (offered := _offered(tag, labels))
    ]
    if not controls:
        raise InputError(
            'the labelling config needs a <Text value="$..."> that is not a URL, and <Labels> for '
            f"it with at least one of the model's labels: {', '.join(labels)}"
        )
    return controls


def _offered(tag: ElementTree.Element, labels: Sequence[str]) -> dict[str, str]:
    """A <Label> takes the model's labels that its `predicted_values` lists, or else its own."""
    if tag.get("value", "").startswith("$"):  # Each task brings its own list of labels.
        return {label: label for label in labels}
    stored_as = {}
    for option in tag.iter("Label"):
        value, alias = option.get("value", ""), option.get("alias")
        listed = option.get("predicted_values")
        for name in listed.split(",") if listed else filter(None, (value, alias)):
            stored_as[name.strip()] = alias or value
    in_any_case = {name.casefold(): stored for name, stored in stored_as.items()}
    matches = {label: stored_as.get(label) or in_any_case.get(label.casefold()) for label in labels}
    return {label: stored for label, stored in matches.items() if stored}


def _text_of(data: Record, key: str) -> str:
    """A key can be a path, such as `post.body`. An imported table can give numbers for texts."""
    value: Any = data
    for step in [key] if key in data else key.split("."):
        value = required(value, step, object)
    return str(value) if type(value) in (int, float) else required({key: value}, key, str)


def _prediction(documents: Mapping[str, Document], controls: Sequence[Control]) -> Record:
    results = []
    for control in controls:
        document = documents[control.data_key]
        mentions = [
            replace(mention, label=control.labels[mention.label])
            for mention in document.mentions
            if mention.label in control.labels and not mention.is_discontinuous
        ]
        # Two labels of the model can have one name in the project.
        distinct = dict.fromkeys(mentions)
        results += results_of(document.text, distinct, control.name, control.text_name)
    # Results that share an id are one region to Label Studio.
    results = [result | {"id": f"m{number}"} for number, result in enumerate(results, 1)]
    scores = [result["score"] for result in results if "score" in result]
    return {"result": results, "score": fmean(scores) if scores else None}


def _reasons_to_leave_out(
    documents: Mapping[str, Document], controls: Sequence[Control]
) -> Iterator[str]:
    for key, document in documents.items():
        offered = {label for each in controls if each.data_key == key for label in each.labels}
        for mention in document.mentions:
            if mention.label not in offered:
                yield f"of the label {mention.label}, which the project lacks"
            elif mention.is_discontinuous:
                yield "discontinuous"
