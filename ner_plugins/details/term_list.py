"""The coded terms of one terminology, ready to be searched."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ner_plugins.core.document import terminology_of
from ner_plugins.details.letter_grams import plain_name
from ner_plugins.details.meanings import Encoder, MeaningIndex, meanings_of
from ner_plugins.details.name_index import NameIndex
from ner_plugins.details.ragged import Strings

if TYPE_CHECKING:
    from ner_plugins.resources.terms import Term

logger = logging.getLogger(__name__)

# An encoder reads this many names in a minute or two. A longer list is searched by letters alone.
MAX_ENCODED_NAMES = 20_000


@dataclass(frozen=True)
class TermGroup:
    """What the list says of some of its concepts, which decides the labels that they suit."""

    labels: list[str]
    branch: str | None


@dataclass(frozen=True)
class TermList:
    """A row is a concept. `learnt_rows` gives the row of each code that training had, or -1."""

    codes: Strings
    names: Strings
    groups: list[TermGroup]
    group_of_row: np.ndarray
    learnt_rows: np.ndarray
    row_of_name: np.ndarray
    is_preferred: np.ndarray
    index: NameIndex
    meanings: MeaningIndex | None

    @classmethod
    def of(cls, terms: Sequence[Term], learnt: Sequence[str], encoder: Encoder | None) -> TermList:
        firsts: dict[str | None, Term] = {}
        labels: defaultdict[str | None, set[str]] = defaultdict(set)
        for term in terms:
            firsts.setdefault(term.code, term)
            if term.label:
                labels[term.code].add(term.label.casefold())
        rows = {code: row for row, code in enumerate(firsts)}
        kinds = [(term.branch, *sorted(labels.get(code, ()))) for code, term in firsts.items()]
        groups = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        names = [plain_name(term.name) for term in terms]
        return cls(
            codes=Strings.of(map(str, firsts)),
            names=Strings.of(term.name for term in firsts.values()),
            groups=[TermGroup(list(map(str, own)), branch) for branch, *own in groups],
            group_of_row=np.array([groups[kind] for kind in kinds], np.int32),
            learnt_rows=np.array([rows.get(code, -1) for code in learnt], np.int32),
            row_of_name=np.array([rows[term.code] for term in terms], np.int32),
            is_preferred=np.array([term.name == firsts[term.code].name for term in terms]),
            index=NameIndex.of(names),
            meanings=MeaningIndex.of(meanings_of(names, encoder)) if encoder else None,
        )


def term_lists(
    terms: Iterable[Term], learnt: Mapping[str, Sequence[str]], encoder: Encoder | None
) -> dict[str, TermList]:
    """A list for each terminology. `learnt` has the codes that training had in each."""
    coded: defaultdict[str, list[Term]] = defaultdict(list)
    for term in terms:
        if term.code:
            coded[terminology_of(term.code)].append(term)
    if name := _terminology_of_bare({term.code for term in coded.get("", ())}, learnt):
        coded[name] += [term._replace(code=f"{name}:{term.code}") for term in coded.pop("")]
    if encoder and sum(map(len, coded.values())) > MAX_ENCODED_NAMES:
        logger.warning(f"over {MAX_ENCODED_NAMES:,} coded names, so they are matched by letters")
        encoder = None
    return {name: TermList.of(own, learnt.get(name, ()), encoder) for name, own in coded.items()}


def _terminology_of_bare(codes: Collection[str | None], learnt: Mapping[str, Sequence[str]]) -> str:
    """A table has 10028836 where brat has MedDRA:10028836. Shared codes show that they are one."""
    shared = Counter(
        name
        for name, own in learnt.items()
        for code in own
        if code.removeprefix(f"{name}:") in codes
    )
    return max(shared, key=shared.__getitem__, default="")
