"""A Ray that the command starts gives the usual output, and sends no request."""

import os
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.features.batching import BATCH_CHARACTERS
from ner_plugins.formats import read_documents
from ner_plugins.workflows import annotate_on_ray
from ner_plugins.workflows.loading import is_model_file
from tests.formats.samples import run
from tests.support import DEMO, ROOT, record, write_jsonl

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs Ray")

MODEL = ROOT / "fixtures/archives/1/span_grid.tar.gz"
MODEL_FILE = ROOT / "fixtures/models/1/span_grid.ner"
TEST = DEMO / "english/test.jsonl"


@pytest.fixture
def prevention(monkeypatch):
    """What Ray would start with. This stands in for Ray, so a failure here starts none."""
    seen = {}

    def in_place_of_ray(*_):
        seen.update(os.environ, config=Path("~/ray_bootstrap_config.yaml").expanduser().read_text())
        yield from ()

    before = dict(os.environ)
    with monkeypatch.context() as patch:
        patch.setattr(annotate_on_ray, "_annotated", in_place_of_ray)
        list(annotate_on_ray.annotate_on_ray(MODEL_FILE, [], "local", None, False))
    assert seen["config"].startswith("provider:") and '"TPU": 0' in seen["RAY_OVERRIDE_RESOURCES"]
    assert seen["RAY_USAGE_STATS_ENABLED"] == seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert dict(os.environ) == before and not Path(seen["HOME"]).exists()


def test_workers_get_a_model_file_wherever_one_can_serve():
    assert is_model_file(annotate_on_ray._for_workers(MODEL, False))
    assert annotate_on_ray._for_workers(MODEL, True) == MODEL.read_bytes()
    elmo = MODEL.with_name("elmo.tar.gz")
    assert annotate_on_ray._for_workers(elmo, False) == elmo.read_bytes()
    with pytest.raises(InputError, match="CPU only"):
        annotate_on_ray._for_workers(MODEL_FILE, True)


def test_ray_gives_the_same_output_and_asks_nobody(prevention, tmp_path):
    records = [record(document.text) for document in read_documents(TEST)]
    # Blanks fill a batch at no cost to the model.
    whole_batch = record("I had nausea." + " " * BATCH_CHARACTERS)
    source = write_jsonl(tmp_path / "in.jsonl", [*records, whole_batch] * 3 + records[:5])
    assert run("annotate", MODEL_FILE, source, tmp_path / "alone.jsonl", "--threshold", 0.1) == 0
    command = [Path(sys.executable).with_name("ner-plugins"), "annotate", MODEL_FILE, source]
    command += [tmp_path / "ray.jsonl", "--ray", "local", "--threshold", "0.1"]
    # Any request would end at this proxy. Ray's sockets need a shorter path than tmp_path.
    with socket.create_server(("127.0.0.1", 0)) as proxy, tempfile.TemporaryDirectory() as scratch:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1,localhost"}
        environment = os.environ | proxies | {name.upper(): each for name, each in proxies.items()}
        environment |= {"RAY_TMPDIR": scratch, "RAY_OVERRIDE_RESOURCES": '{"CPU": 2}'}
        subprocess.run(command, env=environment, check=True, timeout=300)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    alone, on_ray = (list(read_documents(tmp_path / f"{name}.jsonl")) for name in ("alone", "ray"))
    assert on_ray == alone
    scores = [[m.score for each in side for m in each.mentions] for side in (alone, on_ray)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
