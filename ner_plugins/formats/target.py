"""An output under way, with the place to report what its format cannot hold."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.files import is_stream, open_file
from ner_plugins.formats.findings import LEFT_OUT, TRIMMED, Findings

WHITE_SPACE = re.compile(r"\s")


@dataclass(slots=True)
class Target:
    path: Path  # as the user named it
    scratch: Path  # where to write
    findings: Findings

    @contextmanager
    def opened(self, errors: str = "strict") -> Iterator[IO[str]]:
        # A stream's reader gets each document as it comes.
        place = self.path if is_stream(self.path) else self.scratch
        with open_file(place, "wt", encoding="utf-8", errors=errors, newline="") as file:
            yield file

    @contextmanager
    def spooled[Item](self, items: Iterable[Item]) -> Iterator[Iterator[Item]]:
        """The items again, once all have been made, for a format that must know the last before
        it writes the first. They wait on disk."""
        with tempfile.TemporaryFile(dir=self.scratch.parent) as spool:
            count = 0
            for item in items:
                pickle.dump(item, spool)
                count += 1
            spool.seek(0)
            yield (pickle.load(spool) for _ in range(count))

    def warn(self, kind: str, message: str) -> None:
        self.findings.warn(kind, message, self.path, None)

    def leave_out(self, label: str, quotation: str, reason: str) -> None:
        self.warn(LEFT_OUT, f"left out the {label!r} mention {quotation!r}: {reason}")

    def continuous(self, document: Document) -> list[Mention]:
        """The mentions of one fragment; the others are reported as left out."""
        for mention in document.mentions:
            if mention.is_discontinuous:
                reason = "this format has no discontinuous mentions (see convert --nest)"
                self.leave_out(mention.label, mention.text_in(document.text), reason)
        return [mention for mention in document.mentions if not mention.is_discontinuous]

    def label(self, label: str, forbidden: re.Pattern[str] = WHITE_SPACE) -> str:
        """The label with underscores for the characters that the format's syntax uses."""
        written = forbidden.sub("_", label)
        if written != label:
            self.warn("labels respelt", f"the label {label!r} was written as {written!r}")
        return written

    def note_trimmed(self, mention: Mention, text: str) -> None:
        quotation = mention.text_in(text)
        self.warn(TRIMMED, f"{quotation!r} was written without its blank edges")
