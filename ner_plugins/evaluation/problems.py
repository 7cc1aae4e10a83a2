"""What is wrong with a set of annotated files. `check` lists it all, and `init` stops on some."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple


class Problem(NamedTuple):
    message: str
    prevents_training: bool


def label_problems(labels: Mapping[str, Collection[str]]) -> Iterator[Problem]:
    """`labels` are those of each input by its name, with the training data first."""
    (first, trained), *others = labels.items()
    for name, own in labels.items():
        if not own:
            yield Problem(f"{name} has no mentions", True)
    for name, own in others:
        if unseen := sorted(set(own).difference(trained)):
            message = f"{name} has labels that a model trained on {first} never sees: "
            yield Problem(message + ", ".join(unseen), len(unseen) == len(own))
    yield from respelt_labels(labels)


def respelt_labels(labels: Mapping[str, Collection[str]]) -> Iterator[Problem]:
    """Labels that differ only in case, or in blanks at their edges."""
    source_of = {label: name for name, own in reversed(list(labels.items())) for label in own}
    spellings: dict[str, str] = {}
    for label in sorted(source_of):
        if (other := spellings.setdefault(label.strip().casefold(), label)) != label:
            places = " and ".join(dict.fromkeys([source_of[other], source_of[label]]))
            yield Problem(
                f"{other!r} and {label!r} count as two labels, in {places}; spell them alike or, "
                "if they are two, rename one",
                True,
            )
