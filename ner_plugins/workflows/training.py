"""`allennlp train` from Python. AllenNLP and torch are imported only once it is called."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, reading
from ner_plugins.workflows.loading import register

# Settings in place of a config's own, under dotted keys: a mapping, or JSON as `-o` takes it.
Overrides = dict[str, Any] | str


def train(
    config: PathLike,
    folder: PathLike,
    overrides: Overrides = "",
    *,
    recover: bool = False,
    force: bool = False,
) -> Path:
    """Train as `allennlp train CONFIG -s FOLDER` does, and return the model to use: the run's
    model.ner, or its model.tar.gz where the model has no such file."""
    read_config(config, overrides)
    from allennlp.commands import train as host

    with as_a_library_call():
        # The workers of a distributed run import the packages that are named here.
        host.train_model_from_file(
            config, folder, overrides, recover, force, include_package=["ner_plugins"]
        )
    exported = Path(folder, "model.ner")
    return exported if exported.exists() else Path(folder, "model.tar.gz")


def read_config(path: PathLike, overrides: Overrides = "") -> dict[str, Any]:
    """This also loads the plugins that the `allennlp` command would, whose types it may name."""
    with reading(path):
        Path(path).open("rb").close()
    register()
    from allennlp.common import Params
    from allennlp.common.plugins import import_plugins

    import_plugins()
    try:
        return Params.from_file(path, overrides).as_dict(quiet=True)
    except (RuntimeError, ValueError) as error:  # Of Jsonnet, and of overrides that fit no key.
        raise InputError(f"cannot be read as a config: {str(error).strip()}", path) from None


@contextmanager
def as_a_library_call() -> Iterator[None]:
    """A run takes over the process's logging and its report of errors. The caller gets them back,
    and gets a config's faults as `InputError`."""
    from allennlp.common.checks import ConfigurationError
    from allennlp.common.tqdm import logger as bar_logger

    root, hook = logging.getLogger(), sys.excepthook
    level, handlers = root.level, {each: each.handlers[:] for each in (root, bar_logger)}
    try:
        yield
    except ConfigurationError as error:
        raise InputError(error.message) from error
    finally:
        for logger, earlier in handlers.items():
            for handler in set(logger.handlers).difference(earlier):
                handler.close()
            logger.handlers = earlier
        root.setLevel(level)
        sys.excepthook = hook
