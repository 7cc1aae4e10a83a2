"""A grid whose labels share what they learn of discontinuous mentions.

Such mentions are few, so only their envelopes have labels. Fragments and gaps belong to no label,
and are learnt only within envelopes: they say where a mention breaks, given that there is one.
A candidate is then scored whole, from its envelope, its weakest part, its rivals and its words.
"""

from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2s
from math import log
from operator import itemgetter
from typing import Any

import numpy as np

from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.decoding import grid
from ner_plugins.decoding.grid_decoder import GridDecoder, Marked

# The channels of no label. Decoding never reads their envelope, but learning it helps the others.
SHARED = ""
_SHARED_KINDS = (grid.ENVELOPE, grid.FRAGMENT, grid.GAP)

# In the loss, marked envelopes weigh about as much as this share of the mentions, since the rest
# of the grid would drown a few. Their weight stays between 1 and the limit.
_ENVELOPE_SHARE, _MAX_ENVELOPE_LOSS_WEIGHT = 0.1, 5
# A candidate has an envelope and parts whose logits are above these.
LEAST_ENVELOPE_LOGIT, LEAST_PART_LOGIT = -5.0, -2.0
# Logistic regression on held-out documents of CRAFT and CADEC gave these. Stored models need them.
_ENVELOPE_WEIGHT, _PART_WEIGHT, _LAG_WEIGHT, _KNOWN_PHRASE_WEIGHT = 0.43, 0.34, -0.72, 2.1
_BIAS = -1.8
# So that "neuron" and "neuronal" count as one word.
_STEM_LETTERS = 5


def phrase_digest(mention: TokenMention, words: Sequence[str]) -> str:
    """Of its label and joined fragments. A model that keeps it shows no training text."""
    stems = (words[position][:_STEM_LETTERS].lower() for position in mention.positions)
    phrase = " ".join([mention.label, *stems]).encode(errors="replace")
    return blake2s(phrase, digest_size=6).hexdigest()


def candidate_score(envelope: float, weakest_part: float, lag: float, is_known: bool) -> float:
    """From logits. `lag` is how far its weakest part is below that of the envelope's best chain."""
    logit = _ENVELOPE_WEIGHT * envelope + _PART_WEIGHT * weakest_part + _LAG_WEIGHT * lag + _BIAS
    return grid.probability(logit + _KNOWN_PHRASE_WEIGHT * is_known)


class SharedPartsDecoder(GridDecoder):
    """`phrases` are the digests of the training mentions."""

    def __init__(self, phrases: Collection[str], **settings: Any) -> None:
        super().__init__(**settings)
        self._phrases = frozenset(phrases)
        wanted = _ENVELOPE_SHARE * self._counts.total / self._counts.discontinuous
        self._envelope_loss_weight = min(max(wanted, 1), _MAX_ENVELOPE_LOSS_WEIGHT)

    def set_thresholds(self, threshold: float, part_threshold: float) -> None:
        super().set_thresholds(threshold, threshold)
        self.least_logits[self._kinds == grid.ENVELOPE] = LEAST_ENVELOPE_LOGIT
        self.least_logits[-len(_SHARED_KINDS) :] = np.inf
        self._least_score = part_threshold

    def targets(
        self, gold: Sequence[Collection[TokenMention]], lengths: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray, int]:
        targets, weights, expressed = super().targets(gold, lengths)
        rows, channels = np.divmod(np.flatnonzero(targets), targets.shape[1])
        is_envelope = self._kinds[channels] == grid.ENVELOPE
        weights[rows[is_envelope], channels[is_envelope]] = self._envelope_loss_weight
        return targets, weights, expressed

    def _channels(self, labels: Sequence[str]) -> list[tuple[str, int]]:
        own = super()._channels(labels)
        labelled = [(label, kind) for label, kind in own if kind in (grid.WHOLE, grid.ENVELOPE)]
        return labelled + [(SHARED, kind) for kind in _SHARED_KINDS]

    def _candidates(
        self, marked: Marked, logits: np.ndarray, first_cells: np.ndarray, words: Sequence[str]
    ) -> Predictions:
        found: Predictions = []
        links = self._links_within(logits, first_cells, max(cell.last for cell, _ in marked))
        for (label, kind, first, last), logit in marked:
            if kind == grid.WHOLE:
                mention = TokenMention(label, tuple(range(first, last + 1)))
                found.append((mention, grid.probability(logit)))
            else:
                found += self._scored(label, logit, grid.broken_chains(links, first, last), words)
        return found

    def _plausible(self, candidates: Predictions) -> Predictions:
        """Each shape apart, since a fragment that is mistaken for a mention would outscore its
        whole."""
        unbroken: Predictions = []
        broken: Predictions = []
        for candidate in candidates:
            (unbroken if grid.is_unbroken(candidate[0]) else broken).append(candidate)
        plausible = self._counts.plausible
        return plausible(unbroken) + (plausible(broken, sharing_is_common=True) if broken else [])

    def _scored(
        self, label: str, logit: float, chains: list[grid.Chain], words: Sequence[str]
    ) -> Iterator[tuple[TokenMention, float]]:
        """The chains of one envelope that pass the threshold."""
        # The weight in the loss has multiplied the envelope's odds.
        envelope = logit - log(self._envelope_loss_weight)
        best = max((weakest for _, weakest in chains), default=0)
        for positions, weakest in chains:
            mention = TokenMention(label, positions)
            is_known = phrase_digest(mention, words) in self._phrases
            score = candidate_score(envelope, weakest, best - weakest, is_known)
            if score > self._least_score:
                yield mention, score

    def _links_within(self, logits: np.ndarray, first_cells: np.ndarray, limit: int) -> grid.Links:
        """Envelopes overlap, so each token's links are read only once."""
        read: dict[tuple[int, int], list[tuple[int, float]]] = {}

        def links(kind: int, first: int) -> list[tuple[int, float]]:
            if (kind, first) not in read:
                start, count = first_cells[first], min(limit - first + 1, self.max_width)
                column = logits[start : start + count, self.channel_ids[SHARED, kind]].tolist()
                likely = [link for link in enumerate(column, first) if link[1] > LEAST_PART_LOGIT]
                read[kind, first] = sorted(likely, key=itemgetter(1), reverse=True)
            return read[kind, first]

        return links

    def _marked_channels(self, cell: grid.Cell) -> Iterator[int]:
        for channel in ((cell.label, cell.channel), (SHARED, cell.channel)):
            if channel in self.channel_ids:
                yield self.channel_ids[channel]

    def _channels_learnt_within(self, label: str) -> list[int]:
        return [self.channel_ids[SHARED, kind] for kind in (grid.FRAGMENT, grid.GAP)]
