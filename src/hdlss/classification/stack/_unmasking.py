"""Nearest centroids on regression scores, for three classes or more.

A regression on class indicators hardly ever picks a class that lies between two
others, such as a middle grade. This is known as masking.
"""

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.stats._separation import class_means

_TINY = 1e-9


def fit_unmasking(scores: Floats, codes: Indices) -> tuple[Floats, Floats]:
    """``scores @ matrix + shift`` favours the class with the nearest mean scores.

    The scores must be held out, and sum to zero in each row. The means shrink, by
    James and Stein's rule, toward those under which nothing would change.
    """
    means, counts = class_means(scores, codes)
    n_classes = len(counts)
    scatter = np.square(scores - means[codes]).sum() / max(len(codes) - n_classes, 1)
    size = max(np.trace(means) / (n_classes - 1), _TINY)
    regular = size * (np.eye(n_classes) - 1 / n_classes)
    departure = np.square(means - regular).sum() + _TINY**2
    kept = max(1 - scatter * np.sum(1 / counts) / departure, 0)
    means = regular + kept * (means - regular)

    shift = -0.5 * np.square(means).sum(axis=1)
    # The temperature sets the scale, which must then be alike in every fold.
    spread = np.std(scores @ means.T + shift) or 1.0
    return means.T / spread, shift / spread


def unmask_held_out(scores: Floats, codes: Indices, folds: Indices) -> Floats:
    """Each fold's scores under the map that the other folds give.

    They are [version, sample, class], and the first version gives the map.
    """
    mapped = np.empty_like(scores)
    for fold in range(folds.max() + 1):
        matrix, shift = fit_unmasking(scores[0, folds != fold], codes[folds != fold])
        mapped[:, folds == fold] = scores[:, folds == fold] @ matrix + shift
    return mapped
