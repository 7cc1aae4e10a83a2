"""Invented tagged sentences, and a workspace laid out as the taggers' recipes expect."""

import gzip
from itertools import product

import numpy as np

# A word, its part of speech and its CCG category.
SUBJECTS = [
    [("Tom", "PROPN", "np")],
    [("She", "PRON", "np")],
    [("The", "DET", "np/n"), ("duck", "NOUN", "n")],
    [("A", "DET", "np/n"), ("small", "ADJ", "n/n"), ("cat", "NOUN", "n")],
]
PREDICATES = [
    [("walks", "VERB", "s\\np")],
    [("can", "AUX", "(s\\np)/(s\\np)"), ("duck", "VERB", "s\\np")],
    [("sees", "VERB", "(s\\np)/np"), ("a", "DET", "np/n"), ("can", "NOUN", "n")],
    [("does", "AUX", "(s\\np)/(s\\np)"), ("n't", "PART", "s/s"), ("walk", "VERB", "s\\np")],
]
TRAIN = [[*a, *b, (".", "PUNCT", ".")] for a, b in product(SUBJECTS, PREDICATES)]
# One word and one tag of each kind that training never had.
DEV = [*TRAIN[:2], [("Wow", "INTJ", "s"), (".", "PUNCT", ".")]]

# Overrides that make a recipe learn these sentences in a moment.
QUICK = {"trainer.learning_rate_scheduler.warmup_steps": 1, "trainer.callbacks": []}


def as_rows(sentences, row):
    return "".join(
        "".join(row.format(number, *token) + "\n" for number, token in enumerate(sentence, 1))
        + "\n"
        for sentence in sentences
    )


def as_auto(sentences):
    leaves = [
        " ".join(f"(<L {tag} {pos} {pos} {word} {tag}>)" for word, pos, tag in sentence)
        for sentence in sentences
    ]
    return "".join(f"ID=toy.{n}\n(<T s 0 2> {line} )\n" for n, line in enumerate(leaves))


def write_workspace(folder):
    files = {}
    for split, sentences in {"train": TRAIN, "dev": DEV}.items():
        conllu = as_rows(sentences, "{0}\t{1}\t_\t{2}\t{2}\t_\t_\t_\t_\t_")
        files[f"ud-english-ewt/en_ewt-ud-{split}.conllu.gz"] = conllu
        files[f"pmb/{split}.conll"] = as_rows(sentences, "{1}\t{1}\t{1}\t{2}\t{3}\tO\t[]")
        files[f"ccgbank/{split}.auto"] = as_auto(sentences)
        files[f"conll2000/{split}.txt"] = as_rows(sentences, "{1} {2} B-{2}")
    for name, size in {"50d.subset.txt.gz": 50, "100d.txt": 100, "200d.txt": 200}.items():
        table = np.random.default_rng(0).normal(size=(3, size)).round(2).astype(str)
        rows = zip(["tom", "duck", "goose"], table, strict=True)
        files[f"glove/glove.6B.{name}"] = "".join(f"{w} {' '.join(row)}\n" for w, row in rows)
    for name, text in files.items():
        path = folder / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder
