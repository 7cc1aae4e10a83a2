"""A grid whose labels share what they learn of discontinuous mentions.

Such mentions are few, so only their envelopes have labels. Fragments and gaps belong to no label,
and are learnt only within envelopes: they say where a mention breaks, given that there is one.
A candidate is then scored whole, from its envelope, its weakest part and its words.
"""

from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2s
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
LEAST_ENVELOPE_LOGIT, LEAST_PART_LOGIT = -3.5, -1.0
# Logistic regression on held-out articles of CRAFT gave these. Stored models depend on them.
_ENVELOPE_WEIGHT, _PART_WEIGHT, _KNOWN_PHRASE_WEIGHT, _BIAS = 0.45, 0.25, 2.3, -2.3
# So that "neuron" and "neuronal" count as one word.
_STEM_LETTERS = 5


def phrase_digest(mention: TokenMention, words: Sequence[str]) -> str:
    """Of its label and joined fragments. A model that keeps it shows no training text."""
    stems = (words[position][:_STEM_LETTERS].lower() for position in mention.positions)
    phrase = " ".join([mention.label, *stems]).encode(errors="replace")
    return blake2s(phrase, digest_size=6).hexdigest()


def candidate_score(envelope_logit: float, weakest_part_logit: float, is_known: bool) -> float:
    logit = _ENVELOPE_WEIGHT * envelope_logit + _PART_WEIGHT * weakest_part_logit + _BIAS
    return grid.probability(logit + _KNOWN_PHRASE_WEIGHT * is_known)


class SharedPartsDecoder(GridDecoder):
    """`phrases` are the digests of the training mentions."""

    def __init__(self, phrases: Collection[str], **settings: Any) -> None:
        super().__init__(**settings)
        self._phrases = frozenset(phrases)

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
        wanted = _ENVELOPE_SHARE * self._counts.total / self._counts.discontinuous
        weight = np.clip(wanted, 1, _MAX_ENVELOPE_LOSS_WEIGHT)
        weights[rows[is_envelope], channels[is_envelope]] = weight
        return targets, weights, expressed

    def _channels(self, labels: Sequence[str]) -> list[tuple[str, int]]:
        own = super()._channels(labels)
        labelled = [(label, kind) for label, kind in own if kind in (grid.WHOLE, grid.ENVELOPE)]
        return labelled + [(SHARED, kind) for kind in _SHARED_KINDS]

    def _mentions(
        self, marked: Marked, logits: np.ndarray, first_cells: np.ndarray, words: Sequence[str]
    ) -> Predictions:
        unbroken: Predictions = []
        broken: Predictions = []
        for (label, kind, first, last), logit in marked:
            if kind == grid.WHOLE:
                mention = TokenMention(label, tuple(range(first, last + 1)))
                unbroken.append((mention, grid.probability(logit)))
                continue
            links = self._links_within(logits, first_cells, last)
            for positions, weakest in grid.broken_chains(links, first, last):
                mention = TokenMention(label, positions)
                is_known = phrase_digest(mention, words) in self._phrases
                if (score := candidate_score(logit, weakest, is_known)) > self._least_score:
                    broken.append((mention, score))
        # Kept apart, since a fragment that is mistaken for a mention would outscore its whole.
        plausible = self._counts.plausible
        return plausible(unbroken) + (plausible(broken, sharing_is_common=True) if broken else [])

    def _links_within(self, logits: np.ndarray, first_cells: np.ndarray, limit: int) -> grid.Links:
        def links(kind: int, first: int) -> list[tuple[int, float]]:
            cells = slice(first_cells[first], first_cells[first] + limit - first + 1)
            by_last = enumerate(logits[cells, self.channel_ids[SHARED, kind]].tolist(), first)
            likely = [(last, logit) for last, logit in by_last if logit > LEAST_PART_LOGIT]
            return sorted(likely, key=lambda link: -link[1])

        return links

    def _marked_channels(self, cell: grid.Cell) -> Iterator[int]:
        for channel in ((cell.label, cell.channel), (SHARED, cell.channel)):
            if channel in self.channel_ids:
                yield self.channel_ids[channel]

    def _channels_learnt_within(self, label: str) -> list[int]:
        return [self.channel_ids[SHARED, kind] for kind in (grid.FRAGMENT, grid.GAP)]
