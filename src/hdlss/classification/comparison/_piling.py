"""The maximal data piling classifier."""

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.classification.comparison._hyperplanes import HyperplaneClassifier
from hdlss.stats._separation import class_means
from hdlss.stats._span import principal_axes


class MaximalDataPiling(HyperplaneClassifier):
    """Project so that each class's training samples fall on one point.

    The directions are ``pinv(total covariance) @ (differences of class means)`` (Ahn
    and Marron 2010), and a sample goes to the nearest class mean in their span. Piling
    is complete from ``n - 1`` features on. With few features the directions are
    Fisher's. Accuracy is worst when p is near n.

    Parameters
    ----------
    standardize : bool, default=True
        Whether to give each feature unit variance first.

    Attributes
    ----------
    coef_, intercept_, classes_, n_constant_features_
        As in :class:`DWD`.

    Examples
    --------
    >>> from hdlss.classification import MaximalDataPiling
    >>> from hdlss.datasets import make_block_gaussian
    >>> X, y = make_block_gaussian(60, 500, random_state=0)
    >>> scores = MaximalDataPiling().fit(X, y).decision_function(X)
    >>> len(set(scores.round(6)))
    2
    """

    def __init__(self, *, standardize: bool = True) -> None:
        self.standardize = standardize

    def _solve(self, X: Floats, codes: Indices) -> tuple[Floats, Floats]:
        left, singular, axes = principal_axes(X)
        # In units of the largest singular value, so that scores have no units.
        relative = singular / singular[0]
        means, _ = class_means(left * relative, codes)
        basis = principal_axes(means / relative**2)[2]
        centres = means @ basis.T
        offsets = -np.square(centres).sum(axis=1) / 2
        return centres @ basis @ axes / singular[0], offsets
