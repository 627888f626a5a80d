"""Splits a graphical lasso problem into its components, and joins their solutions."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from hdlss._ext._screening import chain_order, square_of
from hdlss._utils.arrays import Floats, Indices, groups_of, labels_of, runs_up_to
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers
from hdlss._utils.validation import check_count, check_flag, check_number
from hdlss.covariance._component import Component
from hdlss.covariance._empirical import Empirical
from hdlss.covariance._triangle import Triangle

MAX_COMPONENT_SIZE = 15_000
# A component is solved in up to this many dense matrices.
_MATRICES = 5
# From this size W outgrows the cache, and neighbouring columns should share rows.
_LEAST_ORDERED = 400
# From this size one inversion can take a second.
_LEAST_SKETCHED = 500
_LEAST_ASIDE = 3000
_RUNGS = 40
# Small components are solved together, up to this many features. Each call has a fixed
# cost, which is about that of solving so many.
_BUNDLE = 64


class ComponentTooLargeError(ValueError):
    """A penalty that leaves more features connected than can be solved in memory."""


@dataclass(frozen=True)
class GraphicalLassoResult:
    """What :func:`graphical_lasso` returns.

    Attributes
    ----------
    precision : scipy.sparse.csr_array of shape (p, p)
        Symmetric and positive definite.
    converged : bool
        Whether ``violation`` is at most ``tol``.
    n_iter : int
        Sweeps over the component that needed the most.
    violation : float
        The largest breach of the optimality conditions by ``inv(precision)``, entry
        (i, j) taken relative to ``sqrt(S[i, i] * S[j, j])``.
    alpha : float or ndarray
        The penalty.
    objective, log_determinant : float
        The value minimised, and ``logdet(precision)``.
    """

    precision: sparse.csr_array
    converged: bool
    n_iter: int
    violation: float
    alpha: float | Floats
    objective: float
    log_determinant: float

    @property
    def n_edges(self) -> int:
        """The pairs of features with a non-zero entry."""
        return int(self.precision.nnz - self.precision.shape[0]) // 2


@dataclass(frozen=True)
class _Part:
    """One component's share of the result, on the scale of correlations."""

    rows: Indices
    columns: Indices
    values: Floats
    linear_terms: float
    log_determinant: float = 0.0
    violation: float = 0.0
    n_iter: int = 0
    distances: Floats | None = None  # of held-out rows, if the precision is too rough


@dataclass(frozen=True)
class Solver:
    """In its methods, ``penalty`` is square, or one row that repeats a scalar."""

    penalize_diagonal: bool
    tol: float
    max_iter: int
    verbose: bool = False
    is_rough: bool = False  # ``measure`` then only sketches the large components

    def __post_init__(self) -> None:
        check_flag(self.penalize_diagonal, "penalize_diagonal")
        check_number(self.tol, "tol", 0, closed="neither")
        check_count(self.max_iter, "max_iter")

    def components(
        self, empirical: Empirical, penalty: Floats, workers: Workers
    ) -> list[Indices]:
        """Those of two features or more, the largest first."""
        offsets = np.zeros(1)
        if penalty.shape[1] > MAX_COMPONENT_SIZE:
            # The same scan finds how much more penalty would split a large one.
            top = 1.01 * empirical.variances.max()
            least = min(max(penalty.min(), 1e-6 * top), top)
            offsets = np.append(0.0, np.geomspace(least, top, _RUNGS)[1:] - least)
        labels = empirical.screen(
            penalty, offsets, MAX_COMPONENT_SIZE, workers
        ).labels()
        largest = [int(np.bincount(level).max()) for level in labels]
        if largest[0] > MAX_COMPONENT_SIZE:
            raise _refusal(largest, offsets, penalty)
        found = (members for members in groups_of(labels[0]) if len(members) > 1)
        return sorted(found, key=len, reverse=True)

    def solve(
        self,
        empirical: Empirical,
        penalty: Floats,
        workers: Workers,
        warm: sparse.csr_array | None = None,
    ) -> GraphicalLassoResult:
        """Solve each component, and join their precisions."""
        return self._solve(empirical, penalty, workers, warm, None)[0]

    def measure(
        self,
        empirical: Empirical,
        penalty: Floats,
        workers: Workers,
        warm: sparse.csr_array | None,
        centred: Floats,
    ) -> tuple[GraphicalLassoResult, Floats]:
        """Solve, and give the squared Mahalanobis distances of some centred rows."""
        result, parts = self._solve(
            empirical, penalty, workers, warm, centred if self.is_rough else None
        )
        unmeasured = centred.copy()
        distances = np.zeros(len(centred))
        for part in parts:
            if part.distances is not None:
                distances += part.distances
                unmeasured[:, part.rows[part.rows == part.columns]] = 0
        return result, distances + squared_mahalanobis(result.precision, unmeasured)

    def _solve(
        self,
        empirical: Empirical,
        penalty: Floats,
        workers: Workers,
        warm: sparse.csr_array | None,
        centred: Floats | None,
    ) -> tuple[GraphicalLassoResult, list[_Part]]:
        """With ``centred`` rows, large components are sketched, and measure them."""
        size = penalty.shape[1]
        variances = empirical.variances
        if self.penalize_diagonal:
            # T's diagonal is positive, so its penalty only adds to S's.
            variances = variances + np.broadcast_to(penalty, (size, size)).diagonal()
        scale = 1 / np.sqrt(variances)
        components = self.components(empirical, penalty, workers)
        bundles = [np.concatenate(run) for run in runs_up_to(components, _BUNDLE)]
        owners = labels_of(bundles, size)
        labels = labels_of(components, size)
        starts = {} if warm is None else _by_component(warm, owners, 1 / scale)

        def solve_part(members: Indices) -> _Part:
            start = starts.get(owners[members[0]])
            members, component = _standardised(empirical, penalty, scale, members)
            if len(members) <= _BUNDLE:
                # The components in a bundle then stay exactly apart.
                component.correlation[labels[members] != labels[members, None]] = 0
            limits = self.tol, self.max_iter, workers.stopping
            rough = None
            if centred is not None and len(members) >= _LEAST_SKETCHED:
                rows = centred[:, members] * scale[members]
                rough = component.rough_distances(rows, *limits)
            solution, distances = rough or (
                component.solve(*limits, start and _local(start, members)),
                None,
            )
            found = solution.precision
            return _Part(
                members[found.rows],
                members[found.columns],
                found.values,
                component.linear_terms(found),
                solution.log_determinant,
                solution.violation,
                solution.n_iter,
                distances,
            )

        def solve_interruptibly(members: Indices) -> _Part:
            if len(members) < _LEAST_ASIDE:
                return solve_part(members)
            return workers.run_aside(solve_part, members)

        alone = np.flatnonzero(owners < 0)
        parts = [_Part(alone, alone, np.ones(len(alone)), len(alone))]
        solved = workers.map(solve_interruptibly, bundles)
        parts += with_progress(
            solved, "Components", total=len(bundles), show=self.verbose
        )
        joined = Triangle(
            size,
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
        )
        violation = max(part.violation for part in parts)
        log_determinant = (
            sum(p.log_determinant for p in parts) - np.log(variances).sum()
        )
        result = GraphicalLassoResult(
            joined.scaled(scale).to_sparse(),
            violation <= self.tol,
            max(part.n_iter for part in parts),
            violation,
            penalty if len(penalty) > 1 else float(penalty[0, 0]),
            float(sum(part.linear_terms for part in parts) - log_determinant),
            float(log_determinant),
        )
        return result, parts

    def warn_unless_converged(self, result: GraphicalLassoResult) -> None:
        if not result.converged:
            at = f" at alpha={result.alpha:.4g}" if np.ndim(result.alpha) == 0 else ""
            warnings.warn(
                f"The graphical lasso{at} stopped after {result.n_iter} sweeps with a "
                f"violation of {result.violation:.2g}, above tol={self.tol:g}. Raise "
                "alpha or max_iter, and check that S is positive semi-definite.",
                ConvergenceWarning,
                stacklevel=3,
            )


def squared_mahalanobis(precision: sparse.csr_array, centred: Floats) -> Floats:
    return np.einsum("ji,ij->i", precision @ centred.T, centred)


def _standardised(
    empirical: Empirical, penalty: Floats, scale: Floats, members: Indices
) -> tuple[Indices, Component]:
    """The members in the order of solving, and their problem in correlations."""
    correlation = _rescaled(empirical.submatrix(members), scale[members])
    np.fill_diagonal(correlation, 1.0)
    if len(members) >= _LEAST_ORDERED:
        order = chain_order(correlation)
        members = members[order]
        correlation = square_of(correlation, order)
    scale = scale[members]
    if len(penalty) > 1:
        local = _rescaled(penalty[np.ix_(members, members)], scale)
    elif np.ptp(scale) <= 1e-14 * scale[0]:
        local = penalty[:, : len(members)] * scale[0] ** 2
    else:
        local = np.outer(penalty[0, 0] * scale, scale)
    return members, Component(correlation, local)


def _rescaled(matrix: Floats, scale: Floats) -> Floats:
    if np.abs(scale - 1).max() <= 1e-15:  # It holds correlations already.
        return matrix
    matrix *= scale
    matrix *= scale[:, None]
    return matrix


def _by_component(
    precision: sparse.csr_array, owners: Indices, sd: Floats
) -> dict[int, Triangle]:
    whole = Triangle.of(precision).scaled(sd)
    owner = np.where(
        owners[whole.rows] == owners[whole.columns], owners[whole.rows], -1
    )
    return {
        owner[part[0]]: Triangle(
            whole.size, whole.rows[part], whole.columns[part], whole.values[part]
        )
        for part in groups_of(owner)
        if len(part)
    }


def _local(start: Triangle, members: Indices) -> Triangle:
    order = np.argsort(members)
    ends = order[np.searchsorted(members, [start.rows, start.columns], sorter=order)]
    return Triangle(len(members), ends.min(axis=0), ends.max(axis=0), start.values)


def _refusal(largest: list[int], offsets: Floats, penalty: Floats) -> ValueError:
    rung = next((i for i, size in enumerate(largest) if size <= MAX_COMPONENT_SIZE), -1)
    # Three digits, with room for their rounding.
    if len(penalty) > 1:
        remedy = f"Adding {1.005 * offsets[rung]:.3g} to alpha"
    else:
        remedy = f"alpha={1.005 * (penalty[0, 0] + offsets[rung]):.3g}"
    exact = rung == 1 or largest[0] == penalty.shape[1]
    size = f"{'' if exact else 'at least '}{largest[0]:,}"
    return ComponentTooLargeError(
        f"This penalty leaves {size} features connected, which would take "
        f"{8e-9 * _MATRICES * largest[0] ** 2:,.0f} GB; the limit is "
        f"{MAX_COMPONENT_SIZE:,}. {remedy} leaves at most {largest[rung]:,} together."
    )
