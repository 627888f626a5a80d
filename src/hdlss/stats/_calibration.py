"""Tempering of overconfident class scores on held-out rows."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from hdlss._utils.arrays import Floats, Indices

_N_FOLDS = 5
# Bounds on the tempered scores' spread. The lower one keeps their order on noise.
_SPREAD_BOUNDS = (1e-3, 1e3)


def inner_folds(codes: Indices, rng: np.random.RandomState) -> Indices:
    """Each row's fold, dealt out class by class.

    Unlike scikit-learn's splitter it accepts any class of two rows: they land in
    different folds, so every training part has every class.
    """
    order = np.lexsort((rng.permutation(len(codes)), codes))
    folds = np.empty(len(codes), dtype=np.intp)
    folds[order] = np.arange(len(codes)) % _N_FOLDS
    return folds


def fit_temperature(scores: Floats, codes: Indices, priors: Floats) -> float:
    """The T for which ``softmax(scores / T + log(priors))`` has the least log loss.

    Classes count in proportion to their priors. Each target is softened by half a
    row's worth, so that a few dozen rows without an error do not claim certainty.
    """
    n_samples = len(codes)
    centred = scores - scores.mean(axis=1, keepdims=True)
    spread = np.median(np.abs(centred).max(axis=1))
    if not spread > 0:
        return 1.0
    doubt = 1 / (n_samples + 1)
    targets = (1 - doubt) * np.eye(len(priors))[codes] + doubt * priors
    targets *= (priors / np.bincount(codes))[codes, None]

    def loss(log_spread: float) -> float:
        logits = centred * (np.exp(log_spread) / spread) + np.log(priors)
        return -(targets * log_softmax(logits, axis=1)).sum()

    best = minimize_scalar(loss, bounds=np.log(_SPREAD_BOUNDS), method="bounded")
    return float(spread / np.exp(best.x))
