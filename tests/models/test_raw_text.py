"""Raw text scores what training said, whatever form the training files and the text have."""

import json
import random
import unicodedata

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import TrainModel
from allennlp.common.util import prepare_environment
from opencc import OpenCC

import ner_plugins
from ner_plugins import Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import Piece
from ner_plugins.core.tokens import TokenMention, split_words
from ner_plugins.dataset_readers.mentions import MentionsReader
from ner_plugins.formats import read_documents
from ner_plugins.models.restyling import restyled
from tests.support import DEMO, recipe, record, train, write_jsonl

QUICK = {"trainer.learning_rate_scheduler": None, "model.dropout": 0, "trainer.num_epochs": 8}


def quoted(document):
    return [(mention.label, mention.text_in(document.text)) for mention in document.mentions]


def trained(name, folder, path, **overrides):
    paths = {"train_data_path": str(path), "validation_data_path": str(path)}
    return train(f"demo/{name}", folder / "run", **QUICK | paths | overrides)


def test_columns_with_their_own_tokens_and_marks_inside_names(tmp_path):
    names = ["IL-2", "CD28", "U.S.", "Yahoo! Japan", "3. Oktober"]
    rows = [
        ["We O", "saw O", *(f"{w} {'BI'[i > 0]}-X" for i, w in enumerate(name.split())), "go O"]
        for name in names * 40
    ]
    (tmp_path / "a.conll").write_text("\n\n".join(map("\n".join, rows)))
    archive = trained("span_grid", tmp_path, tmp_path / "a.conll")
    annotator = ner_plugins.load(archive)
    assert [quoted(annotator(f"We saw {name} go")) for name in names] == [[("X", n)] for n in names]
    raw = [record(f"We saw {name} go", ("X", [7, 7 + len(name)])) for name in names]
    assert evaluate_from_archive(archive, write_jsonl(tmp_path / "raw.jsonl", raw))["f1"] == 1
    given = Document("We saw CD28x go", tokens=[(0, 2), (3, 6), (7, 12), (13, 15)])
    assert quoted(annotator(given)) == [("X", "CD28x")]


def test_chinese_columns_with_a_word_a_row(tmp_path):
    (tmp_path / "a.conll").write_text("张伟 B-PER\n前往 O\n苏州 B-LOC\n\n" * 200, encoding="utf-8")
    annotator = ner_plugins.load(trained("wc_lstm", tmp_path, tmp_path / "a.conll"))
    assert quoted(annotator("张伟前往苏州")) == [("PER", "张伟"), ("LOC", "苏州")]
    assert quoted(annotator("張偉前往\u200b蘇州")) == [("PER", "張偉"), ("LOC", "蘇州")]


@pytest.mark.parametrize(
    ("name", "file", "change"),
    [
        ("span_grid", "english/test.jsonl", lambda text: "\xad".join(text)),
        ("transition", "english/test.jsonl", lambda text: "\u200b".join(text)),
        (
            "span_grid",
            "english/test.jsonl",
            lambda text: text.replace("a", "ａ").replace(".", "．"),
        ),
        ("wc_lstm", "chinese/test.char.bmes", OpenCC("s2t").convert),
    ],
)
def test_the_form_of_the_text_changes_no_mention(demo_archive, name, file, change):
    annotator = ner_plugins.load(demo_archive(name))
    texts = [document.text for document in read_documents(DEMO / file)]
    plain = [quoted(document) for document in annotator.pipe(texts)]
    expected = [[(label, "".join(change(text).split())) for label, text in each] for each in plain]

    def visible(found):
        return [
            [
                (label, [c for c in text if unicodedata.category(c)[0] not in "CZ"])
                for label, text in d
            ]
            for d in found
        ]

    assert visible(map(quoted, annotator.pipe(map(change, texts)))) == visible(expected)
    assert sum(map(len, plain)) > 30


def test_unlabelled_documents_are_left_out_and_counted(tmp_path, caplog):
    rows = [record("a b", ("X", [0, 1])), record("read, and empty"), *[{"text": "a b"}] * 3]
    read = MentionsReader().read(write_jsonl(tmp_path / "some.jsonl", rows))
    assert [str(instance["batch"]) for instance in read] == ["a b", "read , and empty"]
    assert "left out 3 unlabelled of 5 documents" in caplog.text
    with pytest.raises(InputError, match="no labelled document"):
        list(MentionsReader().read(write_jsonl(tmp_path / "none.jsonl", rows[2:])))


def test_half_a_character_and_a_phrase_in_the_lexicon_train(tmp_path):
    rows = [record("loss of appetite \ud83d", ("ADR", [0, 16]))] * 20
    (lexicon := tmp_path / "terms.txt").write_text("loss of appetite\n")
    settings = {"dataset_reader.tokenizer": "words", "trainer.num_epochs": 1}
    settings |= {"dataset_reader.lexicon": str(lexicon)}
    settings |= {"model.word_embedding.pretrained_file": str(lexicon)}
    archive = trained("wc_lstm", tmp_path, write_jsonl(tmp_path / "a.jsonl", rows), **settings)
    description = json.loads((archive.parent / "vocabulary/description.json").read_text())
    assert description["lexicon_counts"] == {"loss of appetite": 20}


def test_a_lexicon_that_matches_nothing_is_refused(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [record("nausea", ("ADR", [0, 6]))])
    with pytest.raises(InputError, match="lexicon.txt: none of its .* entries"):
        trained("wc_lstm", tmp_path, path)


def test_restyled_sentences_keep_their_mentions():
    tokens = split_words("Neck, and Hip pain (bad).")
    gold = frozenset({TokenMention("A", (0, 4)), TokenMention("A", (3, 4))})
    pieces = restyled([Piece(tokens, gold, range(9))] * 300, 0.6, 14, random.Random(0))
    mentions = [[p.tokens.words[at].lower() for at in m.positions] for p in pieces for m in p.gold]
    assert sorted(mentions) == [["hip", "pain"]] * 300 + [["neck", "pain"]] * 300
    assert {" ".join(piece.tokens.words) for piece in pieces} >= {
        "Neck , and Hip pain ( bad ) .",
        "neck , and hip pain ( bad ) .",
        "NECK , AND HIP PAIN ( BAD ) .",
        "neck and hip pain bad neck and hip pain bad",
    }
    assert max(len(piece.tokens) for piece in pieces) <= 14


def test_a_model_of_capitalised_names_finds_them_in_any_case(tmp_path):
    def rows(words):
        return [
            record(f"He flew to {word.title()}. It is {word}.", ("LOC", [11, 11 + len(word)]))
            for word in words
        ]

    draw = random.Random(0)
    words = ["".join(draw.choices("abcdeiou", k=5)) for _ in range(200)]
    path = write_jsonl(tmp_path / "a.jsonl", rows(words))
    annotator = ner_plugins.load(
        trained("span_grid", tmp_path, path, **{"model.restyled_share": 0.3})
    )
    for text in ("he flew to abuda.", "HE FLEW TO ABUDA.", "he flew to abuda it is obuda"):
        assert annotator(text).mentions == [Mention("LOC", ((11, 16),))]


@pytest.mark.parametrize(
    ("name", "overrides"),
    [("span_grid", {}), ("transition", {}), ("wc_lstm", {"model.strategy": "attention"})],
)
def test_training_follows_autocast(tmp_path, monkeypatch, name, overrides):
    # The CPU stands in for a GPU here, and oneDNN has an LSTM in bfloat16 only for some CPUs.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    params = recipe(f"demo/{name}", **overrides, **{"dataset_reader.max_instances": 16})
    prepare_environment(params)
    loop = TrainModel.from_params(params, serialization_dir=str(tmp_path), local_rank=0)
    batch, losses = next(iter(loop.trainer.data_loader)), []
    for enabled in (False, True):
        torch.manual_seed(0)
        with torch.autocast("cpu", torch.bfloat16, enabled=enabled):
            losses.append(loop.model.train()(**batch)["loss"])
        losses[-1].backward()
    assert losses[1].item() == pytest.approx(losses[0].item(), rel=0.05)
