"""Codes and attributes beside their peers. It reads data/; see docs/codes.md."""

import argparse
import csv
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from new_user import documents
from sklearn.feature_extraction.text import TfidfVectorizer

from ner_plugins import Document, Mention
from ner_plugins.core.document import terminology_of
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.details.detailer import Detailer
from ner_plugins.details.learning_attributes import learn_attributes
from ner_plugins.details.learning_codes import learn_linker
from ner_plugins.details.linker import Linker
from ner_plugins.details.storing import stored_form
from ner_plugins.evaluation.details import ATTRIBUTES, CODES, scored_details
from ner_plugins.formats import read_documents
from ner_plugins.resources.terms import read_terms
from ner_plugins.runtime.model_file import read_model_file, write_model_file
from ner_plugins.runtime.stored_model import StoredModel

NEGATED, FOLDS, NAMES, QUERIES = "Negated", 5, 500_000, 3000


class NearestName:
    """TF-IDF of letter triples, as in scispaCy, with exact search."""

    def __init__(self, names):
        self.vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        self.vectors = self.vectorizer.fit_transform(names).T.tocsr()

    def __call__(self, texts):
        queries, nearest = self.vectorizer.transform(texts), []
        for first in range(0, len(texts), 64):
            cosines = queries[first : first + 64] @ self.vectors
            for start, stop in zip(cosines.indptr, cosines.indptr[1:], strict=False):
                best = start + cosines.data[start:stop].argmax() if start < stop else None
                nearest.append(0 if best is None else cosines.indices[best])
        return nearest


def stored_model(path):
    return StoredModel(**read_model_file(Path(path).read_bytes()))


def encoder_of(arguments):
    return arguments.encoder and stored_model(arguments.encoder).pipeline().frozen_encoder


def labels_of(corpus):
    return sorted({mention.label for each in corpus for mention in each.mentions})


def detail_counts(detailer, gold, encoder=None):
    """The detailer is given the gold mentions without their details."""
    bare = [[Mention(each.label, each.spans) for each in document.mentions] for document in gold]
    detailed = detailer(list(map(Segmenter(), gold)), bare, encoder)
    return scored_details(zip(gold, detailed, strict=True)).counts()


def coded_texts(corpus, terminology):
    """The text of each mention that has codes in the terminology, with those codes."""
    return [
        (mention.text_in(document.text), codes)
        for document in corpus
        for mention in document.mentions
        if (codes := [c.id for c in mention.concepts if terminology_of(c.id) == terminology])
    ]


def right_by_tfidf(train, terms, test, terminology):
    """Each name has its commonest code in training, or else the first in the terms."""
    codes_of = defaultdict(Counter)
    for text, codes in coded_texts(train, terminology):
        codes_of[text.lower()].update(codes)
    for term in terms:
        if term.code and terminology_of(term.code) == terminology:
            codes_of[term.name.lower()].setdefault(term.code, 0)
    usual = [counts.most_common(1)[0][0] for counts in codes_of.values()]
    asked = coded_texts(test, terminology)
    texts = sorted({text for text, _ in asked})
    nearest = dict(zip(texts, NearestName(list(codes_of))(texts), strict=True))
    return sum(usual[nearest[text]] in codes for text, codes in asked)


def accuracy(arguments):
    train, test = (
        documents("cadec", split)
        if arguments.corpus == "cadec"
        else list(read_documents(f"data/craft/{split}.jsonl.gz"))
        for split in ("train", arguments.split)
    )
    terms, encoder = read_terms(arguments.terms) if arguments.terms else [], encoder_of(arguments)
    linker, totals = learn_linker(train, labels_of(train), terms, encoder), np.zeros(3)
    for (kind, name), counts in detail_counts(Detailer(linker), test, encoder).items():
        if kind == CODES:
            row = np.array([counts.judged, counts.right, right_by_tfidf(train, terms, test, name)])
            totals += row
            print(f"{name}: {row[0]:,} mentions; ours {row[1] / row[0]:.1%}, {row[2] / row[0]:.1%}")
    print(f"all: ours {totals[1] / totals[0]:.1%}, TF-IDF {totals[2] / totals[0]:.1%}")


def negex_sentences(path):
    """By report. The kit writes each concept in capitals within its sentence."""
    reports, unplaced = defaultdict(list), 0
    with open(path, encoding="utf-8", newline="") as file:
        for report, concept, sentence, negation in list(csv.reader(file, delimiter="\t"))[1:]:
            text, phrase = " ".join(sentence.split()), " ".join(concept.upper().split())
            if (start := text.find(phrase)) >= 0:
                mention = Mention("Finding", ((start, start + len(phrase)),))
                mention = replace(mention, attributes={NEGATED: negation == "Negated"})
                reports[int(report)].append(Document(text.lower(), [mention]))
            else:
                unplaced += 1
    print(f"{sum(map(len, reports.values())):,} sentences; {unplaced} lack their concept")
    return reports


def negspacy_f1(gold):
    import negspacy.negation  # noqa: F401
    import spacy
    from negspacy.termsets import termset

    nlp, pairs = spacy.blank("en"), []
    nlp.add_pipe("sentencizer")
    negex = nlp.create_pipe("negex", config={"neg_termset": termset("en_clinical").get_patterns()})
    for document in gold:
        doc, [mention] = nlp(document.text), document.mentions
        doc.ents = [doc.char_span(*mention.spans[0], mention.label, alignment_mode="expand")]
        attributes = {NEGATED: negex(doc).ents[0]._.negex}
        pairs.append((document, [replace(mention, attributes=attributes)]))
    return scored_details(pairs).counts()[ATTRIBUTES, NEGATED].end_to_end.f1


def negation(arguments):
    reports, encoder, folds = negex_sentences(arguments.kit), encoder_of(arguments), []
    for fold in range(FOLDS):
        train, test = [], []
        for report, own in reports.items():
            (test if report % FOLDS == fold else train).extend(own)
        detailer = Detailer(classifier=learn_attributes(map(Segmenter(), train), encoder))
        folds.append(detail_counts(detailer, test, encoder)[ATTRIBUTES, NEGATED].end_to_end)
    everything = [each for own in reports.values() for each in own]
    ours, theirs = sum(folds[1:], folds[0]).f1, negspacy_f1(everything)
    print(f"negation F1: ours {ours:.1%}, negspaCy {theirs:.1%}")


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def search(arguments):
    """Each query is a synonym that was taken out of the list, so all differ and none is listed."""
    terms, chance = [each for each in read_terms(arguments.terms) if each.code], random.Random(0)
    terms = [t._replace(code=f"ALL:{t.code}", branch=None) for t in terms[: NAMES + QUERIES]]
    synonyms = [n for n in range(1, len(terms)) if terms[n].code == terms[n - 1].code]
    taken = set(chance.sample(synonyms, QUERIES))
    asked = [terms[number] for number in sorted(taken)]
    terms = [term for number, term in enumerate(terms) if number not in taken]
    linker, seconds = timed(lambda: Linker(["X"]).with_terms(terms))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{len(terms):,} names: built in {seconds:.0f} s, with a peak of {megabytes:,} MB")
    queries = [Document(each.name, [Mention("X", ((0, len(each.name)),))]) for each in asked]
    texts, given = list(map(Segmenter(), queries)), [each.mentions for each in queries]
    found, ours = timed(lambda: Detailer(linker)(texts, given, None))
    nearest = NearestName([term.name for term in terms])
    rows, theirs = timed(lambda: nearest([each.name for each in asked]))
    for name, codes, seconds in (
        ("ours", [each.concepts and each.concepts[0].id for [each] in found], ours),
        ("TF-IDF", [terms[row].code for row in rows], theirs),
    ):
        right = statistics.mean(a.code == code for a, code in zip(asked, codes, strict=True))
        print(f"{name}: {right:.1%} right, {QUERIES / seconds:,.0f}/s, {theirs / seconds:.1f}x")
    stored = stored_model(arguments.model)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.ner")
        write_model_file(vars(replace(stored, details=stored_form(Detailer(linker)))), path)
        program = "import sys, ner_plugins; ner_plugins.load(sys.argv[1])('I had knee pain.')"
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", program, path], check=True)
        print(f"{path.stat().st_size >> 20} MB, which start in {time.perf_counter() - start:.1f} s")


def with_rough_negation(document):
    """CADEC has no attributes, and for timing any will do."""
    mentions = [
        replace(each, attributes={NEGATED: "no" in document.text[: each.start].lower()[-20:]})
        for each in document.mentions
    ]
    return replace(document, mentions=mentions)


def pipe(arguments):
    pipeline = stored_model(arguments.model).pipeline()
    texts = (Segmenter()(with_rough_negation(each)) for each in documents("cadec", "train"))
    both = replace(pipeline.detailer, classifier=learn_attributes(texts))
    posts, seconds = [Document(each.text) for each in documents("cadec", "test")], defaultdict(list)
    for _ in range(7):
        for name, detailer in (("without", Detailer()), ("with", both)):
            seconds[name].append(timed(lambda d=detailer: replace(pipeline, detailer=d)(posts))[1])
    without, with_both = map(statistics.median, seconds.values())
    print(f"with {both.summary()}: {without / with_both:.0%} of the speed without")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = {task.__name__: task for task in (accuracy, negation, search, pipe)}
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--corpus", choices=["cadec", "craft"], default="cadec")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--terms", help="a file or folder of ontologies")
    parser.add_argument("--kit", help="NegEx's Annotations-1-120.txt")
    parser.add_argument("--encoder", help="a model.ner whose frozen encoder is to be used")
    parser.add_argument("--model", default="runs/new-user/cadec/ours/model.ner")
    arguments = parser.parse_args()
    tasks[arguments.task](arguments)


if __name__ == "__main__":
    main()
