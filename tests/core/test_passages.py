from hypothesis import given
from hypothesis import strategies as st

from ner_plugins import Document, Mention
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import TokenMention, split_characters, split_words


def words(pieces):
    return [" ".join(piece.tokens.words) for piece in pieces]


def test_training_joins_sentences_that_a_mention_crosses_and_evaluation_does_not():
    document = Document("my back\npain. Fine", [Mention("ADR", ((3, 12),))])
    joined, last = passages_of(document, split_words)
    assert words(joined.training_pieces(50)) == ["my back pain ."]
    assert joined.training_pieces(50)[0].gold == {TokenMention("ADR", (1, 2))}
    assert words(joined.windows(50) + last.windows(50)) == ["my back", "pain .", "Fine"]


def test_gold_on_no_token_is_kept_for_the_metric():
    [passage] = passages_of(Document("  ", [Mention("X", ((0, 1),))]), split_words)
    assert len(passage.gold) == 1
    assert passage.windows(50) == passage.training_pieces(50) == []


@st.composite
def documents(draw):
    text = draw(st.text("好好好好好好好好好好好好好好。", min_size=1, max_size=90))
    spans = draw(st.lists(st.tuples(st.integers(0, len(text) - 1), st.integers(1, 20)), max_size=5))
    return Document(text, [Mention("X", ((a, min(a + n, len(text))),)) for a, n in spans])


@given(documents())
def test_training_pieces_hold_every_token_and_mention_once(document):
    passages = list(passages_of(document, split_characters))
    pieces = [piece for passage in passages for piece in passage.training_pieces(16)]
    assert "".join(piece.tokens.words for piece in pieces) == document.text
    spans = [piece.tokens.spans(mention.positions) for piece in pieces for mention in piece.gold]
    assert sorted(spans) == [mention.spans for mention in document.mentions]
    assert all(len(piece.tokens) <= 16 or piece.gold for piece in pieces)


@given(documents())
def test_windows_ignore_gold_and_own_every_token_once(document):
    def windows(document):
        return [w for p in passages_of(document, split_characters) for w in p.windows(16)]

    assert words(windows(document)) == words(windows(Document(document.text)))
    owned = [w.tokens.starts[position] for w in windows(document) for position in w.owned]
    assert owned == list(range(len(document.text)))
    assert all(len(window.tokens) <= 16 for window in windows(document))
