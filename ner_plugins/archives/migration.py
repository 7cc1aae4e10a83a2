"""Converting the archives of earlier releases as they load. No other module knows of versions.

Version 1 read text as it was written, in a file's own tokens if it had any, and ended a sentence
at every line break. It kept its description in the vocabulary, and paths in its config.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from ner_plugins.archives.description import (
    DESCRIPTION_FILE,
    Description,
    ElmoDescription,
    TransformerDescription,
    WordPieces,
)
from ner_plugins.core.errors import InputError
from ner_plugins.decoding.grid import OVERLAPS, MentionCounts

# Raise this when an earlier release would misread an archive.
FORMAT_VERSION = 2
VERSION_FILE = "ner_plugins.json"

_VERSION_1_READERS = ("mentions", "cadec", "chinese_lexicon")
_VERSION_1_READING = {"normalise": False, "sentences": "lines", "split_given_tokens": False}
VERSION_1_NAMESPACES = (
    *("shape_key_labels", "shape_count_labels", "lexicon_key_labels", "lexicon_count_labels"),
    *("transformer_bundle", "elmo_bundle"),
)


def version_record() -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION}).encode()


def migrate_config(config: dict[str, Any], folder: Path) -> None:
    """Bring the config of an unpacked archive or a run up to date, in place."""
    if _version_of(folder) > 1:
        return
    for key in ("dataset_reader", "validation_dataset_reader"):
        reader = config.get(key)
        reader = {"type": reader} if isinstance(reader, str) else reader
        if reader and reader.get("type") in _VERSION_1_READERS:
            config[key] = _VERSION_1_READING | reader


def _version_of(folder: Path) -> int:
    if not (folder / VERSION_FILE).exists():  # A run's folder, or a model of another plugin.
        return FORMAT_VERSION if (folder / "vocabulary" / DESCRIPTION_FILE).exists() else 1
    version = json.loads((folder / VERSION_FILE).read_bytes())["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"the archive has format version {version}, and this ner-plugins reads up to "
            f"{FORMAT_VERSION}; upgrade ner-plugins"
        )
    return version


def description_in_vocabulary(
    namespaces: Collection[str], tokens_of: Callable[[str], Iterable[str]]
) -> Description | None:
    """What version 1 kept in `VERSION_1_NAMESPACES`, or None if these are not there."""
    if not any(name in namespaces for name in VERSION_1_NAMESPACES):
        return None

    def counts(name: str) -> Counter[str]:
        """Each was spelt out as a token, such as "37 nested"."""
        totals: Counter[str] = Counter()
        for entry in tokens_of(name) if name in namespaces else ():
            count, key = entry.split(" ", 1)
            totals[key] += int(count)
        return totals

    def latest_json(name: str) -> dict[str, Any] | None:
        return json.loads(list(tokens_of(name))[-1]) if name in namespaces else None

    shapes = counts("shape_count_labels")
    mentions = MentionCounts(
        total=shapes["mention"],
        widest=max((int(key.split()[1]) for key in shapes if key.startswith("width ")), default=1),
        discontinuous=shapes["discontinuous"],
        # One discontinuous mention gave every label the channels for parts.
        discontinuous_labels=sorted(tokens_of("labels")) if shapes["discontinuous"] else [],
        overlaps={kind: shapes[kind] for kind in OVERLAPS if shapes[kind]},
    )
    description = Description(
        mentions=mentions, lexicon_counts=dict(counts("lexicon_count_labels"))
    )
    if stored := latest_json("transformer_bundle"):
        config = stored.pop("config")
        name = config["model_type"]
        description.transformer = TransformerDescription(name, config, WordPieces(**stored))
    if stored := latest_json("elmo_bundle"):
        description.elmo = ElmoDescription(**stored)
    return description
