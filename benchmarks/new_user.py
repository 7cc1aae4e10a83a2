"""`ner-plugins init` with its defaults, against spaCy trained on the same files with no vectors.

Run it from a folder that has data/. Both are chosen on dev and scored on test by our scorer, and
their models stay in runs/new-user for interfaces.py. See docs/results.md.
"""

import argparse
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import ner_plugins
from ner_plugins import Document, Mention
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import split_characters, split_words
from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.formats import read_documents, write_documents

SPLITS = ("train", "dev", "test")
# spaCy's pipe, language and number of steps, with the tokenizer that both sides use.
CORPORA = {
    "cadec": ("spancat", "en", 3000, split_words),
    "craft": ("spancat", "en", 4000, split_words),
    "genia": ("spancat", "en", 4000, split_words),
    "weibo": ("ner", "zh", 2400, split_characters),
}


def documents(corpus, split):
    if corpus == "cadec":
        names = set(Path(f"data/cadec-split/{split}.id").read_text().split())
        return [post for post in read_documents("data/cadec/CADEC.v2.zip") if post.id in names]
    if corpus == "craft":
        return list(read_documents(f"data/craft/{split}.jsonl.gz"))
    if corpus == "genia":
        return list(read_documents(f"data/genia/w2ner/{split}.json", "w2ner"))
    return list(read_documents(f"data/{corpus}/{split}.char.bmes"))


def train_with_defaults(corpus, folder):
    folder.mkdir(parents=True, exist_ok=True)
    tools = Path(sys.executable).parent
    for split in SPLITS[:2]:
        write_documents(documents(corpus, split), folder / f"{split}.jsonl")
    for line in (
        "ner-plugins init --train train.jsonl --dev dev.jsonl -o ner.jsonnet --force",
        "allennlp train ner.jsonnet -s ours --force",
    ):
        tool, *arguments = line.split()
        subprocess.run([tools / tool, *arguments], cwd=folder, check=True)


def ours(corpus, folder):
    train_with_defaults(corpus, folder)
    annotator = ner_plugins.load(folder / "ours/model.tar.gz")
    return lambda document: annotator(document.text).mentions


def spacy_peer(corpus, folder, steps, sample=None):
    """`sample` takes the place of the training set."""
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import Doc, DocBin, Span

    pipe, language, enough_steps, tokenizer = CORPORA[corpus]
    steps = steps or enough_steps
    vocab, lengths = spacy.blank(language).vocab, []

    def as_doc(passage):
        return Doc(vocab, list(passage.tokens.words), [language != "zh"] * len(passage.tokens))

    for split in SPLITS[:2]:
        docs = DocBin()
        read = sample if sample and split == "train" else documents(corpus, split)
        for passage in (p for d in read for p in passages_of(d, tokenizer)):
            doc = as_doc(passage)
            unbroken = [(y, at) for y, at in passage.token_gold() if at[-1] - at[0] < len(at)]
            doc.spans["sc"] = [Span(doc, at[0], at[-1] + 1, label) for label, at in unbroken]
            doc.ents = spacy.util.filter_spans(doc.spans["sc"]) if pipe == "ner" else ()
            lengths += [len(at) for _, at in unbroken]
            docs.add(doc)
        docs.to_disk(folder / f"{split}.spacy")
    config = init_config(lang=language, pipeline=[pipe], optimize="efficiency", silent=True)
    if pipe == "spancat":
        # Its default spans, of up to three tokens, would put a fifth of the mentions out of reach.
        longest = int(np.percentile(lengths, 98))
        config["components"][pipe]["suggester"]["sizes"] = list(range(1, longest + 1))
    config["paths"] |= {split: str(folder / f"{split}.spacy") for split in SPLITS[:2]}
    config["training"] |= {"max_steps": steps, "eval_frequency": max(steps // 8, 100)}
    for split in SPLITS[:2]:
        config["corpora"][split]["gold_preproc"] = True
    config.to_disk(folder / "spacy.cfg")
    train(folder / "spacy.cfg", folder / "spacy")
    nlp = spacy.load(folder / "spacy/model-best")
    vocab = nlp.vocab

    def find(document):
        for passage in passages_of(Document(document.text), tokenizer):
            doc = nlp(as_doc(passage))
            for span in doc.ents if pipe == "ner" else doc.spans["sc"]:
                yield Mention(span.label_, passage.tokens.spans(range(span.start, span.end)))

    return find


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("system", choices=["ours", "spacy"])
    parser.add_argument("--steps", type=int, help="cut spaCy's training short, to time it only")
    arguments = parser.parse_args()
    folder = Path("runs/new-user", arguments.corpus).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    system = ours if arguments.system == "ours" else partial(spacy_peer, steps=arguments.steps)
    find = system(arguments.corpus, folder)
    seconds, scorer = time.perf_counter() - start, Scorer()
    for document in documents(arguments.corpus, "test"):
        scorer.add_document(document, list(find(document)))
    f1, broken = (100 * scorer.metrics()[name] for name in ("f1", "f1_discontinuous"))
    print(
        f"{arguments.corpus}, {arguments.system}: test F1 {f1:.2f}, discontinuous {broken:.2f}, "
        f"after {seconds:.0f} s"
    )


if __name__ == "__main__":
    main()
