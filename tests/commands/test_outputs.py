"""What every command promises of its outputs: no input harmed, streams, and modes kept."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, guard_outputs
from tests.formats.samples import FIXTURES, run

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and modes")

PROGRAM = Path(sys.executable).with_name("ner-plugins")
LINE = '{"text": "no pain", "mentions": []}\n'


@pytest.fixture(autouse=True)
def among_the_fixtures(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "work"))


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def shell(line):
    line = "unset PYTHONUNBUFFERED; " + line.replace("ner-plugins", str(PROGRAM))
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert brat brat/sub", "inside the input folder"),
        ("convert brat brat/deep/sub.v2 --to brat", "inside the input folder"),
        ("convert brat linked/sub", "inside the input folder"),
        ("convert brat brat/new.txt --to text", "inside the input folder"),
        ("convert brat brat/new.jsonl --from text", "inside the input folder"),
        ("convert post.jsonl hard.jsonl", "is the input"),
        ("convert post.jsonl .", "holds the input"),
        ("convert post.jsonl new/ --to jsonl", "is a folder"),
        ("convert post.jsonl post.conll/a.jsonl", "is a file"),
        ("convert post.jsonl - --to brat", "is a stream"),
        ("annotate post.conll post.jsonl post.conll", "is the input"),
        ("show post.conll --gold post.jsonl -o page.html", "is the input"),
        ("score - -", "only once"),
        ("vectors train post.conll a.txt --method cwe --character-output a.txt", "two outputs"),
        ("vectors train post.conll - --method cwe", "is a stream"),
        ("vectors glyphs font.ttf a.txt --text a.png", "is the input"),
    ],
)
def test_a_refusal_changes_nothing(capsys, command, message):
    os.link("post.jsonl", "hard.jsonl")
    Path("linked").symlink_to("brat")
    Path("page.html").symlink_to("post.jsonl")
    Path("a.png").write_text("海")
    before = contents()
    assert run(*command.split()) == 1
    assert message in capsys.readouterr().err
    assert contents() == before


def test_a_brat_folder_may_hold_an_output_that_brat_does_not_read():
    assert run("show", "brat", "-o", "brat/page.html") == 0
    assert run("convert", "brat", "brat/all.jsonl") == 0


def test_a_folder_that_may_hold_files_still_holds_no_input():
    guard_outputs(["brat"], ["post.jsonl"], "folder")
    with pytest.raises(InputError, match="holds the input"):
        guard_outputs(["brat"], ["brat/post.txt"], "folder")


@pytest.mark.parametrize("output", ["-", "/dev/stdout", "/dev/fd/1", "link"])
def test_standard_output_is_appended_to_and_holds_only_documents(output):
    assert run("convert", "post.jsonl", "plain.jsonl") == 0
    Path("log.txt").write_text("earlier\n")
    Path("link").symlink_to("/dev/stdout")
    done = shell(f"ner-plugins convert - {output} < post.jsonl >> log.txt")
    assert done.returncode == 0 and "read 2 documents" in done.stderr
    assert Path("log.txt").read_bytes() == b"earlier\n" + Path("plain.jsonl").read_bytes()
    assert not Path("-").exists()


@pytest.mark.parametrize(
    "line",
    [
        "convert post.jsonl - >> post.jsonl",
        "convert - post.jsonl < post.jsonl",
        "score post.jsonl post.conll >> post.jsonl",
    ],
)
def test_an_input_is_known_behind_a_redirection(line):
    before = contents()
    assert "is the input" in shell(f"ner-plugins {line}").stderr
    assert contents() == before


def test_a_page_goes_to_standard_output(capfd):
    assert run("show", "post.jsonl", "-o", "-") == 0
    assert capfd.readouterr().out.strip().endswith("</html>")


def test_a_named_pipe_is_written_to_and_stays_a_pipe():
    os.mkfifo("pipe.conll")
    read = []
    reader = threading.Thread(target=lambda: read.append(Path("pipe.conll").read_bytes()))
    reader.start()
    assert run("convert", "post.jsonl", "pipe.conll") == 0
    assert run("convert", "post.jsonl", "a.conll") == 0
    reader.join()
    assert read == [Path("a.conll").read_bytes()] and Path("pipe.conll").is_fifo()


def test_a_reader_that_has_had_enough_ends_the_command_quietly():
    done = shell(f"yes '{LINE.strip()}' | ner-plugins convert - - | head -1")
    assert (done.returncode, done.stderr) == (141, "")
    assert json.loads(done.stdout)["text"] == "no pain"


@pytest.mark.parametrize("command", ["--help", "score post.jsonl post.conll"])
def test_a_short_report_to_a_reader_that_has_gone_is_quiet(command):
    assert shell(f"exec > >(true); wait $!; ner-plugins {command}").stderr == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_report_to_a_full_disk_is_one_message():
    done = shell("ner-plugins score post.jsonl post.conll > /dev/full")
    assert (done.returncode, done.stderr) == (1, "error: No space left on device\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_nothing(number):
    before = contents()
    command = [PROGRAM, "convert", "-", "new/out.jsonl"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Tests that a script runs in the background inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the command is at work once this returns.
        process.stdin.write(LINE.encode() * 10_000)
        process.stdin.flush()
        assert contents().keys() != before.keys()
        process.send_signal(number)
        assert process.communicate()[1] == b""
    assert process.returncode == 128 + number and contents() == before


def test_a_replaced_file_keeps_its_mode_and_its_link():
    Path("private.jsonl").touch(0o600)
    Path("link.jsonl").symlink_to("private.jsonl")
    assert run("convert", "post.conll", "link.jsonl") == 0
    assert mode_of("private.jsonl") == 0o600 and Path("private.jsonl").read_bytes()
    assert Path("link.jsonl").is_symlink()


def test_an_empty_folder_is_filled_in_place(monkeypatch):
    Path("private").mkdir(0o700)
    monkeypatch.chdir("private")
    assert run("convert", "../brat", ".") == 0
    assert sorted(os.listdir()) == ["annotation.conf", "post.ann", "post.txt"]
    assert mode_of(".") == 0o700


def test_a_folder_that_filled_meanwhile_is_left_alone():
    Path("out").mkdir()
    with pytest.raises(OSError, match="not empty"), atomic_output("out") as scratch:
        scratch.mkdir()
        (scratch / "a.txt").write_text("ours")
        Path("out/a.txt").write_text("theirs")
    assert os.listdir("out") == ["a.txt"] and Path("out/a.txt").read_text() == "theirs"


def test_the_version_is_the_installed_one(capsys):
    with pytest.raises(SystemExit, match="0"):
        run("--version")
    assert capsys.readouterr().out == f"ner-plugins {version('ner-plugins')}\n"


def test_a_library_that_the_install_lacks_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tabulate", None)
    assert run("score", "post.jsonl", "post.conll") == 1
    assert "needs tabulate, which is not installed" in capsys.readouterr().err
