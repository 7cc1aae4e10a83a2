"""Draws docs/learning-curve.svg from the test scores that few_documents.py has left for CADEC."""

import json
import statistics
from collections import defaultdict

import matplotlib
from few_documents import RUNS
from matplotlib.figure import Figure

SYSTEMS = {
    "encoder": ("init --encoder auto", "o"),
    "student": ("its student", "D"),
    "plain": ("init", "s"),
    "spacy": ("spaCy's spancat", "^"),
}


def main():
    # Text stays text, and ids stay the same from one drawing to the next.
    matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "curve"}
    figure, sizes = Figure((6, 3.4), layout="constrained"), set()
    axes = figure.subplots()
    for system, (name, marker) in SYSTEMS.items():
        scores = defaultdict(list)
        for path in RUNS.glob(f"cadec-*-{system}-*/test.json"):
            scores[int(path.parent.name.split("-")[1])].append(json.loads(path.read_text())["f1"])
        points = sorted((size, statistics.mean(each)) for size, each in scores.items())
        axes.plot(*zip(*points, strict=True), marker=marker, label=name)
        sizes.update(scores)
    axes.set(xscale="log", xlabel="Annotated posts of CADEC", ylabel="Test F1")
    axes.set_xticks(sorted(sizes), map(str, sorted(sizes)))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig("docs/learning-curve.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
