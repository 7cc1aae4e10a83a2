from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.oracle import derive
from ner_plugins.decoding.transitions import (
    COMPLETE,
    LEFT_REDUCE,
    MOVES,
    NEEDS,
    OUT,
    REDUCE,
    RIGHT_REDUCE,
    SHIFT,
    Action,
    State,
    positions_of,
    replay,
)
from ner_plugins.evaluation.census import Census
from ner_plugins.formats import read_documents
from tests.support import real_data


def adrs(*positions):
    return frozenset(TokenMention("ADR", tuple(each)) for each in positions)


def valid_moves(state):
    return [move for move in MOVES if state.allowed() & NEEDS[move]]


def all_outcomes(state, emitted=frozenset(), steps=0):
    if not state.allowed():
        yield emitted, steps
    for move in valid_moves(state):
        more = {positions_of(state.stack[-1])} if move == COMPLETE else set()
        yield from all_outcomes(state.after(move), emitted | more, steps + 1)


@pytest.mark.parametrize(
    ("gold", "moves"),
    [
        (
            adrs([0, 3], [2, 3]),
            [SHIFT, OUT, SHIFT, SHIFT, RIGHT_REDUCE, COMPLETE, REDUCE, COMPLETE],
        ),
        (adrs([0, 1], [0, 3]), [SHIFT, SHIFT, LEFT_REDUCE, COMPLETE, OUT, SHIFT, REDUCE, COMPLETE]),
        (adrs(), [OUT] * 4),
    ],
)
def test_worked_examples(gold, moves):
    assert [action.move for action in derive(gold, 4).actions] == moves


def test_the_oracle_keeps_as_many_mentions_as_any_action_sequence_can():
    outcomes = set(all_outcomes(State(4)))
    assert max(steps for _, steps in outcomes) <= 4 * 4
    reachable = {emitted for emitted, _ in outcomes}
    spans = [positions_of(item) for item in range(1, 16)]
    for size in (1, 2, 3, 4):
        for gold in combinations(spans, size):
            best = max(len(emitted) for emitted in reachable if emitted <= set(gold))
            assert len(derive(adrs(*gold), 4).expressed) == best, gold


mentions = st.builds(
    TokenMention,
    st.sampled_from(["ADR", "side-effect"]),
    st.sets(st.integers(0, 11), min_size=1, max_size=5).map(lambda s: tuple(sorted(s))),
)


@given(st.frozensets(mentions, max_size=6))
def test_replay_gives_what_the_oracle_claims(gold):
    actions, expressed = derive(gold, 12)
    assert replay(actions, 12) == expressed <= gold
    assert bool(expressed) == bool(gold)


def test_a_crossed_coordination_keeps_most_of_its_mentions():
    gold = adrs([0, 3], [0, 5], [2, 3], [2, 5])
    assert len(derive(gold, 6).expressed) == 3


def test_long_mentions_and_large_clusters():
    assert derive(adrs(range(1500)), 1500).expressed == adrs(range(1500))
    shared_head = adrs(*([0, 1, tail] for tail in range(2, 80, 2)))
    assert derive(shared_head, 80).expressed == shared_head
    crossed = adrs(*([a, b] for a in range(6) for b in range(6, 12)))
    actions, expressed = derive(crossed, 12)
    assert replay(actions, 12) == expressed
    assert len(expressed) >= 6


@pytest.mark.parametrize("moves", [[REDUCE], [SHIFT], [SHIFT, SHIFT, LEFT_REDUCE, REDUCE]])
def test_replay_refuses_invalid_or_unfinished_sequences(moves):
    with pytest.raises(ValueError, match="not valid|before the end"):
        replay(map(Action, moves), 2)


def test_the_oracle_expresses_nearly_all_of_genias_nested_mentions():
    documents = list(read_documents(real_data("genia/w2ner/test.json"), "w2ner"))
    reached = Census(documents, Segmenter()).reached["transition_ner"]
    assert reached / sum(len(document.mentions) for document in documents) >= 0.995
