"""What users send to a trained model, on each of the models."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_plugins.core.errors import InputError
from tests.support import DEMO, assert_same_predictions, found, load

# Two texts in the language of each demo model, and a word that it finds, with filler for it.
A = {"transition": "I had knee and ankle pain on simvastatin.", "wc_lstm": "我住在苏州"}
B = {"transition": "Nothing odd so far, apart from a mild headache.", "wc_lstm": "王明去北京开会了"}
FILLER = {"transition": "and so it went on ", "wc_lstm": "好"}
for texts in (A, B, FILLER):
    texts["span_grid"] = texts["transition"]


@pytest.fixture(scope="module")
def predictors(demo_archive):
    return {name: load(demo_archive(name)) for name in A}


@pytest.fixture(scope="module", params=list(A))
def name(request):
    return request.param


@pytest.fixture(scope="module")
def predictor(predictors, name):
    return predictors[name]


def predict(predictor, *texts):
    return predictor.predict_batch_json([{"text": text} for text in texts])


def assert_valid(output, text):
    assert output["text"] == text
    for mention in output["mentions"]:
        assert mention["text"] == " ".join(text[start:end] for start, end in mention["spans"])
        assert all(0 <= start < end <= len(text) for start, end in mention["spans"])
        assert 0 <= mention["score"] <= 1


@pytest.mark.parametrize("model", ["transition", "span_grid"])
def test_a_discontinuous_mention_in_a_new_sentence(predictors, model):
    assert A["transition"] not in (DEMO / "english/train.jsonl").read_text(encoding="utf-8")
    output = predictors[model].predict_json({"id": "p7", "sentence": A["transition"]})
    assert output["id"] == "p7"
    assert found(output) == [
        ("ADR", [[6, 10], [21, 25]]),
        ("ADR", [[15, 25]]),
        ("Drug", [[29, 40]]),
    ]


def test_chinese_needs_no_labels_and_a_space_shifts_nothing(predictors):
    plain, spaced = predict(predictors["wc_lstm"], "我住在苏州", "他 IBM 的同事 住在苏州。")
    assert found(plain) == [("LOC", [[3, 5]])]
    assert ("LOC", [[12, 14]]) in found(spaced)


def test_spaces_digits_and_case_come_back_unchanged(predictor):
    texts = ["Got  sore knees", "他在第37中学", "在 IBM苏州上班"]
    for output, text in zip(predict(predictor, *texts), texts, strict=True):
        assert_valid(output, text)


def test_given_tokens_stay_and_the_model_reads_them_as_raw_text(predictor, name):
    read = []
    hook = predictor._model.text_field_embedder.register_forward_hook(
        lambda _, __, embedded: read.append(embedded.shape[1])
    )
    output = predictor.predict_json({"tokens": ["flu-like", "aches"]})
    predictor.predict_json({"text": "flu-like aches"})
    hook.remove()
    assert (output["text"], output["tokens"]) == ("flu-like aches", ["flu-like", "aches"])
    assert read == [13 if name == "wc_lstm" else 4] * 2


def test_blank_texts_have_no_mentions_and_leave_their_neighbours_alone(predictor, name):
    outputs = predict(predictor, "", A[name], "  ", "\ufeff", B[name])
    assert [outputs[index]["mentions"] for index in (0, 2, 3)] == [[], [], []]
    assert_same_predictions([outputs[1], outputs[4]], predict(predictor, A[name], B[name]))
    assert predict(predictor, "") == [{"text": "", "mentions": []}]


def test_order_and_company_change_nothing(predictor, name):
    first, other, again = (predict(predictor, text[name])[0] for text in (A, B, A))
    assert first["mentions"] and other["mentions"]
    assert_same_predictions([again, *predict(predictor, B[name], A[name])], [first, other, first])


def test_long_texts_are_read_to_their_end_and_keep_their_place(predictor, name):
    fillers = [FILLER[name] * count for count in (0, 600, 0, 20000 if name == "wc_lstm" else 1000)]
    outputs = predict(predictor, *(filler + A[name] for filler in fillers))
    label, [[start, end]] = found(outputs[0])[-1]
    for output, filler in zip(outputs, fillers, strict=True):
        assert_valid(output, filler + A[name])
        assert found(output)[-1] == (label, [[len(filler) + start, len(filler) + end]])


def test_a_mention_is_found_once_wherever_a_window_ends(predictors):
    counts = [*range(440, 452), *range(504, 514)]
    outputs = predict(
        predictors["wc_lstm"], *("好" * n + "，我住在苏州，" + "好" * 300 for n in counts)
    )
    assert [found(output) for output in outputs] == [[("LOC", [[n + 4, n + 6]])] for n in counts]


@settings(max_examples=30)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=4))
def test_any_text_gives_valid_offsets_and_the_same_in_any_company(predictor, name, texts):
    texts = [text + A[name] for text in texts]
    for output, text in zip(predict(predictor, *texts), texts, strict=True):
        assert_valid(json.loads(predictor.dump_line(output)), text)
        assert_same_predictions([output], predict(predictor, text))


def test_lines_in_and_out(predictor):
    assert predictor.load_line('\ufeff{"text": "苏州"}\n') == {"text": "苏州"}
    assert predictor.load_line(" plain text\n") == {"text": " plain text"}
    assert predictor.dump_line({"text": "苏州\ud83d"}) == '{"text": "苏州\\ud83d"}\n'
    with pytest.raises(InputError, match="not whole JSON"):
        predictor.load_line('{"text": "cut')
    with pytest.raises(InputError, match="text"):
        predictor.predict_json({"txet": "typo"})
