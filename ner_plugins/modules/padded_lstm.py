"""A bidirectional LSTM on padded batches, where torch has fused kernels that packing forgoes.

It is exact: each direction runs on its own, and the backward one reads each sentence reversed
within its length, so padding always comes last.
"""

import torch
from allennlp.modules import Seq2SeqEncoder

from ner_plugins.modules.dropout import Dropout


class BidirectionalLayer(torch.nn.Module):
    """The two directions may read different inputs. Outputs at padding are not zeroed."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forwards = torch.nn.LSTM(input_size, hidden_size, batch_first=True)
        self.backwards = torch.nn.LSTM(input_size, hidden_size, batch_first=True)

    def forward(
        self, forward_inputs: torch.Tensor, backward_inputs: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        rows, width = mask.shape
        steps = torch.arange(width, device=mask.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
        order = (mirror + width * torch.arange(rows, device=mask.device)[:, None]).flatten()

        def reverse(values: torch.Tensor) -> torch.Tensor:
            return values.flatten(0, 1).index_select(0, order).view(rows, width, -1)

        backward = reverse(self.backwards(reverse(backward_inputs))[0])
        return torch.cat([self.forwards(forward_inputs)[0], backward], -1)


@Seq2SeqEncoder.register("padded_bilstm")
class PaddedBiLstm(Seq2SeqEncoder):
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
        for depth, layer in enumerate(self.layers):
            inputs = self.dropout(inputs) if depth else inputs
            inputs = layer(inputs, inputs, mask)
        return inputs * mask.unsqueeze(-1)
