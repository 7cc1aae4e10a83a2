"""Time `ner-plugins vectors train` against gensim in `corpus_file` mode, as whole commands.

python benchmarks/vectors.py [SEGMENTED_CORPUS] [--components TABLE] [--sets FILE...]

Without a corpus it draws one, of two-character words whose counts follow Zipf's law.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ner_plugins.vectors.settings import Settings

OURS = [sys.executable, "-c", "from ner_plugins.commands import main; raise SystemExit(main())"]
GENSIM = """
import sys
from gensim.models import Word2Vec
Word2Vec(corpus_file=sys.argv[1], **{options!r}).wv.save_word2vec_format(sys.argv[2])
"""


def commands(options: argparse.Namespace, corpus: Path, output: Path) -> dict[str, list]:
    settings = Settings()
    same_settings = {
        "vector_size": settings.dimension,
        "window": settings.window,
        "negative": settings.negatives,
        "sample": settings.sample,
        "min_count": settings.min_count,
        "epochs": settings.epochs,
        "alpha": settings.initial_rate,
        "workers": options.threads,
    }
    train = [*OURS, "vectors", "train", corpus, output, "--segmented"]
    train += ["--threads", str(options.threads)]
    gensim = [options.gensim_python, "-c", GENSIM.format(options=same_settings)]
    runs = {
        "gensim cbow": [*gensim, corpus, output],
        "cbow": [*train, "--method", "cbow"],
    }
    if options.components:
        runs["jwe +c+p2"] = [*train, "--method", "jwe", "--components", options.components]
    return runs


def draw_corpus(path: Path, lines: int = 100_000, words: int = 100_000) -> Path:
    chance = np.random.default_rng(0)
    pairs = chance.integers(0x4E00, 0x4E00 + 5000, (words, 2))
    spellings, weights = [chr(a) + chr(b) for a, b in pairs], 1 / np.arange(1, words + 1)
    drawn = chance.choice(spellings, (lines, 30), p=weights / weights.sum())
    path.write_text("".join(" ".join(line) + "\n" for line in drawn), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="?", help="segmented UTF-8 text, not compressed")
    parser.add_argument("--components", type=Path, help="also time jwe, with this table")
    parser.add_argument("--sets", type=Path, nargs="+", help="also score each run on these files")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--gensim-python", default=sys.executable, help="a Python that has gensim")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus = options.corpus or draw_corpus(Path(folder) / "corpus.txt")
        with corpus.open(encoding="utf-8") as lines:
            words = Settings.epochs * sum(len(line.split()) for line in lines)
        output = Path(folder) / "vectors.txt"
        # Numba compiles once after an install, which should not count.
        tiny = Path(__file__).parents[1] / "fixtures" / "vectors" / "corpus.txt"
        subprocess.run(commands(options, tiny, output)["cbow"] + ["--sample", "0"], check=True)
        for name, command in commands(options, corpus, output).items():
            start = time.perf_counter()
            subprocess.run(command, check=True)
            seconds = time.perf_counter() - start
            print(f"{name}: {seconds:.1f} s, {words / seconds / 1000:,.0f}k words/s", flush=True)
            if options.sets:
                subprocess.run([*OURS, "vectors", "evaluate", output, *options.sets], check=True)


if __name__ == "__main__":
    main()
