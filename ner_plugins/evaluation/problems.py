"""What is wrong with a set of annotated files. `check` lists it all, and `init` stops on some."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from ner_plugins.core.document import Document

_HALF_CHARACTER = regex.compile(r"\p{Cs}")
_WITHIN_CASED_WORD = regex.compile(r"(?<=\p{Cased})(?=\p{Cased})")


class Problem(NamedTuple):
    message: str
    prevents_training: bool


def label_problems(labels: Mapping[str, Collection[str]]) -> Iterator[Problem]:
    """`labels` are those of each input by its name, with the training data first."""
    (first, trained), *others = labels.items()
    for name, own in labels.items():
        if not own:
            yield Problem(f"{name} has no mentions", True)
        for label in sorted(filter(_HALF_CHARACTER.search, own)):
            yield Problem(f"the label {label!r} of {name} has half a character; rename it", True)
    for name, own in others:
        if unseen := sorted(set(own).difference(trained)):
            message = f"{name} has labels that a model trained on {first} never sees: "
            yield Problem(message + ", ".join(unseen), len(unseen) == len(own))
    yield from _respelt_labels(labels)


def fine_tuning_problems(
    archive: str, old_labels: Collection[str], labels: Collection[str]
) -> Iterator[Problem]:
    new_labels = set(labels).difference(old_labels)
    for old in old_labels:
        yield from _respelt_labels({archive: [old], "the training data": new_labels})
    if unmarked := sorted(set(old_labels).difference(labels)):
        yield Problem(
            f"the training data marks no {' and no '.join(unmarked)}, so the model will forget "
            "how to find those; to keep them, mark them too, or add the earlier training files",
            False,
        )


def _respelt_labels(labels: Mapping[str, Collection[str]]) -> Iterator[Problem]:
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


def shifted_offsets(name: str, documents: Sequence[Document]) -> Iterator[Problem]:
    """An affix leaves one end of a mention inside a word. Miscounted offsets leave both there, in
    different words."""
    mentions = [(each, document.text) for document in documents for each in document.mentions]
    shifted = [
        mention.text_in(text)
        for mention, text in mentions
        if _WITHIN_CASED_WORD.match(text, mention.start)
        and _WITHIN_CASED_WORD.match(text, mention.end)
        and len(mention.text_in(text).split()) > 1
    ]
    if len(shifted) > 1 + len(mentions) / 10:
        yield Problem(
            f"{len(shifted):,} of the {len(mentions):,} mentions of {name} run from inside one "
            f"word to inside another, such as {shifted[0]!r}; correct their offsets, which must "
            "count the characters of the text as it is saved",
            True,
        )
