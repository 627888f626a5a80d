"""Tempering of overconfident class scores on held-out rows."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from hdlss._utils.arrays import Floats, Indices

# Bounds on the tempered scores' spread. The lower one keeps their order on noise.
_SPREAD_BOUNDS = (1e-3, 1e3)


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


def tempered_losses(scores: Floats, codes: Indices, priors: Floats) -> Floats:
    """Each row's part of the log loss, at the best temperature."""
    logits = scores / fit_temperature(scores, codes, priors) + np.log(priors)
    own = log_softmax(logits, axis=1)[np.arange(len(codes)), codes]
    return -own * (priors / np.bincount(codes))[codes]
