"""The formats of Dai et al., W2NER, doccano, Label Studio and spaCy, and plain text."""

import json
import shutil

import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents
from tests.formats.samples import document, links, quoted, save

NECK = [("ADR", "neck", "pain"), ("ADR", "hip pain")]
DIZZY = {"start": 2, "end": 7, "text": "dizzy", "labels": ["ADR"]}


@pytest.fixture
def read(tmp_path):
    def documents(format, content, **options):
        return list(read_documents(save(tmp_path / "a.data", content), format, **options))

    return documents


def work(*values, **fields):
    return {"result": [{"type": "labels", "value": value} for value in values], **fields}


def task(*annotations, **fields):
    return [{"data": {"text": "😖 dizzy !"}, "annotations": list(annotations), **fields}]


def test_inline_has_inclusive_ends_and_optional_names(read):
    sentences = ["all fine\n\n", "neck and hip pain\n0,0,3,3 ADR|2,3 ADR\n"]
    assert quoted(read("inline", "\n".join(sentences))) == NECK
    named = read("inline", "\n".join(f"Document: p.7\n{each}" for each in sentences))
    assert named[0].text == "all fine\nneck and hip pain"
    assert ([each.id for each in named], quoted(named)) == (["p.7"], NECK)


def test_inline_and_w2ner_are_written_as_their_parsers_read_them(tmp_path):
    for format in ("inline", "w2ner"):
        write_documents([document("neck and hip pain", *NECK)], tmp_path / format, format)
    assert (tmp_path / "inline").read_text() == "neck and hip pain\n0,0,3,3 ADR|2,3 ADR\n\n"
    ner = [{"index": [0, 3], "type": "ADR"}, {"index": [2, 3], "type": "ADR"}]
    words = ["neck", "and", "hip", "pain"]
    assert json.loads((tmp_path / "w2ner").read_text()) == [{"sentence": words, "ner": ner}]


@pytest.mark.parametrize(
    "fields",
    [
        {"label": [[3, 8, "ADR"]]},
        {"labels": [[3, 8, "ADR"]]},
        {"entities": [{"label": "ADR", "start_offset": 3, "end_offset": 8}], "label": ["bad"]},
    ],
)
def test_doccano_counts_utf_16_units_and_says_so(read, caplog, fields):
    assert quoted(read("doccano", {"text": "😖 dizzy !", **fields})) == [("ADR", "dizzy")]
    assert "--code-points" in caplog.text


def test_doccano_files_that_scripts_made_may_count_code_points(read):
    record = {"data": "😖 dizzy", "label": [[2, 7, "ADR"]]}
    assert quoted(read("doccano", record, code_points=True)) == [("ADR", "dizzy")]


@pytest.mark.parametrize(
    "content",
    [
        task(work(DIZZY)),
        task(work(DIZZY | {"start": 3, "end": 8})),
        task(work(was_cancelled=True), work(DIZZY), work(DIZZY)),
        task(work(), work(DIZZY, ground_truth=True)),
        {"data": {"post": "😖 dizzy"}, "completions": [work(DIZZY)]},
        [{"data": {"text": "😖 dizzy"}, "predictions": [work(DIZZY)]}],
        task(
            {
                "result": [
                    {"type": "taxonomy", "value": {"start": 2, "end": 7, "taxonomy": [["ADR"]]}}
                ]
            }
        ),
        [{"text": "😖 dizzy", "created_at": "today", "ner": [DIZZY]}],
    ],
    ids=[
        "plain",
        "UTF-16",
        "agreeing",
        "ground truth",
        "early",
        "for import",
        "taxonomy",
        "JSON-MIN",
    ],
)
def test_label_studio_exports(read, content):
    assert quoted(read("label-studio", content)) == [("ADR", "dizzy")]


def test_label_studio_suggestions_do_not_pass_for_gold(read, caplog):
    assert not read("label-studio", task(predictions=[work(DIZZY)]))[0].labelled
    assert "nobody labelled this task" in caplog.text


def test_label_studio_annotators_who_differ_need_a_choice(read):
    content = task(work(completed_by=1), work(DIZZY, completed_by={"id": 2}))
    with pytest.raises(InputError, match=r"differ \(by 1, 2\).*--annotator"):
        read("label-studio", content)
    assert quoted(read("label-studio", content, annotator=2)) == [("ADR", "dizzy")]
    assert read("label-studio", content, annotator=3) == []


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("inline", "leg pain\n0,17 ADR\n\n", "line 2: .* tokens 0 to 17"),
        ("inline", "leg pain\n0,1,1 ADR\n\n", "line 2: .* is not a mention"),
        ("inline", "leg pain\nall fine\n", "line 2: .* is not a mention"),
        ("w2ner", [{"sentence": ["a"], "ner": [{"index": [-1], "type": "X"}]}], "tokens -1 to -1"),
        ("w2ner", [{"sentence": ["a"], "ner": [{"index": [], "type": "X"}]}], 'empty "index"'),
        ("w2ner", [{"sentence": "a b", "ner": []}], "make it a list"),
        ("doccano", {"text": "a", "label": ["good"]}, "sequence labelling"),
        ("doccano", {"text": "a", "label": [[0, 1, 7]]}, "7 is not a label"),
        ("doccano", {"text": "😖", "label": [[0, 1, "X"]]}, "--code-points"),
        ("doccano", {"text": "a", "mentions": [{}]}, "--from jsonl"),
        ("label-studio", [{"data": {"title": "a", "body": "b"}}], "--text-key"),
        ("label-studio", task(work({"start": 0, "end": 1})), "not a labelled span"),
        ("label-studio", [{"data": {"text": "/data/upload/4/a.txt"}}], "the path"),
        ("label-studio", [{"text": "s3://posts/a.txt", "annotation_id": 1}], "the path"),
        ("spacy", "leg pain", "is not a DocBin"),
    ],
)
def test_faults_name_the_file(read, format, content, message):
    with pytest.raises(InputError, match=f"a.data.*{message}"):
        read(format, content)


def test_spacy_reads_what_we_write_and_we_what_it_writes(tmp_path, caplog):
    import spacy
    from spacy.tokens import DocBin

    nlp, path = spacy.blank("en"), tmp_path / "a.spacy"
    nested = [("LOC", "Ulm"), ("ORG", "Ulm port")]
    write_documents([document("At  Ulm port", *nested)], path)
    [doc] = DocBin().from_disk(path).get_docs(nlp.vocab)
    assert [(span.label_, span.text) for span in doc.spans["sc"]] == nested
    assert [span.text for span in doc.ents] == ["Ulm"]

    doc = nlp("At  Ulm port")
    doc.ents, doc.spans["mine"] = [doc.char_span(4, 7, "LOC")], [doc.char_span(4, 12, "ORG")]
    DocBin(docs=[doc]).to_disk(path)
    assert quoted(read_documents(path)) == nested[:1]
    assert "'mine' was not read" in caplog.text
    assert quoted(read_documents(path, spans_key="mine")) == nested[1:]


def test_text_is_a_document_a_file_or_a_line(tmp_path):
    save(tmp_path / "posts/p.7.txt", "\ufeffOne.\r\n\r\nTwo.")
    assert list(read_documents(tmp_path / "posts", "text")) == [
        Document("One.\r\n\r\nTwo.", id="p.7")
    ]
    lines = read_documents(tmp_path / "posts", "text", each_line=True)
    assert [(each.id, each.text) for each in lines] == [
        ("p.7:1", "One."),
        ("p.7:2", ""),
        ("p.7:3", "Two."),
    ]


def test_skipped_and_untouched_tasks_are_unlabelled(read):
    full = [*task(), *task(work(was_cancelled=True)), {"data": {"text": "a"}}, *task(work())]
    minimal = [{"id": n, "text": "a", "annotation_id": n or None, "annotator": 1} for n in (0, 1)]
    assert [each.labelled for each in read("label-studio", full)] == [False, False, False, True]
    assert [each.labelled for each in read("label-studio", minimal)] == [False, True]


def test_json_min_has_a_record_for_each_annotator(read):
    first, second = (
        {"id": 1, "text": "😖 dizzy", "annotator": n, "annotation_id": n, "label": [DIZZY]}
        for n in (1, 2)
    )
    assert quoted(read("label-studio", [first, second])) == [("ADR", "dizzy")]
    with pytest.raises(InputError, match=r"differ \(by 1, 2\).*--annotator"):
        read("label-studio", [first, second | {"label": []}])
    assert quoted(read("label-studio", [first, second | {"label": []}], annotator=2)) == []


def test_label_studio_keeps_choices_notes_relations_and_ids(read, tmp_path):
    face = DIZZY | {"start": 0, "end": 1, "text": "😖"}
    result = [
        {
            "id": "a",
            "type": "choices",
            "from_name": "grade",
            "value": {"start": 2, "choices": ["mild"]},
        },
        {"id": "a", "type": "labels", "value": DIZZY, "meta": {"text": ["sure"]}},
        {"id": "b", "type": "labels", "value": face},
        {
            "type": "relation",
            "from_id": "a",
            "to_id": "b",
            "direction": "left",
            "labels": ["Shows"],
        },
        {"type": "choices", "from_name": "mood", "value": {"choices": ["low"]}},
    ]
    [post] = read("label-studio", task({"result": result}, id=4))
    assert (post.mentions[1].attributes, post.fields) == ({"grade": "mild"}, {"mood": "low"})
    assert write_documents([post], tmp_path / "b", "label-studio") == {"attributes left out": 1}
    [written] = json.loads((tmp_path / "b").read_bytes())
    [again] = read("label-studio", [written | {"id": 99}])
    assert (again.id, again.mentions[1].notes, again.fields) == (4, ("sure",), post.fields)
    assert links([again]) == [("Shows", "😖", "dizzy")]


@pytest.mark.parametrize(
    ("score", "kind"),
    [(0.5, "predictions"), (None, "annotations"), ("nothing found", "predictions")],
)
def test_a_models_work_never_passes_for_finished_human_work(tmp_path, score, kind):
    found = [] if score == "nothing found" else [Mention("ADR", ((0, 4),), score)]
    documents = [Document("well", []), Document("rash", found), Document("unread")]
    write_documents(documents, tmp_path / "a", "label-studio")
    tasks = json.loads((tmp_path / "a").read_text())
    assert [each.keys() - {"data"} for each in tasks] == [{kind}, {kind}, set()]


def test_doccanos_zip_gives_one_copy_of_each_text(tmp_path):
    def export(**members):
        for name, labels in members.items():
            texts = [
                {"id": n, "text": "rash", "label": each, "Comments": []}
                for n, each in enumerate(labels)
            ]
            save(tmp_path / "export" / f"{name}.jsonl", "\n".join(map(json.dumps, texts)))
        return shutil.make_archive(tmp_path / "a", "zip", tmp_path / "export")

    rash = [[0, 4, "ADR"]]
    path = export(admin=[[], [], []], a1=[rash, [], []], a2=[rash, rash, []])
    assert [(each.id, len(each.mentions)) for each in read_documents(path)] == [
        (0, 1),
        (1, 1),
        (2, 0),
    ]
    path = export(a2=[[[0, 3, "ADR"]], [], []])
    with pytest.raises(InputError, match=r"document 0 .* differ \(by a1, a2\).*--annotator"):
        list(read_documents(path))
    assert quoted(read_documents(path, annotator="a2")) == [("ADR", "ras")]


def test_doccanos_relations_and_its_rule_on_overlaps(read, tmp_path, caplog):
    entities = [{"id": n, "label": "X", "start_offset": 0, "end_offset": n} for n in (1, 2)]
    relations = [{"id": 1, "from_id": 1, "to_id": 2, "type": "In"}]
    posts = read("doccano", {"text": "ab", "entities": entities, "relations": relations})
    assert links(posts) == [("In", "a", "ab")]
    assert write_documents(posts, tmp_path / "b", "doccano")["relations left out"] == 1
    assert "Allow overlapping spans" in caplog.text
