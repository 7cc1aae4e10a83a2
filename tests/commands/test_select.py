import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.commands import main
from ner_plugins.formats import read_documents
from ner_plugins.formats.label_studio import labelling_config
from ner_plugins.workflows.selection import Doubts, most_doubted
from tests.support import ROOT, record, write_jsonl

MODEL = ROOT / "fixtures/models/1/span_grid.ner"
DOUBTFUL = "Zorvexine gave me a numb and tingling elbow."
POOL = [
    {"id": "dull", "text": "."},
    {"id": "doubtful", "text": DOUBTFUL, "ward": "7B"},
    {"id": "copy", "text": DOUBTFUL},
    record("I had nausea.", ("ADR", [6, 12])),
]


@pytest.fixture
def select(tmp_path):
    pool = write_jsonl(tmp_path / "pool.jsonl", POOL)
    return lambda *arguments: main(["select", str(MODEL), str(pool), *map(str, arguments)])


phrases = st.dictionaries(st.sampled_from("abcdef"), st.sampled_from([0.125, 0.25, 0.5]))


@given(st.lists(st.builds(Doubts, phrases, st.integers(1, 9)), max_size=7))
def test_each_choice_is_the_best_given_the_earlier_ones(doubts):
    waiting, settled = list(range(len(doubts))), set()

    def worth(index):
        by_phrase, cost = doubts[index]
        return sum(by_phrase[each] for each in by_phrase.keys() - settled) / cost

    for index in most_doubted(doubts):
        assert index == max(waiting, key=worth)
        waiting.remove(index)
        settled.update(doubts[index].by_phrase)
    assert not waiting


def test_copies_and_annotated_documents_are_passed_over(select, tmp_path, capsys):
    assert select(tmp_path / "next.jsonl", "-n", 9) == 0
    first, second = read_documents(tmp_path / "next.jsonl")
    assert (first.id, first.fields, second.id) == ("doubtful", {"ward": "7B"}, "dull")
    assert first.mentions and all(mention.score > 0.4 for mention in first.mentions)
    said = capsys.readouterr().out
    assert "chose 2 of 2 documents" in said and "annotated already: 1" in said
    assert "repeated texts: 1" in said


def test_brat_gets_every_label_of_the_model(tmp_path):
    pool = write_jsonl(tmp_path / "pool.jsonl", POOL[:1])
    assert main(["select", str(MODEL), str(pool), str(tmp_path / "next"), "--to", "brat"]) == 0
    assert "[entities]\nADR\nDrug\n" in (tmp_path / "next/annotation.conf").read_text()


def test_label_studio_gets_predictions_and_a_config(select, tmp_path):
    assert select(tmp_path / "next.json", "--to", "label-studio", "-n", 1) == 0
    [task] = json.loads((tmp_path / "next.json").read_text("utf-8"))
    result = task["predictions"][0]["result"][0]
    labels = ElementTree.parse(tmp_path / "next.json.config.xml").find("Labels")
    assert labels.attrib == {"name": result["from_name"], "toName": result["to_name"]}
    assert [each.get("value") for each in labels] == ["ADR", "Drug"]


def test_a_label_stays_text_in_the_config():
    label = '"/><Script>&人'
    [written] = ElementTree.fromstring(labelling_config([label])).find("Labels")
    assert written.get("value") == label


def test_nothing_to_choose_is_an_error(select, tmp_path, capsys):
    assert select(tmp_path / "next.jsonl", "-n", 0) == 1
    pool = write_jsonl(tmp_path / "done.jsonl", POOL[-1:])
    assert main(["select", str(MODEL), str(pool), str(tmp_path / "next.jsonl")]) == 1
    assert "has only annotated documents" in capsys.readouterr().err
    assert not (tmp_path / "next.jsonl").exists()
