"""Plain tables for a terminal."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ner_plugins.evaluation.report import Cell, shown

__all__ = ["Cell", "counted", "print_counts", "print_json", "print_table"]


def print_table(rows: Sequence[Sequence[Cell]]) -> None:
    """Names to the left and figures to the right. Fractions are shown as percentages."""
    from tabulate import tabulate

    cells = [list(map(shown, row)) for row in rows]
    print(
        tabulate(
            cells,
            tablefmt="plain",
            stralign="right",
            colalign=["left"],
            disable_numparse=True,
            preserve_whitespace=True,
        )
    )


def print_counts(counts: Mapping[str, int]) -> None:
    """The lines under a command's summary."""
    for kind, count in counts.items():
        print(f"  {kind}: {count:,}")


def print_json(report: dict[str, Any] | list[Any]) -> None:
    print(json.dumps(report, ensure_ascii=False, indent=2))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
