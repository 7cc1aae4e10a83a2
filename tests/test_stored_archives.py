"""Archives of every release predict as they did when made."""

import json

import pytest

from tests.support import ROOT, assert_same_predictions, load

FOLDER = ROOT / "fixtures/archives"


def test_there_is_one_for_each_model():
    names = {path.name for path in FOLDER.rglob("*.tar.gz")}
    assert names >= {"span_grid.tar.gz", "transition.tar.gz", "wc_lstm.tar.gz", "tagger.tar.gz"}


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.jsonl")), ids=lambda path: path.stem)
def test_it_predicts_as_it_did(path):
    expected = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    predictor = load(path.with_name(f"{path.name.split('.')[0]}.tar.gz"))
    if path.stem == "tagger":
        outputs = predictor.predict_batch_json([{"text": each["text"]} for each in expected])
        assert outputs == [{k: v for k, v in each.items() if k != "id"} for each in expected]
        assert len({tag for each in expected for tag in each["tags"]}) > 1
    else:
        inputs = [{key: each[key] for key in each.keys() & {"text", "tokens"}} for each in expected]
        outputs = predictor.predict_batch_json(inputs)
        assert any(each["mentions"] for each in expected)
        assert_same_predictions(outputs, expected)
