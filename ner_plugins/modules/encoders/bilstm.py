"""A bidirectional LSTM that computes what torch's does, on real tokens only.

On the CPU, the input maps are one matrix product over all tokens and the recurrence is compiled.
Other devices and ONNX run torch's own LSTM, one direction at a time, with each sentence of the
backward one reversed within its length.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from allennlp.modules import Seq2SeqEncoder

from ner_plugins.features.steps import steps_of
from ner_plugins.kernels import lstm as lstm_kernels
from ner_plugins.modules.dropout import Dropout

# Below this many tokens, a second thread costs more to start than it saves.
_THREAD_TOKENS = 256


class Sentences:
    """Where the tokens of a padded batch lie, once they are put one after another."""

    def __init__(self, mask: torch.Tensor) -> None:
        self.mask, self.places = mask, mask.flatten().nonzero()[:, 0]
        lengths = mask.sum(1).cpu().numpy()
        order = np.argsort(-lengths, kind="stable")
        stops, self.lengths = lengths.cumsum()[order], lengths[order]
        # The first row, the lengths and the stride with which each direction reads.
        self.walks = (stops - self.lengths, self.lengths, 1), (stops - 1, self.lengths, -1)

    def real(self, padded: torch.Tensor) -> torch.Tensor:
        return padded.flatten(0, 1).index_select(0, self.places)

    def padded(self, real: torch.Tensor) -> torch.Tensor:
        zeros = real.new_zeros(self.mask.numel(), real.shape[1])
        return zeros.index_copy_(0, self.places, real).view(*self.mask.shape, -1)


class Steps(NamedTuple):
    """The arrays of `steps_of`."""

    forward_tokens: torch.Tensor
    forward_places: torch.Tensor
    backward_tokens: torch.Tensor
    backward_places: torch.Tensor

    @classmethod
    def of(cls, lengths: list[int], device: torch.device) -> Steps:
        return cls(*(torch.from_numpy(array).to(device) for array in steps_of(lengths)))


def _read_in_steps(
    lstm: torch.nn.LSTM, inputs: torch.Tensor, tokens: torch.Tensor, places: torch.Tensor
) -> torch.Tensor:
    outputs, _ = lstm(inputs[tokens])
    return outputs.view(-1, lstm.hidden_size)[places]


def input_gates(lstm: torch.nn.LSTM, inputs: torch.Tensor) -> tuple[torch.Tensor]:
    """What each row of inputs adds to the gates."""
    input_map, _, *biases = lstm.all_weights[0]
    return (torch.nn.functional.linear(inputs, input_map, biases[0] + biases[1]),)


def step(
    lstm: torch.nn.LSTM,
    gates: torch.Tensor,
    rows: torch.Tensor,
    output: torch.Tensor,
    cell: torch.Tensor,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The next output and cell of each sentence, whose input has that row of `input_gates`."""
    summed = torch.addmm(gates[rows], output, lstm.all_weights[0][1].t())
    taken, kept, candidate, shown = summed.split([lstm.hidden_size] * 4, 1)
    cell = kept.sigmoid() * cell + taken.sigmoid() * candidate.tanh()
    return shown.sigmoid() * cell.tanh(), cell


class BidirectionalLayer(torch.nn.Module):
    """From real tokens to real tokens. The two directions may read different inputs."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forwards = torch.nn.LSTM(input_size, hidden_size)
        self.backwards = torch.nn.LSTM(input_size, hidden_size)
        # Columns of the input that nothing trained lies behind, so they need no gradient.
        self.frozen_columns = slice(0, 0)

    def forward(
        self, forward_inputs: torch.Tensor, backward_inputs: torch.Tensor, sentences: Sentences
    ) -> torch.Tensor:
        if forward_inputs.device.type != "cpu":
            steps = Steps.of(sentences.mask.sum(1).tolist(), forward_inputs.device)
            return self.with_torch(forward_inputs, backward_inputs, steps)
        tensors = []
        for lstm, inputs in ((self.forwards, forward_inputs), (self.backwards, backward_inputs)):
            input_map, recurrent, *biases = lstm.all_weights[0]
            tensors += [inputs.float(), input_map, biases[0] + biases[1], recurrent]
        with torch.autocast("cpu", enabled=False):  # The kernels take float32 alone.
            return _CompiledLayer.apply(sentences, self.frozen_columns, *tensors)

    def with_torch(
        self, forward_inputs: torch.Tensor, backward_inputs: torch.Tensor, steps: Steps
    ) -> torch.Tensor:
        forward = _read_in_steps(self.forwards, forward_inputs, *steps[:2])
        backward = _read_in_steps(self.backwards, backward_inputs, *steps[2:])
        return torch.cat([forward, backward], 1)


def _both_ways[Result](work: Callable[[int], Result], tokens: int) -> tuple[Result, Result]:
    if tokens < _THREAD_TOKENS or torch.get_num_threads() == 1:
        return work(0), work(1)
    with ThreadPoolExecutor(1) as pool:
        backward = pool.submit(work, 1)
        return work(0), backward.result()


class _CompiledLayer(torch.autograd.Function):
    """Takes each direction's inputs, input map, bias and recurrent map."""

    @staticmethod
    def forward(
        ctx: Any, sentences: Sentences, frozen: slice, *tensors: torch.Tensor
    ) -> torch.Tensor:
        sides = tensors[:4], tensors[4:]
        gates = [torch.addmm(bias, inputs, map.T).numpy() for inputs, map, bias, _ in sides]
        recurrents = [side[3].detach().numpy() for side in sides]
        states = _both_ways(
            lambda way: lstm_kernels.forward(gates[way], recurrents[way], *sentences.walks[way]),
            len(gates[0]),
        )
        ctx.save_for_backward(*tensors)
        ctx.kept = sentences, frozen, gates, recurrents, states
        return torch.cat([torch.from_numpy(outputs) for outputs, _ in states], 1)

    @staticmethod
    def backward(ctx: Any, *outer: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        sentences, frozen, gates, recurrents, states = ctx.kept
        halves = [half.contiguous().numpy() for half in outer[0].chunk(2, 1)]
        d_gates = _both_ways(
            lambda way: lstm_kernels.backward(
                halves[way], gates[way], states[way][1], recurrents[way], *sentences.walks[way]
            ),
            len(gates[0]),
        )
        gradients: list[torch.Tensor | None] = [None, None]
        for way, (firsts, lengths, stride) in enumerate(sentences.walks):
            inputs, input_map = ctx.saved_tensors[4 * way : 4 * way + 2]
            earlier = np.roll(states[way][0], stride, axis=0)
            earlier[firsts[lengths > 0]] = 0
            d = torch.from_numpy(d_gates[way])
            d_inputs = _product_outside(d, input_map, frozen)
            gradients += [d_inputs, d.T @ inputs, d.sum(0), d.T @ torch.from_numpy(earlier)]
        return tuple(gradients)


def _product_outside(left: torch.Tensor, right: torch.Tensor, skipped: slice) -> torch.Tensor:
    """With zeros in the skipped columns."""
    if skipped.start == skipped.stop:
        return left @ right
    zeros = left.new_zeros(len(left), skipped.stop - skipped.start)
    return torch.cat([left @ right[:, : skipped.start], zeros, left @ right[:, skipped.stop :]], 1)


@Seq2SeqEncoder.register("compiled_bilstm")
class CompiledBiLstm(Seq2SeqEncoder):
    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self._input_size, self._output_size = input_size, 2 * hidden_size
        sizes = [input_size] + [self._output_size] * (num_layers - 1)
        self.layers = torch.nn.ModuleList(BidirectionalLayer(size, hidden_size) for size in sizes)
        self.dropout = Dropout(dropout)

    def get_input_dim(self) -> int:
        return self._input_size

    def get_output_dim(self) -> int:
        return self._output_size

    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        sentences = Sentences(mask)
        values = sentences.real(inputs)
        for depth, layer in enumerate(self.layers):
            values = self.dropout(values) if depth else values
            values = layer(values, values, sentences)
        return sentences.padded(values)

    def after_first_layer(self, values: torch.Tensor, steps: Steps) -> torch.Tensor:
        """From real tokens to real tokens, with no kernel."""
        for layer in list(self.layers)[1:]:
            values = cast(BidirectionalLayer, layer).with_torch(values, values, steps)
        return values
