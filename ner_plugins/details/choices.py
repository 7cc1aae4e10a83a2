"""Fitting a softmax over options that differ from case to case. This loads scipy."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from ner_plugins.details.terminology import softmax_by_owner


def fit_choices(
    evidence: Any,
    owners: np.ndarray,
    targets: np.ndarray,
    prior: np.ndarray,
    strength: float,
    steps: int,
) -> np.ndarray:
    """The weights of the columns of `evidence`, a matrix with a row for each option.

    `targets` says how often each option was chosen by its owner. The loss is the cross entropy,
    plus `strength` times half the squared distance from `prior`.
    """
    totals, transposed = np.bincount(owners, targets)[owners], evidence.T
    chosen = np.flatnonzero(targets)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shares, away = softmax_by_owner(evidence @ weights, owners), weights - prior
        loss = strength * (away @ away) / 2 - targets[chosen] @ np.log(shares[chosen] + 1e-300)
        return loss, transposed @ (totals * shares - targets) + strength * away

    return minimize(
        loss_and_gradient, prior, jac=True, method="L-BFGS-B", options={"maxiter": steps}
    ).x
