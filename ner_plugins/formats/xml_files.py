"""Reading XML from strangers: no entity is expanded, and nothing is fetched."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from lxml import etree
from lxml.etree import _Element as Element

from ner_plugins.core.errors import InputError
from ner_plugins.formats.json_records import as_integer
from ner_plugins.formats.source import Source

# Of what is held at once: a file that is read whole, or one document of a collection.
MAX_MEGABYTES = 200

_CHUNK = 1 << 16


def root_name(source: Source) -> str | None:
    """None where the file is not XML."""
    return None if (root := opening_tag(source)) is None else local_name(root)


def opening_tag(source: Source) -> Element | None:
    """The root with its attributes, from the start of the file alone."""
    with _chunks(source, None) as chunks:
        try:
            return _start_of(next(chunks, b""), source)
        except etree.XMLSyntaxError:
            return None


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def whole_tree(source: Source, file: IO[bytes] | None = None) -> Element:
    """The root of this file, or of `file` where a tar holds it."""
    [root] = _parsed(source, file, depth=0)
    return root


def top_elements(source: Source, in_one_piece: bool = False) -> Iterator[Element]:
    """The root's children, each forgotten once it is used. The size limit is on each of them, or
    with `in_one_piece` on the file."""
    return _parsed(source, None, depth=1, in_one_piece=in_one_piece)


def _parsed(
    source: Source, file: IO[bytes] | None, depth: int, in_one_piece: bool = False
) -> Iterator[Element]:
    parser, root, held = None, None, 0
    with _chunks(source, file) as chunks:
        try:
            for chunk in chunks:
                if (held := held + len(chunk)) > MAX_MEGABYTES * 10**6:
                    what = "has a document of over" if depth and not in_one_piece else "has over"
                    raise source.error(f"{what} {MAX_MEGABYTES} MB, which is the limit; split it")
                parser = parser or _parser_after_checks(chunk, source)
                parser.feed(chunk)
                for _, element in parser.read_events():
                    root = element if root is None else root
                if depth and root is not None and len(finished := root[:-1]) > 0:
                    _refuse_entities(root, source)
                    yield from finished
                    del finished, root[:-1]
                    held = held if in_one_piece else 0
            root = (parser or _parser(source)).close()
        except etree.XMLSyntaxError as error:
            cause = f"is not well-formed XML ({error.msg})"
            line = error.lineno or None  # An empty file has line 0.
            raise source.error(f"{cause}; mend it, or name its encoding", line) from None
    _refuse_entities(root, source)
    yield from root if depth else [root]


@contextmanager
def _chunks(source: Source, file: IO[bytes] | None) -> Iterator[Iterator[bytes]]:
    """XML declares its own encoding; one that the user names overrules it."""
    if source.encoding == "utf-8":
        with source.binary(file) as raw:
            yield iter(partial(raw.read, _CHUNK), b"")
    else:
        with source.opened(file=file) as text:
            yield (chunk.encode() for chunk in iter(partial(text.read, _CHUNK), ""))


def _parser(source: Source, **settings: Any) -> Any:
    return etree.XMLPullParser(
        encoding=None if source.encoding == "utf-8" else "utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        **settings,
    )


def _start_of(chunk: bytes, source: Source) -> Element | None:
    """The root, parsed no further than its opening tag."""
    parser = _parser(source, events=("start",))
    for start in range(0, len(chunk), 16):
        parser.feed(chunk[start : start + 16])
        for _, root in parser.read_events():
            return root
    return None


def _parser_after_checks(first_chunk: bytes, source: Source) -> Any:
    if (root := _start_of(first_chunk, source)) is None:
        raise source.error("is not XML, or has no element near its start; check the file")
    declarations = root.getroottree().docinfo.internalDTD
    for entity in declarations.entities() if declarations else ():
        raise _entity_error(entity.name, source, None)
    # Without huge_tree, a text may have only 10 MB. It is safe now that entities are ruled out.
    return _parser(source, huge_tree=True, events=("start",), tag=root.tag)


def _refuse_entities(root: Element, source: Source) -> None:
    for entity in root.iter(etree.Entity):
        raise _entity_error(entity.name, source, entity.sourceline)


def _entity_error(name: str, source: Source, line: int | None) -> InputError:
    cause = f"has the entity &{name};, and entities are never expanded"
    return source.error(f"{cause}; write its text in its place", line)


def require_root(root: Element, source: Source, *names: str) -> None:
    if local_name(root) not in names:
        cause = f"has <{local_name(root)}> at the top, where this format has <{names[0]}>"
        raise source.error(f"{cause}; check the file and --from", root.sourceline)


def offset_of(element: Element, name: str, source: Source, default: str | None = None) -> int:
    try:
        return as_integer(element.get(name, default))
    except InputError as error:
        message = f"in <{local_name(element)} {name}>, {error.message}"
        raise source.error(message, element.sourceline) from None


def xml_files(source: Source, files: list[Source]) -> list[Source]:
    """The file itself, or those of a folder that are named as XML."""
    return [
        file
        for file in files
        if file.path == source.path or file.plain_name.suffix.lower() in (".xml", ".xmi")
    ]
