"""Which pretrained transformer suits a text, and whether a named one can serve."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError

AUTO = "auto"
ENGLISH, CHINESE, OTHER_LANGUAGE = "English", "Chinese", "not clearly English or Chinese"
ENCODERS = {
    ENGLISH: "sentence-transformers/all-mpnet-base-v2",
    CHINESE: "google-bert/bert-base-chinese",
    OTHER_LANGUAGE: "FacebookAI/xlm-roberta-base",
}

# These make up a tenth or more of English prose, and few other languages use more than one.
_ENGLISH_WORDS = frozenset({"the", "and", "of", "to", "with", "that", "for", "was", "it", "this"})
_LEAST_ENGLISH_SHARE = 0.04
_WORD = regex.compile(r"[\p{L}\p{M}\p{Cf}]+")
# Fewer pieces than this leave no room for a window between a transformer's marks.
_SHORTEST_LENGTH_LIMIT = 16


class Encoder(NamedTuple):
    source: str
    width: int
    depth: int


def is_english(documents: Sequence[Document]) -> bool:
    words = [word for each in documents for word in _WORD.findall(each.text.lower())]
    return sum(word in _ENGLISH_WORDS for word in words) > _LEAST_ENGLISH_SHARE * len(words)


def checked_encoder(name: str) -> Encoder:
    """This reads the transformer's config, and not yet its weights."""
    from transformers import AutoConfig

    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--encoder {name!r} is no transformer that loads here. {error}") from None
    advice = "take an encoder such as BERT, RoBERTa or MPNet"
    if config.is_encoder_decoder:
        raise InputError(f"--encoder {name!r} is an encoder with a decoder; {advice}")
    if (getattr(config, "max_position_embeddings", None) or 0) < _SHORTEST_LENGTH_LIMIT:
        raise InputError(f"--encoder {name!r} does not say how much text it can read; {advice}")
    source = str(Path(name).resolve()) if Path(name).is_dir() else name
    return Encoder(source, config.hidden_size, config.num_hidden_layers)
