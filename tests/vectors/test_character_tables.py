import json

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.resources.character_tables import read_character_table

HANZI = "\n".join(
    json.dumps({"character": character, "decomposition": parts, "radical": radical})
    for character, parts, radical in [
        ("好", "⿰女子", "女"),
        ("一", "？", "一"),
        ("衣", "⿱亠？", "衣"),
    ]
)
UNIHAN = """\
# Unihan
U+597D\tkRSUnicode\t38.3
U+597D\tkTotalStrokes\t6
U+94EA\tkRSUnicode\t167'.6 9.9
"""


@pytest.fixture
def read(tmp_path):
    def read(text, radicals=False):
        (tmp_path / "table.txt").write_bytes(text.encode())
        return read_character_table(tmp_path / "table.txt", radicals)

    return read


@pytest.mark.parametrize(
    "text",
    ["好 女 子\n林 木 木\n", "\ufeff# parts\r\n好,女,子,\r\n,,,\r\n林\t木\u3000木\r\n好 女 子"],
)
def test_jwe_format(read, text):
    assert read(text) == {"好": ("女", "子"), "林": ("木", "木")}


def test_make_me_a_hanzi(read):
    assert read(HANZI) == {"好": ("女", "子"), "一": ("一",), "衣": ("亠",)}
    assert read(HANZI, radicals=True) == {"好": ("女",), "一": ("一",), "衣": ("衣",)}


def test_unihan(read):
    assert read(UNIHAN, radicals=True) == {"好": ("女",), "铪": ("金",)}


@pytest.mark.parametrize(
    ("text", "radicals", "message"),
    [
        ("# nothing", False, "holds no characters"),
        ("好 女 子\n林", False, "line 2: expected a character and its parts"),
        ("好 女子", False, "line 1: expected a character and its parts"),
        ("好 女 子\n好 女", False, "line 2: 好 was listed before"),
        ("好 女 子", True, "line 1: 好 has 2 parts"),
        (HANZI + '\n{"character": "林"}', False, "line 4: expected a JSON object"),
        (UNIHAN, False, "line 2: Unihan gives radicals"),
        (UNIHAN + "U+4E00\tkRSUnicode\t300.0", True, "line 5: expected a Unihan row"),
        ("U+597D\tkMandarin\thǎo", True, "no kRSUnicode rows"),
    ],
)
def test_mistakes_are_named(read, text, radicals, message):
    with pytest.raises(InputError, match=message):
        read(text, radicals)
