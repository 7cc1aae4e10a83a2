"""The one way from a document to a model's tokens and sentences, in training and ever after."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ner_plugins.core.document import Document, Mention, Span
from ner_plugins.core.errors import require_choice
from ner_plugins.core.normalisation import PlainText, plain_text
from ner_plugins.core.passages import SegmentedText, refuse_overlong
from ner_plugins.core.sentences import SENTENCE_RULES, sentence_starts
from ner_plugins.core.tokens import TOKENIZERS, Tokens, tokens_of

# A missed break only makes a sentence longer, and a false one loses a mention. So a context is
# non-breaking unless it lies between mentions this many times as often as within one.
_CAUTION = 10


@dataclass(frozen=True)
class Segmenter:
    """The settings are described in docs/configuration.md."""

    tokenizer: str = "words"
    sentences: str = "prose"
    normalise: bool = True
    simplify: bool = True
    split_given_tokens: bool = True

    def __post_init__(self) -> None:
        require_choice("tokenizer", self.tokenizer, TOKENIZERS)
        require_choice("sentence rule", self.sentences, SENTENCE_RULES)

    def __call__(self, document: Document) -> SegmentedText:
        """The tokens' words are plain forms, and their offsets are those of the given text."""
        refuse_overlong(document)
        plain = self._plain(document.text)
        if document.sentences is not None:
            offsets = sentence_starts(document)
        else:
            offsets = SENTENCE_RULES[self.sentences](plain.text)
            if plain.starts is not None:
                offsets[1:] = map(plain.starts.__getitem__, offsets[1:])
        return SegmentedText(document, self._tokens(plain, document.tokens), offsets)

    def tokens(self, document: Document) -> Tokens:
        """Those of `__call__`, where no sentences are needed."""
        return self._tokens(self._plain(document.text), document.tokens)

    def _plain(self, text: str) -> PlainText:
        return plain_text(text, self.simplify) if self.normalise else PlainText(text)

    def _tokens(self, plain: PlainText, given: Sequence[Span] | None) -> Tokens:
        text, starts, ends = plain
        if given is not None and starts is not None:
            moved = ((bisect_left(starts, a), bisect_left(starts, b)) for a, b in given)
            given = [(first, stop) for first, stop in moved if first < stop]
        if given is not None and not self.split_given_tokens:
            tokens = Tokens.at(text, given)
        else:
            tokens = _cut_at_edges(TOKENIZERS[self.tokenizer](text), given or (), text)
        if starts is None or ends is None:
            return tokens
        firsts, lasts = tokens.starts, (end - 1 for end in tokens.ends)
        return Tokens(tokens.words, [starts[i] for i in firsts], [ends[i] for i in lasts])

    def break_contexts(self, document: Document) -> Iterator[tuple[str, bool]]:
        """The contexts in which the rule ends a sentence, and whether that cuts a gold mention."""
        text = self(replace(document, sentences=None))
        uncrossed = {passage.first for passage in text.passages()}
        for cut in text.cuts[1:-1]:
            yield from ((context, cut not in uncrossed) for context in text.break_contexts(cut))

    def learn_non_breaking(self, documents: Iterable[Document]) -> frozenset[str]:
        return non_breaking(Counter(each for d in documents for each in self.break_contexts(d)))


def non_breaking(counts: Mapping[tuple[str, bool], int]) -> frozenset[str]:
    """Where not to end a sentence, from counts of what `Segmenter.break_contexts` gives."""
    return frozenset(
        context
        for (context, cuts_mention), count in counts.items()
        if cuts_mention and count * _CAUTION >= counts.get((context, False), 0)
    )


def _cut_at_edges(tokens: Tokens, given: Sequence[Span], text: str) -> Tokens:
    edges = sorted({start for start, _ in given}.difference(tokens.starts)) if given else []
    if not edges:
        return tokens
    spans: list[Span] = []
    for start, end in zip(tokens.starts, tokens.ends, strict=True):
        spans += pairwise(
            [start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]
        )
    return Tokens.at(text, spans)


def on_given_edges(mentions: list[Mention], document: Document) -> list[Mention]:
    """Predictions that start and end where a document's own tokens do. One that ends inside a
    token takes the whole token, unless it would then overlap another."""
    given = tokens_of(document)
    widened = {mention: given.widened(mention, document.text) for mention in mentions}
    kept = [mention for mention in mentions if widened[mention] == mention]
    inexact = [mention for mention in mentions if widened[mention] != mention]
    taken = {position for mention in kept for position in given.positions(mention)}
    for mention in sorted(inexact, key=lambda mention: -(mention.score or 0)):
        if taken.isdisjoint(positions := given.positions(mention)):
            kept.append(widened[mention])
            taken.update(positions)
    return kept
