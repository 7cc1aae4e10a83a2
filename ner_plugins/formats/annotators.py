"""One document out of the copies that several people labelled."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats.source import Source


class Copy(NamedTuple):
    person: str
    document: Document


def disagreement(people: Sequence[str], what: str = "the task") -> InputError:
    return InputError(
        f"{what} has {len(people)} annotations that differ (by {', '.join(people)}); settle on one "
        "in the annotation tool, or read one person's work with --annotator"
    )


def one_copy_each(source: Source, texts: Iterable[Sequence[Copy]]) -> Iterator[Document]:
    """For tools that export every text for every person, whether they opened it or not.

    So an empty copy gives way to one with mentions, and two with mentions must agree.
    """
    for copies in texts:
        worked = [copy for copy in copies if copy.document.mentions] or copies[:1]
        document = worked[0].document
        if any(copy.document.mentions != document.mentions for copy in worked):
            people = [copy.person for copy in worked]
            raise disagreement(people, f"document {document.id}").at(source.path)
        if len(copies) > 1:
            source.findings["empty or agreeing copies passed over"] += len(copies) - 1
        yield document


def require_annotator(source: Source, annotator: str | None, people: Iterable[str]) -> None:
    if annotator is not None and str(annotator) not in (names := sorted(set(people))):
        raise source.error(f"has no work by {annotator}; give --annotator one of {names}")
