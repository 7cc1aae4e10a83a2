"""Time and peak memory of `convert` and `score` on a generated corpus.

    python benchmarks/formats.py [--tokens 2000000] [--scale 10] [--readers [NAME ...]]

The corpus is as dense as GENIA: sentences of 25 tokens on average, and a mention to every ten.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from format_samples import SAMPLES

PROGRAM = [sys.executable, "-c", "from ner_plugins.commands import main; raise SystemExit(main())"]
LABELS = ["DNA", "RNA", "protein", "cell_line", "cell_type"]
SENTENCES_IN_DOCUMENT = 10

SCALED = ["convert gold.conll gold.jsonl", "score gold.conll predicted.conll"]
OTHERS = [
    "convert predicted.conll predicted.jsonl",
    "score gold.jsonl predicted.jsonl",
    "convert gold.jsonl again.conll",
    "convert gold.jsonl w2ner.json --to w2ner",
    "convert w2ner.json gold.inline --from w2ner",
    "convert gold.inline doccano.jsonl --to doccano",
    "convert doccano.jsonl tasks.json --from doccano --to label-studio",
    "convert tasks.json tasks.jsonl --from label-studio",
    "convert documents.conll brat",
    "convert brat brat.jsonl",
    "convert brat brat.conll",
    "convert brat brat.spacy",
    "convert brat.spacy spacy.jsonl",
]


def generate(folder: Path, tokens: int) -> None:
    """gold.conll and predicted.conll, which differs in a fifth of the mentions; and the gold
    again as documents.conll, whose sentences are grouped into documents."""
    chance = random.Random(0)
    letters = "etaoinshrdlucmfw"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 8))) for _ in range(5000)]
    with (
        open(folder / "gold.conll", "w") as gold,
        open(folder / "predicted.conll", "w") as predicted,
        open(folder / "documents.conll", "w") as documents,
    ):
        for number in range(tokens // 25):
            sentence = chance.choices(words, k=chance.randint(5, 45))
            wanted, found = ["O"] * len(sentence), ["O"] * len(sentence)
            for first in range(0, len(sentence) - 3, 4):
                if chance.random() < 0.42:
                    mention = wanted[first : first + 3] = random_tags(chance)
                    mistaken = chance.random() < 0.2
                    found[first : first + 3] = random_tags(chance) if mistaken else mention
            if number % SENTENCES_IN_DOCUMENT == 0:
                documents.write(f"# newdoc id = {number}\n")
            for file, tags in ((gold, wanted), (documents, wanted), (predicted, found)):
                file.write("\n".join(map("\t".join, zip(sentence, tags, strict=True))) + "\n\n")


def random_tags(chance: random.Random) -> list[str]:
    label = chance.choice(LABELS)
    return [f"B-{label}", *[f"I-{label}"] * chance.randrange(3), "O", "O"][:3]


def measure(folder: Path, command: str, tokens: int) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([*PROGRAM, *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    seconds, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"| `{command}` | {tokens:,} | {seconds:.2f} | {processor:.2f} | {megabytes:.0f} |")


def measure_reader(folder: Path, name: str, tokens: int) -> None:
    path = folder / name
    if name == "tokens.xlsx":
        tokens = min(tokens, 1_000_000)  # A sheet could not hold them all.
    SAMPLES[name](path, tokens)
    measure(folder, f"convert {name} {os.devnull} --to jsonl", tokens)
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=2_000_000)
    parser.add_argument(
        "--scale", type=int, help="measure two commands, again on N times the tokens"
    )
    parser.add_argument(
        "--readers",
        nargs="*",
        choices=SAMPLES,
        metavar="NAME",
        help="measure only these readers, or all of other tools' files",
    )
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    print("| Command | Tokens | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.readers is not None:
            sizes = [options.tokens, *([options.tokens * options.scale] if options.scale else [])]
            for sample in options.readers or SAMPLES:
                for tokens in sizes:
                    measure_reader(folder, sample, tokens)
            return
        generate(folder, 50)
        for command in ("convert gold.conll a.jsonl", "check gold.conll", "score a.jsonl a.jsonl"):
            measure(folder, command, 50)
        generate(folder, options.tokens)
        for command in SCALED if options.scale else SCALED + OTHERS:
            measure(folder, command, options.tokens)
        if options.scale:
            for file in (folder / "gold.conll", folder / "predicted.conll"):
                repeat(file, options.scale)
            for command in SCALED:
                measure(folder, command, options.tokens * options.scale)


def repeat(path: Path, times: int) -> None:
    # In small pieces, since a child's peak memory starts from its parent's.
    once = path.rename(path.with_suffix(".once"))
    with open(path, "wb") as longer:
        for _ in range(times):
            with open(once, "rb") as file:
                shutil.copyfileobj(file, longer)


if __name__ == "__main__":
    main()
