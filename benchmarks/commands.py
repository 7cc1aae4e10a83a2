"""Whole commands on one core, start-up included: on two sentences, ten copies of a test set,
and those copies as one document. It reads data/. See docs/speed.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from new_user import documents
from processes import seconds_and_megabytes

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import split_characters, split_words
from ner_plugins.formats import read_documents, write_documents

SIZES = ("two sentences", "ten times", "one document")
PREDICT = "allennlp predict {archive} {texts} --output-file out.jsonl --silent"
WITH_ARCHIVE = (
    "allennlp train config.json -s run --force",
    "allennlp evaluate {archive} {gold}",
    PREDICT,
)
WITH_MENTIONS = (*WITH_ARCHIVE, "ner-plugins annotate {model} {texts} out.jsonl")
WITH_NO_MODEL = (
    "ner-plugins convert {gold} out.conll --nest",
    "ner-plugins check {gold}",
    "ner-plugins score {gold} {gold}",
    "ner-plugins show {gold} -o out.html",
    "ner-plugins init --train {gold} -o out.jsonnet --force",
)
ADDED_START = (
    "import time, allennlp.commands; start = time.perf_counter(); import ner_plugins;"
    "print(f'start-up added to allennlp: {time.perf_counter() - start:.2f} s')"
)


@cache
def sentences(language):
    if language == "chinese":
        whole, tokenizer = read_documents("data/resume/test.char.bmes"), split_characters
    else:
        whole, tokenizer = documents("cadec", "test"), split_words
    return [p.excerpt(p.gold) for document in whole for p in passages_of(document, tokenizer)]


def joined(parts):
    mentions, offset = [], 0
    for part in parts:
        for mention in part.mentions:
            spans = tuple((start + offset, end + offset) for start, end in mention.spans)
            mentions.append(Mention(mention.label, spans))
        offset += len(part.text) + 1
    return Document("\n".join(part.text for part in parts), mentions)


def write_texts(texts, path):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def mention_files(language, folder, only_label=None):
    test = [
        Document(each.text, [m for m in each.mentions if only_label in (None, m.label)])
        for each in sentences(language)
    ]
    two = [document for document in test if document.mentions][:2]  # `init` refuses fewer.
    for size, part in enumerate([two, test * 10, [joined(test * 10)]]):
        write_documents(part, gold := folder / f"{size}.jsonl")
        texts = write_texts((each.text for each in part), folder / f"{size}.texts.jsonl")
        yield {"gold": gold, "texts": texts}


def tagger_files(folder):
    """Columns mark no documents, so only `predict` tells the last two sizes apart."""
    test = Path("data/pmb/test.conll").read_text("utf-8").strip().split("\n\n")
    for size, part in enumerate([test[:2], test * 10, test * 10]):
        (gold := folder / f"{size}.conll").write_text("\n\n".join(part) + "\n", "utf-8")
        rows = ([row for row in block.splitlines() if row[0] != "#"] for block in part)
        texts = [" ".join(row.split("\t")[0] for row in block) for block in rows]
        texts = ["\n".join(texts)] if size == 2 else texts
        yield {"gold": gold, "texts": write_texts(texts, folder / f"{size}.texts.jsonl")}


def one_epoch(archive, gold):
    config = json.loads(archive.with_name("config.json").read_bytes())
    if (reader := config["dataset_reader"])["type"] == "cadec":
        config["dataset_reader"] = {"token_indexers": reader["token_indexers"], "type": "mentions"}
    config |= {"train_data_path": str(gold), "validation_data_path": None}
    config["trainer"] |= {"num_epochs": 1, "patience": None}
    return config


def measure(line, files, folder, archive):
    model = archive and archive.with_name("model.ner")
    tool, *arguments = [word.format(archive=archive, model=model, **files) for word in line.split()]
    if archive:
        config = one_epoch(archive, files["gold"])
        (folder / "config.json").write_text(json.dumps(config))
        if arguments[0] == "evaluate":
            arguments += ["-o", json.dumps({"dataset_reader": config["dataset_reader"]})]
    return seconds_and_megabytes([Path(sys.executable).with_name(tool), *arguments], cwd=folder)


def table(title, lines, sizes, folder, archive=None):
    print(f"\n| {title} | {' | '.join(SIZES)} | Peak MB |\n|---|{'--:|' * 4}")
    sizes = list(sizes)
    for line in lines:
        seconds, peaks = zip(
            *(measure(line, files, folder, archive) for files in sizes), strict=True
        )
        shown = " | ".join(f"{each:.1f}" for each in seconds)
        print(f"| `{line.split()[1]}` | {shown} | {max(peaks):,} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for kind in ("english", "chinese", "tagger"):
        parser.add_argument(f"--{kind}", nargs="+", default=[], type=Path, metavar="ARCHIVE")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    subprocess.run([sys.executable, "-c", ADDED_START], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").symlink_to(Path("data").resolve())
        (folder / ".allennlp_plugins").write_text("ner_plugins\n")
        table("No model", WITH_NO_MODEL, mention_files("english", folder), folder)
        for kind, lines, files in (
            ("english", WITH_MENTIONS, lambda: mention_files("english", folder, "ADR")),
            ("chinese", WITH_MENTIONS, lambda: mention_files("chinese", folder)),
            ("tagger", WITH_ARCHIVE, lambda: tagger_files(folder)),
        ):
            for archive in getattr(arguments, kind):
                table(archive, lines, files(), folder, archive.resolve())


if __name__ == "__main__":
    main()
