"""The inline format of Dai et al. (2020): tokens, a line of mentions, and a blank line.

    neck and hip pain
    0,0,3,3 ADR|2,3 ADR

Each pair gives a fragment's first and last token. `Document: NAME` may head a sentence.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ner_plugins.core.document import Document, Span
from ner_plugins.core.files import MAX_DIGITS
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import Sentence, grouped_documents, split_document

_PAIR = rf"\d{{1,{MAX_DIGITS}}} *, *\d{{1,{MAX_DIGITS}}}"
_MENTION = re.compile(rf"\s*(?P<positions>{_PAIR}(?: *, *{_PAIR})*)\s+(?P<label>\S+)\s*")
_NAME = re.compile(r"Document: (?P<id>.+)")
_NOT_IN_LABEL = re.compile(r"[\s|]")


def read(source: Source) -> Iterator[Document]:
    return grouped_documents(source, _sentences(source))


def _sentences(source: Source) -> Iterator[tuple[str | None, Sentence]]:
    id, sentence = None, None
    for number, line in chain(source.lines(), [(0, "")]):
        line = line.strip().rstrip("\x1a")
        if sentence is None:
            sentence = line or None
        elif (
            line
            and id is None
            and (name := _NAME.fullmatch(sentence))
            and not is_list_of_mentions(line)
        ):
            id, sentence = name["id"], line
        else:
            yield id, Sentence(sentence.split(), _mentions(source, line, number), number)
            id, sentence = None, None


def is_list_of_mentions(line: str) -> bool:
    return _MENTION.fullmatch(line.partition("|")[0]) is not None


def _mentions(source: Source, line: str, number: int) -> list[tuple[str, list[Span]]]:
    mentions = []
    for entry in filter(str.strip, line.split("|")):
        if (match := _MENTION.fullmatch(entry)) is None:
            raise source.error(
                f"{entry[:60]!r} is not a mention; follow each sentence with a line such as "
                "'0,0,3,3 ADR|2,3 ADR', or with an empty one",
                number,
            )
        positions = list(map(int, match["positions"].split(",")))
        pairs = zip(positions[::2], positions[1::2], strict=True)
        mentions.append((match["label"], [(first, last + 1) for first, last in pairs]))
    return mentions


def write(documents: Iterable[Document], target: Target, tokens: str = "words") -> None:
    """Sentences alone, as the parser of Dai et al. reads them."""
    with target.opened() as file:
        for document in documents:
            for words, mentions, *_ in split_document(document, document.mentions, target, tokens):
                entries = [
                    ",".join([f"{first},{stop - 1}" for first, stop in runs])
                    + f" {target.label(label, _NOT_IN_LABEL)}"
                    for label, runs in mentions or ()
                ]
                file.write(f"{' '.join(words)}\n{'|'.join(entries)}\n\n")
            if not document.text.strip():
                target.warn("empty documents left out", "left out a document that has no text")
