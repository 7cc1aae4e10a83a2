"""What the workflows need to know of a file that the user named."""

from collections.abc import Iterator
from typing import Any, Protocol

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import FormattedInput
from ner_plugins.formats.findings import Findings


class Input(FormattedInput, Protocol):
    @property
    def encoding(self) -> str: ...
    @property
    def options(self) -> dict[str, Any]: ...
    def read(self, findings: Findings | None = None) -> Iterator[Document]: ...
    def empty(self) -> InputError: ...
