"""What the tests of formats and of their commands share."""

import json
from pathlib import Path

from ner_plugins.commands import main
from ner_plugins.core.document import Document, Mention

FIXTURES = Path(__file__).parents[2] / "fixtures" / "formats"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def quoted(documents):
    """Each mention as its label and the text of its fragments."""
    return [
        (mention.label, *(document.text[start:end] for start, end in mention.spans))
        for document in documents
        for mention in document.mentions
    ]


def document(text, *mentions, **fields):
    """Mentions are given as `quoted` returns them."""
    made = [
        Mention(label, tuple((text.index(part), text.index(part) + len(part)) for part in parts))
        for label, *parts in mentions
    ]
    return Document(text, made, **fields)


def run(*arguments):
    return main([str(argument) for argument in arguments])
