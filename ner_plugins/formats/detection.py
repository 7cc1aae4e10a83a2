"""Telling a path's format: for an input from its content, and for an output from its name."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import OPENERS, PathLike, is_stream, is_tar, reading
from ner_plugins.formats.catalogue import TABLES, WRITABLE
from ner_plugins.formats.inception import is_in_project
from ner_plugins.formats.json_records import COLLECTION, read_records
from ner_plugins.formats.record_kinds import format_of_empty_record, format_of_record
from ner_plugins.formats.signatures import formats_of_lines
from ner_plugins.formats.source import Source, files_of, may_hold_data
from ner_plugins.formats.webanno import SIGNATURE as WEBANNO_SIGNATURE
from ner_plugins.formats.xml_files import root_name

# These names leave no doubt.
_SURE = {
    **dict.fromkeys((".conll", ".bio", ".iob", ".iob1", ".iob2"), "conll"),
    **dict.fromkeys((".bioes", ".iobes", ".bmes", ".bilou"), "conll"),
    **{".ann": "brat", ".inline": "inline", ".spacy": "spacy", ".csv": "csv"},
    **{".pubtator": "pubtator", ".xmi": "xmi", ".xlsx": "xlsx"},
}
# Several formats use these, so they settle only an output.
_USUAL = {".jsonl": "jsonl", ".ndjson": "jsonl", ".tsv": "conll", ".xml": "genia", ".bioc": "bioc"}
_FOR_WRITING = {
    ".json": ("label-studio", "huggingface", "w2ner", "bioc", "jsonl"),
    ".txt": ("conll", "inline", "pubtator", "text"),
}
_BY_XML_ROOT = {
    **{"set": "genia", "collection": "bioc", "XMI": "xmi", "deIdi2b2": "i2b2"},
    **dict.fromkeys(("annotations", "knowtator-project"), "knowtator"),
}
_OPTIONS_OF_TABLES = {"text_column", "id_column"}
_OPTIONS_OF_COLUMNS = {"tag_columns", "token_column"}
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\[\s*"|\]\s*\Z))')
_UIMA_JSON_START = re.compile(r'\s*\{\s*"%(?:HEADER|TYPES|FEATURE_STRUCTURES|VIEWS)"')
_EXPORT_AGAIN = "export it again as WebAnno TSV 3 or UIMA CAS XMI"
_SAMPLED_RECORDS, _SAMPLED_FILES = 1000, 20


def format_of(
    path: PathLike,
    option: str = "--from",
    writing: bool = False,
    encoding: str = "utf-8",
    options: Collection[str] = (),
) -> str:
    """`option` is how the caller's user names a format, and `options` are the reading options that
    they gave."""
    path = Path(path)
    if writing:
        return _output_format(path, option)
    if is_tar(path) and path.name.lower().startswith("genia"):
        return "genia"
    if path.is_dir() or (path.suffix.lower() == ".zip" and path.is_file()):
        formats = _formats_in_folder(Source(path, encoding), option, options)
    elif is_stream(path) or not path.exists():
        # A stream cannot be looked at twice, and a missing file is reported when it is read.
        formats = [_by_name(path) or ("jsonl" if is_stream(path) else _missing(path))]
    else:
        refuse_tar(path)
        formats = _formats_of_file(Source(path, encoding, name=PurePosixPath(path.name)), options)
    if len(formats) > 1:
        choice = f"{', '.join(formats[:-1])} or {formats[-1]}"
        raise InputError(f"could be read as {choice}; choose with {option}", path)
    return formats[0]


def output_format(path: PathLike, input_format: str) -> str:
    """Whoever gives a table and asks for a .tsv wants a table, and not CoNLL's columns."""
    if input_format in TABLES and _plain_name(Path(path)).suffix == ".tsv":
        return "tsv"
    if input_format == "bioc" and _plain_name(Path(path)).suffix in (".xml", ".json"):
        return "bioc"
    return format_of(path, "--to", writing=True)


def refuse_tar(path: Path) -> None:
    if is_tar(path):
        raise InputError("is a tar archive; unpack it and give the folder", path)


def _plain_name(path: PurePath) -> PurePath:
    is_packed = path.suffix.lower() in (*OPENERS, ".zip")
    return PurePath(path.stem.lower() if is_packed else path.name.lower())


def _by_name(path: Path) -> str | None:
    name = _plain_name(path)
    if name.stem.endswith(".bioc") and name.suffix in (".xml", ".json"):
        return "bioc"
    if format := (_SURE | _USUAL).get(name.suffix):
        return format
    if path.suffix.lower() == ".zip":
        return "brat"
    return "conll" if name.stem.endswith("conll") and name.suffix else None  # dev.conll.txt


def _missing(path: Path) -> str:
    with reading(path):
        path.stat()
    return "jsonl"


def _output_format(path: Path, option: str) -> str:
    if format := "brat" if path.is_dir() else _by_name(path):
        return format
    if is_stream(path):
        return "jsonl"
    if not path.suffix:
        return "brat"
    candidates = ", ".join(_FOR_WRITING.get(_plain_name(path).suffix, WRITABLE))
    raise InputError(f"its name does not settle its format; give {option}: {candidates}", path)


def _formats_in_folder(source: Source, option: str, options: Collection[str]) -> list[str]:
    with files_of(source) as everything:
        if not everything or any(map(_is_of_brat, everything)):
            return ["brat"]
        files = list(filter(may_hold_data, everything)) or everything
        suffixes: dict[str, list[Source]] = {}
        for file in files:
            suffixes.setdefault(file.plain_name.suffix.lower(), []).append(file)
        if format := _format_of_project(source, files):
            return [format]
        sample = [file for group in suffixes.values() for file in group[:_SAMPLED_FILES]]
        # An empty file, or one that is no text, fits none. Its reader will say so.
        found = {str(file.name): _formats_of_file(file, options, in_folder=True) for file in sample}
        found = {name: formats for name, formats in found.items() if formats} or {"": ["text"]}
    if agreed := set.intersection(*map(set, found.values())):
        return sorted(agreed)
    formats = {format for each in found.values() for format in each}
    # Texts and the corpus's own papers lie beside XML, and unlabelled records fit any tool's.
    if len(marked := formats.intersection(_BY_XML_ROOT.values())) == 1:
        return list(marked)
    if len(formats) == 2 and "doccano" in formats and formats & {"jsonl", "spacy-json"}:
        return ["doccano"]
    examples = {each[0]: name for name, each in found.items()}
    listed = ", ".join(f"{name} is {format}" for format, name in examples.items())
    remedy = f"give those of one format, or name the format of all with {option}"
    raise source.error(f"seems to hold several formats ({listed}); {remedy}")


def _format_of_project(source: Source, files: list[Source]) -> str | None:
    """Of an INCEpTION project. Another corpus may have a folder called annotation too."""
    for file in filter(is_in_project, files):
        suffix = file.name.suffix.lower()
        if suffix in (".xmi", ".zip"):
            return "xmi"
        if suffix == ".tsv" and file.head().lstrip().startswith(WEBANNO_SIGNATURE):
            return "webanno"
    if any(file.name.parts[0] == "annotation_ser" for file in files):
        raise source.error(f"is an INCEpTION project in a form that is not read; {_EXPORT_AGAIN}")
    return None


def _is_of_brat(file: Source) -> bool:
    return file.name.suffix.lower() == ".ann" or file.name.name == "annotation.conf"


def _formats_of_file(file: Source, options: Collection[str], in_folder: bool = False) -> list[str]:
    name = _plain_name(file.name)
    if name.suffix in _SURE:
        return [_SURE[name.suffix]]
    if name.suffix in (".xls", ".xlsm", ".ods", ".numbers"):
        raise file.error("is a kind of spreadsheet that is not read; save it as .xlsx or .csv")
    if name.suffix == ".txt" and not in_folder and file.path.with_suffix(".ann").is_file():
        return ["text" if "each_line" in options else "brat"]
    head = file.head()
    if in_folder and not head.strip():
        return []
    if "\0" in head and name.suffix != ".xml":
        if in_folder:
            return []
        raise file.error(f"is not {file.encoding} text; save it as UTF-8 or name its encoding")
    if _UIMA_JSON_START.match(head) and not in_folder:
        raise file.error(f"is UIMA CAS JSON, which is not read; {_EXPORT_AGAIN}")
    is_named_json = name.suffix in (".json", ".jsonl", ".ndjson")
    if is_named_json or _JSON_START.match(head):
        format = _format_of_records(file)
        if format or is_named_json:
            return [format or "jsonl"]
    if name.suffix in (".xml", ".bioc") or head.lstrip().startswith("<"):
        if format := _format_of_xml(file, head):
            return [format]
        if name.suffix == ".xml" and not in_folder:
            formats = ", ".join(dict.fromkeys(_BY_XML_ROOT.values()))
            cause = f"has <{root_name(file)}> at the top, as none of {formats} has"
            raise file.error(f"{cause}; convert it to one of them", 1)
    if "each_line" in options:
        return ["text"]
    if _OPTIONS_OF_TABLES.intersection(options):
        return ["tsv" if name.suffix == ".tsv" or "\t" in head else "csv"]
    is_columns = name.stem.endswith("conll") or bool(_OPTIONS_OF_COLUMNS.intersection(options))
    return formats_of_lines(head, name.suffix == ".tsv", is_columns)


def _format_of_records(file: Source) -> str | None:
    if COLLECTION.search(file.head()) and '"passages"' in file.head():
        return "bioc"
    likely = None
    # A fault is reported when the file is read, with its line.
    with suppress(InputError):
        for _, record in islice(read_records(file), _SAMPLED_RECORDS):
            if format := format_of_record(record):
                return format
            if likely in (None, "jsonl"):
                likely = format_of_empty_record(record) or "jsonl"
    return likely


def _format_of_xml(file: Source, head: str) -> str | None:
    if (root := root_name(file)) is None:
        return "genia" if file.plain_name.suffix.lower() == ".xml" else None  # which says why
    return _BY_XML_ROOT.get(root) or ("i2b2" if "<TEXT>" in head else None)
