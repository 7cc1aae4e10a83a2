"""From a CRF's tag scores to flat mentions: those on the best path, each with its probability.

The marginals come first, since they are needed for the scores and cost only matrix products. The
best path has a probability of at least exp(-Σ_t H_t), where H_t is the entropy of token t's tag.
So it takes a token's likeliest tag wherever all the other tags together are less likely than that,
and Viterbi's algorithm is needed only on the stretches in between.
"""

from collections.abc import Sequence

import numpy as np

from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.decoding import flat
from ner_plugins.decoding.tag_sums import EDGE, Packing, TagSums

# Past this, sums in float64 would be too coarse to tell paths apart.
_LARGEST_SCORE = 1e9
# Both keep rounding from settling a token that is in doubt.
_LEAST_DOUBT, _MARGIN = 1e-12, 0.9
_SMALLEST_FLOAT = np.finfo(np.float64).tiny


class TagDecoder:
    """`transitions[i, j]` scores tag j after tag i, or is -inf where that is illegal. The rows are
    those of `flat.tag_names(labels)`, and then one for the sentence's edge."""

    def __init__(self, labels: Sequence[str], transitions: np.ndarray) -> None:
        transitions = np.asarray(transitions, dtype=np.float64)
        self._transitions = np.where(transitions == -np.inf, -np.inf, _finite(transitions))
        self._sums = TagSums(self._transitions)
        tags = range(flat.tag_count(len(labels)))
        self._opens = np.array([flat.opens(tag) for tag in tags])
        self._labels = ["", *(labels[flat.label_of(tag)] for tag in tags[1:])]
        # Inside a mention only two tags can come next, its label's M and E; each is the other's.
        self._rival = np.arange(len(tags))
        for label in range(len(labels)):
            middle, end = flat.tag_of(label, flat.MIDDLE), flat.tag_of(label, flat.END)
            self._rival[[middle, end]] = end, middle

    def __call__(self, emissions: np.ndarray, lengths: Sequence[int]) -> list[Predictions]:
        """`emissions` has a row for each token of all sentences, one after another. A token whose
        scores hold NaN lies in no mention."""
        predictions: list[Predictions] = [[] for _ in lengths]
        if not len(emissions):
            return predictions
        emissions = _usable(emissions)
        filled = [each for each, length in zip(predictions, lengths, strict=True) if length]
        packing = Packing(np.array([length for length in lengths if length]))
        marginals, log_ahead = self._sums.posteriors(emissions, packing)
        tokens, tags = np.arange(len(marginals)), marginals.argmax(1)
        in_doubt = _in_doubt(marginals, marginals[tokens, tags], packing)
        if len(in_doubt):
            tags[in_doubt] = self._best_tags(emissions, tags, in_doubt, packing)

        # A mention's probability is that of its first tag, times that of each next given the last.
        opens = self._opens[tags]
        firsts, inner = opens.nonzero()[0], (~opens).nonzero()[0]
        probabilities = marginals[tokens, tags]
        probabilities[inner] = self._continuing(tags, inner, log_ahead)
        scores = np.multiply.reduceat(probabilities, firsts)
        sizes = np.bincount(opens.cumsum())[1:]
        mentions = (tags[firsts] != flat.OUTSIDE).nonzero()[0]
        firsts = firsts[mentions]
        rows = packing.lasts.searchsorted(firsts)
        positions = firsts - packing.firsts[rows]
        columns = rows, tags[firsts], positions, sizes[mentions], scores[mentions]
        for row, tag, first, size, score in zip(*[c.tolist() for c in columns], strict=True):
            mention = TokenMention(self._labels[tag], tuple(range(first, first + size)))
            filled[row].append((mention, score))
        return predictions

    def _best_tags(
        self, emissions: np.ndarray, tags: np.ndarray, in_doubt: np.ndarray, packing: Packing
    ) -> np.ndarray:
        """The best path through each stretch of tokens in doubt, between its settled neighbours."""
        # With the edge after each sentence, no stretch runs across two.
        framed = np.insert(tags, packing.lasts + 1, EDGE)
        places = in_doubt + packing.lasts.searchsorted(in_doubt)
        settled_before = places - np.arange(len(places))
        stretches = Packing(np.unique(settled_before, return_counts=True)[1])
        before, after = framed[places[stretches.firsts] - 1], framed[places[stretches.lasts] + 1]
        return self._sums.best_tags(emissions[in_doubt], stretches, before, after)

    def _continuing(self, tags: np.ndarray, inner: np.ndarray, log_ahead: np.ndarray) -> np.ndarray:
        """P(tag | the tag before) at the tokens that continue a mention."""
        previous, taken = tags[inner - 1], tags[inner]
        rival = self._rival[taken]
        own = self._transitions[previous, taken] + log_ahead[inner, taken]
        other = self._transitions[previous, rival] + log_ahead[inner, rival]
        return np.exp(own - np.logaddexp(own, other))


def _in_doubt(marginals: np.ndarray, likeliest: np.ndarray, packing: Packing) -> np.ndarray:
    """The tokens at which the best path may leave the likeliest tag."""
    doubt = (1 + _LEAST_DOUBT) - likeliest
    logs = marginals + _SMALLEST_FLOAT
    negative_entropy = np.einsum("ij,ij->i", marginals, np.log(logs, out=logs))
    best_path = _MARGIN * np.exp(np.add.reduceat(negative_entropy, packing.firsts))
    return (doubt >= best_path.repeat(packing.lengths)).nonzero()[0]


def _usable(emissions: np.ndarray) -> np.ndarray:
    if np.abs(emissions).max() <= _LARGEST_SCORE:
        return emissions
    usable, broken = _finite(emissions.astype(np.float64)), np.isnan(emissions).any(1)
    usable[broken] = -_LARGEST_SCORE
    usable[broken, flat.OUTSIDE] = 0
    return usable


def _finite(scores: np.ndarray) -> np.ndarray:
    return np.nan_to_num(scores).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
