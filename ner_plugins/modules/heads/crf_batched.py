"""The CRF's loss as batched torch, for devices that the compiled one cannot reach.

Its arguments are those of `kernels/crf.py`.
"""

import numpy as np
import torch

# Stands for -inf, whose gradient through logsumexp would be NaN.
_FORBIDDEN = -1e9


def loss(
    emissions: torch.Tensor, transitions: torch.Tensor, lengths: list[int], gold: np.ndarray
) -> torch.Tensor:
    padded, mask, transitions = _padded(emissions, transitions, lengths)
    tags = torch.zeros_like(mask, dtype=torch.long)
    tags[mask] = torch.from_numpy(gold).to(tags.device)
    log_z = torch.logsumexp(_forward(padded, mask, transitions) + transitions[:-1, -1], 1)
    last = tags.gather(1, mask.sum(1, keepdim=True) - 1)[:, 0]
    gold_score = _path_scores(padded, mask, transitions, tags) + transitions[last, -1]
    return (log_z - gold_score).sum().to(emissions.dtype)


def _padded(
    emissions: torch.Tensor, transitions: torch.Tensor, lengths: list[int]
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    sizes = torch.tensor(lengths, device=emissions.device)
    mask = torch.arange(max(lengths), device=emissions.device) < sizes[:, None]
    padded = emissions.new_zeros(*mask.shape, emissions.shape[1], dtype=torch.float64)
    padded[mask] = emissions.double()
    return padded, mask, transitions.double().clamp(min=_FORBIDDEN)


def _forward(padded: torch.Tensor, mask: torch.Tensor, transitions: torch.Tensor) -> torch.Tensor:
    """For each sentence and last tag, the log of the sum over the paths that end in it."""
    columns = padded.unbind(1)
    scores = transitions[-1, :-1] + columns[0]
    for t in range(1, len(columns)):
        stepped = torch.logsumexp(scores[:, :, None] + transitions[:-1, :-1], 1) + columns[t]
        scores = torch.where(mask[:, t, None], stepped, scores)
    return scores


def _path_scores(
    padded: torch.Tensor, mask: torch.Tensor, transitions: torch.Tensor, tags: torch.Tensor
) -> torch.Tensor:
    previous = torch.nn.functional.pad(tags[:, :-1], (1, 0), value=-1)
    emitted = padded.gather(2, tags[:, :, None])[:, :, 0]
    return ((emitted + transitions[previous, tags]) * mask).sum(1)
