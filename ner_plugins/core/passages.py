"""Cutting a document into the pieces that a network reads, and joining what it finds.

A passage is one sentence, or several where a gold mention runs across their border. Training
reads it in pieces that cut no gold mention. Evaluation and prediction read the same windows,
which owe nothing to gold.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ner_plugins.core.document import Document, Mention, merge_fragments
from ner_plugins.core.errors import InputError
from ner_plugins.core.sentences import by_sentence, sentence_starts
from ner_plugins.core.tokens import Finds, Tokenizer, TokenMention, Tokens, tokens_of

# A model holds a document's tokens and finds at once.
MAX_DOCUMENT_CHARACTERS = 20_000_000


class Piece(NamedTuple):
    """Tokens to read, the gold mentions that lie whole within them, and the positions at which
    a find must start to count; those nearer an edge belong to the neighbouring window."""

    tokens: Tokens
    gold: frozenset[TokenMention]
    owned: range


@dataclass(slots=True)
class Passage:
    document: Document
    tokens: Tokens
    gold: list[Mention]
    sentence_offsets: list[int]

    def training_pieces(self, limit: int) -> list[Piece]:
        """Pieces of at most `limit` tokens, or more where gold mentions leave no place to cut."""
        gold, length = self.token_gold(), len(self.tokens)
        cuts = [0]
        if length > limit:
            inside = {p for _, at in gold for p in range(at[0] + 1, at[-1] + 1)}
            latest = 0
            for cut in (p for p in range(1, length + 1) if p not in inside):
                if cut - cuts[-1] > limit and latest > cuts[-1]:
                    cuts.append(latest)
                latest = cut
        bounds = zip(cuts, [*cuts[1:], length], strict=True)
        return [self._piece(gold, a, b, range(b - a)) for a, b in bounds if a < b]

    def windows(self, limit: int) -> list[Piece]:
        """Each sentence, or overlapping windows on one that has more than `limit` tokens."""
        gold = self.token_gold()
        cuts = [bisect_left(self.tokens.starts, offset) for offset in self.sentence_offsets]
        pieces = []
        for first, end in zip(cuts, [*cuts[1:], len(self.tokens)], strict=True):
            for start, stop, owned in overlapping_windows(first, end, limit):
                pieces.append(self._piece(gold, start, stop, owned))
        return pieces

    def token_gold(self) -> list[TokenMention]:
        """Gold on whole tokens, in order of first position."""
        gold = (TokenMention(m.label, self.tokens.positions(m)) for m in self.gold)
        return sorted((m for m in gold if m.positions), key=_first_position)

    def mentions(self, piece: Piece, finds: Finds) -> list[Mention]:
        """A window's scored finds, on character offsets."""
        mentions = []
        for (label, positions), score in finds:
            if positions[0] in piece.owned:
                spans = piece.tokens.spans(positions)
                if len(spans) > 1:
                    spans = merge_fragments(spans, self.document.text)
                mentions.append(Mention(label, spans, score))
        return mentions

    def excerpt(self, mentions: Iterable[Mention]) -> Document:
        """The passage as a document of its own, under the id of the whole."""
        start = self.sentence_offsets[0]
        text = self.document.text[start : self.tokens.ends[-1] if self.tokens else start]
        moved = [
            Mention(m.label, tuple((a - start, b - start) for a, b in m.spans), m.score)
            for m in mentions
        ]
        return Document(text, moved, self.document.id)

    def by_sentence(self, mentions: Iterable[Mention]) -> list[list[Mention]]:
        return by_sentence(mentions, self.sentence_offsets)

    def _piece(self, gold: Sequence[TokenMention], first: int, stop: int, owned: range) -> Piece:
        if stop - first == len(self.tokens):
            return Piece(self.tokens, frozenset(gold), owned)
        low, high = (bisect_left(gold, edge, key=_first_position) for edge in (first, stop))
        within = frozenset(
            TokenMention(label, tuple(position - first for position in positions))
            for label, positions in gold[low:high]
            if positions[-1] < stop
        )
        return Piece(self.tokens.cut(first, stop), within, owned)


def overlapping_windows(first: int, end: int, limit: int) -> Iterator[tuple[int, int, range]]:
    """Each window's start and stop, and the places within it that no neighbour owns."""
    margin, owned_from = limit // 8, 0
    while end - first > limit:
        yield first, first + limit, range(owned_from, limit - margin)
        first, owned_from = first + limit - 2 * margin, margin
    if first < end:
        yield first, end, range(owned_from, end - first)


def _first_position(mention: TokenMention) -> int:
    return mention.positions[0]


def passages_of(document: Document, tokenizer: Tokenizer) -> Iterator[Passage]:
    """Every token and every gold mention of the document is in exactly one passage."""
    if len(document.text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"the document that begins {document.text[:30]!r} has {len(document.text):,} "
            f"characters, and a model's limit is {MAX_DOCUMENT_CHARACTERS:,}; split it"
        )
    tokens, offsets = tokens_of(document, tokenizer), sentence_starts(document)
    ends = [*offsets[1:], len(document.text)]
    gold: list[Mention] = []
    opened = first = reach = 0
    for index, mentions in enumerate(by_sentence(document.mentions, offsets)):
        gold += mentions
        reach = max([reach, *(mention.end for mention in mentions)])
        if reach <= ends[index]:
            stop = bisect_left(tokens.starts, ends[index])
            if first < stop or gold:
                yield Passage(document, tokens.cut(first, stop), gold, offsets[opened : index + 1])
            gold, opened, first = [], index + 1, stop
