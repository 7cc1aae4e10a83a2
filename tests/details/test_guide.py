"""The guide in docs/codes.md, run from its own text, and its model in each of the ways in."""

import json
import re
import shlex
import shutil
import tarfile

import pytest
import spacy
from allennlp.commands import main as allennlp_main
from allennlp.commands.train import train_model
from allennlp.common import Params
from openpyxl import load_workbook

import ner_plugins
from ner_plugins import Document, Mention
from ner_plugins.commands import main
from ner_plugins.core.document import Concept
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.resources.terms import Term
from ner_plugins.viewer import picture
from ner_plugins.workflows.training import as_a_library_call
from tests.support import DEMO, ROOT, load

PAGE = (ROOT / "docs/codes.md").read_text("utf-8")
TEXT = "No muscle pain so far. Simvastatin gave me neck and hip pain."
EXPECTED = [
    ("muscle pain", ["DEMO:108"], {"Negated": True}),
    ("Simvastatin", ["DEMO:201"], {}),
    ("neck pain", ["DEMO:109"], {}),
    ("hip pain", ["DEMO:110"], {}),
]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.S | re.M)


def run(line):
    tool, *arguments = shlex.split(line)
    if tool == "ner-plugins":
        assert main(arguments) == 0
        return
    with pytest.MonkeyPatch.context() as patch, as_a_library_call():
        patch.setattr("sys.argv", [tool, *arguments])
        allennlp_main()


def details(mentions, text=TEXT):
    return [(m.text_in(text), [c.id for c in m.concepts], dict(m.attributes)) for m in mentions]


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    folder = shutil.copytree(DEMO / "reactions", tmp_path_factory.mktemp("guide") / "reactions")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in "".join(blocks("sh")).splitlines():
            run(line)
        yield folder


def test_the_spreadsheet_has_the_rows_that_the_guide_shows(guide):
    heading, *rows = load_workbook(guide / "reactions.xlsx").active.values
    places = [heading.index(name) for name in ("id", "mention", "attributes", "concepts")]
    shown = [
        [cell.strip() or None for cell in line.split("|")]
        for line in re.findall(r"^\| (00.*) \|$", PAGE, re.M)
    ]
    assert len(shown) == 4
    for row in shown:
        assert row in [[cells[place] for place in places] for cells in rows]
    [first, *_] = read_documents(guide / "reactions.xlsx")
    assert 0.5 < first.mentions[0].concepts[0].score <= 1


def test_the_archive_and_the_model_file_agree_and_hold_no_training_text(guide):
    for name in ("model.ner", "model.tar.gz"):
        annotator = ner_plugins.load(guide / "run" / name)
        assert details(annotator(TEXT).mentions) == EXPECTED
        assert annotator.card["codes"] == {"DEMO": 34}
        assert annotator.card["held_out_scores"]["accuracy_codes"] > 0.8
    with tarfile.open(guide / "run/model.tar.gz") as archive:
        contents = [archive.extractfile("details.bin").read()]
    for content in [*contents, (guide / "run/model.ner").read_bytes()]:
        assert b"Myalgia" in content
        assert not re.search(b"feel sick|queasy|throwing|swollen|terms.csv", content)


def test_evaluate_predict_and_score_agree(guide, capsys):
    run("allennlp evaluate run/model.tar.gz notes --output-file metrics.json")
    run("ner-plugins annotate run/model.ner notes found.jsonl")
    capsys.readouterr()
    run("ner-plugins score notes found.jsonl --json")
    report, metrics = (
        json.loads(capsys.readouterr().out),
        json.loads((guide / "metrics.json").read_text()),
    )
    for name in ("accuracy_codes", "f1_codes", "accuracy_attributes", "f1_attributes"):
        assert report[name] == pytest.approx(metrics[name]) and report[name] > 0.7
    [negated, *_] = load(guide / "run/model.tar.gz").predict_json({"text": TEXT})["mentions"]
    assert (
        negated["attributes"] == {"Negated": True} and negated["concepts"][0]["name"] == "Myalgia"
    )


def test_given_details_stay_with_kept_mentions_and_never_pass_for_the_models(guide):
    own = {"attributes": {"Negated": True, "Checked": True}, "concepts": [Concept("DEMO:1")]}
    given = [Mention("ADR", ((3, 14),), id="T9"), Mention("ADR", ((52, 60),), **own)]
    document = Document(TEXT, given)
    kept = ner_plugins.load(guide / "run/model.ner", keep_mentions=True)(document)
    assert details(kept.mentions) == [EXPECTED[0], ("hip pain", ["DEMO:1"], own["attributes"])]
    assert kept.mentions[0].id == "T9"
    found = ner_plugins.load(guide / "run/model.ner")(document)
    assert details(found.mentions)[-1] == ("hip pain", ["DEMO:110"], {"Checked": True})
    assert found.dropped == {"concepts": 1, "attributes": 1}


def test_a_newer_list_needs_no_training(guide):
    terms = [Term("Jaw pain", "ADR", "900"), Term("Aching muscles", "ADR", "108")]
    annotator = ner_plugins.load(guide / "run/model.ner", terms=terms)
    mentions = annotator("I had jaw pain and muscle pain.").mentions
    expected = [Concept("DEMO:900", "Jaw pain"), Concept("DEMO:108", "Aching muscles")]
    assert [concept for mention in mentions for concept in mention.concepts] == expected


def test_a_model_without_codes_takes_a_coded_list_but_has_nothing_else_to_add(guide):
    plain = next((ROOT / "fixtures/models/1").glob("span_grid*.ner"))
    document = Document("I had nausea.", [Mention("ADR", ((6, 12),))])
    [mention] = ner_plugins.load(plain, terms="terms.csv", keep_mentions=True)(document).mentions
    assert mention.concepts == (Concept("DEMO:102", "Nausea"),)
    with pytest.raises(InputError, match="has no codes or attributes"):
        ner_plugins.load(plain, keep_mentions=True)
    assert main(["annotate", "run/model.ner", "posts.csv", "no.jsonl", "--keep-mentions"]) == 1
    assert not (guide / "no.jsonl").exists()


def test_brat_spacy_and_the_viewer_show_them(guide):
    document = ner_plugins.load("run/model.ner")(TEXT)
    write_documents([document], "out", "brat")
    assert details(next(read_documents("out")).mentions) == EXPECTED
    page = picture(document)
    assert 'data-caption="ADR · Negated"' in page and "DEMO:109 Neck pain (" in page
    nlp = spacy.blank("en")
    nlp.add_pipe("ner_plugins", config={"archive": "run/model.ner"})
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes())
    assert details(doc._.mentions) == EXPECTED
    assert doc.ents[0].kb_id_ == "DEMO:108"
    assert doc.spans["sc"].attrs["attributes"][0] == {"Negated": True}


def test_negspacy_follows_the_component(guide):
    pytest.importorskip("negspacy")
    exec(*blocks("python"), names := {})
    assert names["negated"] == {"muscle pain": True, "tired": False}


def test_more_training_on_plain_mentions_keeps_them(guide):
    shutil.copy(DEMO / "english/dev.jsonl", guide)
    run("ner-plugins init --train dev.jsonl --start-from run/model.tar.gz -o b.jsonnet")
    config = Params.from_file("b.jsonnet", {"trainer.num_epochs": 1})
    assert "codes" not in config
    train_model(config, "more")
    assert details(ner_plugins.load("more/model.tar.gz")(TEXT).mentions)[0] == EXPECTED[0]
