"""Small JSON values kept in the vocabulary, which is archived whatever the config says."""

import json
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary


def bundle(vocab: Vocabulary, name: str, value: dict[str, Any]) -> None:
    vocab.add_token_to_namespace(json.dumps(value), f"{name}_bundle")


def bundled(vocab: Vocabulary, name: str, remedy: str) -> dict[str, Any]:
    """The latest value. With none, no embedder had a `pretrained_file`, which is `remedy`."""
    latest = list(vocab.get_token_to_index_vocabulary(f"{name}_bundle"))[-1]
    if not latest.startswith("{"):
        raise ConfigurationError(f"the {name} embedder needs {remedy} as `pretrained_file`")
    return json.loads(latest)
