"""Cutting a document into the pieces that a network reads, and joining what it finds.

A passage is one sentence, or several where a gold mention runs across their border. Training
reads it in pieces that cut no gold mention. Evaluation and prediction read the same windows,
which are cut without looking at the gold mentions.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2s
from itertools import pairwise
from typing import NamedTuple

from ner_plugins.core.document import Document, Mention, merge_fragments
from ner_plugins.core.errors import InputError
from ner_plugins.core.sentences import by_sentence, joined_sentences, sentence_starts
from ner_plugins.core.tokens import Predictions, Tokenizer, TokenMention, Tokens, tokens_of

# A model holds a document's tokens and predictions at once.
MAX_DOCUMENT_CHARACTERS = 20_000_000

_DIGIT = re.compile(r"\d")
_NO_GOLD: frozenset[TokenMention] = frozenset()


class Piece(NamedTuple):
    """Tokens to read, the gold mentions that lie whole within them, and the positions at which
    a prediction must start to count; those nearer an edge belong to the neighbouring window.
    `first` is its first token's position in the document."""

    tokens: Tokens
    gold: frozenset[TokenMention]
    owned: range
    first: int = 0

    def mentions(self, predictions: Predictions, text: str) -> list[Mention]:
        """The predictions that count, on character offsets."""
        mentions, starts, ends = [], self.tokens.starts, self.tokens.ends
        for (label, positions), score in predictions:
            first, last = positions[0], positions[-1]
            if first not in self.owned:
                continue
            if last - first < len(positions):
                mentions.append(Mention(label, ((starts[first], ends[last]),), score))
            else:
                spans = merge_fragments(self.tokens.spans(positions), text)
                mentions.append(Mention(label, spans, score))
        return mentions


class SegmentedText:
    """A document with its tokens. Sentence i runs from token `cuts[i]` to `cuts[i + 1]`."""

    __slots__ = ("document", "tokens", "sentence_offsets", "cuts")

    def __init__(self, document: Document, tokens: Tokens, sentence_offsets: list[int]) -> None:
        self.document, self.tokens, self.sentence_offsets = document, tokens, sentence_offsets
        self.cuts = [bisect_left(tokens.starts, offset) for offset in sentence_offsets]
        self.cuts.append(len(tokens.words))

    def passages(self) -> Iterator[Passage]:
        """Every token and every gold mention of the document is in exactly one passage."""
        mentions, offsets = self.document.mentions, self.sentence_offsets
        gold_of = by_sentence(mentions, offsets)
        for run in joined_sentences(offsets, ((each.start, each.end) for each in mentions)):
            gold = [mention for number in run for mention in gold_of[number]]
            first, stop = self.cuts[run.start], self.cuts[run.stop]
            if first < stop or gold:
                tokens = self.tokens.cut(first, stop)
                yield Passage(self, first, tokens, gold, offsets[run.start : run.stop])

    def windows(self, limit: int, non_breaking: Collection[str] = ()) -> list[Piece]:
        """Each sentence, or overlapping windows on one that has more than `limit` tokens."""
        if len(self.cuts) == 2 and 0 < self.cuts[1] <= limit:
            return [Piece(self.tokens, _NO_GOLD, range(self.cuts[1]))]
        return [
            Piece(self.tokens.cut(start, stop), _NO_GOLD, owned, start)
            for first, end in self.sentences(0, self.cuts[-1], non_breaking)
            for start, stop, owned in overlapping_windows(first, end, limit)
        ]

    def sentences(
        self, first: int, stop: int, non_breaking: Collection[str]
    ) -> Iterator[tuple[int, int]]:
        """The sentences that hold these tokens. A break whose context is `non_breaking` is none."""
        cuts = self.cuts
        low, high = bisect_right(cuts, first) - 1, bisect_left(cuts, stop)
        if not non_breaking or self.document.sentences is not None:
            return pairwise(cuts[low : high + 1])

        def is_break(cut: int) -> bool:
            return not any(context in non_breaking for context in self.break_contexts(cut))

        while not is_break(cuts[low]):
            low -= 1
        while not is_break(cuts[high]):
            high += 1
        return pairwise(filter(is_break, cuts[low : high + 1]))

    def break_contexts(self, cut: int) -> list[str]:
        """The mark before a break with each of its neighbours, as in "Mt ." and ". Rainier".
        They are digests, so that a model which keeps them shows no training text."""
        words = self.tokens.words
        if not 1 < cut < len(words):
            return []
        pairs = f"{words[cut - 2]} {words[cut - 1]}", f"{words[cut - 1]}\n{words[cut]}"
        forms = (_DIGIT.sub("0", pair.lower()).encode(errors="replace") for pair in pairs)
        return [blake2s(form, digest_size=8).hexdigest() for form in forms]


@dataclass(slots=True)
class Passage:
    """`tokens` are those of `whole` from `first` on."""

    whole: SegmentedText
    first: int
    tokens: Tokens
    gold: list[Mention]
    sentence_offsets: list[int]

    @property
    def document(self) -> Document:
        return self.whole.document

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

    def windows(self, limit: int, non_breaking: Collection[str] = ()) -> list[Piece]:
        """Those of the whole text's windows that own tokens of this passage, owning no others."""
        gold, length, pieces = self.token_gold(), len(self.tokens), []
        for first, end in self.whole.sentences(self.first, self.first + length, non_breaking):
            for start, stop, owned in overlapping_windows(
                first - self.first, end - self.first, limit
            ):
                if owned := range(max(owned.start, -start), min(owned.stop, length - start)):
                    pieces.append(self._piece(gold, start, stop, owned))
        return pieces

    def token_gold(self) -> list[TokenMention]:
        """Gold on whole tokens, in order of first position."""
        gold = (TokenMention(m.label, self.tokens.positions(m)) for m in self.gold)
        return sorted((m for m in gold if m.positions), key=_first_position)

    def excerpt(self, mentions: Iterable[Mention]) -> Document:
        """The passage as a document of its own, under the id of the whole."""
        start, mentions = self.sentence_offsets[0], list(mentions)
        end = max([start, *self.tokens.ends[-1:], *(mention.end for mention in mentions)])
        moved = [
            replace(m, spans=tuple((a - start, b - start) for a, b in m.spans)) for m in mentions
        ]
        return Document(self.document.text[start:end], moved, self.document.id)

    def by_sentence(self, mentions: Iterable[Mention]) -> list[list[Mention]]:
        return by_sentence(mentions, self.sentence_offsets)

    def _piece(self, gold: Sequence[TokenMention], first: int, stop: int, owned: range) -> Piece:
        if (first, stop) == (0, len(self.tokens)):
            return Piece(self.tokens, frozenset(gold), owned, self.first)
        low, high = (bisect_left(gold, edge, key=_first_position) for edge in (first, stop))
        within = frozenset(
            TokenMention(label, tuple(position - first for position in positions))
            for label, positions in gold[low:high]
            if positions[-1] < stop
        )
        start = self.first + first
        return Piece(self.whole.tokens.cut(start, self.first + stop), within, owned, start)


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


def refuse_overlong(document: Document) -> None:
    if len(document.text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"the document that begins {document.text[:30]!r} has {len(document.text):,} "
            f"characters, and a model's limit is {MAX_DOCUMENT_CHARACTERS:,}; split it"
        )


def passages_of(document: Document, tokenizer: Tokenizer) -> Iterator[Passage]:
    """In the text's own characters, and the document's own tokens if it has any. This is for
    files and taggers; the NER models read through a `Segmenter`."""
    refuse_overlong(document)
    tokens = tokens_of(document, tokenizer)
    return SegmentedText(document, tokens, sentence_starts(document)).passages()
