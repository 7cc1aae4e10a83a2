"""brat standoff: NAME.txt with NAME.ann, side by side or in `text/` and `original/`."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from os.path import commonprefix
from pathlib import Path, PurePosixPath

from ner_plugins.core.document import Document, Mention, Span
from ner_plugins.core.files import MAX_DIGITS
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.source import Source, files_of
from ner_plugins.formats.target import Target

_PAIR = rf"\d{{1,{MAX_DIGITS}}} +\d{{1,{MAX_DIGITS}}}"
_TEXT_BOUND = re.compile(
    rf"T\S*\s+(?P<label>[^\t]+?)\s+(?P<spans>{_PAIR}(?: *; *{_PAIR})*)"
    r"(?: *\t(?P<quotation>.*)| +(?P<spaced>[^;\s].*)| *)",
    re.ASCII,
)
# Relations, events, attributes, normalisations, notes and equivalences mark no text.
_OTHER_KIND = re.compile(r"\s*(?:[REAMN]\d\S*\s|[REAMN]\S*\t|#|\*\s|\x1a?$)")
_ONE_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f<>:"\\|?*]|(?<![^/])[./]|/$')
_LONGEST_NAME = 200  # bytes; file systems allow 255


def read(source: Source) -> Iterator[Document]:
    with files_of(source) as files:
        if len(files) == 1 and files[0].path == source.path:
            files = _with_partner(files[0])
        for id, text, annotations in _pairs(source, files):
            if annotations is None:
                text.warn("texts without an .ann file", "has no .ann file, so it has no mentions")
                document = Document(text.text())
            else:
                document = annotated_document(annotations, text.text(), _annotations(annotations))
            document.id = id
            yield document


def _with_partner(file: Source) -> list[Source]:
    with file.binary():
        paths = [file.path.with_suffix(suffix) for suffix in (".txt", ".ann")]
    return [
        Source(path, file.encoding, file.findings, PurePosixPath(path.name))
        for path in paths
        if path.exists()
    ]


def _pairs(source: Source, files: list[Source]) -> list[tuple[str, Source, Source | None]]:
    """Each document's id, text file and annotation file."""
    texts, annotations = (
        {
            (*file.name.parts[:-1], file.name.stem): file
            for file in files
            if file.name.suffix.lower() == suffix
        }
        for suffix in (".txt", ".ann")
    )
    if not annotations:
        raise source.error("holds no .ann files; check the path, or name the format with --from")
    # Each folder that holds both text/ and original/, whose other folders are further layers.
    roots = {root for name in texts for root in _folders_above(name, "text")} & {
        root for name in annotations for root in _folders_above(name, "original")
    }
    paired = {}
    for name, file in annotations.items():
        root = next((name[:depth] for depth in range(len(name)) if name[:depth] in roots), None)
        if root is not None and name not in texts:
            if name[len(root)] != "original":
                continue
            name = (*root, "text", *name[len(root) + 1 :])
        if name not in texts:
            raise file.error(
                f"has no {name[-1]}.txt; put the text beside it, or give the folder that holds "
                "both text/ and original/"
            )
        paired[name] = file
    shared = len(commonprefix(list(roots)))
    pairs = []
    for name, text in texts.items():
        root = next((root for root in _folders_above(name, "text") if root in roots), None)
        if root is not None:
            id = "/".join(root[shared:] + name[len(root) + 1 :])
        elif roots and name not in paired:
            text.warn("files passed over", "lies outside text/ and has no .ann file; not read")
            continue
        else:
            id = "/".join(name)
        pairs.append((id, text, paired.get(name)))
    return pairs


def _folders_above(name: tuple[str, ...], folder: str) -> list[tuple[str, ...]]:
    return [name[:depth] for depth, part in enumerate(name[:-1]) if part == folder]


def _annotations(file: Source) -> list[Annotation]:
    annotations = []
    for number, line in file.lines():
        if match := _TEXT_BOUND.fullmatch(line.lstrip()):
            offsets = list(map(int, match["spans"].replace(";", " ").split()))
            spans = tuple(zip(offsets[::2], offsets[1::2], strict=True))
            quotation = (match["quotation"] or match["spaced"] or "").strip()
            annotations.append(Annotation(match["label"], spans, quotation, line=number))
        elif _OTHER_KIND.match(line):
            continue
        elif annotations and "\t" not in line and _is_cut_short(annotations[-1]):
            # Converters often quote a mention with its line break.
            annotations[-1] = annotations[-1]._replace(
                quotation=f"{annotations[-1].quotation}\n{line}"
            )
        else:
            raise file.error(
                f"{line[:60]!r} is not a brat annotation; write an id, a tab, "
                "'LABEL START END', a tab and the text",
                number,
            )
    return annotations


def _is_cut_short(annotation: Annotation) -> bool:
    return len(annotation.quotation or "") < sum(end - start for start, end in annotation.spans)


def write(documents: Iterable[Document], target: Target) -> None:
    target.scratch.mkdir()
    labels: set[str] = set()
    for number, document in enumerate(documents, 1):
        rows: list[str] = []
        for mention in document.mentions:
            if spans := _single_lines(mention, document.text, target):
                labels.add(label := target.label(mention.label))
                offsets = ";".join(f"{start} {end}" for start, end in spans)
                quotation = Mention(label, spans).text_in(document.text)
                rows.append(f"T{len(rows) + 1}\t{label} {offsets}\t{quotation}\n")
        stem = _free_stem(f"{number:08}" if document.id is None else str(document.id), target)
        Path(f"{stem}.txt").write_bytes(document.text.encode())
        Path(f"{stem}.ann").write_bytes("".join(rows).encode())
    # brat marks as errors the labels and overlaps that its configuration does not declare.
    overlaps = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    sections = ["[entities]", *sorted(labels), "[relations]", overlaps, "[events]", "[attributes]"]
    (target.scratch / "annotation.conf").write_bytes("\n".join([*sections, ""]).encode())


def _single_lines(mention: Mention, text: str, target: Target) -> tuple[Span, ...]:
    """A quotation must fit on its line, so a mention over a line break becomes fragments."""
    spans = tuple(
        match.span() for span in mention.spans for match in _ONE_LINE.finditer(text, *span)
    )
    if not spans:
        target.leave_out(mention.label, mention.text_in(text), "it is only a line break")
    elif (spans[0][0], spans[-1][1]) != (mention.start, mention.end):
        target.note_trimmed(mention, text)
    return spans


def _free_stem(id: str, target: Target) -> Path:
    """A path for the id that stays inside the folder and overwrites no other document."""
    name = _UNSAFE_IN_NAME.sub("_", id).encode()[:_LONGEST_NAME].decode(errors="ignore") or "_"
    if name.startswith("/") or name.endswith("/"):
        name = name.replace("/", "_")
    stem = target.scratch / name
    # Counting on from the renamings so far keeps many equal ids from taking quadratic time.
    suffixes = count(target.findings["documents renamed"] + 2)
    while Path(f"{stem}.txt").exists():
        stem = target.scratch / f"{name}-{next(suffixes)}"
    if (written := stem.relative_to(target.scratch).as_posix()) != id:
        target.warn("documents renamed", f"the document {id!r} was written as {written}.txt")
    stem.parent.mkdir(parents=True, exist_ok=True)
    return stem
