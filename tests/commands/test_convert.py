import shutil
import subprocess
import sys

import pytest

from ner_plugins.formats import read_documents
from tests.formats.samples import FIXTURES, quoted, run, save


def test_the_summary_counts_what_was_read_written_and_left_out(tmp_path, capsys, caplog):
    assert run("convert", FIXTURES / "post.jsonl", tmp_path / "a.conll") == 0
    assert capsys.readouterr().out.splitlines() == [
        f"read 2 documents with 4 mentions from {FIXTURES / 'post.jsonl'} (jsonl)",
        f"wrote 3 mentions to {tmp_path / 'a.conll'} (conll)",
        "  mentions left out: 1",
    ]
    assert "'Neck pain'" in caplog.text


def test_options_reach_reader_and_writer(tmp_path):
    source = save(tmp_path / "a.txt", "苏 B-LOC x\n州 I-LOC x\n".encode("gbk"))
    options = ["--from", "conll", "--encoding", "gbk", "--tag-columns", "2", "--scheme", "bilou"]
    assert run("convert", source, tmp_path / "b.txt", "--to", "conll", *options) == 0
    assert (tmp_path / "b.txt").read_bytes().decode() == "苏\tB-LOC\n州\tL-LOC\n\n"


def test_many_repairs_are_shown_in_part_and_counted_whole(tmp_path, capsys, caplog):
    run("convert", save(tmp_path / "a.bio", "a B-X\nb I-Y\n\n" * 40), tmp_path / "a.jsonl")
    assert "repaired tags: 40" in capsys.readouterr().out
    assert len(caplog.messages) == 6


@pytest.mark.parametrize("output", ["old.jsonl", "new.conll", "folder", "new.zip"])
@pytest.mark.parametrize("content", ['{"text": "a"}\n{"text', "\n"], ids=["cut short", "empty"])
def test_a_failure_leaves_everything_as_it_was(tmp_path, capsys, output, content):
    files = {save(tmp_path / "in.jsonl", content), save(tmp_path / "old.jsonl", "kept")}
    assert run("convert", tmp_path / "in.jsonl", tmp_path / output) == 1
    assert "in.jsonl" in capsys.readouterr().err
    assert set(tmp_path.iterdir()) == files
    assert (tmp_path / "old.jsonl").read_text() == "kept"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("post.jsonl brat/../post.jsonl", "is the input"),
        ("post.jsonl link.jsonl", "is the input"),
        ("brat brat", "is the input"),
        ("brat brat/post.txt --to text", "inside the input folder"),
        ("brat/post.ann brat/post.txt --to text", "is the input"),
        ("post.jsonl brat", "not an empty folder"),
        ("post.jsonl brat --to jsonl", "not a plain file"),
        ("post.jsonl out.json", "give --to"),
        ("post.jsonl out.conll --tag-columns 2", "--tag-columns does not apply"),
        ("post.jsonl out.jsonl --scheme BIO", "does not apply to jsonl"),
        ("absent out.jsonl", "absent: cannot be read"),
    ],
)
def test_refusals_change_no_file(tmp_path, monkeypatch, capsys, command, message):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True))
    (tmp_path / "link.jsonl").symlink_to("post.jsonl")
    before = contents()
    assert run("convert", *command.split()) == 1
    assert message in capsys.readouterr().err
    assert contents() == before


def test_the_commands_load_no_torch(tmp_path):
    gold, converted = str(FIXTURES / "brat"), str(tmp_path / "a.conll")
    commands = [["convert", gold, converted], ["check", converted], ["score", gold, converted]]
    commands.append(["show", converted, "--gold", gold, "-o", str(tmp_path / "a.html")])
    commands.append(["download"])
    code = (
        "import sys; from ner_plugins.commands import main\n"
        f"sys.exit(any(map(main, {commands!r})) or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("format", ["conll", "doccano", "label-studio", "genia"])
def test_nesting_carries_discontinuous_mentions_through_any_format(tmp_path, capsys, format):
    nested, back = tmp_path / "nested", tmp_path / "back.jsonl"
    assert run("convert", FIXTURES / "post.jsonl", nested, "--to", format, "--nest") == 0
    assert capsys.readouterr().out.splitlines()[1:4] == [
        "  discontinuous mentions nested: 1",
        "  mentions that would not come back: 0",
        f"wrote 6 mentions to {nested} ({format})",
    ]
    assert run("convert", nested, back, "--from", format, "--unnest") == 0
    assert quoted(read_documents(back)) == quoted(read_documents(FIXTURES / "post.jsonl"))


@pytest.mark.parametrize(
    ("option", "line"),
    [("--nest", "mentions that would not come back: 1"), ("--unnest", "stray parts left out: 1")],
)
def test_a_label_that_looks_like_a_part_is_reported(tmp_path, capsys, caplog, option, line):
    source = save(tmp_path / "a.conll", "Ada B-name__first\n")
    assert run("convert", source, tmp_path / "a.jsonl", option) == 0
    assert line in capsys.readouterr().out
    assert "'name__first' mention 'Ada'" in caplog.text
