"""What a frozen network made of each sentence, kept from the first epoch for the others."""

from collections.abc import Callable

import torch


class SentenceCache:
    def __init__(self, megabytes: int) -> None:
        self._outputs: dict[bytes, torch.Tensor] = {}
        self._free_bytes = megabytes << 20

    def is_wanted(self, training: bool) -> bool:
        """Only training and its validation see a sentence again; prediction keeps nothing."""
        return training or bool(self._outputs)

    def outputs(
        self, ids: torch.Tensor, lengths: list[int], compute: Callable[[list[int]], torch.Tensor]
    ) -> torch.Tensor:
        """The padded outputs for the rows of `ids`. `compute` gives those of chosen rows."""
        array = ids.to("cpu", torch.int32).numpy()
        keys = [array[row, :length].tobytes() for row, length in enumerate(lengths)]
        missing = {key: row for row, key in enumerate(keys) if key not in self._outputs}
        fresh = {}
        if missing:
            computed = compute(list(missing.values())).cpu()
            for (key, row), output in zip(missing.items(), computed, strict=True):
                fresh[key] = output[: lengths[row]].clone()
                # A full cache keeps what it has: each epoch needs every sentence once, so
                # evicting would only lose hits.
                size = len(key) + fresh[key].numel() * output.element_size()
                if size <= self._free_bytes:
                    self._outputs[key] = fresh[key]
                    self._free_bytes -= size
        sentences = [fresh[key] if key in fresh else self._outputs[key] for key in keys]
        return torch.nn.utils.rnn.pad_sequence(sentences, batch_first=True).to(ids.device)
