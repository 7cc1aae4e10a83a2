"""Which of a transformer's layers know most about the user's mentions. This loads torch.

For each layer, ridge regression predicts from a token's standardised vector whether the token
begins, lies in or ends a mention of each label. It is scored on text that it was not fitted to.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from allennlp.data import Vocabulary
from sklearn.metrics import average_precision_score

from ner_plugins.core.contexts import sample_of
from ner_plugins.core.passages import SegmentedText
from ner_plugins.modules.embedders.frozen_transformer import FrozenTransformer

_SAMPLE_TOKENS, _FOLDS = 5000, 4
# For each dimension. The vectors are many times wider than a small sample can pin down.
_PENALTY = 1.0


def layer_scores(name: str, depth: int, texts: Sequence[SegmentedText]) -> list[float]:
    """The average precision of each layer, from the first. Every text must have a mention."""
    sample = list(sample_of(texts, _SAMPLE_TOKENS))
    labels = sorted({mention.label for text in texts for mention in text.document.mentions})
    wanted = {text: _targets(text, labels) for text in {text for _, text, _ in sample}}
    targets = np.concatenate([wanted[text][at : at + len(each.words)] for each, text, at in sample])
    transformer = FrozenTransformer(Vocabulary(), list(range(1, depth + 1)), name)
    vectors = np.concatenate(transformer.layer_vectors([excerpt for excerpt, _, _ in sample]))
    if not targets.any():
        return [0.0] * depth
    guesses = (_held_out_guesses(vectors[:, layer], targets) for layer in range(depth))
    return [average_precision_score(targets.ravel(), each.ravel()) for each in guesses]


def best_layers(scores: Sequence[float]) -> list[int]:
    """The best two with one between them, as neighbours say much the same. They count from 1."""
    depth = len(scores)
    pairs = [[low, low + 2] for low in range(1, depth - 1)] or [list(range(1, depth + 1))]
    # Where the probe cannot tell, the middle is the safest.
    pairs.sort(key=lambda pair: abs(sum(pair) - depth - 2))
    return max(pairs, key=lambda pair: sum(scores[layer - 1] for layer in pair))


def _targets(text: SegmentedText, labels: list[str]) -> np.ndarray:
    targets = np.zeros((len(text.tokens), len(labels), 3), np.float32)
    for mention in text.document.mentions:
        if inside := list(text.tokens.positions(mention)):
            for role, positions in enumerate((inside[:1], inside, inside[-1:])):
                targets[positions, labels.index(mention.label), role] = 1
    return targets.reshape(len(targets), -1)


def _held_out_guesses(vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The folds are runs of tokens, so that few documents lie on both sides."""
    inputs = (vectors - vectors.mean(0)) / (vectors.std(0) + 1e-6)
    centred, width = targets - targets.mean(0), inputs.shape[1]
    edges = np.linspace(0, len(inputs), _FOLDS + 1).astype(int)
    folds = [(inputs[first:stop], centred[first:stop]) for first, stop in pairwise(edges)]
    products = [(x.T @ x, x.T @ y) for x, y in folds]
    gram, moments = map(sum, zip(*products, strict=True))
    gram += _PENALTY * width * np.eye(width, dtype=np.float32)
    guesses = [
        x @ np.linalg.solve(gram - own_gram, moments - own_moments)
        for (x, _), (own_gram, own_moments) in zip(folds, products, strict=True)
    ]
    return np.concatenate(guesses) + targets.mean(0)
