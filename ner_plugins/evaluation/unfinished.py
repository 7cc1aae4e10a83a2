"""Telling documents that have no mentions from documents that nobody has annotated yet.

Annotation tools export both as empty. Two signs give the second kind away: the empty documents
stand in one long row, or they are full of phrases that the other documents mark.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from ner_plugins.core.document import Document
from ner_plugins.core.tokens import split_words

_Phrase = tuple[str, ...]

# Fewer than so many documents or phrases prove nothing, and less than this share does little harm.
_FEWEST, _HARMFUL_SHARE = 8, 0.15
# How unlikely a row of empty documents must be, were they spread at random.
_CHANCE = 1e-4


def unfinished_work(documents: Sequence[Document]) -> str | None:
    """Why the empty ones among these labelled documents look unfinished, if they do."""
    empty = [each for each in documents if not each.mentions and each.text.strip()]
    annotated = [each for each in documents if each.mentions]
    if not empty or not annotated:
        return None
    sign = _long_row(documents) or _unmarked_phrases(annotated, empty)
    counts = f"{len(empty):,} of {len(documents):,}"
    return sign and f"{counts} documents are empty, and look unfinished: {sign}"


def _long_row(documents: Sequence[Document]) -> str | None:
    is_empty = [not each.mentions for each in documents if each.text.strip()]
    longest = max(len(list(row)) for empty, row in groupby(is_empty) if empty)
    rate_elsewhere = (sum(is_empty) - longest + 1) / (len(is_empty) - longest + 2)
    is_chance = len(is_empty) * rate_elsewhere**longest > _CHANCE
    if is_chance or longest < max(_FEWEST, _HARMFUL_SHARE * len(is_empty)):
        return None
    return f"{longest:,} of them stand in a row"


def _unmarked_phrases(annotated: list[Document], empty: list[Document]) -> str | None:
    marks: Counter[_Phrase] = Counter()
    marking_documents: Counter[_Phrase] = Counter()
    for document in annotated:
        unbroken = {each.spans[0] for each in document.mentions if not each.is_discontinuous}
        phrases = [_words(document.text[start:end]) for start, end in unbroken]
        marks.update(filter(None, phrases))
        marking_documents.update(set(phrases))
    occurrences = Counter(_occurrences(set(marks), annotated))
    usually_marked = {phrase for phrase, count in marks.items() if 2 * count > occurrences[phrase]}
    unmarked = Counter(_occurrences(usually_marked, empty))
    # An empty document is searched for what others mark, so the same is counted in the rest.
    marked = sum(marks[phrase] for phrase in usually_marked if marking_documents[phrase] > 1)
    if unmarked.total() < max(_FEWEST, _HARMFUL_SHARE * (marked + unmarked.total())):
        return None
    # Even truly empty text has such phrases now and then, but far more thinly.
    if unmarked.total() / _length(empty) < marked / _length(annotated) / 3:
        return None
    [(commonest, _)] = unmarked.most_common(1)
    return (
        f"{unmarked.total():,} times they have a phrase that the others mark, such as "
        f"{' '.join(commonest)!r}"
    )


def _occurrences(phrases: set[_Phrase], documents: list[Document]) -> Iterator[_Phrase]:
    """From left to right, the longest phrase at each place."""
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    for phrase in phrases:
        lengths[phrase[0]].add(len(phrase))
    for document in documents:
        words, taken_until = _words(document.text), 0
        for first, word in enumerate(words):
            if first >= taken_until and word in lengths:
                candidates = {words[first : first + length] for length in lengths[word]}
                if longest := max(candidates & phrases, key=len, default=None):
                    taken_until = first + len(longest)
                    yield longest


def _words(text: str) -> _Phrase:
    return tuple(split_words(text).words)


def _length(documents: list[Document]) -> int:
    return sum(len(document.text) for document in documents)
