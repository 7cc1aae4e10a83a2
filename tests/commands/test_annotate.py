import errno
import json
import sys
from pathlib import Path

import pytest

import ner_plugins
from ner_plugins.commands import main
from ner_plugins.features.batching import BATCH_CHARACTERS
from ner_plugins.formats import mention_rows, read_documents
from ner_plugins.workflows.loading import Annotator
from tests.support import DEMO, write_jsonl

TEST = DEMO / "english/test.jsonl"
# Blanks fill a batch at no cost to the model.
WHOLE_BATCH = {"text": "I had nausea." + " " * BATCH_CHARACTERS}


@pytest.fixture
def annotate(demo_archive):
    archive = demo_archive("transition")
    return lambda *arguments: main(["annotate", str(archive), *map(str, arguments)])


def records_in(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_a_file_gets_the_models_mentions_in_place_of_its_own(
    annotate, demo_archive, tmp_path, capsys
):
    assert annotate(TEST, tmp_path / "out.jsonl") == 0
    expected = list(ner_plugins.load(demo_archive("transition")).pipe(read_documents(TEST)))
    assert list(read_documents(tmp_path / "out.jsonl")) == expected
    mentions = sum(len(document.mentions) for document in expected)
    assert f"wrote 50 documents with {mentions} mentions" in capsys.readouterr().out


def test_a_folder_of_texts_becomes_brat(annotate, tmp_path):
    (texts := tmp_path / "texts").mkdir()
    (texts / "post.txt").write_text("I had nausea.", encoding="utf-16")
    assert annotate(texts, tmp_path / "out", "--from", "text", "--encoding", "utf-16") == 0
    assert (tmp_path / "out/post.ann").read_text() == "T1\tADR 6 12\tnausea\n"


def test_a_table_of_posts_becomes_a_workbook_of_mentions(annotate, tmp_path):
    (tmp_path / "posts.csv").write_text("ID;story;ward\n007;I had nausea.;7B\n008;Hello.;2A\n")
    assert annotate(tmp_path / "posts.csv", tmp_path / "found.xlsx", "--text-column", "story") == 0
    rows = mention_rows(read_documents(tmp_path / "found.xlsx"))
    found = [(row["id"], row["ward"], row["mention"], row["mentions"]) for row in rows]
    assert found == [("007", "7B", "nausea", 1), ("008", "2A", None, 0)]


def test_what_the_format_cannot_hold_is_counted(annotate, tmp_path, capsys):
    assert annotate(TEST, tmp_path / "out.conll") == 0
    assert "  mentions left out: " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (None, 1, "in.jsonl, line 3: "),
        (KeyboardInterrupt(), 130, ""),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "No space left"),
    ],
)
def test_a_fault_midway_leaves_the_old_output_alone(
    annotate, tmp_path, capsys, monkeypatch, fault, status, message
):
    source = Path(write_jsonl(tmp_path / "in.jsonl", [WHOLE_BATCH, WHOLE_BATCH, {"id": 3}]))
    (output := tmp_path / "out.jsonl").write_text("earlier work")
    annotated, written = Annotator._annotated, []

    def watched(annotator, documents):
        written.append(sum(path.stat().st_size for path in tmp_path.glob(".*/out.jsonl")))
        if fault and len(written) == 2:
            raise fault
        return annotated(annotator, documents)

    monkeypatch.setattr(Annotator, "_annotated", watched)
    assert annotate(source, output) == status
    assert written[1] > 0, "the first batch is written before the second is annotated"
    assert message in capsys.readouterr().err
    assert set(tmp_path.iterdir()) == {source, output} and output.read_text() == "earlier work"


def test_mistakes_are_one_message(annotate, demo_archive, tmp_path, capsys, monkeypatch):
    (empty := tmp_path / "empty.jsonl").touch()
    output = tmp_path / "out.jsonl"
    monkeypatch.setitem(sys.modules, "ray", None)
    for arguments, message in [
        ([empty, output], "holds no jsonl documents"),
        ([empty, empty], "name another output"),
        ([TEST, demo_archive("transition"), "--to", "jsonl"], "tar archives are not written"),
        ([TEST, output, "--cuda-device", 99], "no GPU 99"),
        ([TEST, output, "--workers", 2], "--ray"),
        ([TEST, output, "--ray", "local"], "pip install 'ray[data]'"),
    ]:
        assert annotate(*arguments) == 1
        assert message in capsys.readouterr().err
    assert not output.exists()
