"""What was repaired, doubted or left out on the way through a file."""

import logging
from collections import Counter
from collections.abc import Mapping
from os import PathLike

from ner_plugins.core.errors import InputError

logger = logging.getLogger(__name__)

EXAMPLES_SHOWN = 5

DUPLICATES = "duplicate mentions"
LEFT_OUT = "mentions left out"
PASSED_OVER = "files passed over"
REPAIRED_TAGS = "repaired tags"
STALE = "stale quotations"
STRAY = "stray lines"
TRIMMED = "mentions trimmed"

# Nearly every output of a model loses these, so they are in the summary but are no warning.
_ROUTINE = ("scores left out", "mention ids left out", "document ids left out")


class Findings(Counter[str]):
    """Counts by kind. The first few of each kind are logged with their place."""

    def warn(self, kind: str, message: str, path: PathLike[str] | None, line: int | None) -> None:
        self[kind] += 1
        if self[kind] <= EXAMPLES_SHOWN:
            logger.warning("warning: %s", InputError(message, path, line))

    def count_left_out(self, counts: Mapping[str, int]) -> None:
        """Count things that have no place worth naming one by one, such as relations."""
        for kind, count in counts.items():
            if count:
                self[f"{kind} left out"] += count

    def log_totals(self, path: PathLike[str]) -> None:
        for kind, count in self.items():
            if count > EXAMPLES_SHOWN and kind not in _ROUTINE:
                logger.warning("warning: %s: %s %s in all", path, f"{count:,}", kind)
