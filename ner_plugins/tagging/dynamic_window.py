"""A window of tokens, each behind a logistic gate (Wu, Zhang and Zong, AAAI 2017).

    x_t = [f_t-ρ; …; f_t+ρ],   r_t = σ(W x_t + b),   x̃_t = [r_t,-ρ f_t-ρ; …; r_t,ρ f_t+ρ]

Beyond the ends of a sentence f is zero.
"""

import torch
from allennlp.common.checks import check_dimensions_match
from allennlp.modules import Seq2SeqEncoder
from allennlp.modules.seq2seq_encoders import PassThroughEncoder

from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.modules.dropout import Dropout

GATINGS = ("scalar", "per_dimension", "two_layer", "average", "fixed")


@Seq2SeqEncoder.register("dynamic_window")
class DynamicWindow(Seq2SeqEncoder):
    """The windows, read by `encoder` if there is one. Options are described in docs/taggers.md."""

    def __init__(
        self,
        input_size: int,
        radius: int = 1,
        gating: str = "scalar",
        gate_dropout: float = 0.25,
        gate_hidden_size: int = 64,
        encoder: Seq2SeqEncoder | None = None,
    ) -> None:
        super().__init__()
        require_choice("gating", gating, GATINGS)
        if radius < 0:
            raise InputError(f"a window's radius is {radius}; give 0 or more")
        self._input_size, self._radius, self._averages = input_size, radius, gating == "average"
        slots = 2 * radius + 1
        width = slots * input_size
        self.gate: torch.nn.Module | None = None
        if gating == "two_layer":
            self.gate = torch.nn.Sequential(
                torch.nn.Linear(width, gate_hidden_size),
                torch.nn.Tanh(),
                torch.nn.Linear(gate_hidden_size, slots),
            )
        elif gating != "fixed":
            self.gate = torch.nn.Linear(width, width if gating == "per_dimension" else slots)
        self.gate_dropout = Dropout(gate_dropout)
        size = input_size if self._averages else width
        self.encoder = encoder or PassThroughEncoder(size)
        check_dimensions_match(
            size, self.encoder.get_input_dim(), "the window's size", "its encoder's input size"
        )

    def get_input_dim(self) -> int:
        return self._input_size

    def get_output_dim(self) -> int:
        return self.encoder.get_output_dim()

    def is_bidirectional(self) -> bool:
        return self.encoder.is_bidirectional()

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        mask = torch.ones_like(inputs[:, :, 0], dtype=torch.bool) if mask is None else mask
        windows = self._windows(inputs, mask)
        if self.gate is not None:
            windows = windows * self.gate_dropout(self._gates(self.gate, windows))
        return self.encoder(windows.sum(2) if self._averages else windows.flatten(2), mask)

    def gates(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """(batch, token, slot): what multiplies each slot, averaged over its dimensions."""
        windows = self._windows(inputs, mask)
        if self.gate is None:
            return windows.new_ones(windows.shape[:3])
        return self._gates(self.gate, windows).mean(3)

    def _windows(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        radius, length = self._radius, inputs.shape[1]
        padded = torch.nn.functional.pad(inputs * mask.unsqueeze(-1), (0, 0, radius, radius))
        return torch.stack([padded[:, slot : slot + length] for slot in range(2 * radius + 1)], 2)

    def _gates(self, network: torch.nn.Module, windows: torch.Tensor) -> torch.Tensor:
        scores = network(windows.flatten(2)).unflatten(2, (windows.shape[2], -1))
        if self._averages:
            # r / Σr, which stays finite when every gate is shut.
            return torch.nn.functional.logsigmoid(scores).softmax(2)
        return scores.sigmoid()
