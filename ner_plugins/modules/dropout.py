"""Dropout that draws its mask from random bytes, since torch's is slow on the CPU."""

import numpy as np
import torch

_LEVELS = 256


class Dropout(torch.nn.Module):
    """The rate is rounded to 1/256. The mask follows torch's seed."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        if not 0 <= rate < 1:
            raise ValueError(f"a dropout rate of {rate} is not at least 0 and below 1")
        self._dropped = min(round(rate * _LEVELS), _LEVELS - 1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not self.training or not self._dropped:
            return inputs
        if inputs.device.type != "cpu":
            return torch.nn.functional.dropout(inputs, self._dropped / _LEVELS)
        size = inputs.numel()
        bits = np.random.SFC64(int(torch.randint(1 << 62, ()))).random_raw(size // 8 + 1)
        kept = bits.view(np.uint8)[:size] >= self._dropped
        mask = kept * np.float32(_LEVELS / (_LEVELS - self._dropped))
        return inputs * torch.from_numpy(mask).view(inputs.shape)
