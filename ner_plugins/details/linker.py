"""Giving mentions their concepts: at most one from each terminology."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ner_plugins.core.document import Concept
from ner_plugins.details.code_classifier import Wording
from ner_plugins.details.meanings import Encoder, meanings_of
from ner_plugins.details.suiting import Suiting
from ner_plugins.details.term_list import term_lists
from ner_plugins.details.terminology import Lessons, Terminology

if TYPE_CHECKING:
    from ner_plugins.resources.terms import Term

# The tables of this many wordings stay in the processor's cache.
_AT_ONCE = 128


@dataclass(frozen=True)
class Linker:
    """`labels` are those of the model that finds the mentions."""

    labels: list[str] = field(default_factory=list)
    terminologies: dict[str, Terminology] = field(default_factory=dict)

    def with_terms(self, terms: Iterable[Term], encoder: Encoder | None = None) -> Linker:
        """These terms in place of the earlier ones. What coded mentions taught stays."""
        lessons = {name: each.lessons for name, each in self.terminologies.items()}
        lists = term_lists(terms, {name: each.codes for name, each in lessons.items()}, encoder)
        names = sorted(lists.keys() | {name for name, each in lessons.items() if each.codes})
        new = {name: Terminology(lessons.get(name, Lessons()), lists.get(name)) for name in names}
        return replace(self, terminologies=new)

    def __call__(
        self, wordings: Iterable[Wording], encoder: Encoder | None = None
    ) -> dict[Wording, list[Concept]]:
        concepts: dict[Wording, list[Concept]] = {wording: [] for wording in wordings}
        for label, runs in runs_by_label(concepts):
            suited = self.suited(label)
            for run in runs:
                meanings = None
                if encoder and any(terminology.reads_meanings for terminology, _ in suited):
                    meanings = meanings_of([each.text for each in run], encoder)
                for terminology, suiting in suited:
                    for place, concept in terminology.link(run, suiting, meanings).items():
                        concepts[run[place]].append(concept)
        return concepts

    def suited(self, label: str) -> list[tuple[Terminology, Suiting]]:
        """The terminologies in which this label may get a code."""
        if label not in self._suited:
            everyone = self.terminologies.values()
            # An ontology imports a few terms of many others, which are no use to a label that
            # training has tied to one of the list's terminologies.
            is_served = any(each.terms and each.codes_of(label).any() for each in everyone)
            suitings = [(each, each.suiting(label, self.labels, is_served)) for each in everyone]
            self._suited[label] = [each for each in suitings if any(map(np.any, each[1]))]
        return self._suited[label]

    @cached_property
    def _suited(self) -> dict[str, list[tuple[Terminology, Suiting]]]:
        return {}


def runs_by_label(wordings: Iterable[Wording]) -> Iterator[tuple[str, list[Sequence[Wording]]]]:
    by_label: defaultdict[str, list[Wording]] = defaultdict(list)
    for wording in wordings:
        by_label[wording.label].append(wording)
    for label, own in by_label.items():
        own.sort(key=lambda wording: len(wording.text))  # An encoder then pads less.
        yield label, [own[first : first + _AT_ONCE] for first in range(0, len(own), _AT_ONCE)]
