"""The graphical lasso on a given covariance matrix."""

import itertools
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from hdlss._ext._screening import screen_components
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers, split_range, worker_threads
from hdlss._utils.validation import check_count, check_number
from hdlss.covariance._component import solve_component

# A component is solved in up to five dense matrices: 9 GB at this size.
MAX_COMPONENT_SIZE = 15_000
# Allows for matrices computed in single precision.
_ASYMMETRY = 1e-6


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
    """

    precision: sparse.csr_array
    converged: bool
    n_iter: int
    violation: float


def graphical_lasso(
    S: ArrayLike,
    alpha: float | ArrayLike,
    *,
    penalize_diagonal: bool = False,
    tol: float = 1e-4,
    max_iter: int = 1000,
    n_jobs: int | None = None,
) -> GraphicalLassoResult:
    """Estimate a sparse precision matrix from a covariance matrix.

    Minimises ``-logdet(T) + trace(S @ T) + sum(alpha * abs(T))``, the sum leaving out
    the diagonal by default. With ``W = inv(T)``, the optimum has ``W - S`` equal to
    ``alpha * sign(T)`` where T is not zero, and at most alpha in size elsewhere. The
    solver stops only once it has inverted T and verified this to ``tol``.

    Parameters
    ----------
    S : array-like of shape (p, p)
        A covariance or correlation matrix. It may be singular.
    alpha : float or array-like of shape (p, p)
        The non-negative penalty, for all entries or for each.
    penalize_diagonal : bool, default=False
        Whether the penalty covers the diagonal. If so, ``tol`` and the violation are
        relative to the diagonal of ``S + alpha``.
    tol : float, default=1e-4
        The largest violation accepted, on the scale of correlations.
    max_iter : int, default=1000
        The most sweeps over any one component.
    n_jobs : int, default=None
        Threads that solve components side by side. None is one, -1 is every core.

    Returns
    -------
    GraphicalLassoResult

    Warns
    -----
    ConvergenceWarning
        If ``tol`` is not reached. The message gives the violation that was.

    Examples
    --------
    >>> from hdlss.covariance import graphical_lasso
    >>> S = [[1.0, 0.6, 0.05], [0.6, 1.0, 0.0], [0.05, 0.0, 1.0]]
    >>> graphical_lasso(S, 0.1).precision.toarray().round(2)
    array([[ 1.33, -0.67,  0.  ],
           [-0.67,  1.33,  0.  ],
           [ 0.  ,  0.  ,  1.  ]])
    """
    check_number(tol, "tol", 0, closed="neither")
    check_count(max_iter, "max_iter")
    empirical = _square_matrix(S, "S")
    variances = empirical.diagonal()
    if variances.min() <= 0:
        i = variances.argmin()
        raise ValueError(
            f"S[{i}, {i}] is {variances[i]}, but a variance must be positive. "
            "Remove constant features first."
        )
    _check_symmetric(empirical, "S", np.sqrt(variances))
    penalty = _as_penalty(alpha, len(empirical))
    if penalize_diagonal:
        # T's diagonal is positive, so its penalty only adds to S's.
        variances = variances + np.broadcast_to(penalty, empirical.shape).diagonal()

    with worker_threads(n_jobs) as workers:
        result = solve_screened(empirical, variances, penalty, tol, max_iter, workers)
    if not result.converged:
        warnings.warn(
            f"The graphical lasso stopped after {result.n_iter} sweeps with a "
            f"violation of {result.violation:.2g}, above tol={tol:g}. Raise alpha or "
            "max_iter, and check that S is positive semi-definite.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return result


def solve_screened(
    empirical: Floats,
    variances: Floats,
    penalty: Floats,
    tol: float,
    max_iter: int,
    workers: Workers,
) -> GraphicalLassoResult:
    """Solve each component alone. ``variances`` replaces the diagonal of S."""
    components = groups_of(screen_components(empirical, penalty))
    components.sort(key=len, reverse=True)
    if len(components[0]) > MAX_COMPONENT_SIZE:
        raise ValueError(
            f"This penalty leaves {len(components[0]):,} features connected, and the "
            f"limit is {MAX_COMPONENT_SIZE:,}. Raise alpha to split them."
        )

    def solve(members: Indices) -> tuple[Floats, Indices, Indices, int, float]:
        square = np.ix_(members, members)
        scale = 1 / np.sqrt(variances[members])
        correlation = _rescaled(empirical[square], scale)
        np.fill_diagonal(correlation, 1.0)
        if len(penalty) > 1:
            local_penalty = _rescaled(penalty[square], scale)
        elif np.ptp(scale) <= 1e-14 * scale[0]:
            local_penalty = penalty[:, members] * scale[0] ** 2
        else:
            local_penalty = np.outer(penalty[0, 0] * scale, scale)
        solution = solve_component(
            correlation, local_penalty, tol, max_iter, workers.stopping
        )
        rows, columns = np.nonzero(solution.precision)
        entries = solution.precision[rows, columns] * (scale[rows] * scale[columns])
        return (
            entries,
            members[rows],
            members[columns],
            solution.n_iter,
            solution.violation,
        )

    alone = np.array([c[0] for c in components if len(c) == 1], dtype=np.intp)
    parts = [(1 / variances[alone], alone, alone, 0, 0.0)]
    parts += workers.map(solve, [c for c in components if len(c) > 1])
    entries, rows, columns, sweeps, violations = zip(*parts, strict=True)
    precision = sparse.csr_array(
        (np.concatenate(entries), (np.concatenate(rows), np.concatenate(columns))),
        shape=empirical.shape,
    )
    violation = max(violations)
    return GraphicalLassoResult(precision, violation <= tol, max(sweeps), violation)


def groups_of(labels: NDArray[np.integer]) -> list[Indices]:
    """The positions that hold each label, in order of label."""
    order = np.argsort(labels, kind="stable")
    bounds = [0, *(np.flatnonzero(np.diff(labels[order])) + 1).tolist(), len(labels)]
    return [order[start:stop] for start, stop in itertools.pairwise(bounds)]


def _rescaled(matrix: Floats, scale: Floats) -> Floats:
    matrix *= scale
    matrix *= scale[:, None]
    return matrix


def _square_matrix(matrix: ArrayLike, name: str) -> Floats:
    values: Floats = check_array(
        matrix, dtype=np.float64, order="C", ensure_all_finite=False, input_name=name
    )
    if values.shape[0] != values.shape[1]:
        raise ValueError(f"{name} must be square, but its shape is {values.shape}.")
    if not np.isfinite(values).all():
        i, j = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(f"{name}[{i}, {j}] is {values[i, j]}, but must be finite.")
    return values


def _check_symmetric(matrix: Floats, name: str, scale: Floats) -> None:
    # By tiles: a whole transpose misses the cache and doubles the memory.
    tiles = split_range(len(matrix), 256)
    for rows, columns in itertools.combinations_with_replacement(tiles, 2):
        gap = np.abs(matrix[rows, columns] - matrix[columns, rows].T)
        if not gap.any():
            continue
        uneven = np.argwhere(gap > _ASYMMETRY * np.outer(scale[rows], scale[columns]))
        if len(uneven):
            i, j = uneven[0] + (rows.start, columns.start)
            raise ValueError(
                f"{name} must be symmetric, but {name}[{i}, {j}] is {matrix[i, j]} "
                f"and {name}[{j}, {i}] is {matrix[j, i]}."
            )


def _as_penalty(alpha: float | ArrayLike, size: int) -> Floats:
    """A square matrix, or one row for a scalar."""
    if np.ndim(alpha) == 0:
        scalar = np.asarray(alpha).item()
        check_number(scalar, "alpha", 0, closed="left")
        return np.full((1, size), float(scalar))
    penalty = _square_matrix(alpha, "alpha")
    if len(penalty) != size:
        raise ValueError(f"alpha has shape {penalty.shape}, but S has {size} rows.")
    if penalty.min() < 0:
        i, j = np.unravel_index(penalty.argmin(), penalty.shape)
        raise ValueError(f"alpha[{i}, {j}] is {penalty[i, j]}, but cannot be negative.")
    _check_symmetric(penalty, "alpha", np.sqrt(penalty.max(axis=1)))
    return penalty
