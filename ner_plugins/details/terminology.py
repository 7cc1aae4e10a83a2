"""Choosing a mention's code in one terminology.

The classifier, the term list and the encoder each propose a few codes. A softmax over the evidence
for each, and for "none of these", gives the scores. No piece of evidence names a code, so the same
weights serve a newer list.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ner_plugins.core.document import Concept
from ner_plugins.details.code_classifier import CodeClassifier, Wording
from ner_plugins.details.meanings import CodedMeanings
from ner_plugins.details.ragged import best_of_each, distinct, find, highest_columns, opens_run
from ner_plugins.details.suiting import Suiting, suiting_of
from ner_plugins.details.term_list import TermList

# Each piece of evidence, with the weight that it has until coded mentions say otherwise. They are
# rounded from fits on the training sets of CADEC and CRAFT.
USUAL_WEIGHTS = {
    "none": 4.5,
    "none_log_probability": 0.1,
    "learnt": 2.0,
    "log_probability": 0.7,
    "logit": 0.5,
    "spelling": 3.0,
    "close_spelling": 1.0,
    "unlearnt_spelling": 3.5,
    "exact_name": 1.5,
    "preferred_name": 3.0,
    "log_group_share": 0.5,
    "votes": 4.0,
    "nearest_example": 1.0,
    "name_meaning": 3.0,
}
LEAST_SCORE = 0.1
NONE = -1

_PROPOSED, _PROPOSED_NAMES = 4, 12
_LEAST_LOG_PROBABILITY, _UNSUITED_LOGIT = -10.0, -50.0
_COLUMNS = {name: column for column, name in enumerate(USUAL_WEIGHTS)}


@dataclass(frozen=True)
class Lessons:
    """What coded mentions taught. `seen` tells which of the labels had which of the codes."""

    labels: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    names: list[str | None] = field(default_factory=list)
    seen: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), bool))
    classifier: CodeClassifier | None = None
    meanings: CodedMeanings | None = None
    weights: dict[str, float] = field(default_factory=USUAL_WEIGHTS.copy)


class Candidates(NamedTuple):
    """Sorted by owner, each of which has `NONE` first. The learnt codes are numbered first, and
    then the rows of the term list."""

    owners: np.ndarray
    numbers: np.ndarray
    evidence: np.ndarray


class _Findings(NamedTuple):
    """What one source says of some pairs of a wording and a code. The highest value counts."""

    owners: np.ndarray
    numbers: np.ndarray
    evidence: dict[str, np.ndarray]


@dataclass(frozen=True)
class Terminology:
    lessons: Lessons
    terms: TermList | None

    def __len__(self) -> int:
        """The number of codes that it can give."""
        if self.terms is None:
            return len(self.lessons.codes)
        return len(self.terms.codes) + int((self.terms.learnt_rows < 0).sum())

    @property
    def reads_meanings(self) -> bool:
        return bool(self.lessons.meanings or (self.terms and self.terms.meanings))

    def codes_of(self, label: str) -> np.ndarray:
        """Which of the learnt codes this label had."""
        is_label = np.array([each == label for each in self.lessons.labels], bool)
        return self.lessons.seen[is_label].any(0)

    def suiting(self, label: str, model_labels: Collection[str], is_served: bool) -> Suiting:
        own, seen = self.codes_of(label), self.lessons.seen
        return suiting_of(label, own, seen, self.terms, model_labels, is_served)

    def link(
        self, wordings: Sequence[Wording], suiting: Suiting, meanings: np.ndarray | None
    ) -> dict[int, Concept]:
        """The concepts by the positions of the wordings that get one, which have the same label."""
        owners, numbers, evidence = self.candidates(wordings, suiting, meanings)
        weights = np.array([self.lessons.weights[name] for name in USUAL_WEIGHTS], np.float32)
        scores = softmax_by_owner(evidence @ weights, owners) * (numbers != NONE)
        best = best_of_each(owners, scores, 1)
        best = best[scores[best] >= LEAST_SCORE]
        chosen = (each.tolist() for each in (owners[best], numbers[best], scores[best].round(4)))
        return {owner: self._concept(*rest) for owner, *rest in zip(*chosen, strict=True)}

    def candidates(
        self, wordings: Sequence[Wording], suiting: Suiting, meanings: np.ndarray | None
    ) -> Candidates:
        count, learnt = len(wordings), len(self.lessons.codes)
        none = _Findings(np.arange(count), np.full(count, NONE), {"none": np.ones(count)})
        findings = [none, *self._from_terms(wordings, suiting, meanings)]
        tables = self._from_lessons(wordings, suiting, meanings)
        for name in tables.keys() & {"logit", "votes"}:
            findings.append(_highest(tables[name][:, :learnt], suiting.learnt))
        pairs = distinct(np.concatenate([_packed(each) for each in findings]))
        owners, numbers = pairs >> 32, (pairs & 0xFFFFFFFF) + NONE
        evidence = np.zeros((len(_COLUMNS), len(pairs)))
        for each in findings:
            for name, values in each.evidence.items():
                np.maximum.at(evidence[_COLUMNS[name]], find(pairs, _packed(each))[1], values)
        is_learnt = self._is_learnt(numbers)
        evidence[_COLUMNS["learnt"]] = is_learnt
        evidence[_COLUMNS["unlearnt_spelling"]] = evidence[_COLUMNS["spelling"]] * ~is_learnt
        for name, table in tables.items():
            evidence[_COLUMNS[name], is_learnt] = table[owners[is_learnt], numbers[is_learnt]]
        if tables:
            uncoded = tables["log_probability"][:, -1]
            evidence[_COLUMNS["none_log_probability"], numbers == NONE] = uncoded
        if self.terms:
            groups = self.terms.group_of_row[numbers[numbers >= learnt] - learnt]
            shares = suiting.group_shares[groups]
            evidence[_COLUMNS["log_group_share"], numbers >= learnt] = np.log(shares)
        return Candidates(owners, numbers, evidence.T)

    def _is_learnt(self, numbers: np.ndarray) -> np.ndarray:
        was_seen = np.append(self.lessons.seen.any(0), False)
        return was_seen[np.minimum(numbers, len(was_seen) - 1)]

    def _from_lessons(
        self, wordings: Sequence[Wording], suiting: Suiting, meanings: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """Tables with a row for each wording, a column for each learnt code, and one for none."""
        if self.lessons.classifier is None:
            return {}
        logits = self.lessons.classifier.logits(wordings)
        logits[:, :-1][:, ~suiting.learnt] = _UNSUITED_LOGIT
        shifted = logits - logits.max(1, keepdims=True)
        shifted -= np.log(np.exp(shifted).sum(1, keepdims=True))
        tables = {"logit": logits, "log_probability": shifted.clip(_LEAST_LOG_PROBABILITY)}
        if self.lessons.meanings and meanings is not None:
            votes = self.lessons.meanings.votes(meanings, logits.shape[1])
            tables["votes"], tables["nearest_example"] = votes
        return tables

    def _from_terms(
        self, wordings: Sequence[Wording], suiting: Suiting, meanings: np.ndarray | None
    ) -> list[_Findings]:
        if (terms := self.terms) is None or not suiting.group_shares.any():
            return []
        suits = suiting.names
        matches = terms.index.search([each.text for each in wordings], suits)
        # Many names may have the same triples, and the exact one must not be crowded out.
        best = best_of_each(
            matches.owners, (matches.cosines + matches.is_exact) / 2, _PROPOSED_NAMES
        )
        owners, names, cosines, is_exact = (each[best] for each in matches)
        evidence = {
            "spelling": cosines,
            "close_spelling": cosines**4,
            "exact_name": is_exact.astype(float),
            "preferred_name": terms.is_preferred[names] * cosines**4,
        }
        findings = [_Findings(owners, self._number_of_row[terms.row_of_name[names]], evidence)]
        if terms.meanings and meanings is not None:
            cosines = terms.meanings.cosines(meanings)
            owners, names, _ = _highest(cosines, suits, _PROPOSED_NAMES)
            numbers = self._number_of_row[terms.row_of_name[names]]
            findings.append(_Findings(owners, numbers, {"name_meaning": cosines[owners, names]}))
        return findings

    @cached_property
    def _number_of_row(self) -> np.ndarray:
        assert self.terms is not None
        rows = self.terms.learnt_rows
        numbers = np.arange(len(self.terms.codes)) + len(rows)
        numbers[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        return numbers

    def _concept(self, number: int, score: float) -> Concept:
        """The list's name for a code comes before the one that training had."""
        lessons, terms = self.lessons, self.terms
        row = number - len(lessons.codes)
        if terms and row < 0:
            row = terms.learnt_rows[number]
        if terms and row >= 0:
            return Concept(terms.codes[row], terms.names[row], score)
        return Concept(lessons.codes[number], lessons.names[number], score)


def softmax_by_owner(logits: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """`owners` are sorted, and every one from 0 on has an entry."""
    firsts = np.flatnonzero(opens_run(owners))
    powers = np.exp(logits - np.maximum.reduceat(logits, firsts)[owners])
    return powers / np.add.reduceat(powers, firsts)[owners]


def _highest(table: np.ndarray, suits: np.ndarray, count: int = _PROPOSED) -> _Findings:
    usable = np.flatnonzero(suits)
    columns = usable[highest_columns(table[:, usable], count)]
    return _Findings(np.arange(len(table)).repeat(columns.shape[1]), columns.ravel(), {})


def _packed(findings: _Findings) -> np.ndarray:
    return findings.owners << 32 | findings.numbers - NONE
