import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins import Document, Mention
from ner_plugins.core.normalisation import plain_text
from ner_plugins.core.segmenter import Segmenter, on_given_edges


def sentences(document, non_breaking=(), **settings):
    windows = Segmenter(**settings)(document).windows(500, non_breaking)
    return [" ".join(window.tokens.words) for window in windows]


def marked(text, *names):
    spans = [(text.index(name), text.index(name) + len(name)) for name in names]
    return Document(text, [Mention("X", (span,)) for span in spans])


@pytest.mark.parametrize(
    ("text", "plain", "quoted"),
    [
        ("Met\xadfor\xadmin caused nau\xadsea.", "Metformin caused nausea.", "Met\xadfor\xadmin"),
        ("\ufeffMet\u200bformin\u200e hurt", "Metformin hurt", "Met\u200bformin"),
        ("Ｍｅｔｆｏｒｍｉｎ　２０ｍｇ．　Ｏｋ", "Metformin 20mg. Ok", "Ｍｅｔｆｏｒｍｉｎ"),
        ("cafe\u0301 au lait", "café au lait", "cafe\u0301"),
        ("\u1109\u1165\u110b\u116e\u11af x", "서울 x", "\u1109\u1165\u110b\u116e\u11af"),
        ("ﬂu didn’t", "flu didn't", "ﬂu"),
        ("ｶﾞｽ", "ガス", "ｶﾞ"),
        ("華為 Mate60 手機殼！好", "华为 Mate60 手机壳！好", "華"),
        ("pain \ud83d", "pain \ufffd", "pain"),
    ],
)
def test_the_form_of_a_text_changes_no_token_and_offsets_slice_the_given_text(text, plain, quoted):
    assert sentences(Document(text)) == sentences(Document(plain))
    tokens = Segmenter()(Document(text)).tokens
    assert text[tokens.starts[0] : tokens.ends[0]] == quoted


def test_signs_beside_a_word_do_not_join_it():
    assert sentences(Document("Zorvex™ 10² ½")) == ["Zorvex ™ 10 ² ½"]


@given(st.text("ae\u0301\u0323ê\xad\u200b ﬁ\u095b서\u1165\u1109Ａ華\ufe0f.\n", max_size=12))
def test_plain_text_is_composed_and_points_back_in_order(text):
    plain, starts, ends = plain_text(text)
    assert unicodedata.is_normalized("NFC", plain)
    assert plain_text(plain).text == plain_text(unicodedata.normalize("NFD", text)).text == plain
    assert len(plain) == len(text if starts is None else starts)
    if starts is not None:
        assert (list(starts), list(ends)) == (sorted(starts), sorted(ends))
        for character, start, end in zip(plain, starts, ends, strict=True):
            assert character in plain_text(text[start:end]).text


def test_given_tokens_are_split_as_raw_text_is():
    text = "IL-2 and CD28 don't"
    given = Document(text, tokens=[(0, 4), (5, 8), (9, 13), (14, 16), (16, 19)])
    assert sentences(Document(text)) == ["IL - 2 and CD 28 don ' t"]
    assert sentences(given) == ["IL - 2 and CD 28 do n ' t"]
    assert sentences(given, split_given_tokens=False) == ["IL-2 and CD28 do n't"]
    hyphenated = Document("a\xadb cd", tokens=[(0, 3), (4, 5), (5, 6)])
    assert sentences(hyphenated) == ["ab c d"]


def test_predictions_take_the_edges_of_given_tokens():
    text, tokens = "IL-2-like CD28", [(0, 9), (10, 14)]
    found = [("A", 0, 4, 0.6), ("B", 5, 9, 0.9), ("A", 10, 12, 0.9), ("B", 10, 14, 0.5)]
    mentions = [Mention(label, ((start, end),), score) for label, start, end, score in found]
    kept = on_given_edges(mentions, Document(text, tokens=tokens))
    assert set(kept) == {Mention("B", ((0, 9),)), Mention("B", ((10, 14),))}


@pytest.mark.parametrize(
    ("seen", "new"),
    [("Yahoo! Japan", "Yahoo! Mail"), ("3. Oktober", "9. Mai"), ("Ek Mfg. Ltd", "Bo Hldg. Ltd")],
)
def test_training_mentions_teach_where_not_to_cut(seen, new):
    learnt = Segmenter().learn_non_breaking([marked(f"It was {seen}. Fine.", seen)])
    document = Document(f"We saw {new} there. Fine.")
    assert len(sentences(document)) == 3
    assert sentences(document, learnt)[1:] == ["Fine ."]


def test_one_stray_mention_does_not_join_every_sentence():
    documents = [marked("It hurt. I fell.", "hurt. I"), *[marked("It hurt. I fell.")] * 11]
    assert not Segmenter().learn_non_breaking(documents)


@given(st.lists(st.sampled_from(["Yahoo! ", "Go. ", "Up "]), max_size=14), st.data())
def test_evaluation_reads_the_windows_of_prediction_whatever_the_gold(words, data):
    text = "".join(words) + "End"
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=3))
    gold = [Mention("X", ((start, min(start + 9, len(text))),)) for start in starts]
    learnt = Segmenter().learn_non_breaking([marked("Yahoo! Japan", "Yahoo! Japan")])

    def owners(windows):
        return [(w.tokens.starts[p], list(w.tokens.starts)) for w in windows for p in w.owned]

    passages = Segmenter()(Document(text, gold)).passages()
    evaluated = [window for passage in passages for window in passage.windows(8, learnt)]
    assert owners(evaluated) == owners(Segmenter()(Document(text)).windows(8, learnt))


@pytest.mark.parametrize("width", [50, 72, 100])
def test_wrapped_prose_reads_as_unwrapped(width):
    text = "After a week on Zorvex I had chest pain at rest, and Dr. Lund sent me to Oslo. " * 9
    assert sentences(Document(textwrap.fill(text, width))) == sentences(Document(text))
