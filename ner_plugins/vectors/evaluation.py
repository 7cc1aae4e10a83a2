"""Scores of word vectors. Items with an unknown word are skipped, so each gives its coverage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ner_plugins.resources.vector_files import WordVectors
from ner_plugins.vectors.evaluation_sets import EvaluationSet, Pair, Question

WHOLE_FILE = "all"
_QUESTIONS_AT_ONCE = 128


class Score(NamedTuple):
    """`value` is None where too few items are covered to give one."""

    section: str
    metric: str
    value: float | None
    covered: int
    total: int


class Evaluator:
    """As in gensim, case is ignored, and the first of a word's spellings stands for it."""

    def __init__(self, vectors: WordVectors) -> None:
        table = vectors.table[vectors.rows]
        self._units = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-30)
        self._ids: dict[str, int] = {}
        firsts = [self._ids.setdefault(word.upper(), row) for row, word in enumerate(vectors.words)]
        self._id_of_row = np.array(firsts)

    def scores(self, items: EvaluationSet) -> list[Score]:
        return [self._similarity(items.pairs)] if items.pairs else self._analogy(items.questions)

    def _known(self, words: Sequence[str]) -> list[int]:
        return [self._ids[word.upper()] for word in words if word.upper() in self._ids]

    def _similarity(self, pairs: list[Pair]) -> Score:
        from scipy.stats import spearmanr

        gold, cosines = [], []
        for first, second, score in pairs:
            if len(ids := self._known([first, second])) == 2:
                gold.append(score)
                cosines.append(float(self._units[ids[0]] @ self._units[ids[1]]))
        can_rank = len(set(gold)) > 1 and len(set(cosines)) > 1
        value = float(spearmanr(gold, cosines)[0]) if can_rank else None
        return Score(WHOLE_FILE, "spearman", value, len(gold), len(pairs))

    def _analogy(self, questions: list[Question]) -> list[Score]:
        asked = [(self._known([q.a, q.b, q.c]), self._known(q.answers)) for q in questions]
        covered = np.array([len(given) == 3 and bool(answers) for given, answers in asked])
        correct = np.zeros(len(questions), dtype=bool)
        indices = np.flatnonzero(covered)
        for start in range(0, len(indices), _QUESTIONS_AT_ONCE):
            batch = indices[start : start + _QUESTIONS_AT_ONCE]
            guesses = self._guesses(np.array([asked[index][0] for index in batch]))
            correct[batch] = [guess in asked[i][1] for i, guess in zip(batch, guesses, strict=True)]

        def score(section: str, within: np.ndarray) -> Score:
            count = int(covered[within].sum())
            value = float(correct[within].sum() / count) if count else None
            return Score(section, "accuracy", value, count, int(within.sum()))

        sections = [question.section for question in questions]
        named = [
            score(name, np.array(sections) == name) for name in dict.fromkeys(sections) if name
        ]
        return [*named, score(WHOLE_FILE, np.ones(len(questions), dtype=bool))]

    def _guesses(self, given: np.ndarray) -> list[int]:
        """The word nearest b - a + c that is none of the three."""
        a, b, c = self._units[given.T]
        cosines = (b - a + c) @ self._units.T
        for ids in given.T:
            cosines[self._id_of_row == ids[:, None]] = -np.inf
        return self._id_of_row[cosines.argmax(axis=1)].tolist()
