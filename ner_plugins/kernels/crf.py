"""The linear-chain CRF's loss and gradients for the CPU, compiled.

Sentences lie one after another in `emissions`. `transitions` has one more row and column than
there are tags: the last row scores a sentence's first tag, and the last column its last.
Forbidden transitions are -inf. The sums run on probabilities, in float64 and rescaled at each
token, which needs one exp a tag instead of one a pair of tags.
"""

import numpy as np

from ner_plugins.kernels.compiling import compiled

# No flag that would assume away infinities or NaN.
_compiled = compiled(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@_compiled
def _forward_backward(
    emissions: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """For one sentence: log Z, and arrays with P(y_t = j) = alpha[t, j] beta[t, j] and
    P(y_t = j | y_t-1 = i) = weights[i, j] factors[t, j] beta[t, j] / beta[t-1, i]."""
    length, tags = emissions.shape
    alpha, beta = np.zeros((length, tags)), np.empty((length, tags))
    factors = np.empty((length, tags))
    log_z = 0.0
    for t in range(length):
        here = alpha[t]
        if t == 0:
            here[:] = weights[tags, :tags]
        else:
            for i in range(tags):
                before, row = alpha[t - 1, i], weights[i]
                for j in range(tags):
                    here[j] += before * row[j]
        peak, total = np.float64(emissions[t].max()), 0.0
        for j in range(tags):
            factors[t, j] = np.exp(emissions[t, j] - peak)
            total += here[j] * factors[t, j]
        for j in range(tags):
            factors[t, j] /= total
            here[j] *= factors[t, j]
        log_z += peak + np.log(total)
    ending = (alpha[-1] * weights[:tags, tags]).sum()
    beta[-1] = weights[:tags, tags] / ending
    ahead = np.empty(tags)
    for t in range(length - 1, 0, -1):
        for j in range(tags):
            ahead[j] = factors[t, j] * beta[t, j]
        for i in range(tags):
            total, row = 0.0, weights[i]
            for j in range(tags):
                total += row[j] * ahead[j]
            beta[t - 1, i] = total
    return log_z + np.log(ending), alpha, beta, factors


@_compiled
def loss_and_gradients(
    emissions: np.ndarray, transitions: np.ndarray, lengths: np.ndarray, gold: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """-log P(gold), summed, and its gradients: expected counts less gold counts."""
    tags = emissions.shape[1]
    weights = np.exp(transitions)
    d_emissions, d_transitions = np.empty_like(emissions), np.zeros_like(transitions)
    pairs, ahead = np.zeros_like(transitions), np.empty(tags)
    loss, offset = 0.0, 0
    for length in lengths:
        log_z, alpha, beta, factors = _forward_backward(
            emissions[offset : offset + length], weights
        )
        loss += log_z
        previous = tags
        for t in range(length):
            for j in range(tags):
                d_emissions[offset + t, j] = alpha[t, j] * beta[t, j]
                ahead[j] = factors[t, j] * beta[t, j]
            for i in range(tags if t else 0):
                before, row = alpha[t - 1, i], pairs[i]
                for j in range(tags):
                    row[j] += before * ahead[j]
            tag = gold[offset + t]
            loss -= emissions[offset + t, tag] + transitions[previous, tag]
            d_emissions[offset + t, tag] -= 1
            d_transitions[previous, tag] -= 1
            previous = tag
        loss -= transitions[previous, tags]
        d_transitions[previous, tags] -= 1
        for j in range(tags):
            d_transitions[tags, j] += alpha[0, j] * beta[0, j]
            d_transitions[j, tags] += alpha[-1, j] * beta[-1, j]
        offset += length
    return loss, d_emissions, d_transitions + pairs * weights
