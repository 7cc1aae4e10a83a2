"""CoNLL columns: a token and its tags on each line, and a blank line after each sentence."""

from collections.abc import Iterable, Iterator, Sequence

from ner_plugins.core.document import Document
from ner_plugins.decoding.tags import SCHEMES, Run, encode_tags
from ner_plugins.formats.columns import ColumnFile, DocumentStart
from ner_plugins.formats.source import Source
from ner_plugins.formats.tag_columns import layers_of
from ner_plugins.formats.target import Target
from ner_plugins.formats.token_layout import detect_layout
from ner_plugins.formats.tokenized import Sentence, joined_document, split_document


def read(
    source: Source,
    token_column: int | None = None,
    tag_columns: Sequence[int] | None = None,
    position_digits: bool | None = None,
) -> Iterator[Document]:
    """A document for each marker, and for each sentence that no marker precedes."""
    file = ColumnFile(source)
    if file.sample and file.width == 1:
        row, line = file.first_row()
        raise source.error(
            f"{row!r} has no tag column; part tokens from tags with a tab or a space, or name "
            "another format with --from",
            line,
        )
    options = token_column, tag_columns, position_digits
    layout, start = None, None
    sentences: list[Sentence] = []
    for part in file.parts:
        if isinstance(part, DocumentStart):
            if start is not None:
                yield joined_document(source, sentences, start.id)
            start, sentences = part, []
            continue
        layout = layout or detect_layout(source, file.sample or [part], file.heading, *options)
        if start is None:
            yield joined_document(source, [layout.sentence(source, part)])
        else:
            sentences.append(layout.sentence(source, part))
    if start is not None:
        yield joined_document(source, sentences, start.id)


def write(
    documents: Iterable[Document], target: Target, scheme: str | None = None, tokens: str = "words"
) -> None:
    """Nested mentions take further columns, as many as the deepest nesting in the file needs."""
    named = [suffix[1:].upper() for suffix in target.path.suffixes]
    scheme = scheme or next((name for name in named if name in SCHEMES), "BIO")
    depths = {1}

    def pieces() -> Iterator[tuple[str, int]]:
        for rows, depth in _pieces(documents, target, scheme, tokens):
            depths.add(depth)
            yield rows, depth

    with target.spooled(pieces()) as spool, target.opened() as file:
        widest = max(depths)
        for rows, depth in spool:
            if depth:
                rows = rows.replace("\n", "\tO" * (widest - depth) + "\n") + "\n"
            file.write(rows)


def _pieces(
    documents: Iterable[Document], target: Target, scheme: str, tokens: str
) -> Iterator[tuple[str, int]]:
    """Runs of lines, each with its number of tag columns."""
    marking = False
    for document in documents:
        sentences = list(split_document(document, target.continuous(document), target, tokens))
        # After one marker every document needs its own, or it would join the one before.
        marking = marking or document.id is not None or len(sentences) != 1
        if document.id is not None and (id := " ".join(str(document.id).split())):
            yield f"# newdoc id = {id}\n", 0
        elif marking:
            yield "-DOCSTART-\tO\n", 1
        for words, mentions, *_ in sentences:
            runs = [Run(target.label(label), *spans[0]) for label, spans in mentions or ()]
            layers = [encode_tags(layer, len(words), scheme) for layer in layers_of(runs)]
            yield "\n".join(map("\t".join, zip(words, *layers, strict=True))) + "\n", len(layers)
