"""The JSON records of Hugging Face, spaCy, Prodigy, GLiNER, DyGIE, SpERT, CLUENER and CMeEE."""

import json

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records, read_documents, write_documents
from tests.formats.samples import FIXTURES, VISIT, document, links, quoted, run, sample, save

TEXT, WORDS = "Bo left", ["Bo", "left"]
BO = {"start": 0, "end": 2, "label": "PER"}


@pytest.fixture
def read(tmp_path):
    def documents(*records, **options):
        return list(read_documents(save(tmp_path / "a.json", list(records)), **options))

    return documents


@pytest.mark.parametrize("name", ["prodigy.jsonl", "dygie.json", "spert.json"])
def test_relations(name):
    assert links(read_documents(FIXTURES / name)) == [("Visits", "Ada Lund", "Malmö")]


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": WORDS, "tags": ["PER", "O"]},
        {"words": WORDS, "ner": ["B-PER", "O"]},
        {"tokens": WORDS, "labels": ["U-PER", "O"]},
        {"text": TEXT, "entities": [[0, 2, "PER"]]},
        {"text": TEXT, "ents": [BO], "spans": {}},
        {"text": TEXT, "entities": [{"start": 0, "end": 2, "type": "PER"}]},
        {"classes": ["PER"], "annotations": [[TEXT, {"entities": [[0, 2, "PER"]]}], None]},
        {"text": TEXT, "entities": [{"start_idx": 0, "end_idx": 1, "type": "PER", "entity": "Bo"}]},
        {"text": TEXT, "entities": [{"start_idx": 0, "end_idx": 2, "type": "PER", "entity": "Bo"}]},
    ],
)
def test_neighbouring_layouts(read, record):
    assert quoted(read(record)) == [("PER", "Bo")]


@pytest.mark.parametrize(
    ("format", "bare", "key", "empty"),
    [
        ("gliner", {"tokenized_text": WORDS}, "ner", []),
        ("dygie", {"sentences": [WORDS]}, "ner", [[]]),
        ("spert", {"tokens": WORDS}, "entities", []),
        ("cluener", {"text": TEXT}, "label", {}),
        ("huggingface", {"tokens": WORDS}, "ner_tags", ["O", "O"]),
        ("w2ner", {"sentence": WORDS}, "ner", []),
        ("doccano", {"text": TEXT}, "label", []),
        ("prodigy", {"text": TEXT}, "spans", []),
    ],
)
def test_a_record_without_its_key_is_unlabelled_and_keeps_its_fields(
    read, format, bare, key, empty
):
    documents = read(bare | {"ward": "7B"}, bare | {key: empty}, format=format)
    assert [(each.labelled, each.fields) for each in documents] == [
        (False, {"ward": "7B"}),
        (True, {}),
    ]


def test_a_test_set_whose_answers_are_withheld_is_unlabelled(read):
    assert not read({"text": TEXT, "entities": []})[0].labelled


@pytest.mark.parametrize("chunk", range(1, 9))
def test_pairs_are_found_wherever_a_chunk_ends(monkeypatch, chunk):
    monkeypatch.setattr(json_records, "_CHUNK", chunk)
    assert quoted(read_documents(FIXTURES / "spacy-pairs.json")) == VISIT


def test_tags_that_are_numbers_need_their_names(tmp_path, capsys):
    source = save(tmp_path / "a.jsonl", {"tokens": WORDS, "ner_tags": [1, 0]})
    for names, status in ([], 1), (["--tag-names", "O"], 1), (["--tag-names", "O, B-PER"], 0):
        assert run("convert", source, tmp_path / "b.jsonl", *names) == status
        assert ("--tag-names" in capsys.readouterr().err) == status
    assert quoted(read_documents(tmp_path / "b.jsonl")) == [("PER", "Bo")]


def test_hugging_face_gets_the_outer_mentions_and_a_count_of_the_rest(tmp_path):
    nested = document("Ulm port", ("LOC", "Ulm"), ("ORG", "Ulm port"), id=7)
    assert write_documents([nested], tmp_path / "a", "huggingface") == {"mentions left out": 1}
    written = {"id": "7", "tokens": ["Ulm", "port"], "ner_tags": ["B-ORG", "I-ORG"]}
    assert json.loads((tmp_path / "a").read_text()) == written


def test_only_prodigys_accepted_answers_are_gold(read):
    task = {"text": TEXT, "spans": [BO], "answer": "accept"}
    documents = read(
        task,
        task | {"answer": "reject"},
        task | {"answer": "ignore"},
        task | {"_view_id": "ner"},
        {"text": TEXT, "answer": "accept"},
        {"text": TEXT, "answer": "accept", "label": "URGENT"},
    )
    found = [(each.labelled, len(each.mentions)) for each in documents]
    assert found == [(True, 1), (False, 0), (False, 0), (True, 0), (False, 0)]


def test_prodigys_annotators_must_agree(read):
    first, second = ({"text": TEXT, "spans": [BO], "_annotator_id": name} for name in ("a1", "a2"))
    assert len(read(first, second)) == 1
    with pytest.raises(InputError, match=r"differ \(by a1, a2\).*--annotator"):
        read(first, second | {"spans": []})
    assert quoted(read(first, second | {"spans": []}, annotator="a2")) == []


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("gliner.json", "[3, 3,", "[3, 9,", "line 2: .* tokens 3 to 9, but there are 5"),
        ("dygie.json", '[5, 5, "PER"]', "[5, 5]", r"line 1: .* is not \[first, last, label\]"),
        ("huggingface.jsonl", '"B-LOC", ', "", "line 1: .* 4 tags for 5 tokens"),
        ("spacy-pairs.json", "[13, 18,", "[13, 80,", "line 2: .* outside the text"),
    ],
)
def test_faults_name_file_and_line(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=f"{name}, {message}"):
        list(read_documents(save(tmp_path / name, sample(name).replace(old, new))))
