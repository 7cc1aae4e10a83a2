"""A phrase that a document repeats mostly means the same each time, so its scores are pooled."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding.grid import is_unbroken

# Stored models depend on both. Below the first, a place is ruled out, whatever the others score.
LEAST_POOLED_SCORE = 0.01
_OWN_WEIGHT = 0.2


def phrase_at(words: Sequence[str], positions: Iterable[int]) -> tuple[str, ...]:
    return tuple(words[position].casefold() for position in positions)


def pooled(
    sentences: Sequence[Sequence[str]], candidates: Sequence[Predictions], documents: Sequence[int]
) -> list[Predictions]:
    """Each unbroken candidate's score moves toward the mean of its label and phrase in its
    document. `documents` has a number for each sentence."""
    rescored = list(map(list, candidates))
    places: defaultdict[Hashable, list[tuple[Predictions, int]]] = defaultdict(list)
    for words, own, document in zip(sentences, rescored, documents, strict=True):
        for index, (mention, score) in enumerate(own):
            if score >= LEAST_POOLED_SCORE and is_unbroken(mention):
                key = document, mention.label, phrase_at(words, mention.positions)
                places[key].append((own, index))
    for repeats in places.values():
        mean = fmean([own[index][1] for own, index in repeats])
        for own, index in repeats:
            mention, score = own[index]
            own[index] = mention, mean + _OWN_WEIGHT * (score - mean)
    return rescored
