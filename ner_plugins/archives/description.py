"""What a model knows besides its config, its vocabulary and its weights."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from ner_plugins.archives.rescoring import Rescoring
from ner_plugins.decoding.grid import MentionCounts

# It lies beside the vocabulary's files, which AllenNLP takes wherever the model goes.
DESCRIPTION_FILE = "description.json"


@dataclass(frozen=True)
class WordPieces:
    """A transformer's tokenizer, the ids of its marks, and how many pieces it reads at once."""

    tokenizer: dict[str, Any]
    opening: list[int]
    closing: list[int]
    unknown: int
    padding: int
    limit: int


@dataclass(frozen=True)
class TransformerDescription:
    name: str
    config: dict[str, Any]
    pieces: WordPieces


@dataclass(frozen=True)
class ElmoDescription:
    """Its options file, and the shape of each array in its weights file."""

    options: dict[str, Any]
    shapes: dict[str, list[int]]


@dataclass
class Description:
    """The counts are of the training data, and fine-tuning adds to them."""

    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    mentions: MentionCounts = field(default_factory=MentionCounts)
    # Digests of the contexts in which a mark ends no sentence; see `core/segmenter.py`.
    non_breaking: list[str] = field(default_factory=list)
    # Digests of the mentions that a discontinuous one might spell; see `decoding/shared_parts.py`.
    phrases: list[str] = field(default_factory=list)
    # How often each lexicon word matched within no longer one.
    lexicon_counts: dict[str, int] = field(default_factory=dict)
    transformer: TransformerDescription | None = None
    elmo: ElmoDescription | None = None
    # The threshold that a run chose for a span grid, before calibration.
    threshold: float | None = None
    rescoring: Rescoring = field(default_factory=Rescoring)

    def to_json(self) -> str:
        # In the order of their first use, the lexicon's words would spell out the training text.
        counts = dict(sorted(self.lexicon_counts.items()))
        return json.dumps(asdict(self) | {"lexicon_counts": counts})

    @classmethod
    def from_json(cls, text: str | bytes) -> Description:
        values = json.loads(text)
        values["mentions"] = MentionCounts(**values["mentions"])
        if transformer := values["transformer"]:
            pieces = WordPieces(**transformer.pop("pieces"))
            values["transformer"] = TransformerDescription(**transformer, pieces=pieces)
        if values["elmo"]:
            values["elmo"] = ElmoDescription(**values["elmo"])
        values["rescoring"] = Rescoring.from_dict(values.get("rescoring", {}))
        return cls(**values)
