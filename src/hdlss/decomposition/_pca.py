"""Yata and Aoshima's principal components for few samples."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from hdlss._utils.arrays import Floats, Seed
from hdlss._utils.validation import check_choice, check_count, check_flag
from hdlss.decomposition._extractor import Extractor, check_rank
from hdlss.stats._span import leading_signs, principal_axes


class HDLSSPCA(Extractor):
    """Principal components whose variances are not inflated by noise.

    With p far above n, each sample eigenvalue holds about ``p / n`` times the noise
    variance on top of its own.

    Parameters
    ----------
    n_components : int, default=2
    method : {"noise_reduction", "cross_data_matrix"}, default="noise_reduction"
        Noise reduction keeps the usual directions, and subtracts from each eigenvalue
        the mean of the later ones. The cross-data matrix takes the singular values of
        the product of two halves of the rows, in which their noise cancels. It needs
        no Gaussian tails, and gives at most ``n / 2 - 1`` components.
    standardize : bool, default=False
        Whether to give each feature unit variance first.
    shuffle : bool, default=True
        Whether the halves are random. Rows sorted by class need that.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Directions of unit length, which apply to ``(X - mean_) / scale_``.
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
        The corrected eigenvalues, and their shares of the total variance.
    mean_, scale_ : ndarray of shape (n_features,)
    n_constant_features_ : int

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss.decomposition import HDLSSPCA
    >>> X = np.random.default_rng(0).standard_normal((40, 4000))
    >>> X[:, 0] *= 15 / X[:, 0].std(ddof=1)
    >>> bool(abs(HDLSSPCA(1).fit(X).explained_variance_[0] - 15**2) < 10)
    True
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        method: Literal["noise_reduction", "cross_data_matrix"] = "noise_reduction",
        standardize: bool = False,
        shuffle: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.standardize = standardize
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the components. ``y`` is ignored."""
        check_count(self.n_components, "n_components")
        check_choice(self.method, "method", ("noise_reduction", "cross_data_matrix"))
        check_flag(self.shuffle, "shuffle")
        centred = self._fit_centring(self._unlabelled_input(X))
        if self.method == "noise_reduction":
            variances, directions = _noise_reduction(centred, self.n_components)
        else:
            if self.shuffle:
                centred = check_random_state(self.random_state).permutation(centred)
            variances, directions = _cross_data_matrix(centred, self.n_components)
        self.explained_variance_ = variances
        self.explained_variance_ratio_ = variances / centred.var(axis=0, ddof=1).sum()
        self.components_ = directions
        return self


def _noise_reduction(X: Floats, n_components: int) -> tuple[Floats, Floats]:
    _, singular, axes = principal_axes(X)
    check_rank(n_components, min(len(singular), len(X) - 2))
    variances = singular**2 / (len(X) - 1)
    leading = variances[:n_components]
    later = variances.sum() - leading.cumsum()
    noise = later / (len(X) - 2 - np.arange(n_components))
    return leading - noise, axes[:n_components].copy()


def _cross_data_matrix(X: Floats, n_components: int) -> tuple[Floats, Floats]:
    check_rank(n_components, len(X) // 2 - 1)
    roots = []
    for half in np.array_split(X, 2):
        _, singular, axes = principal_axes(half - half.mean(axis=0))
        check_rank(n_components, len(singular))
        roots.append(axes * singular[:, None] / np.sqrt(len(half) - 1))
    left, variances, right = np.linalg.svd(roots[0] @ roots[1].T, full_matrices=False)
    directions = left.T[:n_components] @ roots[0] + right[:n_components] @ roots[1]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return variances[:n_components], directions * leading_signs(directions)[:, None]
