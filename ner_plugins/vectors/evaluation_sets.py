"""Reading similarity, analogy and Job&Place files."""

import logging
import math
import unicodedata
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike
from ner_plugins.resources.character_tables import split_fields, table_lines
from ner_plugins.vectors.segmentation import simplified

logger = logging.getLogger(__name__)

_Rows = list[tuple[int, list[str]]]


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class Question(NamedTuple):
    """a is to b as c is to any of the answers."""

    section: str
    a: str
    b: str
    c: str
    answers: tuple[str, ...]


class EvaluationSet(NamedTuple):
    kind: str
    pairs: list[Pair]
    questions: list[Question]


def read_evaluation_set(
    path: PathLike, kind: str | None = None, simplify: bool = False, encoding: str = "utf-8"
) -> EvaluationSet:
    lines = table_lines(path, encoding)
    rows = [
        (number, split_fields(simplified(line) if simplify else line)) for number, line in lines
    ]
    kind = kind or _kind_of(rows, path)
    if kind == "similarity":
        found = EvaluationSet(kind, _pairs(rows, path), [])
    else:
        found = EvaluationSet(kind, [], _QUESTION_READERS[kind](rows, path))
    if not found.pairs and not found.questions:
        raise InputError(f"holds no {kind} questions; check the file", path)
    return found


def _kind_of(rows: _Rows, path: PathLike) -> str:
    if not rows:
        raise InputError("is empty; give a file of word pairs with scores, or of analogies", path)
    if 2 * sum(_number(fields[-1]) is not None for _, fields in rows) >= len(rows):
        return "similarity"
    if any(_is_heading(fields) for _, fields in rows):
        return "analogy"
    lengths = [len(fields) for _, fields in rows]
    if lengths.count(4) > 0.8 * len(rows):
        raise InputError(
            "has rows of four words and no `: section` line, so it may hold analogies, or jobs "
            "with three places each; give --kind analogy or --kind job-place",
            path,
        )
    return "job-place"


def _number(field: str) -> float | None:
    try:
        return float(unicodedata.normalize("NFKC", field))
    except ValueError:
        return None


def _is_heading(fields: list[str]) -> bool:
    return fields[0].startswith((":", "："))


def _names_columns(fields: list[str]) -> bool:
    return len(fields) >= 3 and fields[-1].strip("()").replace("_", "").isalpha()


def _bad_row(expected: str, fields: list[str], path: PathLike, number: int) -> InputError:
    return InputError(
        f"expected {expected}, but found {' '.join(fields)[:60]!r}; mend the row, or start it "
        "with # to leave it out",
        path,
        number,
    )


def _pairs(rows: _Rows, path: PathLike) -> list[Pair]:
    pairs: list[Pair] = []
    for number, fields in rows:
        score = _number(fields[-1])
        if len(fields) == 3 and score is not None and math.isfinite(score):
            pairs.append(Pair(fields[0], fields[1], score))
        elif number == rows[0][0] and score is None and _names_columns(fields):
            logger.warning(f"{path}, line {number}: took {' '.join(fields)!r} for column names")
        else:
            raise _bad_row("two words and a score such as 7.5", fields, path, number)
    return pairs


def _analogies(rows: _Rows, path: PathLike) -> list[Question]:
    questions, section = [], ""
    for number, fields in rows:
        if _is_heading(fields):
            section = " ".join(fields)[1:].strip()
        elif len(fields) == 4:
            a, b, c, answer = fields
            questions.append(Question(section, a, b, c, (answer,)))
        else:
            raise _bad_row("four words or `: section`", fields, path, number)
    return questions


def _jobs_and_places(rows: _Rows, path: PathLike) -> list[Question]:
    """One job is to each of its places as another is to any of its own. A place that both share
    sets no question, since a question's own words cannot be its answer."""
    for number, fields in rows:
        if len(fields) < 2 or any(_number(field) is not None for field in fields):
            raise _bad_row("a job and its places", fields, path, number)
    return [
        Question("", job, place, other_job, tuple(answers))
        for (_, (job, *places)), (_, (other_job, *answers)) in permutations(rows, 2)
        for place in places
        if place not in answers
    ]


_QUESTION_READERS: dict[str, Callable[[_Rows, PathLike], list[Question]]] = {
    "analogy": _analogies,
    "job-place": _jobs_and_places,
}
KINDS = ("similarity", *_QUESTION_READERS)
