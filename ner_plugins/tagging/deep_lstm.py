"""Deep bidirectional LSTMs whose skips enter the recurrence (Wu, Zhang and Zong, 2016 and 2017).

Each layer reads both directions of the one below. Its skip z is the output of a lower layer in
the same direction; a layer that has none to take has no skip and no gate for one.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from allennlp.modules import Seq2SeqEncoder

from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.kernels.skip_recurrence import GATES, Cell, Skips, Steps, recur
from ner_plugins.modules.dropout import Dropout

PLACES = ("gates", "state", "output")
KINDS = ("gated", "plain", "none")
GATE_INPUTS = ("below", "previous", "skip")

# The layer that feeds a layer's skip, both counted from 0; negative where there is none.
TOPOLOGIES: dict[str, Callable[[int], int]] = {
    "from_first": lambda layer: 0 if layer else -1,
    "skip_one": lambda layer: layer - 2,
    "skip_two": lambda layer: layer - 3,
}


class Block(NamedTuple):
    forgets: bool
    kinds: Sequence[str]  # of the skip to each of the places
    gate_inputs: Sequence[str]


def _weight(inputs: int, outputs: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.randn(2, inputs, outputs) * inputs**-0.5)


class SkipLayer(torch.nn.Module):
    """Both directions. Columns are in the order s, i, f, o, g, without those the block lacks."""

    def __init__(self, input_size: int, size: int, block: Block) -> None:
        super().__init__()
        self._kinds, self._size = block.kinds, size
        reads = block.gate_inputs if "gated" in block.kinds else ()
        # A gate that does not read the previous step is computed before the time loop.
        self._gates_early = bool(reads) and "previous" not in reads
        gated = tuple(kind == "gated" and not self._gates_early for kind in block.kinds)
        self.cell = Cell(block.forgets, gated)
        self._cell_columns = (self.cell.output_gate + 1) * size
        self.from_below = _weight(input_size, self._cell_columns + size * ("below" in reads))
        self.from_skip = _weight(size, size) if "skip" in reads else None
        self.bias = torch.nn.Parameter(torch.zeros(2, 1, self._cell_columns + size * bool(reads)))
        squares = torch.linalg.qr(torch.randn(2, self.cell.width, size, size)).Q
        self.from_previous = torch.nn.Parameter(torch.cat(squares.unbind(1), 2).contiguous())
        with torch.no_grad():
            # With gates half shut the signal fades at every layer, and a deep stack never learns.
            self.from_below[:, :, :size] *= 2
            self.bias.unflatten(2, (-1, size))[:, :, [1, self.cell.output_gate]] = 1
            self.from_previous.mul_(0.5)

    def forward(self, below: torch.Tensor, skip: torch.Tensor | None, steps: Steps) -> torch.Tensor:
        columns = self._cell_columns
        if self.from_below.shape[2] < self.bias.shape[2] or self.from_skip is not None:
            projected = self._with_gate_apart(below, skip)
        else:
            projected = torch.baddbmm(self.bias, below, self.from_below)
        terms = {"plain": skip, "gated": skip, "none": None}
        if self._gates_early and skip is not None:
            terms["gated"] = projected[:, :, columns:].sigmoid() * skip
            projected = projected[:, :, :columns].clone()
        skips: Skips = [terms[kind] for kind in self._kinds]
        if (to_gates := skips[GATES]) is not None and not self.cell.gated[GATES]:
            parts = projected.unflatten(2, (-1, self._size))
            projected, skips[GATES] = (parts + to_gates[:, :, None]).flatten(2), None
        return recur(projected, self.from_previous, skips, self.cell, steps)

    def _with_gate_apart(self, below: torch.Tensor, skip: torch.Tensor | None) -> torch.Tensor:
        """The projection where g reads other inputs than the rest do."""
        columns = self._cell_columns
        projected = torch.baddbmm(self.bias[:, :, :columns], below, self.from_below[:, :, :columns])
        gate = self.bias[:, :, columns:].expand(-1, below.shape[1], -1)
        if self.from_below.shape[2] > columns:
            gate = torch.baddbmm(gate, below, self.from_below[:, :, columns:])
        if self.from_skip is not None and skip is not None:
            gate = torch.baddbmm(gate, skip, self.from_skip)
        return torch.cat([projected, gate], 2)


class DeepLstm(Seq2SeqEncoder):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int,
        block: Block,
        topology: str,
        dropout: float,
        first_dropout: float | None,
    ) -> None:
        super().__init__()
        require_choice("topology", topology, TOPOLOGIES)
        if num_layers < 1:
            raise InputError(f"num_layers is {num_layers}; give at least 1")
        self._input_size, self._output_size = input_size, 2 * hidden_size
        self._sources = list(map(TOPOLOGIES[topology], range(num_layers)))
        unskipped = block._replace(kinds=["none"] * len(PLACES))
        self.layers = torch.nn.ModuleList(
            SkipLayer(
                self._output_size if depth else input_size,
                hidden_size,
                block if source >= 0 else unskipped,
            )
            for depth, source in enumerate(self._sources)
        )
        self.dropout = Dropout(dropout)
        self.first_dropout = Dropout(dropout if first_dropout is None else first_dropout)

    def get_input_dim(self) -> int:
        return self._input_size

    def get_output_dim(self) -> int:
        return self._output_size

    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        rows, width, _ = inputs.shape
        steps = Steps(torch.ones_like(inputs[:, :, 0]) if mask is None else mask)
        if not steps.sizes:
            return inputs.new_zeros(rows, width, self._output_size)
        below = torch.nn.functional.embedding(steps.places, inputs.flatten(0, 1))
        outputs: list[torch.Tensor] = []
        for layer, source in zip(self.layers, self._sources, strict=True):
            hidden = layer(below, outputs[source] if source >= 0 else None, steps)
            outputs.append(hidden)
            if len(outputs) < len(self.layers):
                hidden = (self.first_dropout if len(outputs) == 1 else self.dropout)(hidden)
            # Each direction has its own output first.
            below = torch.cat([hidden, steps.other_direction(hidden)], 2)
        padded = below.new_zeros(rows * width, self._output_size)
        return padded.index_copy_(0, steps.places[0], below[0]).view(rows, width, -1)


@Seq2SeqEncoder.register("skip_lstm")
class SkipLstm(DeepLstm):
    """LSTM layers with a skip from two layers down. Options are described in docs/taggers.md."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 7,
        skip_to: str = "output",
        gated: bool = True,
        dropout: float = 0.0,
        first_dropout: float | None = None,
    ) -> None:
        require_choice("place to skip to", skip_to, (*PLACES, "none"))
        kind = "gated" if gated else "plain"
        kinds = [kind if place == skip_to else "none" for place in PLACES]
        block = Block(True, kinds, ("previous", "skip"))
        super().__init__(
            input_size, hidden_size, num_layers, block, "skip_one", dropout, first_dropout
        )


@Seq2SeqEncoder.register("shortcut_lstm")
class ShortcutLstm(DeepLstm):
    """Blocks with gated shortcuts for a cell state. Options are described in docs/taggers.md."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 7,
        topology: str = "skip_one",
        inner_shortcut: str = "gated",
        outer_shortcut: str = "gated",
        gate_inputs: Sequence[str] = ("below", "previous"),
        dropout: float = 0.0,
        first_dropout: float | None = None,
    ) -> None:
        for kind in (inner_shortcut, outer_shortcut):
            require_choice("kind of shortcut", kind, KINDS)
        for name in gate_inputs or [""]:
            require_choice("gate input", name, GATE_INPUTS)
        block = Block(False, ("none", inner_shortcut, outer_shortcut), gate_inputs)
        super().__init__(
            input_size, hidden_size, num_layers, block, topology, dropout, first_dropout
        )
