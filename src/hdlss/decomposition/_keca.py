"""Kernel entropy component analysis."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from hdlss._utils.arrays import Floats
from hdlss._utils.validation import check_auto, check_count, check_sample_limit
from hdlss.decomposition._extractor import Extractor, check_rank
from hdlss.stats._span import squared_distances

_MAX_SAMPLES = 5_000
_ROUNDING = 1e-10


class KECA(Extractor):
    """The kernel components that carry most of the data's Renyi entropy.

    Jenssen's (2010) method ranks the eigenvectors e of the uncentred Gaussian kernel
    matrix by ``eigenvalue * sum(e) ** 2``, where kernel PCA ranks by eigenvalue. It
    keeps the training rows, and takes up to 5,000.

    Parameters
    ----------
    n_components : int, default=2
    gamma : float or "auto", default="auto"
        The kernel is ``exp(-gamma * squared distance)``. ``"auto"`` is one over the
        median squared distance between distinct rows.
    standardize : bool, default=True
        Whether to give each feature unit variance first.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_samples)
        Weights on a row's kernel values with the training rows.
    eigenvalues_, entropy_ratio_ : ndarray of shape (n_components,)
        Each component's eigenvalue, and its share of the entropy estimate.
    gamma_ : float
    mean_, scale_, n_constant_features_
        As in :class:`HDLSSPCA`.

    Examples
    --------
    >>> from hdlss.datasets import make_block_gaussian
    >>> from hdlss.decomposition import KECA
    >>> X, _ = make_block_gaussian(40, 500, random_state=0)
    >>> KECA(3).fit_transform(X).shape
    (40, 3)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        gamma: float | Literal["auto"] = "auto",
        standardize: bool = True,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.standardize = standardize

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the components. ``y`` is ignored."""
        check_count(self.n_components, "n_components")
        check_auto(self.gamma, "gamma", low=0, closed="neither")
        values = self._unlabelled_input(X)
        check_sample_limit(len(values), _MAX_SAMPLES, "KECA")
        self._rows = self._fit_centring(values)
        squares = squared_distances(self._rows, self._rows)
        typical = np.median(squares[squares > _ROUNDING * squares.max()])
        self.gamma_ = float(1 / typical if self.gamma == "auto" else self.gamma)
        eigenvalues, vectors = np.linalg.eigh(np.exp(-self.gamma_ * squares))
        usable = np.flatnonzero(eigenvalues > _ROUNDING * eigenvalues[-1])[::-1]
        check_rank(self.n_components, len(usable))
        sums = vectors.sum(axis=0)
        entropy = eigenvalues * sums**2
        best = usable[np.argsort(-entropy[usable], kind="stable")[: self.n_components]]
        self.eigenvalues_ = eigenvalues[best]
        self.entropy_ratio_ = entropy[best] / entropy.sum()
        weights = np.copysign(self.eigenvalues_**-0.5, sums[best])
        self.components_ = (vectors[:, best] * weights).T
        return self

    def _expand(self, centred: Floats) -> Floats:
        return np.exp(-self.gamma_ * squared_distances(centred, self._rows))
