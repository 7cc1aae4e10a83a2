import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins import Document, Mention
from ner_plugins.core.sentences import split_prose
from ner_plugins.core.tokens import TOKENIZERS, split_characters, split_words
from ner_plugins.evaluation.reach import choose_tokenizer


def test_words_are_letter_runs_digit_runs_and_single_signs():
    words = split_words("\ufeffflu-like  aches,20mg.. cafe\u0301 हिन्दी 在苏州").words
    expected = ["flu", "-", "like", "aches", ",", "20", "mg", ".", ".", "cafe\u0301", "हिन्दी"]
    assert words == [*expected, "在", "苏", "州"]


def test_word_parts_begin_at_capitals_and_where_greek_meets_latin():
    words = TOKENIZERS["word_parts"]("TauEWS GFPGluR2, TGFβ in PCRs of Mice").words
    assert " ".join(words) == "Tau EWS GFP Glu R 2 , TGF β in PCRs of Mice"


@pytest.mark.parametrize(
    ("word", "tokenizer"),
    [("Tau null", "words"), ("TauEWS", "word_parts"), ("Taunull", "characters")],
)
def test_the_coarsest_tokens_that_reach_the_mentions_are_chosen(word, tokenizer):
    documents = [Document(f"{word} mice", [Mention("Gene", ((0, 3),))])] * 5
    assert choose_tokenizer(documents).name == tokenizer


def test_a_space_among_characters_shifts_nothing():
    tokens = split_characters("在 IBM苏州上班")
    assert tokens.spans([4, 5]) == ((5, 7),)
    assert tokens.positions(Mention("LOC", ((5, 7),))) == (4, 5)


@given(st.text(), st.sampled_from(list(TOKENIZERS.values())))
def test_tokens_slice_the_text_and_lose_nothing_visible(text, tokenizer):
    tokens = tokenizer(text)
    spans = zip(tokens.starts, tokens.ends, strict=True)
    assert [text[start:end] for start, end in spans] == list(tokens.words)
    assert [c for c in "".join(tokens.words) if c.isprintable()] == [
        c for c in text if c.isprintable() and c != " "
    ]


def test_widening_moves_out_to_token_edges():
    text = "bad headachetoday and sore legs"
    widened = split_words(text).widened(Mention("ADR", ((4, 12), (22, 24), (27, 30))), text)
    assert widened.spans == ((4, 17), (22, 31))


@pytest.mark.parametrize(
    "sentences",
    [
        ["It hurt. ", "I stopped! ", '"Why?" ', "No idea"],
        ["Dr. Lee gave 2.5 mg, e.g. Advil, to J. Smith. ", "Fine."],
        ["one line\r\n\r\n", "the next.\n", "and a third\n"],
        ["他来了。", "“真的吗？！”", "真的"],
        ["See Mt. Rainier on Jan. 5, 2020 with Gen. Ada Lund. ", "Bacillus sp. KX4 grew."],
        ["他看了《你好！明天》。", "好!", "真的?", "Hi!There"],
        ["वह आया। ", "هل جاء؟ ", "نعم"],
        ["He reports chest\npain at rest."],
        ["He reports chest\r\n  pain at rest.\r\n", "Fine."],
        [
            "The sample that we took from a well held E.\n"
            "coli and was sent to the University of\nOslo."
        ],
        ["he had been taking the tablets for a week when his\nknees began to ache"],
        ["上个月的会议结束以后，张伟和他的两位同事前往苏\n州，在那里住了三天。"],
        ["Side effects:\n", "nausea\n", "dry mouth\n", "itchy skin\n", "I stopped."],
        ["Ada Lund\n", "Oslo City Council\n", "Bo Berg"],
        ["severe back pain\n", "loss of appetite\n", "pins and needles"],
        ["The Royal Institute of Technology in Stockholm\n", "Norwegian School of Economics"],
        ["These were the reactions that the nurse wrote down\n", "- nausea.\n", "- a rash."],
        ["A title that is long enough to pass for a full line\n", "Its abstract " * 9 + "ends."],
        ["会议\n", "上个月的会议结束以后，张伟和他的两位同事前往苏\n州，住了三天。"],
        ["张伟\n", "李娜\n", "王芳。"],
        [""],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    starts = split_prose(text)
    assert [text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)] == sentences
