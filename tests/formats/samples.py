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


POST = [("Symptom", "hip pain"), ("Place", "Malmö"), ("Provider", "Malmö clinic")]
WHOLE_POST = [("Symptom", "Neck", "pain"), *POST]
VISIT = [("PER", "Ada Lund"), ("LOC", "Malmö"), ("PER", "Bo")]
CHINESE = [("PER", "李明"), ("LOC", "苏州")]

# Each sample file's format and mentions.
SAMPLES = {
    "post.jsonl": ("jsonl", WHOLE_POST),
    "brat/post.ann": ("brat", WHOLE_POST),
    "post.conll": ("conll", POST),
    "post.inline": ("inline", WHOLE_POST),
    "w2ner.json": ("w2ner", WHOLE_POST),
    "doccano.jsonl": ("doccano", POST),
    "label-studio.json": ("label-studio", POST),
    "huggingface.jsonl": ("huggingface", VISIT),
    "spacy-pairs.json": ("spacy-json", VISIT),
    "prodigy.jsonl": ("prodigy", VISIT),
    "gliner.json": ("gliner", VISIT),
    "dygie.json": ("dygie", VISIT),
    "spert.json": ("spert", VISIT),
    "cluener.json": ("cluener", CHINESE),
    "cmeee.json": ("cmeee", CHINESE),
    "pubtator.txt": ("pubtator", VISIT),
    "bioc.xml": ("bioc", VISIT),
    "knowtator/visit.txt.knowtator.xml": ("knowtator", VISIT),
    "i2b2.xml": ("i2b2", VISIT),
    "webanno.tsv": ("webanno", VISIT),
    "inception.xmi": ("xmi", VISIT),
    "posts.csv": ("csv", []),
    "tokens.csv": ("csv", VISIT),
    "mentions.csv": ("csv", VISIT),
}


def sample(name):
    return (FIXTURES / name).read_text(encoding="utf-8")


def links(documents):
    """Each relation as its label and the text of what it joins."""
    found = []
    for each in documents:
        texts = {mention.id: mention.text_in(each.text) for mention in each.mentions}
        found += [(link.label, *map(texts.get, link.targets)) for link in each.relations]
    return found
