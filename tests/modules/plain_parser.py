"""The parser's network written out plainly: one sentence, one step and one vector at a time."""

import torch

from ner_plugins.decoding.transitions import (
    COMPLETE,
    LEFT_REDUCE,
    NEEDS,
    OUT,
    REDUCE,
    RIGHT_REDUCE,
    SHIFT,
    State,
)


def leaf(stack, x):
    c, gate = stack.leaf_map(x).chunk(2)
    return gate.sigmoid() * c.tanh(), c


def merge(stack, left, right):
    u, i, keep_left, keep_right = stack.merge_map(torch.cat([left[0], right[0]])).chunk(4)
    c = i.sigmoid() * u.tanh() + keep_left.sigmoid() * left[1] + keep_right.sigmoid() * right[1]
    return c.tanh(), c


def log_probabilities(parser, tokens, state, outputs, history):
    buffer = torch.cat([tokens, parser.end_of_buffer[None]])
    seen = buffer[state.position :] if parser.attention == "buffer" else tokens
    hidden = parser.from_token(buffer[state.position]) + parser.from_history(history)
    attended = []
    for k, weights in enumerate(parser.from_stack.weight.chunk(3)):
        s = outputs[max(len(outputs) - 1 - k, 0)]
        hidden = hidden + weights[: len(hidden)] @ s
        if parser.attention != "none":
            attended.append((seen @ (weights[len(hidden) :] @ s)).softmax(0) @ seen)
    if attended:
        hidden = hidden + parser.from_attention(torch.cat(attended))
    invalid = torch.tensor([not state.allowed() & NEEDS[move] for move, _ in parser.actions])
    return parser.output(hidden.relu()).masked_fill(invalid, -torch.inf).log_softmax(0)


def parse(parser, tokens, gold=None):
    """The gold actions, or else the greedy ones, each with its log probability."""
    empty = parser.stack.empty[0].chunk(2)
    state, stack, taken = State(len(tokens)), [], []
    previous, memory = len(parser.actions), None
    while state.allowed():
        history, memory = parser.history(parser.action_embedding.weight[None, [previous]], memory)
        outputs = [h for _, (h, _) in stack] or [empty[0]]
        scores = log_probabilities(parser, tokens, state, outputs, history[0, 0])
        previous = parser.actions.index(gold[len(taken)]) if gold else int(scores.argmax())
        taken.append((parser.actions[previous], scores[previous]))
        move = parser.actions[previous].move
        if move == COMPLETE:
            stack.pop()
        elif move == SHIFT:
            item = leaf(parser.stack, tokens[state.position])
        elif move != OUT:
            right, left = stack.pop(), stack.pop()
            item = merge(parser.stack, left[0], right[0])
            stack += {REDUCE: [], LEFT_REDUCE: [left], RIGHT_REDUCE: [right]}[move]
        if move not in (OUT, COMPLETE):
            stack.append((item, parser.stack.cell(item[0], stack[-1][1] if stack else empty)))
        state = state.after(move)
    return taken
