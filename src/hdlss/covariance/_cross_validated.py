"""The graphical lasso with its penalty chosen from the data."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv

from hdlss._utils.arrays import Floats
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import check_choice, check_count, check_number
from hdlss.covariance._checks import as_penalties, as_penalty
from hdlss.covariance._empirical import DataCovariance
from hdlss.covariance._estimator import SparsePrecisionEstimator
from hdlss.covariance._search import PenaltySearch, ScoredSplit
from hdlss.covariance._solver import ComponentTooLargeError

_GRID_END = 1e-3
# A score needs fewer digits than the answer does.
_SEARCH_TOL = 3e-2
# The extended BIC often worsens at first, while the new edges are still shrunk to
# almost nothing, so it is given longer.
_FALLS = {"cv": 2, "ebic": 4}


class GraphicalLassoCV(SparsePrecisionEstimator):
    """The graphical lasso, with its penalty chosen by cross-validation or extended BIC.

    It stands in for ``sklearn.covariance.GraphicalLassoCV``. A penalty at which any fit
    fails to converge is never chosen. That, and a choice at the edge of the penalties
    tried, give a warning.

    Parameters
    ----------
    alphas : int or array-like, default=16
        The penalties, or how many to space geometrically from the least that leaves no
        edge down to a thousandth of that. Such a grid is left once the score keeps
        falling, because the small penalties are by far the slowest; one at which the
        first two folds fall far is not finished, or listed. Folds are fitted to
        a tolerance of 0.03, and only the winner is solved to ``tol``.
    n_refinements : int, default=4
        Rounds of search, the first included. Each later one tries where the scores
        beside the best penalty put the peak. A list of penalties is not refined.
    criterion : {"cv", "ebic"}, default="cv"
        Held-out log-likelihood predicts best. The extended BIC,
        ``-2 loglik + edges * (log n + 4 * gamma * log p)``, gives far fewer false edges
        and needs no folds.
    gamma : float, default=0.5
        0 gives the plain BIC.
    cv : int, splitter or iterable of splits, default=None
        As in scikit-learn. None is five folds, or one for each row if there are fewer.
    penalize_diagonal, tol, max_iter, assume_centered, verbose, mode, enet_tol, eps
        As in :class:`GraphicalLasso`.
    n_jobs : int, default=None
        Folds, or components, to solve side by side.

    Attributes
    ----------
    alpha_ : float
        The penalty chosen.
    cv_results_ : dict of ndarray
        ``alphas``, falling, and for each ``converged`` and the mean ``n_edges``. Then
        ``mean_test_score``, ``std_test_score`` and ``split0_test_score`` onward, or
        ``ebic``.

    The other attributes are as in :class:`GraphicalLasso`.

    Examples
    --------
    >>> from hdlss.covariance import GraphicalLassoCV
    >>> from hdlss.datasets import make_block_gaussian
    >>> X, _ = make_block_gaussian(60, 100, separation=0, random_state=0)
    >>> 0.1 < GraphicalLassoCV().fit(X).alpha_ < 0.3
    True
    """

    def __init__(
        self,
        *,
        alphas: int | ArrayLike = 16,
        n_refinements: int = 4,
        criterion: str = "cv",
        gamma: float = 0.5,
        cv: object = None,
        penalize_diagonal: bool = False,
        tol: float = 1e-4,
        max_iter: int = 1000,
        assume_centered: bool = False,
        n_jobs: int | None = None,
        verbose: bool | int = False,
        mode: str = "cd",
        enet_tol: float | None = None,
        eps: float | None = None,
    ) -> None:
        self.alphas = alphas
        self.n_refinements = n_refinements
        self.criterion = criterion
        self.gamma = gamma
        self.cv = cv
        self.penalize_diagonal = penalize_diagonal
        self.tol = tol
        self.max_iter = max_iter
        self.assume_centered = assume_centered
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.mode = mode
        self.enet_tol = enet_tol
        self.eps = eps

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Choose the penalty and fit. Only the splitter sees ``y`` and ``groups``."""
        solver, values = self._prepare(X)
        check_choice(self.criterion, "criterion", tuple(_FALLS))
        check_number(self.gamma, "gamma", 0, closed="left")
        check_count(self.n_refinements, "n_refinements", most=50)
        whole = self._summarise(values)
        with worker_threads(self.n_jobs) as workers:
            searching = solver
            if isinstance(self.alphas, Integral) and self.criterion == "cv":
                searching = replace(
                    solver, tol=max(solver.tol, _SEARCH_TOL), is_rough=True
                )
            search = PenaltySearch(
                self._splits(values, whole, y, groups), searching, workers
            )
            self._run(search, whole)
            self.alpha_ = search.best
            self.cv_results_ = self._table(search, len(values))
            _warn_of_doubts(search)
            result = search.trials[self.alpha_].results[0]
            if self.criterion == "cv":
                penalty = as_penalty(self.alpha_, values.shape[1])
                result = solver.solve(whole, penalty, workers)
        solver.warn_unless_converged(result)
        self._adopt(result)
        return self

    def _splits(
        self,
        X: Floats,
        whole: DataCovariance,
        y: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> list[ScoredSplit]:
        n_samples, n_features = X.shape
        if self.criterion == "ebic":
            cost = np.log(n_samples) + 4 * self.gamma * np.log(n_features)
            return [ScoredSplit(whole, X, cost / (2 * n_samples))]
        splitter = check_cv(min(5, max(n_samples, 2)) if self.cv is None else self.cv)
        return [
            ScoredSplit(DataCovariance.of(X[train], self.assume_centered), X[test])
            for train, test in splitter.split(X, y, groups)
        ]

    def _grid(self, whole: DataCovariance) -> Floats:
        """The penalties given, or so many from the one that leaves no edge."""
        if not isinstance(self.alphas, Integral):
            return as_penalties(self.alphas)
        check_count(self.alphas, "alphas", 2, 1000)
        return whole.largest_entry() * np.geomspace(1, _GRID_END, int(self.alphas))

    def _run(self, search: PenaltySearch, whole: DataCovariance) -> None:
        automatic = isinstance(self.alphas, Integral)
        falling = np.unique(self._grid(whole))[::-1].tolist()
        show = bool(self.verbose)
        for alpha in with_progress(falling, "Penalties", total=len(falling), show=show):
            try:
                search.attempt(alpha)
            except ComponentTooLargeError as error:
                if not search.trials:
                    raise
                warnings.warn(
                    f"The search ends above alpha={alpha:.4g}. {error}", stacklevel=3
                )
                break
            if automatic and search.is_past_the_peak(_FALLS[self.criterion]):
                break
        rounds = self.n_refinements - 1 if automatic else 0
        for _ in with_progress(range(rounds), "Refining", total=rounds, show=show):
            search.refine()

    def _table(self, search: PenaltySearch, n_samples: int) -> dict[str, NDArray[Any]]:
        trials = [search.trials[alpha] for alpha in search.alphas]
        scores = np.array([trial.scores for trial in trials])
        table = {
            "alphas": np.array(search.alphas),
            "converged": np.array([trial.converged for trial in trials]),
            "n_edges": np.mean(
                [[r.n_edges for r in t.results] for t in trials], axis=1
            ),
        }
        if self.criterion == "ebic":
            return {**table, "ebic": -2 * n_samples * scores[:, 0]}
        return {
            **table,
            **{f"split{k}_test_score": split for k, split in enumerate(scores.T)},
            "mean_test_score": scores.mean(axis=1),
            "std_test_score": scores.std(axis=1),
        }


def _warn_of_doubts(search: PenaltySearch) -> None:
    alphas = search.alphas
    best = search.best
    failed = [alpha for alpha in alphas if not search.trials[alpha].converged]
    if failed == alphas:
        raise ValueError(
            "The graphical lasso converged at none of the penalties. Raise alphas or "
            "max_iter."
        )
    if failed:
        warnings.warn(
            f"{len(failed)} penalties, the largest {failed[0]:.4g}, were passed over "
            "because a fit did not converge. Raise max_iter to include them.",
            ConvergenceWarning,
            stacklevel=3,
        )
    if len(alphas) > 1 and best in (alphas[0], min([*alphas, *search.abandoned])):
        meaning = (
            "largest tried: the data support few edges or none"
            if best == alphas[0]
            else "smallest tried: pass smaller alphas, or standardise the features"
        )
        warnings.warn(
            f"The best penalty, {best:.4g}, is at the edge of the grid, the {meaning}.",
            stacklevel=3,
        )
