"""The codes and attributes of an archive, in a file that is laid out like `model.ner`."""

from pathlib import Path

from ner_plugins.archives.contents import DETAILS_FILE
from ner_plugins.details.detailer import Detailer
from ner_plugins.details.storing import detailer_from, stored_form
from ner_plugins.runtime.model_file import damaged, read_model_file, write_model_file


def write_details(detailer: Detailer, folder: Path) -> None:
    """A run that is recovered may have left the file already."""
    (folder / DETAILS_FILE).unlink(missing_ok=True)
    if detailer:
        write_model_file(stored_form(detailer), folder / DETAILS_FILE)


def read_details(folder: Path) -> Detailer:
    if not (folder / DETAILS_FILE).exists():
        return Detailer()
    try:
        return detailer_from(read_model_file((folder / DETAILS_FILE).read_bytes()))
    except ValueError, LookupError, TypeError, AttributeError:
        raise damaged(f"its {DETAILS_FILE} cannot be read") from None
