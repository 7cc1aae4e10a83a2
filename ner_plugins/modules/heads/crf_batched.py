"""The CRF's dynamic programs as batched torch, for devices that the compiled ones cannot reach.

Arguments and results are those of `crf_kernels`.
"""

from collections.abc import Callable

import numpy as np
import torch

# Stands for -inf, whose gradient through logsumexp would be NaN.
_FORBIDDEN = -1e9

_Reduce = Callable[[torch.Tensor, int], torch.Tensor]


def loss(
    emissions: torch.Tensor, transitions: torch.Tensor, lengths: list[int], gold: np.ndarray
) -> torch.Tensor:
    padded, mask, transitions = _padded(emissions, transitions, lengths)
    tags = torch.zeros_like(mask, dtype=torch.long)
    tags[mask] = torch.from_numpy(gold).to(tags.device)
    alpha = _forward(padded, mask, transitions, torch.logsumexp)
    log_z = torch.logsumexp(alpha[:, -1] + transitions[:-1, -1], 1)
    last = tags.gather(1, mask.sum(1, keepdim=True) - 1)[:, 0]
    gold_score = _prefix_scores(padded, mask, transitions, tags)[:, -1] + transitions[last, -1]
    return (log_z - gold_score).sum().to(emissions.dtype)


def decode(
    emissions: torch.Tensor, transitions: torch.Tensor, lengths: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    padded, mask, transitions = _padded(emissions, transitions, lengths)
    best = _forward(padded, mask, transitions, torch.amax)
    following = torch.full_like(mask[:, 0], -1, dtype=torch.long)
    beta = transitions[:-1, -1].expand_as(best[:, 0])
    path, betas = [], []
    for t in reversed(range(mask.shape[1])):
        tag = (best[:, t] + transitions[:-1, following].T).argmax(1)
        path.append(tag)
        betas.append(beta)
        following = torch.where(mask[:, t], tag, following)
        stepped = torch.logsumexp(transitions[:-1, :-1] + (padded[:, t] + beta)[:, None], 2)
        beta = torch.where(mask[:, t, None], stepped, beta)
    tags = torch.stack(path[::-1], 1)
    alpha = _forward(padded, mask, transitions, torch.logsumexp)
    log_z = torch.logsumexp(alpha[:, -1] + transitions[:-1, -1], 1, keepdim=True)
    along = _prefix_scores(padded, mask, transitions, tags)
    entering = _at(alpha, tags) - along
    leaving = _at(torch.stack(betas[::-1], 1), tags) + along - log_z
    return tags[mask].cpu().numpy(), entering[mask].cpu().numpy(), leaving[mask].cpu().numpy()


def _padded(
    emissions: torch.Tensor, transitions: torch.Tensor, lengths: list[int]
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    sizes = torch.tensor(lengths, device=emissions.device)
    mask = torch.arange(max(lengths), device=emissions.device) < sizes[:, None]
    padded = emissions.new_zeros(*mask.shape, emissions.shape[1], dtype=torch.float64)
    padded[mask] = emissions.double()
    return padded, mask, transitions.double().clamp(min=_FORBIDDEN)


def _forward(
    padded: torch.Tensor, mask: torch.Tensor, transitions: torch.Tensor, reduce: _Reduce
) -> torch.Tensor:
    """Scores of the prefixes that end in each tag. Past a sentence's end its last ones repeat."""
    columns = padded.unbind(1)
    scores = [transitions[-1, :-1] + columns[0]]
    for t in range(1, len(columns)):
        stepped = reduce(scores[-1][:, :, None] + transitions[:-1, :-1], 1) + columns[t]
        scores.append(torch.where(mask[:, t, None], stepped, scores[-1]))
    return torch.stack(scores, 1)


def _prefix_scores(
    padded: torch.Tensor, mask: torch.Tensor, transitions: torch.Tensor, tags: torch.Tensor
) -> torch.Tensor:
    previous = torch.nn.functional.pad(tags[:, :-1], (1, 0), value=-1)
    return ((_at(padded, tags) + transitions[previous, tags]) * mask).cumsum(1)


def _at(scores: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    return scores.gather(2, tags[:, :, None])[:, :, 0]
