"""Plain text without mentions: a document for each file, or for each line."""

from collections.abc import Iterable, Iterator

from ner_plugins.core.document import Document
from ner_plugins.formats.findings import PASSED_OVER
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target


def read(source: Source, each_line: bool = False) -> Iterator[Document]:
    name = source.plain_name
    if name.suffix.lower() == ".ann":
        source.warn(PASSED_OVER, "holds annotations, not text; read it with --from brat")
        return
    id = str(name.with_suffix("") if name.suffix.lower() == ".txt" else name)
    if each_line:
        yield from (Document(line, id=f"{id}:{number}") for number, line in source.lines())
    else:
        yield Document(source.text(), id=id)


def write(documents: Iterable[Document], target: Target) -> None:
    """The texts one after another, each ending a line."""
    with target.opened() as file:
        for document in documents:
            file.write(document.text if document.text.endswith("\n") else document.text + "\n")
            for mention in document.mentions:
                quotation = mention.text_in(document.text)
                target.leave_out(mention.label, quotation, "plain text has no mentions")
