import random

import pytest

from ner_plugins import Document, Mention
from ner_plugins.evaluation.unfinished import unfinished_work
from ner_plugins.formats import read_documents
from tests.support import DEMO, real_data


def mostly_emptied(documents):
    draw = random.Random(0).random
    return [each if draw() < 0.25 else Document(each.text, []) for each in documents]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        (DEMO / "english/train.jsonl", None),
        (DEMO / "chinese/train.char.bmes", None),
        ("genia/w2ner/dev.json", "w2ner"),
        ("weibo/train.char.bmes", None),
        ("resume/dev.char.bmes", None),
    ],
)
def test_finished_corpora_pass_until_their_annotations_are_lost(name, format):
    documents = list(read_documents(real_data(name), format))
    assert unfinished_work(documents) is None
    assert "a phrase that the others mark" in unfinished_work(mostly_emptied(documents))


def test_a_row_of_empty_documents_shows_even_where_no_name_recurs():
    done = [Document(f"{number:03} came", [Mention("PER", ((0, 3),))]) for number in range(40)]
    empty = [Document(f"{number} came", []) for number in range(200, 360)]
    assert unfinished_work(done + empty).endswith("160 of them stand in a row")
    for seed in range(20):
        assert unfinished_work(random.Random(seed).sample(done + empty, 200)) is None
