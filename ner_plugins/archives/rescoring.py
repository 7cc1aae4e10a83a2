"""What a run learnt besides weights: how far to trust its scores, and a list of terms."""

from dataclasses import dataclass, field
from typing import Any

from ner_plugins.evaluation.calibration import Calibration


@dataclass(frozen=True)
class TermTrust:
    """A term's group is its label in the list, or else its branch of an ontology, or else ""."""

    # The arguments of a `TermTable`, which holds no readable name.
    table: dict[str, Any]
    # For each group, the model's label for its matches, and the chance that one is right.
    labels: dict[str, str]
    chances: dict[str, float]
    # Hashes of the names that the annotated text shows to be mostly no mentions.
    refuted: list[int]
    # Whether a mention may lie within one of another label.
    nests: bool


@dataclass(frozen=True)
class Rescoring:
    calibration: Calibration | None = None
    terms: TermTrust | None = None
    # Hashes of the texts that a config names as validation data, where the run trained on them.
    trained_validation: list[int] = field(default_factory=list)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Rescoring:
        parts = {"calibration": Calibration, "terms": TermTrust}
        built = {key: kind(**values[key]) for key, kind in parts.items() if values.get(key)}
        return cls(**values | built)
