"""A full disk, Ctrl-C and bad bytes in the commands that write, and input past the limits."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ner_plugins.commands import main
from ner_plugins.core.files import MAX_CHARACTERS
from tests.support import DEMO, ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")

CONVERT = "convert in.jsonl out.jsonl"
VECTORS = "vectors train in.txt out.txt --method cwe --segmented --sample 0 --threads 1"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEMO / "english/train.jsonl", "in.jsonl")
    shutil.copy(ROOT / "fixtures/vectors/corpus.txt", "in.txt")
    for name in ("out.jsonl", "out.txt", "out.characters.txt"):
        Path(name).write_text("earlier work")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


def limited(command, limit, size):
    script = (
        f"import resource, sys; resource.setrlimit(resource.{limit}, ({size}, {size}));"
        "from ner_plugins.commands import main; sys.exit(main())"
    )
    arguments = [sys.executable, "-B", "-c", script, *command.split()]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(arguments, capture_output=True, text=True, env=environment)


@pytest.mark.parametrize("command", [CONVERT, VECTORS])
def test_a_disk_that_fills_harms_nothing(command):
    # Once without the limit, so that the kernels' cache is not what fails.
    assert main(command.split()) == 0
    before = contents()
    run = limited(command, "RLIMIT_FSIZE", 2000)
    assert run.returncode == 1 and re.search(r"^error: \S+: File too large\n\Z", run.stderr, re.M)
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "step"),
    [(CONVERT, "formats.json_records.encoded"), (VECTORS, "vectors.output._text_rows")],
)
def test_ctrl_c_while_writing_harms_nothing(command, step, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = contents()
    monkeypatch.setattr(f"ner_plugins.{step}", interrupt)
    assert main(command.split()) == 130
    assert contents() == before


@pytest.mark.parametrize(("command", "name"), [(CONVERT, "in.jsonl"), (VECTORS, "in.txt")])
def test_bad_bytes_are_reported_with_their_line(command, name, capsys):
    lines = Path(name).read_bytes().splitlines(keepends=True)
    Path(name).write_bytes(b"".join([*lines[:100], b"\xff", *lines[100:]]))
    before = contents()
    assert main(command.split()) == 1
    assert f"{name}, line 101: is not utf-8" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize("format", ["jsonl", "conll", "text", "text --each-line"])
def test_a_line_that_would_not_fit_in_memory_is_refused(format):
    million = gzip.compress(b"a" * 10**6)
    Path("endless.gz").write_bytes(gzip.compress(b'{"text": "') + million * 4000)
    run = limited(f"convert endless.gz out.jsonl --from {format}", "RLIMIT_AS", 1 << 30)
    assert run.returncode == 1 and f"over {MAX_CHARACTERS:,} characters" in run.stderr
    assert Path("out.jsonl").read_text() == "earlier work"


@pytest.mark.parametrize("format", ["spacy", "genia"])
def test_a_file_that_is_read_whole_and_would_not_fit_is_refused(format):
    Path("endless.gz").write_bytes(gzip.compress(b"<set>") + gzip.compress(b"a" * 10**6) * 40_000)
    run = limited(f"convert endless.gz out.jsonl --from {format}", "RLIMIT_AS", 8 << 30)
    assert run.returncode == 1 and "MB, which is the limit" in run.stderr


def test_a_bad_record_is_reported_without_reading_the_rest(capsys):
    rest = gzip.compress(b'{"text": "fine"}\n' * 10**5) * 100
    Path("long.jsonl.gz").write_bytes(gzip.compress(b'{"text": oops}\n') + rest)
    assert main(["convert", "long.jsonl.gz", "out.jsonl"]) == 1
    assert "line 1: the record that starts here is not valid JSON" in capsys.readouterr().err
