"""Turns held-out class scores into probabilities."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from hdlss._utils.arrays import Floats, Indices

# Bounds on the tempered scores' spread. The lower one keeps their order on noise.
_SPREAD_BOUNDS = (1e-3, 1e3)
# Newton's method takes about six steps, and stops when one could gain under this loss.
_MOST_STEPS, _SETTLED = 100, 1e-8


def fit_temperature(
    scores: Floats, codes: Indices, priors: Floats, n_units: int | None = None
) -> float:
    """The T for which ``softmax(scores / T + log(priors))`` has the least log loss.

    Classes count in proportion to their priors. Each target is softened by half a
    row's worth, so that a few dozen rows without an error do not claim certainty.
    ``n_units`` is the number of independent rows, if some are replicates.
    """
    centred = scores - scores.mean(axis=1, keepdims=True)
    spread = np.median(np.abs(centred).max(axis=1))
    if not spread > 0:
        return 1.0
    doubt = 1 / ((n_units or len(codes)) + 1)
    targets = (1 - doubt) * np.eye(len(priors))[codes] + doubt * priors
    targets *= (priors / np.bincount(codes))[codes, None]
    shares, log_priors = targets.sum(axis=1), np.log(priors)

    def loss(log_spread: float) -> float:
        logits = centred * (np.exp(log_spread) / spread) + log_priors
        return shares @ np.logaddexp.reduce(logits, axis=1) - np.vdot(targets, logits)

    best = minimize_scalar(loss, bounds=np.log(_SPREAD_BOUNDS), method="bounded")
    return float(spread / np.exp(best.x))


def fit_softmax(design: Floats, codes: Indices, precision: Floats) -> Floats:
    """The b with the least log loss of ``softmax(design @ b)``, under a normal prior.

    ``design`` is [sample, class, coefficient], and the classes count equally. Newton's
    method finds it, halving any step that does not lower the loss.
    """
    n_samples, n_classes, n_coefficients = design.shape
    weights = (n_samples / n_classes / np.bincount(codes))[codes]
    rows, flat = np.arange(n_samples), design.reshape(-1, n_coefficients)
    observed = weights @ design[rows, codes]

    def loss_at(b: Floats) -> tuple[float, Floats]:
        logits = design @ b
        logits -= np.logaddexp.reduce(logits, axis=1)[:, None]
        return precision @ np.square(b) / 2 - weights @ logits[rows, codes], logits

    b = np.zeros(n_coefficients)
    loss, logits = loss_at(b)
    for _ in range(_MOST_STEPS):
        shares = np.exp(logits)
        expected = np.einsum("ic,icj->ij", shares, design)
        gradient = weights @ expected - observed + precision * b
        hessian = (flat * (shares * weights[:, None]).reshape(-1, 1)).T @ flat
        hessian += np.diag(precision) - (expected * weights[:, None]).T @ expected
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _SETTLED:
            break
        while (trial := loss_at(b - step))[0] > loss:
            step /= 2
        b, (loss, logits) = b - step, trial
    return b


def tempered_losses(scores: Floats, codes: Indices, priors: Floats) -> Floats:
    """Each row's part of the log loss, at the best temperature."""
    logits = scores / fit_temperature(scores, codes, priors) + np.log(priors)
    own = log_softmax(logits, axis=1)[np.arange(len(codes)), codes]
    return -own * (priors / np.bincount(codes))[codes]
