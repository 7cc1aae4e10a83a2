"""F1 that `init`'s default models lose when their test text is typed or saved another way.

Run it from a folder that has data/. It trains as new_user.py does, unless a model is there
already. See docs/results.md.
"""

import argparse
import re
import textwrap
import unicodedata
from itertools import accumulate
from pathlib import Path

from allennlp.commands.evaluate import evaluate_from_archive
from new_user import documents, train_with_defaults
from opencc import OpenCC

import ner_plugins
from ner_plugins import Document, Mention
from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.formats import write_documents

# Each change gives one string, which may be empty, for each character of a text.


def wrapped(text):
    characters, line_start = list(text), 0
    for line in text.split("\n"):
        end = 0
        for row in textwrap.wrap(line, 72, break_long_words=False, break_on_hyphens=False)[:-1]:
            end = line.index(row, end) + len(row)
            characters[line_start + end] = "\n"
        line_start += len(line) + 1
    return characters


def with_soft_hyphens(text):
    characters = list(text)
    for syllable in re.finditer("[A-Za-z]{3}(?=[a-z]{2})", text):
        characters[syllable.end()] = "\xad" + text[syllable.end()]
    return characters


def full_width(text):
    return [chr(ord(each) + 0xFEE0) if "!" <= each <= "~" else each for each in text]


def run_on(text):
    def plain(character):
        if character == "'":
            return ""
        is_mark = character.isspace() or unicodedata.category(character).startswith("P")
        return " " if is_mark else character.lower()

    return list(map(plain, text))


def in_case(change):
    return lambda text: list(map(change, text))


CHANGES = {
    "cadec": {
        "wrapped at 72 columns": wrapped,
        "soft hyphens": with_soft_hyphens,
        "full-width letters": full_width,
        "lower case, no punctuation or line breaks": run_on,
    },
    "genia": {"lower case": in_case(str.lower), "upper case": in_case(str.upper)},
    "resume": {
        "traditional script": OpenCC("s2t").convert,
        "traditional script, Taiwan's forms": OpenCC("s2tw").convert,
    },
}


def changed(document, change):
    """Raw text, with the gold where it now lies."""
    parts = change(document.text)
    assert len(parts) == len(document.text)
    text, offsets, gold = "".join(parts), [0, *accumulate(map(len, parts))], []
    for mention in document.mentions:
        spans = []
        for start, end in ((offsets[a], offsets[b]) for a, b in mention.spans):
            if quoted := text[start:end].strip(" \n\xad"):
                start = text.index(quoted, start)
                spans.append((start, start + len(quoted)))
        gold += [Mention(mention.label, tuple(spans))] if spans else []
    return Document(text, gold)


def f1(annotator, gold):
    scorer = Scorer()
    for document, found in zip(gold, annotator.pipe(each.text for each in gold), strict=True):
        scorer.add_document(document, found.mentions)
    return 100 * scorer.overall.f1


def report(corpus, archive, split):
    annotator, gold = ner_plugins.load(archive), documents(corpus, split)
    clean = f1(annotator, gold)
    print(f"{corpus} {split}, raw text: F1 {clean:.2f}")
    if corpus == "genia":
        write_documents(gold, path := archive.with_name(f"{split}.jsonl"))
        on_tokens = 100 * evaluate_from_archive(archive, str(path), batch_size=1024)["f1"]
        print(f"  loses {on_tokens - clean:5.2f} against `allennlp evaluate` on its tokens")
    for name, change in CHANGES[corpus].items():
        score = f1(annotator, [changed(document, change) for document in gold])
        print(f"  loses {clean - score:5.2f} with {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", choices=CHANGES)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--archive", type=Path, help="score this model in place of init's")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        folder = Path("runs/new-user", corpus).resolve()
        archive = arguments.archive or folder / "ours/model.tar.gz"
        if not archive.exists():
            train_with_defaults(corpus, folder)
        report(corpus, archive, arguments.split)


if __name__ == "__main__":
    main()
