"""What was repaired, doubted or left out on the way through a file."""

import logging
from collections import Counter
from os import PathLike

from ner_plugins.core.errors import InputError

logger = logging.getLogger(__name__)

EXAMPLES_SHOWN = 5

DUPLICATES = "duplicate mentions"
LEFT_OUT = "mentions left out"
REPAIRED_TAGS = "repaired tags"
STALE = "stale quotations"


class Findings(Counter[str]):
    """Counts by kind. The first few of each kind are logged with their place."""

    def warn(self, kind: str, message: str, path: PathLike[str] | None, line: int | None) -> None:
        self[kind] += 1
        if self[kind] <= EXAMPLES_SHOWN:
            logger.warning("warning: %s", InputError(message, path, line))

    def log_totals(self, path: PathLike[str]) -> None:
        for kind, count in self.items():
            if count > EXAMPLES_SHOWN:
                logger.warning("warning: %s: %s %s in all", path, f"{count:,}", kind)
