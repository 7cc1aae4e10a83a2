"""Learning a `Linker` from coded mentions and terms. This loads scipy."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from ner_plugins.core.document import Document, terminology_of
from ner_plugins.details.choices import fit_choices
from ner_plugins.details.code_classifier import CodeClassifier, Wording, features_of
from ner_plugins.details.letter_grams import plain_name
from ner_plugins.details.linker import Linker, runs_by_label
from ner_plugins.details.meanings import CodedMeanings, Encoder, MeaningIndex, meanings_of
from ner_plugins.details.ragged import distinct, find, highest_columns, spread, starts_of
from ner_plugins.details.terminology import NONE, USUAL_WEIGHTS, Lessons, Terminology
from ner_plugins.resources.terms import Term

_FOLDS = 4
# In training, a wording's code competes only with those that are spelt most like it.
_RIVALS = 64
_CLASSIFIER_STRENGTH, _CLASSIFIER_STEPS, _LEAST_WEIGHT = 0.02, 40, 0.05
_EVIDENCE_STRENGTH, _EVIDENCE_STEPS = 1.0, 200
_TABLE_CELLS = 1 << 22


class _Example(NamedTuple):
    """A mention with its codes in one terminology, and the names of all its concepts."""

    fold: int
    wording: Wording
    codes: tuple[str, ...]
    names: tuple[str, ...]


Meanings = Mapping[str, np.ndarray]


def learn_linker(
    documents: Iterable[Document],
    labels: Sequence[str],
    terms: Iterable[Term] = (),
    encoder: Encoder | None = None,
) -> Linker:
    """A document with no concept at all is taken to be uncoded. In the others, a mention without
    a code teaches that it has none."""
    coded = [each for each in documents if any(mention.concepts for mention in each.mentions)]
    names: dict[str, str | None] = {}
    for concept in (c for each in coded for mention in each.mentions for c in mention.concepts):
        names[concept.id] = names.get(concept.id) or concept.name
    codes_of: defaultdict[str, list[str]] = defaultdict(list)
    for code in sorted(names):
        codes_of[terminology_of(code)].append(code)
    examples = {name: _examples(coded, name) for name in codes_of}
    meanings = _meanings(chain.from_iterable(examples.values()), encoder)
    untaught = {
        name: Terminology(Lessons(list(labels), codes, [names[code] for code in codes]), None)
        for name, codes in codes_of.items()
    }
    linker = Linker(list(labels), untaught).with_terms(terms, encoder)
    taught = {
        name: _taught(linker.terminologies[name], examples[name], meanings) for name in examples
    }
    return replace(linker, terminologies=linker.terminologies | taught)


def _examples(documents: Sequence[Document], terminology: str) -> list[_Example]:
    """Those of the labels that have the terminology. A few long documents are parted in folds."""
    examples = []
    for number, document in enumerate(documents):
        for place, mention in enumerate(document.mentions):
            part = number if len(documents) >= _FOLDS else _FOLDS * place // len(document.mentions)
            wording = Wording(mention.label, plain_name(mention.text_in(document.text)))
            codes = tuple(c.id for c in mention.concepts if terminology_of(c.id) == terminology)
            # With two codes, it is not known which a name belongs to.
            names = [plain_name(c.name) for c in mention.concepts if c.name and len(codes) == 1]
            examples.append(_Example(part % _FOLDS, wording, codes, tuple(names)))
    labels = {each.wording.label for each in examples if each.codes}
    return [each for each in examples if each.wording.label in labels]


def _meanings(examples: Iterable[_Example], encoder: Encoder | None) -> Meanings:
    texts = sorted({text for each in examples for text in (each.wording.text, *each.names)})
    texts.sort(key=len)
    return dict(zip(texts, meanings_of(texts, encoder), strict=True)) if encoder and texts else {}


def _taught(untaught: Terminology, examples: list[_Example], meanings: Meanings) -> Terminology:
    """The evidence is weighed on mentions that the classifier has not seen, fold by fold."""
    evidence, owners, targets, cases = [], [], [], 0
    for fold in range(_FOLDS):
        if not any(each.codes for each in examples if each.fold != fold):
            continue
        others = [each for each in examples if each.fold != fold]
        partly = replace(untaught, lessons=_lessons(untaught.lessons, others, meanings))
        held_out = _choices(untaught.lessons, (each for each in examples if each.fold == fold))
        for label, runs in runs_by_label(held_out):
            suiting = partly.suiting(label, partly.lessons.labels, is_served=False)
            for run in runs:
                vectors = np.stack([meanings[each.text] for each in run]) if meanings else None
                found = partly.candidates(run, suiting, vectors)
                evidence.append(found.evidence)
                owners.append(found.owners + cases)
                targets.append(_targets(found.owners, found.numbers, [held_out[w] for w in run]))
                cases += len(run)
    lessons = _lessons(untaught.lessons, examples, meanings)
    if cases:
        stacked = np.concatenate(evidence), np.concatenate(owners), np.concatenate(targets)
        usual = np.array(list(USUAL_WEIGHTS.values()))
        weights = fit_choices(*stacked, usual, _EVIDENCE_STRENGTH, _EVIDENCE_STEPS).tolist()
        lessons = replace(lessons, weights=dict(zip(USUAL_WEIGHTS, weights, strict=True)))
    return replace(untaught, lessons=lessons)


def _choices(lessons: Lessons, examples: Iterable[_Example]) -> dict[Wording, dict[int, float]]:
    """How often each wording had each code, or `NONE`. A mention with several shares itself out."""
    numbers = {code: number for number, code in enumerate(lessons.codes)}
    choices: dict[Wording, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for example in examples:
        for number in (own := [numbers[code] for code in example.codes] or [NONE]):
            choices[example.wording][number] += 1 / len(own)
    return choices


def _targets(
    owners: np.ndarray, numbers: np.ndarray, choices: list[dict[int, float]]
) -> np.ndarray:
    """A code that nothing proposed counts for "none of these"."""
    pairs = zip(owners.tolist(), numbers.tolist(), strict=True)
    targets = np.array([choices[owner].get(number, 0.0) for owner, number in pairs])
    missed = np.array([sum(each.values()) for each in choices]) - np.bincount(owners, targets)
    targets[numbers == NONE] += missed.clip(0)
    return targets


def _lessons(untaught: Lessons, examples: list[_Example], meanings: Meanings) -> Lessons:
    # A concept's name is one more example of its code.
    named = {
        _Example(0, Wording(each.wording.label, name), each.codes, ())
        for each in examples
        for name in each.names
    }
    choices = _choices(untaught, [*examples, *sorted(named)])
    # In sorted order, what is stored does not tell which mentions stood together.
    wordings, width = sorted(choices), len(untaught.codes) + 1
    cells = [
        (n, row, code % width) for row, w in enumerate(wordings) for code, n in choices[w].items()
    ]
    counts, rows, columns = zip(*cells, strict=True)
    table = csr_matrix((counts, (rows, columns)), (len(wordings), width))
    labels = sorted({*untaught.labels, *(wording.label for wording in wordings)})
    seen = np.zeros((len(labels), width), bool)
    seen[np.array([labels.index(each.label) for each in wordings])[list(rows)], columns] = True
    return replace(
        untaught,
        labels=labels,
        seen=seen[:, :-1],
        classifier=_classifier(wordings, table),
        meanings=_coded_meanings(wordings, table, meanings) if meanings else None,
    )


def _classifier(wordings: list[Wording], counts: csr_matrix) -> CodeClassifier:
    (owners, own_keys), values = features_of(wordings)
    keys, width = distinct(own_keys), counts.shape[1]
    features = csr_matrix((values[owners], (owners, keys.searchsorted(own_keys))))
    # A wording that recurs counts for more, but not in proportion.
    targets = csr_matrix(counts.multiply(np.asarray(counts.sum(1)) ** -0.5))
    together = csr_matrix(features.T @ targets)
    together.sort_indices()
    grams = np.arange(len(keys)).repeat(np.diff(together.indptr))
    rivals = _rivals(features, together, targets)
    cases = np.arange(len(wordings)).repeat(rivals.shape[1])
    evidence = _weights_in_play(features, rivals, grams * width + together.indices, width)
    chosen = np.asarray(targets[cases, rivals.ravel()]).ravel()
    zeros = np.zeros(together.nnz)
    weights = fit_choices(evidence, cases, chosen, zeros, _CLASSIFIER_STRENGTH, _CLASSIFIER_STEPS)
    kept = np.abs(weights) >= _LEAST_WEIGHT
    return CodeClassifier(
        keys=keys,
        starts=starts_of(grams[kept], len(keys)),
        codes=together.indices[kept].astype(np.int32),
        weights=weights[kept].astype(np.float32),
        width=width,
    )


def _rivals(features: csr_matrix, together: csr_matrix, targets: csr_matrix) -> np.ndarray:
    """For each wording, its own codes and those whose wordings are on the whole most like it."""
    norms = np.sqrt(np.asarray(together.power(2).sum(0))).clip(1e-6) ** 0.5
    step, rivals = max(1, _TABLE_CELLS // together.shape[1]), []
    for first in range(0, features.shape[0], step):
        likeness = (features[first : first + step] @ together).toarray() / norms
        likeness[targets[first : first + step].nonzero()] = np.inf
        rivals.append(highest_columns(likeness, _RIVALS))
    return np.concatenate(rivals)


def _weights_in_play(
    features: csr_matrix, rivals: np.ndarray, pairs: np.ndarray, width: int
) -> csr_matrix:
    """A row for each wording and rival, and a column for each of the `pairs` of gram and code."""
    step, blocks = _TABLE_CELLS // rivals.shape[1] // 32, []
    for first in range(0, len(rivals), step):
        block = rivals[first : first + step]
        cases = np.arange(first, first + len(block)).repeat(block.shape[1])
        rows, places = spread(features.indptr[cases], features.indptr[cases + 1])
        wanted = features.indices[places].astype(np.int64) * width + block.ravel()[rows]
        has_weight, columns = find(pairs, wanted)
        content = (
            features.data[places[has_weight]],
            columns,
            starts_of(rows[has_weight], block.size),
        )
        blocks.append(csr_matrix(content, (block.size, len(pairs))))
    return vstack(blocks, "csr")


def _coded_meanings(
    wordings: list[Wording], counts: csr_matrix, meanings: Meanings
) -> CodedMeanings:
    """Wordings that differ only in label or case are one example."""
    rows: dict[str, int] = {}
    row_of = [rows.setdefault(each.text.lower(), len(rows)) for each in wordings]
    texts = dict(zip(row_of, (each.text for each in wordings), strict=True)).values()
    merged = csr_matrix((np.ones(len(row_of)), (row_of, range(len(row_of))))) @ counts
    totals = np.asarray(merged.sum(1)).ravel()
    return CodedMeanings(
        index=MeaningIndex.of(np.stack([meanings[text] for text in texts])),
        counts=totals.astype(np.float32),
        starts=merged.indptr.astype(np.int64),
        codes=merged.indices.astype(np.int32),
        shares=(merged.data / totals.repeat(np.diff(merged.indptr))).astype(np.float32),
    )
