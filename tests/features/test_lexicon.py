from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.features.lexicon import Lexicon


def matches(lexicon, sentences):
    columns = (column.tolist() for column in lexicon.match(sentences))
    return sorted((lexicon.words[w], first, last) for w, first, last in zip(*columns, strict=True))


def test_digits_are_alike_and_no_word_crosses_sentences():
    lexicon = Lexicon(["第12中学", "中学", "学他"])
    assert matches(lexicon, ["第3７中学", "他"]) == [("中学", 3, 4), ("第12中学", 0, 4)]


units = st.text("甲乙丙", min_size=1, max_size=3)
sentences = st.text("甲乙丙", min_size=1, max_size=8) | st.lists(units, min_size=1, max_size=5)


@given(st.sets(units, max_size=8), st.lists(sentences, min_size=1, max_size=3), st.booleans())
def test_against_trying_every_span(words, batch, single_characters):
    spans, offset = [], 0
    for sentence in batch:
        for last in range(len(sentence)):
            for first in range(last + 1):
                if (word := "".join(sentence[first : last + 1])) in words:
                    spans.append((word, offset + first, offset + last))
        offset += len(sentence)
    expected = [span for span in spans if len(span[0]) > 1]
    covered = {position for _, first, last in expected for position in range(first, last + 1)}
    if single_characters:
        expected += [span for span in spans if len(span[0]) == 1 and span[1] not in covered]
    assert matches(Lexicon(words, single_characters), batch) == sorted(expected)


def test_outermost_matches_lie_within_no_other():
    lexicon = Lexicon(["南京", "南京市", "市长", "长江", "长江大桥", "大桥"])
    outermost = lexicon.match(["南京市长江大桥", "大桥"]).outermost()
    assert [lexicon.words[word] for word in outermost] == ["南京市", "市长", "长江大桥", "大桥"]
