"""Which unlabelled documents are most worth annotating next.

A document is worth the doubt that a model has about its phrases, for each token that an annotator
must read. A phrase counts only until a chosen document has it, so the choice is varied.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.tokens import split_words
from ner_plugins.workflows.inputs import Input
from ner_plugins.workflows.loading import load

# A model gives its candidates from this score up.
LEAST_SCORE = 0.05
# Opening a document costs an annotator about as much as reading so many tokens.
_OPENING_TOKENS = 20


class Selection(NamedTuple):
    chosen: list[Document]
    labels: list[str]
    candidates: int
    passed_over: Counter[str]


def select(model: Path, pool: Input, count: int) -> Selection:
    """The chosen documents come best first, with the model's mentions."""
    by_text: dict[str, Document] = {}
    passed_over: Counter[str] = Counter()
    for document in pool.read():
        if any(mention.score is None for mention in document.mentions):
            passed_over["annotated already"] += 1
        elif by_text.setdefault(document.text, document) is not document:
            passed_over["repeated texts"] += 1
    if not (candidates := list(by_text.values())):
        cause = "has only annotated documents; name the texts that nobody has read"
        raise InputError(cause, pool.path) if passed_over else pool.empty()
    doubts = list(map(doubts_in, load(model, threshold=LEAST_SCORE).pipe(candidates)))
    annotator = load(model)
    chosen = annotator.pipe(candidates[index] for index in islice(most_doubted(doubts), count))
    return Selection(list(chosen), list(annotator.labels), len(candidates), passed_over)


class Doubts(NamedTuple):
    by_phrase: dict[str, float]
    cost: int


def doubts_in(found: Document) -> Doubts:
    """The doubt about a candidate is the chance that the likelier answer is wrong."""
    by_phrase: dict[str, float] = {}
    for mention in found.mentions:
        phrase, score = mention.text_in(found.text).casefold(), mention.score or 0
        by_phrase[phrase] = max(by_phrase.get(phrase, 0), min(score, 1 - score))
    return Doubts(by_phrase, len(split_words(found.text)) + _OPENING_TOKENS)


def most_doubted(doubts: Sequence[Doubts]) -> Iterator[int]:
    """Every index, each the best given those before it."""
    settled: set[str] = set()

    def entry(index: int) -> tuple[float, int]:
        by_phrase, cost = doubts[index]
        unsettled = sum(doubt for phrase, doubt in by_phrase.items() if phrase not in settled)
        return -unsettled / cost, index

    # A document's worth only falls, so only the first in line has to be valued again.
    waiting = sorted(map(entry, range(len(doubts))))
    while waiting:
        fresh = entry(heapq.heappop(waiting)[1])
        if waiting and fresh > waiting[0]:
            heapq.heappush(waiting, fresh)
        else:
            settled.update(doubts[fresh[1]].by_phrase)
            yield fresh[1]
