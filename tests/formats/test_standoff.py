"""PubTator, BioC, Knowtator, i2b2's XML, and INCEpTION's two exports."""

import re
import shutil

import pytest

from ner_plugins.core.document import Concept
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents, xml_files
from tests.formats.samples import FIXTURES, VISIT, links, quoted, sample, save

KNOWTATOR = "knowtator/visit.txt.knowtator.xml"
XML = ["bioc.xml", KNOWTATOR, "i2b2.xml", "inception.xmi", "genia.xml"]


@pytest.fixture
def read(tmp_path):
    """A sample, after some replacements."""

    def documents(name, changes=(), **options):
        content = sample(name)
        for old, new in dict(changes).items():
            assert old in content
            content = content.replace(old, new)
        save(tmp_path / "knowtator/visit.txt", sample("knowtator/visit.txt"))
        return list(read_documents(save(tmp_path / name, content), **options))

    return documents


@pytest.mark.parametrize(
    ("name", "concepts", "attributes"),
    [
        ("bioc.xml", [Concept("G01"), Concept("G02")], {"role": "guest"}),
        (KNOWTATOR, [Concept("LOC:0031", "city")], {"role": "guest"}),
        ("i2b2.xml", [], {"category": "NAME", "role": "guest"}),
        ("webanno.tsv", [Concept("G01")], {}),
        ("inception.xmi", [Concept("G01")], {}),
    ],
)
def test_details_and_relations(read, name, concepts, attributes):
    [visit] = read(name)
    assert visit.text.rstrip() == "Ada Lund saw Malmö .\nBo left ."
    assert (list(visit.mentions[1].concepts), visit.mentions[0].attributes) == (
        concepts,
        attributes,
    )
    assert links([visit]) == [("Visits", "Ada Lund", "Malmö")]


def test_pubtator_comes_back_through_bioc(tmp_path):
    assert not write_documents(read_documents(FIXTURES / "pubtator.txt"), tmp_path / "a.bioc.xml")
    write_documents(read_documents(tmp_path / "a.bioc.xml"), tmp_path / "a.pubtator")
    assert (tmp_path / "a.pubtator").read_text("utf-8") == sample("pubtator.txt").replace("-1", "-")


def test_the_bioc_package_reads_what_we_write(tmp_path):
    from bioc import biocjson, biocxml, pubtator, validate

    for name, module in ("a.bioc.xml", biocxml), ("a.bioc.json", biocjson):
        write_documents(read_documents(FIXTURES / "bioc.xml"), tmp_path / name)
        validate(collection := module.loads((tmp_path / name).read_text("utf-8")))
        passages = collection.documents[0].passages
        assert [(each.infons["type"], each.offset) for each in passages] == [
            ("title", 0),
            ("abstract", 21),
        ]
        assert list(read_documents(tmp_path / name)) == list(read_documents(FIXTURES / "bioc.xml"))
    write_documents(read_documents(FIXTURES / "bioc.xml"), tmp_path / "a.pubtator")
    [article] = pubtator.loads((tmp_path / "a.pubtator").read_text("utf-8"))
    assert [article.text[each.start : each.end] for each in article.annotations][:2] == [
        "Ada Lund",
        "Malmö",
    ]


def test_we_read_what_cassis_writes(tmp_path):
    from cassis import Cas, load_dkpro_core_typesystem

    types = load_dkpro_core_typesystem()
    cas = Cas(types)
    cas.sofa_string = "😖 in Ulm"
    entity = types.get_type("de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity")
    cas.add(entity(begin=5, end=8, value="LOC"))
    assert quoted(read_documents(save(tmp_path / "a.xmi", cas.to_xmi()))) == [("LOC", "Ulm")]


@pytest.mark.parametrize(
    "changes",
    [
        {'length="5"': 'length="6"', ">21<": ">22<", 'offset="21"': 'offset="22"'},
        {">21<": ">26<"},
        {">21<": ">9000000000<", 'offset="21"': 'offset="9000000000"'},
    ],
    ids=["bytes", "a passage that counts markup", "a vast gap"],
)
def test_biocs_ways_of_counting(read, changes):
    assert quoted(read("bioc.xml", changes)) == VISIT


def test_raw_text_in_these_formats_is_unlabelled(tmp_path):
    raw = "2|t|No title.\n2|a|Nothing here.\n\n"
    assert not next(read_documents(save(tmp_path / "a.txt", raw))).labelled
    assert next(read_documents(save(tmp_path / "a.txt", raw + sample("pubtator.txt")))).labelled


def test_knowtators_fragments_and_second_edition(read, tmp_path):
    broken = {
        'end="8"/><spannedText>Ada Lund': (
            'end="3"/><span start="9" end="12"/><spannedText>Ada ... saw'
        )
    }
    assert quoted(read(KNOWTATOR, broken))[0] == ("PER", "Ada", "saw")
    second = (
        '<knowtator-project><document id="visit"><annotation id="a"><class label="\'a city\'" '
        'id="http://purl.obolibrary.org/obo/GEO_07"/><span start="13" end="18">Malmö</span>'
        "</annotation></document></knowtator-project>"
    )
    path = save(tmp_path / "deep/down/visit.xml", second)
    with pytest.raises(InputError, match="'visit.txt', which was not found.*--texts"):
        list(read_documents(path))
    [[city]] = (each.mentions for each in read_documents(path, texts=tmp_path / "knowtator"))
    assert (city.label, city.concepts) == ("GEO", (Concept("GEO:07", "a city"),))


def test_knowtator_joins_a_texts_layers_and_reads_one_text_at_a_time(tmp_path):
    for name in "visit", "later":
        save(tmp_path / f"{name}.txt", sample("knowtator/visit.txt"))
    save(tmp_path / "a.xml", sample(KNOWTATOR))
    save(tmp_path / "b.xml", '<annotations textSource="later.txt"><unclosed>')
    save(tmp_path / "c.xml", sample(KNOWTATOR).replace('"PER"', '"NAME"'))
    documents = read_documents(tmp_path)
    assert set(quoted([next(documents)])) == {*VISIT, ("NAME", "Ada Lund"), ("NAME", "Bo")}
    with pytest.raises(InputError, match="b.xml.* is not well-formed"):
        next(documents)


def test_an_isoform_is_a_concept_too(read):
    [visit] = read(KNOWTATOR, {'mentionClass id="LOC:0031"': 'mentionClass id="PR:P12757-1"'})
    assert (visit.mentions[1].label, visit.mentions[1].concepts[0].id) == ("PR", "PR:P12757-1")


def test_knowtator_reads_no_text_from_wherever_its_xml_points(read, tmp_path):
    secret = save(tmp_path / "far/away/secret.txt", "Ada Lund saw Malmö .\nBo left .")
    with pytest.raises(InputError, match="was not found"):
        read(KNOWTATOR, {'"visit.txt"': f'"{secret}"'})


def test_webannos_stacks_escapes_parts_of_tokens_and_utf_16(tmp_path, caplog):
    content = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|"
        "PosValue\n#T_SP=webanno.custom.Sign|grade|sort\n\n\n#Text=😖 red\\tspots\n"
        "1-1\t0-2\t😖\tX\t_\t_\t\n1-2\t3-6\tred\tJJ\tlow[1]|*[2]\tskin\\_sign[1]|hue[2]\t\n"
        "1-3\t7-12\tspots\tNNS\t_\t_\t\n1-3.1\t7-11\tspot\t_\tlow[1]\tskin\\_sign[1]\t\n"
    )
    path = save(tmp_path / "a.tsv", content)
    assert quoted(read_documents(path)) == [("Sign", "red"), ("Sign", "red\tspot")]
    assert "passed over the layer POS" in caplog.text
    [post] = read_documents(path, layer="Sign:sort")
    found = [(each.label, each.attributes) for each in post.mentions]
    assert found == [("hue", {}), ("skin_sign", {"grade": "low"})]


def test_an_inception_project_gives_each_text_once(tmp_path):
    done = sample("inception.xmi")
    untouched, other = re.sub(r"<(ner|custom):.*\n", "", done), done.replace('"LOC"', '"ORG"')
    work = {
        "annotation/a.txt": {"INITIAL_CAS": untouched, "admin": untouched, "a1": done},
        "annotation/b.txt": {"a1": other, "a2": done},
        "annotation/c.txt": {"INITIAL_CAS": untouched},
        "curation/b.txt": {"CURATION_USER": done},
    }
    for folder, people in work.items():
        for person, content in people.items():
            inner = save(tmp_path / "inner" / folder / person / f"{person}.xmi", content).parent
            shutil.make_archive(tmp_path / "project" / folder / person, "zip", inner)
    documents = list(
        read_documents(shutil.make_archive(tmp_path / "p", "zip", tmp_path / "project"))
    )
    assert [(each.id, each.labelled) for each in documents] == [
        ("a", True),
        ("b", True),
        ("c", False),
    ]
    assert quoted(documents) == VISIT * 2
    shutil.rmtree(tmp_path / "project/curation")
    with pytest.raises(InputError, match=r"document b has 2 .* \(by a1, a2\)"):
        list(read_documents(tmp_path / "project"))
    assert ("ORG", "Malmö") in quoted(read_documents(tmp_path / "project", annotator="a1"))


@pytest.mark.parametrize("name", XML)
@pytest.mark.parametrize("value", ['"expanded"', 'SYSTEM "knowtator/visit.txt"'])
def test_no_xml_reader_takes_entities(read, name, value):
    start = re.match(r"<\?xml.*\n(<\?.*\n)*(<!DOCTYPE.*\n)?", sample(name))[0]
    with pytest.raises(InputError, match="entities are never expanded"):
        read(name, {start: f"<!DOCTYPE x [<!ENTITY e {value}>]>\n"})


@pytest.mark.parametrize("name", XML)
def test_xml_past_the_limit_is_refused(read, monkeypatch, name):
    monkeypatch.setattr(xml_files, "MAX_MEGABYTES", 0.0002)
    with pytest.raises(InputError, match="which is the limit"):
        read(name)


def test_the_limit_of_a_bioc_collection_is_on_each_document(read, monkeypatch):
    monkeypatch.setattr(xml_files, "MAX_MEGABYTES", 0.002)
    monkeypatch.setattr(xml_files, "_CHUNK", 200)
    one = re.search("<document>.*</document>", sample("bioc.xml"), re.DOTALL)[0]
    assert quoted(read("bioc.xml", {one: one * 20})) == VISIT * 20


def test_a_text_that_changed_after_the_export(read, caplog):
    assert quoted(read("pubtator.txt", {" .\n1|a": " .  \n1|a"})) == VISIT
    read("webanno.tsv", {"=Bo left": "=Yes, Bo left"})
    assert "line 14: the token 'Bo' has the offsets of 'Ye'" in caplog.text
