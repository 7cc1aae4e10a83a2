"""Mentions given by character offsets, checked against the text that they quote."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ner_plugins.core.document import NOTHING, Document, Mention, Span
from ner_plugins.core.errors import InputError
from ner_plugins.formats.findings import STALE
from ner_plugins.formats.offsets import CODE_POINTS, Counting, other_countings, translate
from ner_plugins.formats.source import Source

# With this many disagreements, and most of a document's, the text is not the annotated one.
_TOO_MANY_DISAGREEMENTS = 3


class Annotation(NamedTuple):
    """A mention as its file gives it: the offsets are not yet known to count code points."""

    label: str
    spans: tuple[Span, ...]
    quotation: str | None = None
    score: float | None = None
    line: int | None = None
    details: Mapping[str, Any] = NOTHING  # further arguments of `Mention`, such as its id


def annotated_document(
    source: Source,
    text: str,
    annotations: Sequence[Annotation] | None,
    line: int | None = None,
    **parts: Any,
) -> Document:
    """None stands for unlabelled. `parts` are further arguments of `Document`."""
    if annotations is None:
        return _without_loose_links(source, Document(text, **parts))
    if source.counting == CODE_POINTS and not stale_among(text, annotations):
        return _without_loose_links(source, _document(source, text, annotations, line, parts))
    return checked_document(source, text, recounted(source, text, annotations, line), line, **parts)


def recounted(
    source: Source, text: str, annotations: Sequence[Annotation], line: int | None
) -> Sequence[Annotation]:
    """The annotations in code points, where their quotations prove that they count otherwise."""
    stale = stale_among(text, annotations)
    if stale or source.counting != CODE_POINTS:
        return _best_counted(source, text, annotations, stale, line)
    return annotations


def checked_document(
    source: Source, text: str, annotations: Sequence[Annotation], line: int | None, **parts: Any
) -> Document:
    """The document of annotations that count code points."""
    document = _document(source, text, annotations, line, parts)
    if stale := stale_among(text, annotations):
        _report(source, text, annotations, stale, line)
    return _without_loose_links(source, document)


def _document(
    source: Source,
    text: str,
    annotations: Sequence[Annotation],
    line: int | None,
    parts: dict[str, Any],
) -> Document:
    mentions = [
        Mention(label, spans, score, **details) if details else Mention(label, spans, score)
        for label, spans, _, score, _, details in annotations
    ]
    try:
        document = Document(text, mentions, **parts)
    except InputError:
        for mention, annotation in zip(mentions, annotations, strict=True):
            try:
                Document(text, [mention])
            except InputError as error:
                raise error.at(source.path, annotation.line or line) from None
        raise
    source.note_duplicates(len(mentions) - len(document.mentions), line)
    return document


def _without_loose_links(source: Source, document: Document) -> Document:
    if document.relations or document.events:
        for kind, count in document.drop_loose_links().items():
            message = f"left out {count} of the {kind}, which point at no annotation that was read"
            source.warn(f"{kind} left out", message)
            source.findings[f"{kind} left out"] += count - 1
    return document


def stale_among(text: str, annotations: Sequence[Annotation]) -> set[int]:
    return {
        index
        for index, (_, spans, quotation, _, _, _) in enumerate(annotations)
        if quotation and not _agrees(text, spans, quotation)
    }


def _agrees(text: str, spans: tuple[Span, ...], quotation: str) -> bool:
    if len(spans) == 1 and text[spans[0][0] : spans[0][1]] == quotation:
        return spans[0][1] <= len(text)
    # Tools differ on the white space between fragments; Label Studio escapes line breaks.
    quoted = {_bare(each) for each in (quotation, quotation.replace("\\n", ""))}
    return all(end <= len(text) for _, end in spans) and any(
        _bare("".join([text[start:end] for start, end in order])) in quoted
        for order in (spans, sorted(spans))
    )


def _bare(text: str) -> str:
    return unicodedata.normalize("NFC", "".join(text.split()))


def _best_counted(
    source: Source, text: str, annotations: Sequence[Annotation], stale: set[int], line: int | None
) -> Sequence[Annotation]:
    """Adopt the counting that mends the most quotations while it breaks none."""
    known = _in_code_points(text, annotations, source.counting)
    if known is not None and not stale_among(text, known):
        return known
    best, proved, fewest = annotations, source.counting, len(stale)
    for counting in other_countings(text):
        if not fewest:
            break
        if (candidate := _in_code_points(text, annotations, counting)) is not None:
            left = stale_among(text, candidate)
            if left < stale and len(left) < fewest:
                best, proved, fewest = candidate, counting, len(left)
    if proved != source.counting:
        source.counting = proved
        message = f"the quoted text shows that offsets count {proved}; they were read that way"
        source.warn("changes in the counting of offsets", message, line)
    return best


def _in_code_points(
    text: str, annotations: Sequence[Annotation], counting: Counting
) -> Sequence[Annotation] | None:
    if counting == CODE_POINTS or not annotations:
        return annotations
    positions = counting.positions(text)
    translated = []
    for annotation in annotations:
        if (spans := translate(annotation.spans, positions)) is None:
            return None
        translated.append(annotation._replace(spans=spans))
    return translated


def _report(
    source: Source, text: str, annotations: Sequence[Annotation], stale: set[int], line: int | None
) -> None:
    for index in sorted(stale):
        label, spans, quotation, _, own_line, _ = annotations[index]
        found = Mention(label, spans).text_in(text)
        cause = f"a {label!r} mention quotes {quotation!r}, but its offsets give {found!r}"
        if len(stale) >= _TOO_MANY_DISAGREEMENTS and len(stale) * 2 > len(annotations):
            raise source.error(
                f"{cause}, and {len(stale) - 1} more of its document disagree too; restore the "
                "text that was annotated, or correct the offsets",
                own_line or line,
            )
        source.warn(STALE, f"{cause}; the offsets were kept", own_line or line)
