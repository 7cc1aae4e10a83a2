"""Annotating with Ray Data. The model and the documents travel through Ray's object store, so
the other machines need none of the files."""

import importlib.util
import json
import logging
import os
import pickle
import site
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import reading
from ner_plugins.features.batching import batches_of
from ner_plugins.workflows.loading import Terms, is_model_file, load_bytes, require_threshold

logger = logging.getLogger(__name__)

Row = dict[str, bytes]


def annotate_on_ray(
    archive: Path,
    documents: Iterable[Document],
    address: str,
    workers: int | None,
    on_gpu: bool,
    threshold: float | None = None,
    terms: Terms | None = None,
    keep_mentions: bool = False,
) -> Iterator[Document]:
    """A row is one batch as a single process would form it, so the results are the same."""
    if importlib.util.find_spec("ray") is None:
        raise InputError("Ray is not installed; run `pip install 'ray[data]'`")
    require_threshold(threshold)
    options = {"threshold": threshold, "terms": terms, "keep_mentions": keep_mentions}
    content = _for_workers(archive, on_gpu, **options)
    # Ray takes an empty address as it takes "local".
    address = address or "local"
    with _kept_on_this_machine() if address == "local" else nullcontext():
        yield from _annotated(content, archive, documents, address, workers, on_gpu, options)


def _for_workers(model: Path, on_gpu: bool, **options: Any) -> bytes:
    """A model.ner wherever one can serve, since a worker then needs no torch to start."""
    with reading(model):
        content = model.read_bytes()
    # A faulty model is refused here, once, and not by every worker. This machine may have no GPU,
    # but a model.ner that is asked for one should say that it takes none.
    load_bytes(content, model, 0 if on_gpu and is_model_file(content) else -1, **options)
    if on_gpu or is_model_file(content):
        return content
    from ner_plugins.workflows.exporting import MODEL_FILE, export

    with tempfile.TemporaryDirectory(prefix="ner-plugins-") as folder:
        try:
            export(model, exported := Path(folder, MODEL_FILE))
        except Exception as error:  # Tracing can fail in any way, and the archive still serves.
            logger.warning("warning: the workers load the archive, and torch with it: %s", error)
            return content
        return exported.read_bytes()


@contextmanager
def _kept_on_this_machine() -> Iterator[None]:
    """The environment in which a Ray that we start sends no request. Enter it before importing Ray.

    Ray asks cloud metadata services where it runs, even with usage statistics off, unless its
    home folder has a cluster's config. So it gets a home of its own.
    """
    resources = json.loads(os.environ.get("RAY_OVERRIDE_RESOURCES", "{}"))
    earlier = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="ner-plugins-") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        # Workers still find what lies in the real home: packages, and Numba's cache.
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
        os.environ.setdefault("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        os.environ.update(
            HOME=home,
            USERPROFILE=home,
            RAY_USAGE_STATS_ENABLED="0",
            # Despite its name, this puts Ray on the loopback address on every system.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
            # Ray would ask Google's metadata service about any TPU that it finds.
            RAY_OVERRIDE_RESOURCES=json.dumps(resources | {"TPU": 0}),
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(earlier)


def _annotated(
    content: bytes,
    name: Path,
    documents: Iterable[Document],
    address: str,
    workers: int | None,
    on_gpu: bool,
    options: dict[str, Any],
) -> Iterator[Document]:
    import pyarrow
    import ray

    try:
        connection = ray.init(address, include_dashboard=False, logging_level=logging.WARNING)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"no Ray answers at {address} ({error}); check --ray") from None
    with connection:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        blocks: list[Any] = [
            ray.put(pyarrow.table({"batch": [pickle.dumps(batch)]}))
            for batch in batches_of(documents, lambda document: document.text)
        ]
        resource = "GPU" if on_gpu else "CPU"
        available = int(ray.cluster_resources().get(resource, 0))
        if (workers or 1) > available:
            raise InputError(f"the Ray cluster has {available} {resource}s; ask for no more")
        annotated = ray.data.from_arrow_refs(blocks).map(
            _Worker,
            fn_constructor_args=(ray.put(content), name, on_gpu, ray.put(options)),
            compute=ray.data.ActorPoolStrategy(size=min(workers or available, len(blocks))),
            num_cpus=int(not on_gpu),
            num_gpus=int(on_gpu),
        )
        for row in annotated.iter_rows():
            yield from pickle.loads(row["batch"])


class _Worker:
    def __init__(self, content: Any, name: Path, on_gpu: bool, options: Any) -> None:
        import ray

        # Ray shows a worker its own GPU alone.
        self._annotator = load_bytes(
            ray.get(content), name, 0 if on_gpu else -1, **ray.get(options)
        )

    def __call__(self, row: Row) -> Row:
        return {"batch": pickle.dumps(list(self._annotator.pipe(pickle.loads(row["batch"]))))}
