import gzip

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.tagging.reader import TokenTagsReader
from tests.support import real_data

CONLLU = """# text = I can't, 1 000
1\tI\tI\tPRON\tPRP\t_\t2\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\tMD\t_\t0\troot\t_\t_
3\tn't\tnot\tPART\tRB\t_\t2\tadvmod\t_\t_
3.1\tpay\tpay\tVERB\tVB\t_\t_\t_\t2:xcomp\t_
4\t1 000\t1000\tNUM\tCD\t_\t2\tobj\t_\t_

1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_
2\t_\t_\tPUNCT\tNFP\t_\t1\tpunct\t_\t_
"""
COLUMNS = "#\tSYM\n%\tSYM\n\n#fun\tX\n's\tPOS\n#\tSYM\n"
EXPECTED = [("#|%", "SYM|SYM"), ("#fun|'s|#", "X|POS|SYM")]


@pytest.fixture
def read(tmp_path):
    def sentences(content, name="a.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        instances = TokenTagsReader(**options).read(tmp_path / name)
        return [tuple(map("|".join, one.human_readable_dict().values())) for one in instances]

    return sentences


def test_conllu_has_words_but_no_ranges_or_empty_nodes(read):
    expected = [("I|ca|n't|1 000", "PRON|AUX|PART|NUM"), ("#|_", "SYM|PUNCT")]
    assert read(CONLLU, "a.conllu") == expected
    assert read(gzip.compress(CONLLU.encode()), "a.conllu.gz") == expected
    assert read("\ufeff" + CONLLU.replace("\n", "\t\r\n"), "A.CONLLU") == expected
    assert read(CONLLU, tag_column="xpos", pos_column="upos")[1] == ("#|_", "NN|NFP", "SYM|PUNCT")
    assert read(CONLLU.replace("PRON", "_"), "a.conllu", tagged=False)[0] == ("I|ca|n't|1 000",)


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS,
        COLUMNS.replace("\t", " "),
        COLUMNS.replace("\t", "  \t\t"),
        "\ufeff" + COLUMNS.replace("\n", "\t\r\n"),
        "\n\n" + COLUMNS.replace("\n\n", "\n \n\t\n").rstrip(),
        "# tok:gold\tcat:gold\n# id = 1\n### made by a script\n" + COLUMNS,
        "# newdoc\n-DOCSTART- -X- O\n\n" + COLUMNS,
        "Word\tPOS\n" + COLUMNS,
        "# Examples\n" + COLUMNS.replace("\t", " "),
        COLUMNS.removesuffix("#\tSYM\n") + "# SYM\n",
    ],
)
def test_column_files_as_they_are_saved(read, content):
    assert read(content) == EXPECTED


def test_a_spreadsheets_quotes_are_removed_and_quote_tokens_stay(read):
    content = '""""\tA\n"1,000"\tB\n"is"\t"C"\n"\tA\n"so"\tC\n'
    assert read(content) == [('"|1,000|is|"|"so"', "A|B|C|A|C")]


def test_columns_are_chosen_by_number(read):
    content = "1\tNew York\tNNP\tnp\n2\tsleeps\tVBZ\ts\\np\n"
    found = read(content, token_column=2, tag_column=-1, pos_column=3)
    assert found == [("New York|sleeps", "np|s\\np", "NNP|VBZ")]
    assert read("苏州\tNR\n".encode("gb18030"), encoding="gb18030") == [("苏州", "NR")]
    assert read("New York\nsleeps\nwell\n", tagged=False) == [("New York|sleeps|well",)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a\tX\nb\nc\tX\n", "a.txt, line 2: 'b' has 1 column"),
        ("a.txt", "a\tX\nNew York\nc\tX\n", "a.txt, line 2: 'New York' has 1 column"),
        ("a.txt", "a\tX\tY\n", "line 1: .* name the tags' column with `tag_column`"),
        ("a.txt", "tag\tword\nX\ta\n", "line 1: .* column 1 does not hold the tokens"),
        ("a.txt", "a,X\nb,Y\n", "line 1: .* part each token from its tag with a tab"),
        ("a.txt", "# nothing here\n\n", "a.txt: holds no sentences"),
        ("a.txt", b"caf\xe9\tX\n", "a.txt, line 1: is not utf-8 text"),
        ("a.conllu", CONLLU.replace("AUX", "_"), "line 4: 'ca' has no upos"),
        ("a.conllu", CONLLU.replace("\tMD", ""), "line 4: .* where CoNLL-U has 10"),
        ("a.conllu", CONLLU.replace("\n\n", "\n"), "line 8: word 1 stands where word 5 should"),
        ("a.conllu", CONLLU.replace("2-3", "3-Feb"), "line 3: '3-Feb' is not an ID"),
    ],
)
def test_a_fault_is_named_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "column", "tokens"),
    [("ud-english-ewt/en_ewt-ud-dev.conllu.gz", "upos", 25147), ("pmb/dev.conll", 5, 7368)],
)
def test_the_real_corpora_have_their_published_sizes(name, column, tokens):
    instances = TokenTagsReader(tag_column=column).read(real_data(name))
    assert sum(len(instance["tags"]) for instance in instances) == tokens
