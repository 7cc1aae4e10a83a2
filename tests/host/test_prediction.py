"""How `allennlp predict` groups its input for our predictors."""

import io
import json

import pytest
from allennlp.commands import predict

from tests.support import assert_same_predictions, load

TEXTS = ["I had nausea.", "Nothing odd so far.", "Simvastatin gave me muscle pain."]


@pytest.mark.parametrize(
    ("piped", "batch_size", "sizes"), [(False, 1, [3]), (False, 2, [2, 1]), (True, 1, [1, 1, 1])]
)
def test_a_file_is_batched_and_a_pipe_is_answered_line_by_line(
    demo_archive, tmp_path, monkeypatch, piped, batch_size, sizes
):
    predictor, seen = load(demo_archive("span_grid")), []
    expected = [predictor.predict_json({"text": text}) for text in TEXTS]
    usual = predictor.predict_documents
    predictor.predict_documents = lambda batch: seen.append(len(batch)) or usual(batch)
    (source := tmp_path / "in.txt").write_text("\n\n".join(TEXTS))
    monkeypatch.setattr("sys.stdin", io.StringIO(source.read_text()))
    name, output = "-" if piped else str(source), tmp_path / "out.jsonl"
    predict._PredictManager(predictor, name, str(output), batch_size, False, False).run()
    assert_same_predictions(list(map(json.loads, output.read_text().splitlines())), expected)
    assert seen == sizes
