from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.segmenter import Segmenter
from ner_plugins.features.term_table import TermTable, name_hashes, words_of

RUNS = st.lists(st.lists(st.sampled_from(["a", "A", "b", "1", "2"]), max_size=5), max_size=8)


def enumerated(names, sentences):
    groups = {}
    for number, name in enumerate(names):
        groups.setdefault(tuple(map(str.lower, name)), str(number))
    for number, words in enumerate(sentences):
        first, words = 0, tuple(map(str.lower, words))
        while first < len(words):
            stops = [s for s in range(first + 1, len(words) + 1) if words[first:s] in groups]
            if stops:
                yield number, tuple(range(first, stops[-1])), groups[words[first : stops[-1]]]
            first = max(stops, default=first + 1)


@given(RUNS, RUNS)
def test_it_finds_the_longest_matches_from_the_left(names, sentences):
    table = TermTable(**TermTable.of(names, list(map(str, range(len(names))))).stored)
    matches = table.match(sentences)
    assert [match[:3] for match in matches] == list(enumerated(names, sentences))
    assert [m.name_hash for m in matches] == [name_hashes(names)[int(m.group)] for m in matches]


def test_names_are_read_as_the_text_is():
    names = ["Crohn’s disease", "蘇州大學", "ＩＬ-2", "Straße"]
    table = TermTable.of(words_of(names, Segmenter()), names)
    texts = ["CROHN'S  DISEASE", "我在苏州大学", "il-2 and il-3", "STRASSE", "Crohn's"]
    assert [match.group for match in table.match(words_of(texts, Segmenter()))] == names
