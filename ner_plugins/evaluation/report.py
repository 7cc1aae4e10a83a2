"""Scores with what lies behind them, as data and as rows for a terminal or a page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ner_plugins.core.document import Document, Mention
from ner_plugins.evaluation.bootstrap import CONFIDENCE, Interval, f1_difference, f1_interval
from ner_plugins.evaluation.curve import counts_by_threshold
from ner_plugins.evaluation.details import ATTRIBUTES, CODES, scored_details
from ner_plugins.evaluation.matching import Match, exact
from ner_plugins.evaluation.mistakes import KINDS, WRONG_LABEL, find_mistakes
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.evaluation.scoring import Counts, Scorer

Cell = str | int | float | None

_MOST_CONFUSIONS = 10


def score_report(pairs: list[Pair], examples: int = 0, match: Match = exact) -> dict[str, Any]:
    """The metrics of `allennlp evaluate`, and what lies behind them."""
    pairs = _matched(pairs, match)
    confusions: Counter[tuple[str, str]] = Counter()
    scorer, listed = Scorer(), []
    errors = Counter(dict.fromkeys(KINDS, 0))
    for number, (gold, predicted) in enumerate(pairs, 1):
        scorer.add_document(gold, predicted)
        if gold.mentions == predicted:
            continue
        for kind, wanted, found in find_mistakes(gold.mentions, predicted):
            errors[kind] += 1
            if kind == WRONG_LABEL and wanted and found:
                confusions[wanted.label, found.label] += 1
            if errors[kind] <= examples:
                listed.append(
                    {"kind": kind, "document": number if gold.id is None else gold.id}
                    | {"gold": _quoted(wanted, gold), "predicted": _quoted(found, gold)}
                )
    return {
        **scorer.metrics(),
        **_details_report(pairs),
        "f1_interval": _described(f1_interval(pairs)),
        "counts": asdict(scorer.overall),
        "labels": {label: figures_of(counts) for label, counts in sorted(scorer.labels.items())},
        "shapes": {shape: figures_of(counts) for shape, counts in scorer.shapes.items()},
        "errors": dict(errors),
        "confusions": [
            {"gold": gold_label, "predicted": predicted_label, "count": count}
            for (gold_label, predicted_label), count in confusions.most_common()
        ],
        "examples": sorted(listed, key=lambda example: KINDS.index(example["kind"])),
    }


def _details_report(pairs: list[Pair]) -> dict[str, Any]:
    """Nothing unless both sides have codes or attributes."""
    if not any(each.concepts or each.attributes for _, predicted in pairs for each in predicted):
        return {}
    scorer = scored_details(pairs)
    report: dict[str, Any] = scorer.metrics()
    for (kind, name), counts in scorer.counts().items():
        judged = {"accuracy": counts.accuracy, "judged": counts.judged}
        report.setdefault(kind, {})[name] = judged | figures_of(counts.end_to_end)
    return report


def curve_report(pairs: list[Pair], match: Match = exact) -> list[dict[str, float]]:
    """The figures at each threshold, for predictions that have scores."""
    curve = counts_by_threshold(pairs, match)
    return [{"threshold": threshold} | figures_of(counts) for threshold, counts in curve.items()]


def best_of(curve: list[dict[str, float]]) -> dict[str, float]:
    return max(curve, key=lambda point: point["f1"])


def comparison_report(
    pairs: list[Pair], others: list[Pair], match: Match = exact
) -> dict[str, Any]:
    """The other system's figures, and how far the first one's F1 lies above its F1."""
    systems = _matched(pairs, match), _matched(others, match)
    own, other = map(overall_counts, systems)
    interval, p_value = f1_difference(*systems) or (None, None)
    return figures_of(other) | {
        "f1_difference": own.f1 - other.f1,
        "difference_interval": _described(interval),
        "p_value": p_value,
    }


def _matched(pairs: list[Pair], match: Match) -> list[Pair]:
    return [(gold, match(gold.mentions, predicted)) for gold, predicted in pairs]


def overall_counts(pairs: list[Pair]) -> Counts:
    counts = Counts()
    for gold, predicted in pairs:
        counts.add(set(gold.mentions), set(predicted))
    return counts


def _described(interval: Interval | None) -> dict[str, Any] | None:
    return {**interval._asdict(), "confidence": CONFIDENCE} if interval else None


def figures_of(counts: Counts) -> dict[str, float]:
    scores = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    return scores | asdict(counts)


def _quoted(mention: Mention | None, document: Document) -> dict[str, Any] | None:
    if mention is None:
        return None
    return {"label": mention.label, "spans": mention.spans, "text": mention.text_in(document.text)}


def tables_of(report: dict[str, Any]) -> tuple[list[list[Cell]], list[list[Cell]]]:
    """By label, ending with all labels, and by shape. Each begins with its heading."""
    overall = figures_of(Counts(**report["counts"]))
    shapes = ((name.replace("_", " "), each) for name, each in report["shapes"].items())
    return (
        [["label", *overall], *_rows([*report["labels"].items(), ("all", overall)])],
        [["shape", *overall], *_rows(shapes)],
    )


def detail_tables(report: dict[str, Any]) -> list[list[list[Cell]]]:
    """One for the codes and one for the attributes, where the report has them."""
    return [
        [[kind, *next(iter(report[kind].values()))], *_rows(report[kind].items())]
        for kind in (CODES, ATTRIBUTES)
        if kind in report
    ]


def confusion_table(report: dict[str, Any]) -> list[list[Cell]]:
    """The commonest wrong labels, each also as a share of its gold label's mentions."""
    rows: list[list[Cell]] = [["gold", "predicted", "mentions", "% of gold"]]
    for each in report["confusions"][:_MOST_CONFUSIONS]:
        share = each["count"] / report["labels"][each["gold"]]["gold"]
        rows.append([each["gold"], each["predicted"], each["count"], share])
    return rows


def interval_of(report: dict[str, Any]) -> str:
    interval = report["f1_interval"]
    return f"F1 {shown(report['f1'])}, {interval_text(interval)}" if interval else ""


def interval_text(interval: dict[str, Any], method: str = "bootstrap") -> str:
    return (
        f"{CONFIDENCE:.0%} interval {shown(interval['low'])} to {shown(interval['high'])} "
        f"({method} over {interval['units']:,} {interval['unit']})"
    )


def _rows(groups: Iterable[tuple[str, dict[str, float]]]) -> list[list[Cell]]:
    """A dash, not a zero, where there was nothing to score."""
    rows: list[list[Cell]] = []
    for name, figures in groups:
        gold, predicted = figures["gold"], figures["predicted"]
        basis = {"precision": predicted, "recall": gold, "f1": gold + predicted}
        basis["accuracy"] = figures.get("judged", 0)
        rows.append([name, *(each if basis.get(key, 1) else None for key, each in figures.items())])
    return rows


def shown(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{100 * cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell
