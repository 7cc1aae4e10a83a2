"""A config as short, commented Jsonnet that imports nothing."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

_WIDTH = 100
_FIRST = (
    *(
        "type",
        "train_data_path",
        "validation_data_path",
        "folds",
        "calibrate",
        "codes",
        "attributes",
    ),
    *("terms_data_path", "taught_data_path", "dataset_reader", "model", "trainer"),
)
_COMMENTS = {
    "folds": "Train on both files, and score by this many folds. With 0, the second is held out.",
    "calibrate": "Fit scores to held-out predictions, and choose a threshold if none is given.",
    "codes": "Link mentions to concepts, learning from the coded mentions and the terms.",
    "attributes": "Learn the attributes of the mentions, such as negation.",
    "terms_data_path": "Names to match. The run learns how far to trust them.",
    "taught_data_path": "The teacher's labels, which are trained on and never scored.",
    "dataset_reader": "How files become tokens. The archive keeps this for prediction.",
    "model": "Every option is in docs/configuration.md.",
    "model.encoder": "input_size is the sum of the embedders' widths.",
    "model.restyled_share": "Of training sentences, put in lower or upper case or unpunctuated.",
    "model.pretrained_file": "The archive whose weights training starts from.",
    "trainer": "AllenNLP trains on the first GPU if there is one; `cuda_device: -1` keeps the CPU.",
    "trainer.validation_metric": "The best epoch by this is kept, unless keep_last_epoch is on.",
    "trainer.num_epochs": "The learning rate falls to zero over this many.",
    "datasets_for_vocab_creation": "Validation text stays out of the vocabulary.",
    "type": "A progress bar and one line an epoch; the full log goes to out.log.",
}


def config_text(config: dict[str, Any], reasons: list[str]) -> str:
    notes = ["Written by `ner-plugins init`.", *reasons]
    # Wrapping also turns a line break in a user's file name into a space.
    header = [f"// {line}" for note in notes for line in textwrap.wrap(note, _WIDTH - 3)]
    return "\n".join([*header, "{", *_lines(config, "", "  "), "}", ""])


def _lines(section: dict[str, Any], path: str, indent: str) -> Iterator[str]:
    for key, value in _ordered(section):
        if comment := _COMMENTS.get(path + key):
            yield f"{indent}// {comment}"
        line = f"{indent}{_key(key)}: {_inline(value)},"
        if isinstance(value, dict) and len(line) > _WIDTH:
            yield f"{indent}{_key(key)}: {{"
            yield from _lines(value, f"{path}{key}.", indent + "  ")
            yield f"{indent}}},"
        else:
            yield line


def _ordered(section: dict[str, Any]) -> list[tuple[str, Any]]:
    keys = [key for key in _FIRST if key in section]
    keys += [key for key in section if key not in _FIRST]
    return [(key, section[key]) for key in keys if section[key] is not None]


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)}: {_inline(v)}" for k, v in _ordered(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _key(key: str) -> str:
    return key if re.fullmatch("[a-z_]+", key) else json.dumps(key)
