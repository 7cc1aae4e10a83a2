"""Counts from the training data, kept in the vocabulary, which models see and archives hold.

A vocabulary keeps words and not their counts, so each count is spelt out: "37 nested".
"""

from collections import Counter
from collections.abc import Iterable

from allennlp.data import Vocabulary


def tally(counter: dict[str, dict[str, int]], name: str, keys: Iterable[str]) -> None:
    """Count the keys, while a vocabulary is being built from `counter`."""
    # The suffix asks AllenNLP for a namespace with no padding and no unknown word.
    counts, spelt = counter[f"{name}_key_labels"], counter[f"{name}_count_labels"]
    for key in keys:
        spelt.pop(f"{counts[key]} {key}", None)
        counts[key] += 1
        spelt[f"{counts[key]} {key}"] = 1


def tallies(vocab: Vocabulary, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for entry in vocab.get_token_to_index_vocabulary(f"{name}_count_labels"):
        count, key = entry.split(" ", 1)
        counts[key] += int(count)
    return counts
