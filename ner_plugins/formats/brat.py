"""brat standoff: NAME.txt with NAME.ann, side by side or in `text/` and `original/`."""

from collections.abc import Iterator
from dataclasses import replace
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.formats.brat_lines import AnnotationFile
from ner_plugins.formats.cadec_codes import TERMINOLOGIES, add_codes
from ner_plugins.formats.findings import PASSED_OVER
from ner_plugins.formats.quotations import annotated_document
from ner_plugins.formats.source import Source, files_of

_Name = tuple[str, ...]


class _Files(NamedTuple):
    id: str
    text: Source
    annotations: Source | None
    layers: dict[str, Source]  # by the name of their folder beside original/


def read(source: Source) -> Iterator[Document]:
    with files_of(source) as files:
        if len(files) == 1 and files[0].path == source.path:
            files = _with_partner(files[0])
        for id, text, annotations, layers in _grouped(source, files):
            if annotations is None:
                text.warn("texts without an .ann file", "has no .ann file, so it is unlabelled")
                yield Document(text.text(), id=id)
                continue
            lines = AnnotationFile(annotations)
            for folder, layer in layers.items():
                if folder in TERMINOLOGIES:
                    add_codes(lines, layer, TERMINOLOGIES[folder])
                else:
                    layer.warn(PASSED_OVER, "lies outside original/; it was not read")
            yield annotated_document(
                annotations,
                text.text(),
                lines.mentions,
                id=id,
                relations=lines.relations(),
                events=lines.events(),
            )


def _with_partner(file: Source) -> list[Source]:
    with file.binary():
        paths = [file.path.with_suffix(suffix) for suffix in (".txt", ".ann")]
    return [
        replace(file, path=path, name=PurePosixPath(path.name)) for path in paths if path.exists()
    ]


def _grouped(source: Source, files: list[Source]) -> list[_Files]:
    texts, annotations = (
        {
            (*file.name.parts[:-1], file.name.stem): file
            for file in files
            if file.name.suffix.lower() == suffix
        }
        for suffix in (".txt", ".ann")
    )
    if not annotations and not any(file.name.name == "annotation.conf" for file in files):
        raise source.error("holds no .ann files; check the path, or name the format with --from")
    # Each folder that holds both text/ and original/, whose other folders are further layers.
    roots = {root for name in texts for root in _folders_above(name, "text")} & {
        root for name in annotations for root in _folders_above(name, "original")
    }
    paired = {}
    layers: dict[_Name, dict[str, Source]] = {}
    for name, file in annotations.items():
        root = next((name[:depth] for depth in range(len(name)) if name[:depth] in roots), None)
        if root is not None and name not in texts:
            folder, name = name[len(root)], (*root, "text", *name[len(root) + 1 :])
            if folder != "original":
                layers.setdefault(name, {})[folder] = file
                continue
        if name not in texts:
            raise file.error(
                f"has no {name[-1]}.txt; put the text beside it, or give the folder that holds "
                "both text/ and original/"
            )
        paired[name] = file
    shared = len(commonprefix(list(roots)))
    grouped = []
    for name, text in texts.items():
        root = next((root for root in _folders_above(name, "text") if root in roots), None)
        if root is not None:
            id = "/".join(root[shared:] + name[len(root) + 1 :])
        elif roots and name not in paired:
            text.warn(PASSED_OVER, "lies outside text/ and has no .ann file; not read")
            continue
        else:
            id = "/".join(name)
        grouped.append(_Files(id, text, paired.get(name), layers.get(name, {})))
    return grouped


def _folders_above(name: _Name, folder: str) -> list[_Name]:
    return [name[:depth] for depth, part in enumerate(name[:-1]) if part == folder]
