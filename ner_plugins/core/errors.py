"""The error that is the user's to mend."""

import re
from collections.abc import Collection
from os import PathLike

# Messages quote the input, where one word can be of any length.
_ENDLESS_WORD = re.compile(r"(\S{300})\S+")


class InputError(ValueError):
    """A fault in a file or a setting. The message gives the cause and the remedy."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(message, path, line)
        self.message, self.path, self.line = message, path, line

    def at(self, path: str | PathLike[str], line: int | None = None) -> InputError:
        """The same fault, placed by a caller who knows where it was read."""
        return InputError(self.message, path, line)

    def __str__(self) -> str:
        place = [] if self.path is None else [str(self.path)]
        place += [] if self.line is None else [f"line {self.line}"]
        message = _ENDLESS_WORD.sub(r"\1...", self.message)
        return f"{', '.join(place)}: {message}" if place else message


class MissingFile(InputError):
    """A path that does not exist. The commands add how to download it, where they know."""


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{value!r} is not a {name}; choose from {', '.join(choices)}")


def described(error: BaseException) -> str:
    """One line for the user. The system's own errors also get their file first."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
