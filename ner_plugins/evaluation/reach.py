"""How many gold mentions each model could find, were its every choice right."""

from collections.abc import Callable, Collection

from ner_plugins.core.document import Document
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import Tokenizer, TokenMention, split_characters, split_words
from ner_plugins.decoding.flat import largest_flat_subset
from ner_plugins.decoding.grid import MAX_WIDTH, width_of
from ner_plugins.decoding.oracle import derive

Expressible = Callable[[frozenset[TokenMention], int], Collection[TokenMention]]

MODELS: dict[str, tuple[Tokenizer, Expressible]] = {
    "wc_lstm_crf": (split_characters, lambda mentions, _: largest_flat_subset(mentions)),
    "transition_ner": (split_words, lambda mentions, length: derive(mentions, length).expressed),
    "span_grid": (split_words, lambda found, _: [m for m in found if width_of(m) <= MAX_WIDTH]),
}


def reachable(document: Document, model: str) -> int:
    """Sentences are split as in prediction, so a mention across two is out of reach."""
    tokenizer, expressible = MODELS[model]
    gold, reached = set(document.mentions), 0
    for passage in passages_of(document, tokenizer) if gold else ():
        for piece in passage.windows(len(passage.tokens)) if passage.gold else ():
            exact = frozenset(
                mention
                for mention in piece.gold
                if gold.intersection(piece.mentions([(mention, 1.0)], document.text))
            )
            reached += len(expressible(exact, len(piece.tokens)))
    return reached
