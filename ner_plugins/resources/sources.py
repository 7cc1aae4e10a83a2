"""Where the data that the recipes read comes from, and the names that it gets under `data/`."""

from pathlib import PurePath
from typing import NamedTuple

from ner_plugins.core.errors import MissingFile


class File(NamedTuple):
    name: str  # a suffix such as .gz compresses what the makers give plain
    url: str
    member: str | None = None  # where the address is that of a zip or a tar archive
    signature: bytes = b""  # how the file begins, where no checksum is known


class DataSource(NamedTuple):
    summary: str
    terms: str
    files: list[File]
    conversions: tuple[str, ...] = ()
    by_hand: str | None = None  # what to do where only the user may fetch the files


def _at(folder: str, *names: str) -> list[File]:
    """Files that the makers name as we do, but for our subfolder and compression."""
    return [File(name, f"{folder}/{PurePath(name).name.removesuffix('.gz')}") for name in names]


def _splits(pattern: str) -> tuple[str, ...]:
    return tuple(pattern.format(split) for split in ("train", "dev", "test"))


_GITHUB = "https://raw.githubusercontent.com"
_CCW_NER = f"{_GITHUB}/liuwei1206/CCW-NER/064be07ec6e9747aef35e4afcfac97184f25b42c"
_CWE = f"{_GITHUB}/Leonard-Xu/CWE/bc55e88a4be9480d585f009e36ce169ec041ae15"
_DAI = (
    f"{_GITHUB}/dainlp/acl2020-transition-discontinuous-ner"
    "/b59d710d975b2bc84072ce749e6ff3b0d0f66815"
)
_EWT = f"{_GITHUB}/UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8"
_GOLDEN_HORSE = f"{_GITHUB}/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99"
_GWE = f"{_GITHUB}/ray1007/GWE/b5c62fcd98a0d9886c7c684733795621c31b35ef"
_HANZI = f"{_GITHUB}/skishore/makemeahanzi/618dbab8a8ddefb958763c8b4afbaa741a4460de"
_JIEBA = f"{_GITHUB}/fxsjy/jieba/1e20c89b66f56c9301b0feed211733ffaa1bd72a"
_JWE = f"{_GITHUB}/HKUST-KnowComp/JWE/f28b78c1fa594671eef9979eacd2103dba130097"
_LATTICE = f"{_GITHUB}/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce"
_PMB = f"{_GITHUB}/RikVN/DRS_parsing/190838f9adea2af616eb76156d2e66c8565a6c6e"

_CADEC = "https://doi.org/10.4225/08/570FB102BDAD2"
_CRAFT, _CRAFT_COMMIT = "UCDenver-ccp/CRAFT", "2abe82b8bb8089448b84937d5f61d8c218011322"
_ELMO = "https://allennlp.s3.amazonaws.com/models/elmo/2x4096_512_2048cnn_2xhighway_5.5B"
_GENIA = "http://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/GENIAcorpus3.02.tgz"
_GLOVE = "https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip"
_UNICODE = "https://www.unicode.org/Public/15.0.0/ucd"

_ELMO_FILES = {
    "elmo_2x4096_512_2048cnn_2xhighway_5.5B_options.json": b"{",
    "elmo_2x4096_512_2048cnn_2xhighway_5.5B_weights.hdf5": b"\x89HDF\r\n\x1a\n",
}
_NO_TERMS = "none stated; cite the makers"

SOURCES = {
    "cadec": DataSource(
        "CADEC v2: posts on adverse drug events (Karimi et al. 2015)",
        "the CSIRO Data Licence, which allows non-commercial use and forbids passing the data on",
        [File("CADEC.v2.zip", _CADEC)],
        by_hand=f"open {_CADEC}, accept the licence, and save CADEC.v2.zip, unopened, as this file",
    ),
    "cadec-split": DataSource(
        "CADEC's usual split, names only (Dai et al. 2020)",
        _NO_TERMS,
        _at(f"{_DAI}/data/cadec/split", *_splits("{}.id")),
    ),
    "craft": DataSource(
        "CRAFT: nested and discontinuous concepts in full articles (University of Colorado)",
        "labels CC BY 3.0; the articles are open access (see LICENSE)",
        [
            File(
                "CRAFT.zip",
                f"https://github.com/{_CRAFT}/archive/{_CRAFT_COMMIT}.zip",
                signature=b"PK",
            )
        ]
        + [File("LICENSE", f"{_GITHUB}/{_CRAFT}/{_CRAFT_COMMIT}/LICENSE.txt")],
        conversions=_splits("{}.jsonl.gz"),
    ),
    "elmo": DataSource(
        "ELMo 5.5B, options and weights (Peters et al. 2018)",
        "those of the Allen Institute for AI; none come with the files",
        [File(name, f"{_ELMO}/{name}", signature=start) for name, start in _ELMO_FILES.items()],
    ),
    "genia": DataSource(
        "GENIA 3.02: nested terms in biomedical abstracts (Kim et al. 2003)",
        "labels CC BY 3.0; the abstracts are PubMed's (see LICENSE)",
        [File("GENIAcorpus3.02.tgz", _GENIA), File("LICENSE", _GENIA, "GENIA_term_3.02/LICENSE")],
        conversions=_splits("w2ner/{}.json"),
    ),
    "glove": DataSource(
        "GloVe 6B in 50, 100 and 200 dimensions, from a zip of 862 MB (Pennington et al. 2014)",
        "Public Domain Dedication and License (PDDL)",
        [
            File("glove.6B.50d.subset.txt.gz", _GLOVE, "glove.6B.50d.txt", b"the "),
            File("glove.6B.100d.txt", _GLOVE, "glove.6B.100d.txt", b"the "),
            File("glove.6B.200d.txt", _GLOVE, "glove.6B.200d.txt", b"the "),
        ],
    ),
    "jieba": DataSource(
        "the Chinese lexicon of jieba 0.42.1",
        "MIT (see LICENSE)",
        _at(f"{_JIEBA}/jieba", "dict.txt") + _at(_JIEBA, "LICENSE"),
    ),
    "pmb": DataSource(
        "Parallel Meaning Bank 4.0.0: CCG supertags (University of Groningen)",
        "the repository is MIT (see LICENSE.txt)",
        _at(f"{_PMB}/parsing/layer_data/4.0.0/en/gold", *_splits("{}.conll"))
        + _at(_PMB, "LICENSE.txt"),
    ),
    "resume": DataSource(
        "Resume: flat Chinese mentions (Zhang and Yang 2018)",
        _NO_TERMS,
        _at(f"{_LATTICE}/ResumeNER", *_splits("{}.char.bmes")),
    ),
    "ud-english-ewt": DataSource(
        "UD English EWT 2.16: part-of-speech tags (Stanford and UD contributors)",
        "CC BY-SA 4.0 (see LICENSE.txt)",
        _at(_EWT, *_splits("en_ewt-ud-{}.conllu.gz"), "LICENSE.txt"),
    ),
    "weibo": DataSource(
        "Weibo, second edition: flat Chinese mentions (Peng and Dredze 2015; He and Sun 2016)",
        "labels CC BY-SA 3.0",
        _at(f"{_GOLDEN_HORSE}/data", *_splits("weiboNER_2nd_conll.{}"))
        + _at(f"{_CCW_NER}/data/weibo", *_splits("{}.char.bmes")),
    ),
    "zh-characters": DataSource(
        "radicals (Unihan 15.0) and components (Make Me a Hanzi) of Chinese characters",
        "Unihan: https://www.unicode.org/license.txt; dictionary.txt: LGPL 3 (see COPYING)",
        [File("Unihan_IRGSources.txt.bz2", f"{_UNICODE}/Unihan.zip", "Unihan_IRGSources.txt")]
        + _at(_UNICODE, "CJKRadicals.txt")
        + _at(_HANZI, "dictionary.txt", "COPYING", "LGPL"),
    ),
    "zh-eval": DataSource(
        "Chinese word similarity and analogy sets, as given with JWE, CWE and GWE",
        f"simplified: MIT repositories; traditional (Su and Lee 2017): {_NO_TERMS}",
        _at(f"{_JWE}/evaluation", "simplified/240.txt", "simplified/297.txt")
        + _at(f"{_JWE}/evaluation", "simplified/analogy.txt")
        + _at(_JWE, "simplified/LICENSE")
        + _at(f"{_CWE}/data", "simplified/non-composition.txt")
        + _at(f"{_GWE}/data", "traditional/240_trad.txt", "traditional/297_trad.txt")
        + _at(f"{_GWE}/data", "traditional/SimLex-999_translated.txt")
        + _at(f"{_GWE}/data", "traditional/analogy_trad.txt")
        + _at(f"{_GWE}/data", "traditional/job_place_analogy_multi.txt"),
    ),
}


def with_download_advice(error: BaseException) -> BaseException:
    """The error, or for a missing file that the recipes read under `data/`, how to get it."""
    if isinstance(error, MissingFile) and error.path:
        for name, source in SOURCES.items():
            files = (*(each.name for each in source.files), *source.conversions)
            if any(PurePath(error.path).match(f"data/{name}/{file}") for file in files):
                return MissingFile(f"is missing; run `ner-plugins download {name}`", error.path)
    return error
