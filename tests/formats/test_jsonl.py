import json

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records, read_documents, write_documents
from ner_plugins.formats.jsonl import document_from_json, document_to_json
from tests.formats.samples import FIXTURES, quoted, save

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
        (LINE + '\n{"text": "rash", "label": [[0, 4, "ADR"]]}', "line 2: .* --from doccano"),
        (LINE + '\n{"tokens": ["rash"], "ner_tags": ["B-ADR"]}', "line 2: .* --from huggingface"),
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


def test_details_links_and_the_users_own_keys_pass_through():
    mention = {"id": "T1", "label": "ADR", "spans": [[0, 4]], "text": "rash", "checked_by": "x1"}
    mention |= {"attributes": {"Negated": True}, "notes": ["sure"]}
    mention["concepts"] = [{"id": "Terms:31", "name": "Rash", "score": 0.8}]
    arguments = [{"role": "Theme", "id": "T1"}]
    record = {"id": "p7", "text": "rash", "ward": "7B", "mentions": [mention]}
    record["relations"] = [{"label": "Same", "arguments": arguments * 2}]
    record["events"] = [{"id": "E1", "label": "Onset", "trigger": "T1", "arguments": arguments}]
    document = document_from_json(record)
    assert (document.fields, document.mentions[0].fields) == ({"ward": "7B"}, {"checked_by": "x1"})
    assert document.events[0].targets == ["T1", "T1"]
    assert document_to_json(document) == record


def test_our_keys_in_another_shape_are_the_users_own():
    record = with_mention(text="rash", id=[1], attributes="x", concepts=["C1"], notes="why")
    record |= {"relations": [{"head": 0}], "events": "none"}
    assert document_to_json(document_from_json(record)) == record


@pytest.mark.parametrize(
    "fields",
    [
        {"highlights": [{"begin": 0, "stop": 4}]},
        {"marks": {"ADR": [[0, 4]]}},
        {"bio": ["B-ADR"]},
        {"Entities": ["rash"]},
    ],
)
def test_an_unknown_key_that_looks_like_annotation_is_reported(tmp_path, caplog, fields):
    own = {"tags": ["urgent"], "size": [3, 4], "meta": {"ward": "7B"}}
    [post] = read_documents(save(tmp_path / "a.jsonl", {"text": "rash", **fields, **own}))
    assert (post.labelled, post.fields) == (False, fields | own)
    [warning] = caplog.messages
    assert f'line 1: "{next(iter(fields))}" looks like annotation' in warning


def test_a_file_of_the_first_release_reads_and_is_written_as_it_was(tmp_path):
    stored = FIXTURES / "1" / "documents.jsonl"
    documents = list(read_documents(stored))
    assert quoted(documents) == [
        ("Symptom", "Neck", "pain"),
        ("Symptom", "hip pain"),
        ("LOC", "苏州"),
        ("ADR", "dizzy"),
        ("ADR", "flu-like"),
    ]
    write_documents(documents, tmp_path / "a.jsonl")
    assert (tmp_path / "a.jsonl").read_bytes() == stored.read_bytes()
