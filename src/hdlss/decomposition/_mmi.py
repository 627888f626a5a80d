"""Projection for maximal quadratic mutual information with the class."""

import warnings
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.estimator import NeedsLabels
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import (
    check_auto,
    check_count,
    check_number,
    check_sample_limit,
)
from hdlss.decomposition._extractor import Extractor, check_rank
from hdlss.stats._separation import class_means
from hdlss.stats._span import leading_signs, principal_axes, squared_distances

_MAX_SAMPLES = 5_000


class MMI(Extractor, NeedsLabels):
    """The orthonormal projection that says most about the class.

    It maximises Torkkola's (2003) quadratic mutual information, a Parzen estimate, by
    L-BFGS in the span of the samples. The search starts from the class means and the
    principal components, and finds a local maximum. It takes up to 5,000 samples.

    Parameters
    ----------
    n_components : int, default=None
        None is one less than the classes, if the data have that many dimensions.
    bandwidth : float or "auto", default="auto"
        The Parzen window's standard deviation. ``"auto"`` is the root mean square
        distance of the starting projections from their centre.
    standardize : bool, default=True
        Whether to give each feature unit variance first.
    max_iter : int, default=500
    tol : float, default=1e-7
        The search stops at this relative gain in an iteration.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Orthonormal directions, which apply to ``(X - mean_) / scale_``.
    information_ : float
        The criterion reached, without the window's normalising constant.
    bandwidth_ : float
    n_iter_ : int
    mean_, scale_, n_constant_features_
        As in :class:`HDLSSPCA`.

    Examples
    --------
    >>> from hdlss.datasets import make_block_gaussian
    >>> from hdlss.decomposition import MMI
    >>> X, y = make_block_gaussian(60, 500, n_classes=3, random_state=0)
    >>> MMI().fit_transform(X, y).shape
    (60, 2)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        bandwidth: float | Literal["auto"] = "auto",
        standardize: bool = True,
        max_iter: int = 500,
        tol: float = 1e-7,
    ) -> None:
        self.n_components = n_components
        self.bandwidth = bandwidth
        self.standardize = standardize
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the projection."""
        if self.n_components is not None:
            check_count(self.n_components, "n_components")
        check_auto(self.bandwidth, "bandwidth", low=0, closed="neither")
        check_count(self.max_iter, "max_iter")
        check_number(self.tol, "tol", 0)
        values, classes, codes = self._labelled_input(X, y)
        check_sample_limit(len(values), _MAX_SAMPLES, "MMI")
        left, singular, axes = principal_axes(self._fit_centring(values))
        n_components = self.n_components or min(len(classes) - 1, len(singular))
        check_rank(n_components, len(singular))

        scores = left * singular
        start = _starting_basis(scores, codes, n_components)
        spread = np.linalg.norm(scores @ start) / np.sqrt(len(scores))
        self.bandwidth_ = float(spread if self.bandwidth == "auto" else self.bandwidth)
        members = np.eye(len(classes))[codes]
        members = (members - members.mean(axis=0)) / len(codes)
        with worker_threads(None):
            result = minimize(
                _negative_information,
                start.ravel(),
                (scores / self.bandwidth_, members @ members.T),
                method="L-BFGS-B",
                jac=True,
                options={"maxiter": self.max_iter, "ftol": self.tol, "gtol": 1e-10},
            )
        if result.status == 1:
            warnings.warn(
                f"MMI did not converge in {self.max_iter} iterations; raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.information_ = float(np.exp(-result.fun))
        self.n_iter_ = max(int(result.nit), 1)
        directions = np.linalg.qr(result.x.reshape(start.shape))[0].T @ axes
        self.components_ = directions * leading_signs(directions)[:, None]
        return self


def _starting_basis(scores: Floats, codes: Indices, n_components: int) -> Floats:
    means, counts = class_means(scores, codes)
    between = principal_axes(means * np.sqrt(counts)[:, None])[2]
    candidates = np.vstack([between, np.eye(n_components, scores.shape[1])])
    return np.linalg.qr(candidates[:n_components].T)[0]


def _negative_information(
    flat: Floats, scores: Floats, affinity: Floats
) -> tuple[float, Floats]:
    """Minus the criterion's logarithm, and its gradient, for a basis of the subspace.

    Torkkola's three sums are one: each pair's window, weighted by ``affinity``.
    """
    basis, triangle = np.linalg.qr(flat.reshape(scores.shape[1], -1))
    projected = scores @ basis
    terms = affinity * np.exp(-squared_distances(projected, projected) / 4)
    information = max(terms.sum(), 1e-100)
    forces = terms @ projected - terms.sum(axis=1, keepdims=True) * projected
    gradient = scores.T @ forces
    gradient -= basis @ (basis.T @ gradient)
    gradient = np.linalg.solve(triangle, gradient.T).T
    return -np.log(information), -gradient.ravel() / information
