"""CoNLL columns: a token and its tags on each line, and a blank line after each sentence."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import SCHEMES, Run, decode_tags, encode_tags, is_tag
from ner_plugins.formats.conll_layout import (
    DIGITS,
    Block,
    DocumentStart,
    Layout,
    blocks,
    detect_layout,
)
from ner_plugins.formats.findings import REPAIRED_TAGS
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import Sentence, joined_document, split_document

_SAMPLED_SENTENCES = 1000
_SPREADSHEET_QUOTED = {'""""': '"', '","': ","}


def read(
    source: Source,
    token_column: int | None = None,
    tag_columns: Sequence[int] | None = None,
    position_digits: bool | None = None,
) -> Iterator[Document]:
    """A document for each marker, and for each sentence that no marker precedes."""
    parts = blocks(source)
    head = list(islice(parts, _SAMPLED_SENTENCES))
    layout, start = None, None
    sentences: list[Sentence] = []
    for part in chain(head, parts):
        if isinstance(part, DocumentStart):
            if start is not None:
                yield joined_document(source, sentences, start.id)
            start, sentences = part, []
            continue
        if layout is None:
            sample = [block for block in head if isinstance(block, Block)] or [part]
            layout = detect_layout(source, sample, token_column, tag_columns, position_digits)
        sentence = _sentence(source, part, layout)
        if start is None:
            yield joined_document(source, [sentence])
        else:
            sentences.append(sentence)
    if start is not None:
        yield joined_document(source, sentences, start.id)


def _sentence(source: Source, block: Block, layout: Layout) -> Sentence:
    columns = layout.columns(source, block)
    words: Sequence[str] = columns[layout.token_column]
    if layout.position_digits:
        words = [word[0] + word[1:].rstrip(DIGITS) for word in words]
    if not _SPREADSHEET_QUOTED.keys().isdisjoint(words):
        message = "a comma or quotation mark was read without the quotes that a spreadsheet adds"
        source.warn("sentences with quoted tokens", message, block.numbers[0])
        words = [_SPREADSHEET_QUOTED.get(word, word) for word in words]
    mentions = []
    for column, scheme in layout.schemes.items():
        tags = columns[column]
        if tags.count("O") == len(tags):
            continue
        try:
            runs, broken = decode_tags(tags, scheme)
        except InputError as error:
            line = next(n for n, tag in zip(block.numbers, tags, strict=True) if not is_tag(tag))
            remedy = "or name the right column with --tag-columns"
            raise source.error(f"{error.message}, {remedy}", line) from None
        mentions += [(label, ((first, stop),)) for label, first, stop in runs]
        for position in broken:
            source.warn(
                REPAIRED_TAGS,
                f"{tags[position]} belongs to a mention that lacks its opening or closing tag; "
                "the tagged tokens were kept as a mention",
                block.numbers[position],
            )
    return Sentence(words, mentions, block.numbers[0])


def write(
    documents: Iterable[Document], target: Target, scheme: str | None = None, tokens: str = "words"
) -> None:
    """Nested mentions take further columns, as many as the deepest nesting in the file needs."""
    named = [suffix[1:].upper() for suffix in target.path.suffixes]
    scheme = scheme or next((name for name in named if name in SCHEMES), "BIO")
    # The number of columns is known only at the end, so the rows wait on disk.
    with tempfile.TemporaryFile(dir=target.scratch.parent) as spool:
        pieces, widest = 0, 1
        for piece in _pieces(documents, target, scheme, tokens):
            pickle.dump(piece, spool)
            pieces, widest = pieces + 1, max(widest, piece[1])
        spool.seek(0)
        with target.opened() as file:
            for _ in range(pieces):
                rows, depth = pickle.load(spool)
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
        for words, mentions, _ in sentences:
            runs = [Run(target.label(label), *spans[0]) for label, spans in mentions]
            layers = [encode_tags(layer, len(words), scheme) for layer in _layers(runs)]
            yield "\n".join(map("\t".join, zip(words, *layers, strict=True))) + "\n", len(layers)


def _layers(runs: list[Run]) -> list[list[Run]]:
    """The fewest layers without overlap, outer mentions first."""
    layers: list[list[Run]] = [[]]
    for run in sorted(runs, key=lambda run: (run.first, -run.stop)):
        for layer in layers:
            if not layer or layer[-1].stop <= run.first:
                layer.append(run)
                break
        else:
            layers.append([run])
    return layers
