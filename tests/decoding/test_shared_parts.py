from collections import defaultdict
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding import shared_parts
from ner_plugins.decoding.cells import CellLayout
from ner_plugins.decoding.grid import ENVELOPE, FRAGMENT, GAP, WHOLE, MentionCounts, cells_of
from ner_plugins.decoding.shared_parts import SHARED, SharedPartsDecoder, phrase_digest

WORDS = ["Neck", "and", "hip", "pains", "today"]
EVERY_MENTION = [
    TokenMention(label, positions)
    for label in "AB"
    for size in range(1, len(WORDS) + 1)
    for positions in combinations(range(len(WORDS)), size)
]
# It follows another sentence, so that its cells do not begin the batch.
LAYOUT = CellLayout([2, len(WORDS)], len(WORDS))
NECK_PAINS, HIP_PAINS = TokenMention("A", (0, 3)), TokenMention("A", (2, 3))


def decoder_of(phrases=(), part_threshold=0.2, discontinuous=10):
    counts = MentionCounts(total=100, discontinuous=discontinuous, discontinuous_labels=["A", "B"])
    settings = {"max_width": len(WORDS), "threshold": 0.4, "part_threshold": part_threshold}
    return SharedPartsDecoder(phrases, labels="AB", counts=counts, **settings)


def place(decoder, cell):
    label = cell.label if cell.channel in (WHOLE, ENVELOPE) else SHARED
    row = LAYOUT.first_cell[2 + cell.first] + cell.last - cell.first
    return row, decoder.channel_ids[label, cell.channel]


def logits_marking(decoder, mentions, logit):
    targets, _, _ = decoder.targets([(), mentions], [2, len(WORDS)])
    return np.where(targets > 0, logit, -9.0)


def decoded(decoder, logits):
    return dict(decoder(logits, [["a", "b"], WORDS])[1])


@patch("ner_plugins.decoding.grid_decoder.MAX_CELLS_A_TOKEN", 1000)
@given(st.integers(0, 2**32 - 1))
def test_decoding_equals_scoring_every_set_of_tokens(seed):
    known = {phrase_digest(mention, WORDS) for mention in EVERY_MENTION[::3]}
    decoder, expected = decoder_of(known, part_threshold=0.1), {}
    decoder._counts.plausible = lambda predictions, **_: predictions
    shape = LAYOUT.cell_counts.sum(), len(decoder.channels)
    logits = np.random.default_rng(seed).normal(-0.5, 2, shape)
    candidates = defaultdict(dict)
    for mention in EVERY_MENTION:
        outer, *parts = (logits[place(decoder, cell)] for cell in cells_of(mention))
        if not parts:
            expected[mention] = score if (score := 1 / (1 + np.exp(-outer))) > 0.4 else None
        elif (
            outer > shared_parts.LEAST_ENVELOPE_LOGIT and min(parts) > shared_parts.LEAST_PART_LOGIT
        ):
            candidates[outer][mention] = min(parts)
    for envelope, rivals in candidates.items():
        for mention, weakest in rivals.items():
            lag, is_known = max(rivals.values()) - weakest, phrase_digest(mention, WORDS) in known
            score = shared_parts.candidate_score(envelope, weakest, lag, is_known)
            expected[mention] = score if score > 0.1 else None
    assert decoded(decoder, logits) == pytest.approx({m: s for m, s in expected.items() if s})


def test_a_phrase_from_training_is_found_on_weaker_cells():
    known = phrase_digest(TokenMention("A", (1, 2)), ["my", "neck", "pains"])
    logits = logits_marking(decoder_of(), [NECK_PAINS], 0)
    assert not decoded(decoder_of(), logits)
    assert decoded(decoder_of([known]), logits) == {NECK_PAINS: pytest.approx(0.5744425)}
    other_label = logits_marking(decoder_of(), [NECK_PAINS._replace(label="B")], 0)
    assert not decoded(decoder_of([known]), other_label)


def test_the_weight_of_rare_envelopes_in_the_loss_is_taken_out_of_their_scores():
    common, rare = decoder_of(), decoder_of(discontinuous=1)
    logits = logits_marking(common, [NECK_PAINS], 2)
    envelope = place(rare, cells_of(NECK_PAINS)[0])
    _, weights, _ = rare.targets([(), [NECK_PAINS]], [2, len(WORDS)])
    assert weights[envelope] == 5
    expected = decoded(common, logits)[NECK_PAINS]
    logits[envelope] += np.log(5)
    assert decoded(rare, logits) == {NECK_PAINS: pytest.approx(expected)}


def test_coordinated_mentions_stay_however_rare_they_were():
    logits = logits_marking(decoder := decoder_of(), [NECK_PAINS, HIP_PAINS], 2)
    assert decoded(decoder, logits).keys() == {NECK_PAINS, HIP_PAINS}


def test_parts_are_learnt_only_within_envelopes_and_for_all_labels():
    decoder = decoder_of()
    targets, counted, _ = decoder.targets([(), [TokenMention("B", (1, 3))]], [2, len(WORDS)])
    firsts, lasts = LAYOUT.all_spans()
    for (_, kind), column in zip(decoder.channels, counted.T, strict=True):
        is_learnt = (firsts >= 3) & (lasts <= 5) | (kind not in (FRAGMENT, GAP))
        assert (column > 0).tolist() == is_learnt.tolist()
    assert {decoder.channels[channel] for channel in targets.nonzero()[1]} == {
        ("B", ENVELOPE),
        *((SHARED, kind) for kind in (ENVELOPE, FRAGMENT, GAP)),
    }
