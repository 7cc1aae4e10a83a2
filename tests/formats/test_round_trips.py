"""Writing and then reading gives the same mentions, less those reported as left out."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_plugins.core.document import Document, Mention
from ner_plugins.decoding.tags import SCHEMES
from ner_plugins.evaluation.pairing import visible
from ner_plugins.formats import WRITABLE, read_documents, write_documents
from ner_plugins.formats.findings import LEFT_OUT, TRIMMED, Findings
from tests.formats.samples import document, quoted, save

PIECES = ["pain", "A", "O", "B-X", "1", "20", "#", "|", ",", '"', ".", "苏", "州。", "😖", "é"]
BLANKS = ["", " ", " ", "  ", "\t", "\n", "\r\n", "\n\n", "\u3000", "\u2028"]
LABELS = ["ADR", "side-effect.mild", "地名"]
DISCONTINUOUS_FORMATS = ["jsonl", "brat", "inline", "w2ner", "bioc", "csv", "tsv", "xlsx"]

quick = settings(max_examples=40)


@st.composite
def documents(draw):
    """Mentions may nest, cross, break, span sentences and end inside words."""
    pieces = st.tuples(st.sampled_from(BLANKS), st.sampled_from(PIECES))
    text = "".join(blank + piece for blank, piece in draw(st.lists(pieces, max_size=10)))
    places = [index for index, character in enumerate(text) if not character.isspace()]
    mentions = []
    for _ in range(draw(st.integers(0, 5)) if places else 0):
        size = draw(st.sampled_from([2, 2, 4]))
        edges = sorted(draw(st.lists(st.sampled_from(places), min_size=size, max_size=size)))
        spans = tuple(zip(edges[::2], [edge + 1 for edge in edges[1::2]], strict=True))
        mentions.append(Mention(draw(st.sampled_from(LABELS)), spans))
    return Document(text + draw(st.sampled_from(BLANKS)), mentions)


corpora = st.lists(documents(), min_size=1, max_size=3)


def round_trip(corpus, format, **options):
    """The documents read back, and the documents with the mentions that the format can hold."""
    for number, each in enumerate(corpus):
        each.id = f"post.{number}"
    findings = Findings()
    with tempfile.TemporaryDirectory() as folder:
        losses = write_documents(corpus, Path(folder, "out"), format, **options)
        again = list(read_documents(Path(folder, "out"), format, findings=findings))
    whole = format in DISCONTINUOUS_FORMATS
    held = [
        Document(each.text, [m for m in each.mentions if whole or len(m.spans) == 1], each.id)
        for each in corpus
    ]
    assert losses[LEFT_OUT] == len(quoted(corpus)) - len(quoted(held))
    assert findings.keys() <= {"documents with UTF-16 offsets"}
    return again, held


def without_blanks(corpus):
    """The text, and the mentions with offsets that count visible characters only."""
    text, mentions = "", []
    for each in corpus:
        for mention in each.mentions:
            edges = [edge for span in mention.spans for edge in span]
            places = [len(text + visible(each.text[:edge])) for edge in edges]
            mentions.append((mention.label, places))
        text += visible(each.text)
    return text, sorted(mentions)


@pytest.mark.parametrize(
    "format", ["jsonl", "brat", "doccano", "label-studio", "spacy", "bioc", "csv", "tsv", "xlsx"]
)
@quick
@given(corpus=corpora)
def test_formats_with_offsets_keep_text_ids_and_mentions(format, corpus):
    again, held = round_trip(corpus, format)
    assert [Document(each.text, each.mentions, each.id) for each in again] == held


@quick
@given(corpus=corpora)
def test_pubtator_keeps_the_offsets(corpus):
    again, held = round_trip(corpus, "pubtator")
    assert [(each.id, each.mentions, visible(each.text)) for each in again] == [
        (each.id, each.mentions, visible(each.text)) for each in held
    ]


@pytest.mark.parametrize("format", ["conll", "inline", "w2ner"])
@quick
@given(corpus=corpora, tokens=st.sampled_from(["words", "characters"]), data=st.data())
def test_formats_with_tokens_keep_all_but_white_space(format, corpus, tokens, data):
    options = {"scheme": data.draw(st.sampled_from(list(SCHEMES)))} if format == "conll" else {}
    again, held = round_trip(corpus, format, tokens=tokens, **options)
    assert without_blanks(again) == without_blanks(held)
    if format != "inline":
        assert [each.id for each in again] == [each.id for each in held]


@pytest.mark.parametrize("format", ["jsonl", "conll", "inline", "w2ner", "spacy", "huggingface"])
def test_fixed_tokens_stay_fixed(tmp_path, format):
    fixed = document("flu-like aches", ("ADR", "aches"), tokens=[(0, 8), (9, 14)])
    write_documents([fixed], tmp_path / "out", format)
    [again] = read_documents(tmp_path / "out", format)
    assert (again.tokens, again.mentions) == (fixed.tokens, fixed.mentions)


@pytest.mark.parametrize("format", ["jsonl", "conll", "w2ner", "spacy", "huggingface"])
def test_fixed_sentences_stay_fixed(tmp_path, format):
    fixed = document("leg pain all fine", id="p", sentences=[(0, 8), (9, 17)])
    write_documents([fixed], tmp_path / "out", format)
    [again] = read_documents(tmp_path / "out", format)
    assert again.sentences == fixed.sentences


@pytest.mark.parametrize("format", ["jsonl", "label-studio", "bioc", "csv", "xlsx"])
def test_scores_survive(tmp_path, format):
    write_documents([Document("rash", [Mention("ADR", ((0, 4),), 0.25)])], tmp_path / "out", format)
    [again] = read_documents(tmp_path / "out", format)
    assert again.mentions[0].score == 0.25


@pytest.mark.parametrize("format", ["conll", "inline"])
def test_a_label_that_the_syntax_cannot_hold_is_respelt_and_reported(tmp_path, format):
    losses = write_documents([document("rash", ("side effect", "rash"))], tmp_path / "out", format)
    assert quoted(read_documents(tmp_path / "out", format)) == [("side_effect", "rash")]
    assert losses == {"labels respelt": 1}


def test_blank_edges_and_blank_mentions_are_reported(tmp_path):
    padded = document("bad rash  now", ("ADR", "rash "), ("ADR", "  "))
    losses = write_documents([padded], tmp_path / "out.conll")
    assert quoted(read_documents(tmp_path / "out.conll")) == [("ADR", "rash")]
    assert losses == {"mentions trimmed": 1, LEFT_OUT: 1}


def test_blank_edges_are_trimmed_on_reading_and_counted(tmp_path):
    spans = [[[0, 10]], [[1, 9]], [[9, 11]], [[0, 5], [11, 14]]]
    record = {"text": " Ada Lund  saw", "mentions": [{"label": "PER", "spans": s} for s in spans]}
    findings = Findings()
    found = quoted(read_documents(save(tmp_path / "a.jsonl", record), findings=findings))
    assert found == [("PER", "Ada", "saw"), ("PER", "Ada Lund"), ("PER", "  ")]
    assert findings == {TRIMMED: 2, "duplicate mentions": 1}


@pytest.mark.parametrize("format", sorted(set(WRITABLE) - {"text"}))
def test_unlabelled_stays_apart_from_empty_or_is_reported(tmp_path, format):
    corpus = [document("bad rash", ("ADR", "rash"), id="a"), document("all well", id="b")]
    losses = write_documents([*corpus, Document("not read", id="c")], tmp_path / "out", format)
    cannot_say = format in ("conll", "inline", "w2ner", "genia", "pubtator")
    assert losses["unlabelled documents written as empty"] == cannot_say
    again = read_documents(tmp_path / "out", format)
    assert [each.labelled for each in again] == [True, True, cannot_say]


@pytest.mark.parametrize("format", WRITABLE)
def test_the_users_fields_are_kept_or_counted(tmp_path, format):
    fields = {"ward": "7B", "label": "urgent"}
    post = document("bad rash", ("ADR", "rash"), id="a", fields=fields)
    losses = write_documents([post], tmp_path / "out", format)
    [again] = read_documents(tmp_path / "out", format)
    assert len(again.fields) + losses["fields of documents left out"] == 2
    assert sorted(again.fields.values()) in ([], ["7B", "urgent"])


def test_what_went_with_replaced_mentions_is_counted(tmp_path):
    post = Document("rash", [Mention("ADR", ((0, 4),), notes=["sure"])]).with_mentions([])
    assert write_documents([post], tmp_path / "a.jsonl") == {
        "notes dropped with replaced mentions": 1
    }
    assert (tmp_path / "a.jsonl").read_text() == '{"text": "rash", "mentions": []}\n'
