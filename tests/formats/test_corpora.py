"""Published corpora give their published counts."""

import pytest

from ner_plugins.formats import read_documents, write_documents
from ner_plugins.formats.findings import DUPLICATES, STALE, STRAY, TRIMMED, Findings
from ner_plugins.formats.nesting import nest, unnest
from tests.support import real_data

WEIBO = [(1350, 1895), (270, 389), (270, 418)]


@pytest.mark.parametrize(
    ("pattern", "format", "counts"),
    [
        ("resume/{}.char.bmes", None, [(3821, 13440), (463, 1497), (477, 1630)]),
        ("weibo/{}.char.bmes", None, WEIBO),
        ("weibo/weiboNER_2nd_conll.{}", None, WEIBO),
        ("genia/w2ner/{}.json", "w2ner", [(15023, 46146), (1669, 4371), (1854, 5511)]),
    ],
)
def test_sentences_and_mentions(pattern, format, counts):
    for split, expected in zip(("train", "dev", "test"), counts, strict=True):
        documents = read_documents(real_data(pattern.format(split)), format)
        mentions = [len(document.mentions) for document in documents]
        assert (len(mentions), sum(mentions)) == expected


def test_both_forms_of_weibo_give_the_same_documents():
    names = ("weibo/test.char.bmes", "weibo/weiboNER_2nd_conll.test")
    plain, with_digits = (list(read_documents(real_data(name))) for name in names)
    assert plain == with_digits


def test_cadec_survives_jsonl_and_brat(tmp_path):
    findings = Findings()
    posts = list(read_documents(real_data("cadec/CADEC.v2.zip"), findings=findings))
    assert (len(posts), sum(len(post.mentions) for post in posts)) == (1250, 9111)
    assert findings == {STALE: 4, STRAY: 1, TRIMMED: 1}
    coded = [
        m for post in posts for m in post.mentions if any("MedDRA" in c.id for c in m.concepts)
    ]
    assert len(coded) == 5990
    write_documents(posts, tmp_path / "cadec.jsonl")
    write_documents(read_documents(tmp_path / "cadec.jsonl"), tmp_path / "brat")
    assert list(read_documents(tmp_path / "brat")) == posts


def test_genia_has_its_published_terms():
    findings = Findings()
    articles = list(read_documents(real_data("genia/GENIAcorpus3.02.tgz"), findings=findings))
    assert sum(len(article.sentences) for article in articles) == 18546
    assert sum(len(article.mentions) for article in articles) + findings[DUPLICATES] == 56079


def test_cadec_survives_a_format_without_discontinuous_mentions(tmp_path):
    posts = list(read_documents(real_data("cadec/CADEC.v2.zip")))
    write_documents([nest(post)[0] for post in posts], tmp_path / "a.jsonl", "doccano")
    assert [unnest(post)[0] for post in read_documents(tmp_path / "a.jsonl", "doccano")] == posts
