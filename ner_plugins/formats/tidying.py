"""What every document goes through after its reader, and before its writer."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ner_plugins.core.document import NOTHING, Document, Mention, Span, count_details
from ner_plugins.formats.catalogue import EVERYTHING
from ner_plugins.formats.findings import TRIMMED
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target

_LOOK_AHEAD = 1000  # documents


def trimmed(document: Document, source: Source) -> Document:
    """Annotators often select a blank with a word, and no model could find the same mention."""
    text = document.text
    for mention in document.mentions:
        for start, end in mention.spans:
            if text[start].isspace() or text[end - 1].isspace():
                return _without_blank_edges(document, source)
    return document


def _without_blank_edges(document: Document, source: Source) -> Document:
    place = "" if document.id is None else f" of document {document.id}"
    mentions: list[Mention] = []
    for mention in document.mentions:
        spans = tuple(filter(None, (_stripped(span, document.text) for span in mention.spans)))
        # One that is all blank stays, so that a scorer counts it as the mistake that it is.
        if spans and spans != mention.spans:
            named = f"the {mention.label!r} mention {mention.text_in(document.text)!r}{place}"
            source.warn(TRIMMED, f"{named} was read without its blank edges")
            mention = replace(mention, spans=spans)
        mentions.append(mention)
    document = replace(document, mentions=mentions)
    source.note_duplicates(len(mentions) - len(document.mentions))
    return document


def _stripped(span: Span, text: str) -> Span | None:
    fragment = text[span[0] : span[1]]
    start = span[1] - len(fragment.lstrip())
    return (start, start + len(fragment.strip())) if fragment.strip() else None


def unlabelled_until_proved(documents: Iterable[Document]) -> Iterator[Document]:
    """Documents without mentions are unlabelled, unless a mention precedes or soon follows."""
    documents, waiting = iter(documents), []
    for document in documents:
        waiting.append(document)
        if document.mentions:
            yield from waiting
            yield from documents
            return
        if len(waiting) > _LOOK_AHEAD:
            yield replace(waiting.pop(0), labelled=False)
    yield from (replace(each, labelled=False) for each in waiting)


def with_losses_counted(
    documents: Iterable[Document], holds: Collection[str], target: Target
) -> Iterator[Document]:
    """The documents for a writer. What its format cannot hold is counted by kind."""
    counts: Counter[str] = Counter()
    for document in documents:
        # A program may have filled in the mentions of a document that it made without any.
        if document.dropped or (document.mentions and not document.labelled):
            target.findings.update(
                {
                    f"{kind} dropped with replaced mentions": n
                    for kind, n in document.dropped.items()
                }
            )
            document = replace(document, dropped=NOTHING)
        if not document.labelled and "unlabelled" not in holds:
            message = (
                f"{document.text[:40]!r} is unlabelled, which this format cannot say; it will be "
                "read as having no mentions, so label it before you train on it"
            )
            target.warn("unlabelled documents written as empty", message)
        if holds != EVERYTHING:
            _count(document, counts)
        if links := document.relations + document.events:
            details = count_details(links)
            # Where the links are lost, so are their details.
            if "relations" in holds:
                counts.update(details)
            else:
                target.findings.count_left_out(details)
        yield document
    target.findings.count_left_out({kind: n for kind, n in counts.items() if kind not in holds})


def _count(document: Document, counts: Counter[str]) -> None:
    if document.id is not None:
        counts["document ids"] += 1
    if document.fields:
        counts["fields of documents"] += len(document.fields)
    if document.relations or document.events:
        counts.update(relations=len(document.relations), events=len(document.events))
    for mention in document.mentions:
        if mention.id is not None:
            counts["mention ids"] += 1
        if mention.score is not None:
            counts["scores"] += 1
        if mention.has_details:
            counts.update(count_details([mention]))
