"""Scores with what lies behind them, as data and as rows for a terminal or a page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ner_plugins.core.document import Document, Mention
from ner_plugins.evaluation.bootstrap import CONFIDENCE, f1_interval
from ner_plugins.evaluation.mistakes import KINDS, find_mistakes
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.evaluation.scoring import Counts, Scorer

Cell = str | int | float | None


def score_report(pairs: list[Pair], examples: int = 0) -> dict[str, Any]:
    """The metrics of `allennlp evaluate`, and what lies behind them."""
    scorer, listed = Scorer(), []
    errors = Counter(dict.fromkeys(KINDS, 0))
    for number, (gold, predicted) in enumerate(pairs, 1):
        scorer.add_document(gold, predicted)
        if gold.mentions == predicted:
            continue
        for kind, wanted, found in find_mistakes(gold.mentions, predicted):
            errors[kind] += 1
            if errors[kind] <= examples:
                listed.append(
                    {"kind": kind, "document": number if gold.id is None else gold.id}
                    | {"gold": _quoted(wanted, gold), "predicted": _quoted(found, gold)}
                )
    interval = f1_interval(pairs)
    return {
        **scorer.metrics(),
        "f1_interval": interval and {**interval._asdict(), "confidence": CONFIDENCE},
        "counts": asdict(scorer.overall),
        "labels": {label: _figures(counts) for label, counts in sorted(scorer.labels.items())},
        "shapes": {shape: _figures(counts) for shape, counts in scorer.shapes.items()},
        "errors": dict(errors),
        "examples": sorted(listed, key=lambda example: KINDS.index(example["kind"])),
    }


def _figures(counts: Counts) -> dict[str, float]:
    scores = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    return scores | asdict(counts)


def _quoted(mention: Mention | None, document: Document) -> dict[str, Any] | None:
    if mention is None:
        return None
    return {"label": mention.label, "spans": mention.spans, "text": mention.text_in(document.text)}


def tables_of(report: dict[str, Any]) -> tuple[list[list[Cell]], list[list[Cell]]]:
    """By label, ending with all labels, and by shape. Each begins with its heading."""
    overall = _figures(Counts(**report["counts"]))
    shapes = ((name.replace("_", " "), each) for name, each in report["shapes"].items())
    return (
        [["label", *overall], *_rows([*report["labels"].items(), ("all", overall)])],
        [["shape", *overall], *_rows(shapes)],
    )


def interval_of(report: dict[str, Any]) -> str:
    if not (interval := report["f1_interval"]):
        return ""
    return (
        f"F1 {shown(report['f1'])}, {CONFIDENCE:.0%} interval {shown(interval['low'])} to "
        f"{shown(interval['high'])} (bootstrap over {interval['units']:,} {interval['unit']})"
    )


def _rows(groups: Iterable[tuple[str, dict[str, float]]]) -> list[list[Cell]]:
    """A dash, not a zero, where there was nothing to score."""
    rows: list[list[Cell]] = []
    for name, figures in groups:
        gold, predicted = figures["gold"], figures["predicted"]
        basis = {"precision": predicted, "recall": gold, "f1": gold + predicted}
        rows.append([name, *(each if basis.get(key, 1) else None for key, each in figures.items())])
    return rows


def shown(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{100 * cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell
