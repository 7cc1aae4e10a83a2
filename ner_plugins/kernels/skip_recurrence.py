"""The one recurrence of `skip_lstm` and `shortcut_lstm`, with its gradient written out.

    (a_s, a_i, a_f, a_o, a_g) = p_t + h_t-1 W,   g = σ(a_g)
    s = tanh(a_s + u),   i, f, o = σ(a_i + u), σ(a_f + u), σ(a_o + u)
    c_t = i ⊙ s + f ⊙ c_t-1 + v
    h_t = o ⊙ tanh c_t + w

u, v and w are the skips to the gates, the state and the output: each is absent, given, or given
and multiplied by g. The shortcut block has no f. Whatever does not depend on the step before is
in p. Tensors are (direction, row, feature), and a step is a run of rows, as `Steps` lays them out.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.autograd.function import once_differentiable

GATES, STATE, OUTPUT = range(3)

Skips = list[torch.Tensor | None]


class Cell(NamedTuple):
    forgets: bool
    # Whether g multiplies the skip to the gates, to the state and to the output.
    gated: tuple[bool, ...]

    @property
    def output_gate(self) -> int:
        """The place of o among the pre-activations. Those before it feed c, and g follows."""
        return 2 + self.forgets

    @property
    def width(self) -> int:
        return self.output_gate + 1 + any(self.gated)


class Steps:
    """A padded batch as rows in order of time, longest sentence first, with no padding. The
    backward direction reads each sentence reversed, so both directions have the same steps."""

    def __init__(self, mask: torch.Tensor) -> None:
        real = mask.bool().cpu().numpy()
        lengths = real.sum(1)
        sizes = (lengths > np.arange(lengths.max(initial=0))[:, None]).sum(1)
        starts = sizes.cumsum() - sizes
        ranks = np.argsort(-lengths, kind="stable").argsort().repeat(lengths)
        times = (real.cumsum(1) - 1)[real]
        count = len(times)
        # The rows of each token, with the two directions laid end to end.
        forwards = starts[times] + ranks
        backwards = starts[lengths.repeat(lengths) - 1 - times] + ranks + count
        rows = np.concatenate([forwards, backwards])
        order = rows.argsort()
        later = np.arange(np.count_nonzero(lengths), count)

        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(values).to(mask.device)

        self.sizes: list[int] = sizes.tolist()
        self.places = tensor(np.tile(np.flatnonzero(real), 2)[order]).view(2, count)
        self.same_token = tensor(np.roll(rows, count)[order])
        # For each row after the first step, its sentence's row in the step before.
        self.previous = tensor(later - sizes[:-1].repeat(sizes[1:]))

    def split(self, values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return values.split_with_sizes(self.sizes, 1)

    def continuing(self, values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Each step's rows, less those whose sentence ends there."""
        going_on = [*self.sizes[1:], 0]
        pairs = zip(self.sizes, going_on, strict=True)
        return values.split_with_sizes([n for size, on in pairs for n in (on, size - on)], 1)[::2]

    def other_direction(self, values: torch.Tensor) -> torch.Tensor:
        """In each row, what the other direction has for the same token."""
        return _Exchange.apply(values, self.same_token)


def recur(
    projected: torch.Tensor, weight: torch.Tensor, skips: Skips, cell: Cell, steps: Steps
) -> torch.Tensor:
    """Every h. `projected` is p, and is overwritten."""
    # Under mixed precision the recurrence stays in the weights' type.
    skips = [skip if skip is None else skip.to(weight.dtype) for skip in skips]
    return _Recurrence.apply(cell, steps, projected.to(weight.dtype), weight, *skips)


class _Exchange(torch.autograd.Function):
    """Swapping rows in pairs is its own gradient, which spares torch's slow scatter."""

    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, partners: torch.Tensor) -> torch.Tensor:
        ctx.partners = partners
        return values.flatten(0, 1).index_select(0, partners).view(values.shape)

    @staticmethod
    def backward(ctx: Any, *outer: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _Exchange.apply(outer[0], ctx.partners), None


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, cell: Cell, steps: Steps, active: torch.Tensor, weight: torch.Tensor, *skips: Any
    ) -> torch.Tensor:
        active, size, last = active.detach(), weight.shape[1], cell.output_gate
        parts = active.unflatten(2, (cell.width, size))
        states, squashed, outputs = (active.new_empty(parts[:, :, 0].shape) for _ in range(3))
        whole, c, tanh_c, h = map(steps.split, (active, states, squashed, outputs))
        s, i, *others = map(steps.split, parts.unbind(2))
        f, o, g = others[0], others[last - 2], others[-1]
        c_before, h_before = steps.continuing(states), steps.continuing(outputs)
        terms = [None if skip is None else steps.split(skip) for skip in skips]
        to_gates = terms[GATES]
        # A skip to the gates needs g before the others; else one sigmoid serves all.
        sigmoids = steps.split(parts[:, :, 1 : last + 1 if to_gates else None])

        def add_skip(place: int, target: torch.Tensor, t: int) -> None:
            if (term := terms[place]) and cell.gated[place]:
                target.addcmul_(g[t], term[t])
            elif term:
                target.add_(term[t])

        for t in range(len(whole)):
            if t:
                whole[t].baddbmm_(h_before[t - 1], weight)
            if to_gates:
                g[t].sigmoid_()
                for part in (s, i, f, o):
                    add_skip(GATES, part[t], t)
            sigmoids[t].sigmoid_()
            torch.mul(i[t], s[t].tanh_(), out=c[t])
            if cell.forgets and t:
                c[t].addcmul_(f[t], c_before[t - 1])
            add_skip(STATE, c[t], t)
            torch.mul(o[t], torch.tanh(c[t], out=tanh_c[t]), out=h[t])
            add_skip(OUTPUT, h[t], t)
        ctx.cell, ctx.steps = cell, steps
        ctx.save_for_backward(weight, parts, states, squashed, outputs, *skips)
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *outer: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        cell, steps, last = ctx.cell, ctx.steps, ctx.cell.output_gate
        weight, parts, states, squashed, outputs, *skips = ctx.saved_tensors
        d_parts = _slopes(cell, steps, parts, states, squashed)
        d_active = d_parts.flatten(2)
        d_outputs = outer[0].clone(memory_format=torch.contiguous_format)
        # Like `d_parts`, this holds slopes until the loop multiplies each step's gradient in.
        d_states = torch.ops.aten.tanh_backward(parts[:, :, last], squashed)
        d_gates = torch.empty_like(d_states) if skips[GATES] is not None else None
        d_terms = d_gates, d_states, d_outputs

        whole, dc, dh = map(steps.split, (d_active, d_states, d_outputs))
        dc_before, dh_before = steps.continuing(d_states), steps.continuing(d_outputs)
        into_state, dc_wide = steps.split(d_parts[:, :, :last]), steps.split(d_states[:, :, None])
        do, dg, f = map(steps.split, (d_parts[:, :, last], d_parts[:, :, -1], parts[:, :, 2]))
        du = steps.split(d_gates) if d_gates is not None else ()
        through_gate = [
            (steps.split(skip), d_term)
            for skip, d_term, gated in zip(skips, (du, dc, dh), cell.gated, strict=True)
            if gated
        ]
        transposed = weight.transpose(1, 2)
        for t in reversed(range(len(whole))):
            dc[t].mul_(dh[t])
            if cell.forgets and t + 1 < len(whole):
                dc_before[t].addcmul_(dc[t + 1], f[t + 1])
            into_state[t].mul_(dc_wide[t])
            do[t].mul_(dh[t])
            if du:
                torch.add(into_state[t].sum(2), do[t], out=du[t])
            if through_gate:
                (skip, d_term), *rest = through_gate
                total = skip[t] * d_term[t]
                for skip, d_term in rest:
                    total.addcmul_(skip[t], d_term[t])
                dg[t].mul_(total)
            if t:
                dh_before[t - 1].baddbmm_(whole[t], transposed)

        before = outputs.index_select(1, steps.previous).transpose(1, 2)
        d_weight = before.bmm(d_active[:, steps.sizes[0] :])
        d_skips = [
            None if skip is None else d_term * parts[:, :, -1] if gated else d_term
            for skip, d_term, gated in zip(skips, d_terms, cell.gated, strict=True)
        ]
        return None, None, d_active, d_weight, *d_skips


def _slopes(
    cell: Cell, steps: Steps, parts: torch.Tensor, states: torch.Tensor, squashed: torch.Tensor
) -> torch.Tensor:
    """For all steps at once, the derivatives of c by a_s, a_i and a_f, of h by a_o, and of g."""
    slopes = torch.addcmul(parts, parts, parts, value=-1)
    s, i = parts[:, :, 0], parts[:, :, 1]
    torch.ops.aten.tanh_backward.grad_input(i, s, grad_input=slopes[:, :, 0])
    slopes[:, :, 1].mul_(s)
    slopes[:, :, cell.output_gate].mul_(squashed)
    if cell.forgets:
        slopes[:, : steps.sizes[0], 2].zero_()
        slopes[:, steps.sizes[0] :, 2].mul_(states.index_select(1, steps.previous))
    return slopes
