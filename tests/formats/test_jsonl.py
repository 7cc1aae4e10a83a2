import json

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records, read_documents, write_documents
from ner_plugins.formats.jsonl import document_from_json, document_to_json
from tests.formats.samples import quoted, save

LEG = {"text": "ok\u2028leg pain", "mentions": [{"label": "ADR", "spans": [[3, 11]]}]}
LINE = json.dumps(LEG, ensure_ascii=False)


def with_mention(**fields):
    return {"text": "rash", "mentions": [{"label": "ADR", "spans": [[0, 4]]} | fields]}


def test_a_record_comes_back_in_canonical_form():
    mention = {"label": "ADR", "spans": [[13, 17], ["0", 4.0]], "score": 1}
    record = {"id": 0, "sentence": "neck and hip pain", "mentions": [mention, mention]}
    assert document_to_json(document_from_json(record)) == {
        "id": 0,
        "text": "neck and hip pain",
        "mentions": [
            {"label": "ADR", "spans": [[0, 4], [13, 17]], "text": "neck pain", "score": 1}
        ],
    }


@pytest.mark.parametrize(
    ("record", "text", "tokens"),
    [
        ({"tokens": ["flu-like", "aches"]}, "flu-like aches", [(0, 8), (9, 14)]),
        ({"tokens": ["苏", "州"]}, "苏州", [(0, 1), (1, 2)]),
        (
            {"text": "\ufeffa  a.", "tokens": ["a", "a", "."]},
            "\ufeffa  a.",
            [(1, 2), (4, 5), (5, 6)],
        ),
        ({"tokens": []}, "", []),
        ({"text": "", "mentions": None}, "", None),
    ],
)
def test_tokens_are_placed_in_the_text(record, text, tokens):
    document = document_from_json(record)
    assert (document.text, document.tokens) == (text, tokens)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("rash", "is not an object"),
        ({"body": "rash"}, 'no "text" or "tokens"'),
        ({"text": 3}, "make it a string"),
        ({"tokens": ["a", ""]}, "is not a token"),
        ({"text": "a b c", "tokens": ["a", "c"]}, "'c' does not come next"),
        ({"text": "a b", "tokens": ["a"]}, "no token covers"),
        ({"text": "a b", "sentences": [[2, 3], [0, 1]]}, "sort and correct"),
        ({"text": "rash", "mentions": ["ADR"]}, 'lacks "spans"'),
        (with_mention(spans=[0, 4]), "not a pair of offsets"),
        (with_mention(spans=[[0, 3.5]]), "3.5 is not an offset"),
        (with_mention(spans=[[False, 4]]), "false is not an offset"),
        (with_mention(spans=[[-1, 4]]), "outside the text"),
        (with_mention(spans=[]), "has no offsets"),
        (with_mention(label=" "), "is not a label"),
        (with_mention(score="high"), "is not a number"),
    ],
)
def test_a_faulty_record_is_refused(record, message):
    with pytest.raises(InputError, match=message):
        document_from_json(record)


@pytest.mark.parametrize("chunk", [7, 1000])
@pytest.mark.parametrize(
    "content",
    [
        f"\n{LINE}\r\n\n{LINE}",
        f"\ufeff{LINE}\n\ufeff{LINE}\n",
        json.dumps([LEG, LEG], indent=2),
        json.dumps(LEG, indent=2) * 2,
    ],
    ids=["blank lines", "concatenated files", "an array", "indented objects"],
)
def test_any_layout_reads_alike(tmp_path, monkeypatch, content, chunk):
    monkeypatch.setattr(json_records, "_CHUNK", chunk)
    assert quoted(read_documents(save(tmp_path / "a.jsonl", content))) == [("ADR", "leg pain")] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{LINE}\n" * 12 + '{"text": "le', "line 13: .* not valid JSON"),
        (f'{LINE}\n{{"text": "le\n{LINE}\n', "line 2: .* not valid JSON"),
        (f"[{LINE},\n{LINE}", "line 2: .* before its closing"),
        (f"{LINE}\nleg pain", "line 2: expected a JSON object"),
        (f"{LINE}\n\n" + json.dumps(with_mention(spans=[[0, 9]])), r"line 3: .*\[0, 9\)"),
        ('{"text": "rash", "label": [[0, 4, "ADR"]]}', "line 1: .* --from doccano"),
        ('{"tokens": ["rash"], "ner_tags": ["B-ADR"]}', 'line 1: .* has "ner_tags"'),
    ],
    ids=range(7),
)
def test_faults_name_file_and_line(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(json_records, "_CHUNK", 50)
    with pytest.raises(InputError, match=f"a.jsonl, {message}"):
        list(read_documents(save(tmp_path / "a.jsonl", content)))


def test_a_proven_counting_holds_for_later_records_that_quote_nothing(tmp_path):
    records = [
        {"text": "😖 rash !", "mentions": [{"label": "ADR", "spans": [[3, 7]], "text": quotation}]}
        for quotation in ("rash", None)
    ]
    assert quoted(read_documents(save(tmp_path / "a.jsonl", records))) == [("ADR", "rash")] * 2


def test_half_an_emoji_survives_in_json_and_is_refused_elsewhere(tmp_path):
    documents = list(read_documents(save(tmp_path / "a.jsonl", {"text": "ow \ud83d"})))
    write_documents(documents, tmp_path / "b.jsonl")
    assert list(read_documents(tmp_path / "b.jsonl")) == documents
    with pytest.raises(InputError, match="half a character"):
        write_documents(documents, tmp_path / "b.conll")
