"""Evaluating a model that decides on whole documents, though a batch may hold parts of them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import torch

from ner_plugins.core.document import Mention
from ner_plugins.core.passages import Passage, SegmentedText

# Each passage's mentions, and the summed loss.
Reading = tuple[list[list[Mention]], torch.Tensor]


class WholeDocuments:
    """Reads a document when its first passage comes, and keeps that while batches go on with it."""

    def __init__(self) -> None:
        self._kept: dict[SegmentedText, _ReadDocument] = {}

    def __call__(
        self, passages: Sequence[Passage], read: Callable[[Sequence[Passage]], Reading]
    ) -> Reading:
        texts = dict.fromkeys(passage.whole for passage in passages)
        self._kept = kept = {text: self._kept[text] for text in texts if text in self._kept}
        if unread := [text for text in texts if text not in kept]:
            found, loss = read(list(map(_as_one_passage, unread)))
            loss_a_token = loss / max(sum(len(text.tokens) for text in unread), 1)
            for text, mentions in zip(unread, found, strict=True):
                kept[text] = _ReadDocument(text, mentions, loss_a_token)
        losses = [kept[each.whole].loss_a_token * len(each.tokens) for each in passages]
        return [kept[each.whole].starting_in(each) for each in passages], torch.stack(losses).sum()

    def forget(self) -> None:
        """For when the weights change."""
        self._kept = {}


class _ReadDocument:
    def __init__(
        self, text: SegmentedText, mentions: list[Mention], loss_a_token: torch.Tensor
    ) -> None:
        self._mentions, self.loss_a_token = sorted(mentions, key=lambda m: m.start), loss_a_token
        self._firsts = [text.tokens.positions(mention)[0] for mention in self._mentions]

    def starting_in(self, passage: Passage) -> list[Mention]:
        edges = passage.first, passage.first + len(passage.tokens)
        return self._mentions[slice(*(bisect_left(self._firsts, edge) for edge in edges))]


def _as_one_passage(text: SegmentedText) -> Passage:
    return Passage(text, 0, text.tokens, list(text.document.mentions), text.sentence_offsets)
