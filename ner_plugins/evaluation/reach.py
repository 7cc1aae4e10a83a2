"""Which gold mentions a tokenizer and a model could find, were the model's every choice right."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.passages import Passage
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import UNSPACED, TokenMention, Tokens
from ner_plugins.decoding.flat import largest_flat_subset
from ner_plugins.decoding.grid import MAX_WIDTH, width_of
from ner_plugins.decoding.oracle import derive

# The widest grid that `init` sets up.
WIDEST_GRID = 4 * MAX_WIDTH

LETTER = regex.compile(r"\p{L}")


class ModelKind(NamedTuple):
    """`expressible` takes a sentence's mentions and length, and gives those that the model can."""

    template: str
    expressible: Callable[[frozenset[TokenMention], int], Collection[TokenMention]]


MODELS = {
    "wc_lstm_crf": ModelKind("wc_lstm", lambda gold, _: largest_flat_subset(gold)),
    "transition_ner": ModelKind("transition", lambda gold, length: derive(gold, length).expressed),
    "span_grid": ModelKind(
        "span_grid", lambda gold, _: [each for each in gold if width_of(each) <= WIDEST_GRID]
    ),
}


def count_reachable(
    passage: Passage, models: Collection[str], non_breaking: Collection[str] = ()
) -> Counter[str]:
    """Sentences are split as in prediction, so a mention across two is out of reach."""
    gold, text = set(passage.gold), passage.document.text
    reached: Counter[str] = Counter()
    for sentence in passage.windows(len(passage.whole.tokens), non_breaking) if gold else ():
        exact = frozenset(
            mention
            for mention in sentence.gold
            if gold.intersection(sentence.mentions([(mention, 1.0)], text))
        )
        for model in models:
            reached[model] += len(MODELS[model].expressible(exact, len(sentence.tokens)))
    return reached


def is_on_token_edges(mention: Mention, tokens: Tokens, text: str) -> bool:
    return bool(tokens.positions(mention)) and tokens.widened(mention, text) == mention


class TokenizerChoice(NamedTuple):
    name: str
    reason: str | None = None


def choose_tokenizer(documents: Sequence[Document]) -> TokenizerChoice:
    """Words, unless the script has none or they would put many mentions out of reach."""
    letters, unspaced = count_characters(documents, LETTER, UNSPACED)
    if unspaced > letters / 2:
        return TokenizerChoice("characters", "the script puts no spaces between words")
    mentions = sum(len(document.mentions) for document in documents)
    inside, between_parts = _mentions_inside_words(documents, "characters", "word_parts")
    missed = len(inside) - len(between_parts)
    # Characters cost a spaced script several points, which a slip of the mouse is not worth.
    if missed and (missed > 1 + mentions / 10 or missed >= mentions / 2):
        return TokenizerChoice("characters", _inside_words_reason(inside, mentions))
    if len(between_parts) > 1 + mentions / 200:
        return TokenizerChoice("word_parts", _inside_words_reason(between_parts, mentions))
    return TokenizerChoice("words")


def _inside_words_reason(inside: list[tuple[str, str]], mentions: int) -> str:
    part, whole = inside[0]
    return (
        f"{len(inside):,} of {mentions:,} mentions start or end inside a word, such as "
        f"{part!r} in {whole!r}"
    )


def count_characters(documents: Sequence[Document], *kinds: regex.Pattern[str]) -> list[int]:
    counts = Counter("".join(document.text for document in documents))
    return [sum(counts[each] for each in counts if kind.match(each)) for kind in kinds]


def _mentions_inside_words(
    documents: Sequence[Document], *tokenizers: str
) -> list[list[tuple[str, str]]]:
    """For each tokenizer, the text of each mention that it reaches and words do not, and of the
    words around it."""
    found: list[list[tuple[str, str]]] = [[] for _ in tokenizers]
    for document in (each for each in documents if each.mentions):
        # A file's own tokens would hide them, and raw text comes without.
        raw, text = replace(document, tokens=None), document.text
        words = Segmenter("words")(raw).tokens
        missed = [each for each in raw.mentions if not is_on_token_edges(each, words, text)]
        for tokenizer, inside in zip(tokenizers, found, strict=True) if missed else ():
            finer = Segmenter(tokenizer)(raw).tokens
            reached = (each for each in missed if is_on_token_edges(each, finer, text))
            inside += [(m.text_in(text), words.widened(m, text).text_in(text)) for m in reached]
    return found
