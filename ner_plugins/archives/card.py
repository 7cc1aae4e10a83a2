"""A model's card: what someone who is handed the model should know of it."""

from datetime import date
from importlib.metadata import version
from typing import Any

from ner_plugins.archives.description import Description

# What only the run knew. An archive of format version 1 has none.
RUN_FILE = "run.json"

# In metrics.json and in that file: the codes and attributes that the model gives.
DETAILS_KEY = "details"

_BEST = "best_validation_"
_PACKAGES = ("ner-plugins", "allennlp", "torch")


def run_record(metrics: dict[str, Any]) -> dict[str, Any]:
    """`metrics` are those of a run's metrics.json."""
    scores = {
        key.removeprefix(_BEST): each for key, each in metrics.items() if key.startswith(_BEST)
    }
    scores.pop("loss", None)
    versions = {package: version(package) for package in _PACKAGES}
    record = {"held_out_scores": scores, "date": date.today().isoformat(), "versions": versions}
    return record | {DETAILS_KEY: metrics.get(DETAILS_KEY, {})}


def card_of(
    config: dict[str, Any], labels: list[str], description: Description, run: dict[str, Any]
) -> dict[str, Any]:
    counts = {
        "documents": description.documents,
        "sentences": description.sentences,
        "tokens": description.tokens,
        "mentions": description.mentions.total,
        "discontinuous_mentions": description.mentions.discontinuous,
    }
    encoder = description.transformer.name if description.transformer else None
    return {
        "model": config["model"].get("type"),
        "labels": sorted(labels),
        **run.get(DETAILS_KEY, {}),
        "encoder": "ELMo" if description.elmo else encoder,
        "training_data": {name: count for name, count in counts.items() if count},
        "held_out_scores": run.get("held_out_scores", {}),
        "date": run.get("date"),
        "versions": run.get("versions", {}),
    }
