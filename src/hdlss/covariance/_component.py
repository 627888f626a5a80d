"""Solves the graphical lasso on one connected component."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from hdlss._ext._glasso import ComponentSolver
from hdlss._utils.arrays import Floats

# Below this, changes in a correlation matrix are rounding error.
_FINEST_CHANGE = 1e-14


@dataclass(frozen=True)
class ComponentSolution:
    precision: Floats
    n_iter: int
    violation: float


def solve_component(
    correlation: Floats, penalty: Floats, tol: float, max_iter: int, stopping: Event
) -> ComponentSolution:
    """Sweep until the violation is verified to be at most ``tol``.

    ``correlation`` has a unit diagonal, which is not penalised. ``penalty`` is square,
    or one row that serves for all. The precision returned is positive definite.
    """
    start, shrinkage = _start(correlation, penalty)
    solver = ComponentSolver(correlation, penalty, start)
    # A small change does not prove optimality. It only says when the dense check,
    # which can cost as much as the solve, is likely to pass.
    check_below, change = tol / 2, 0.1
    for n_iter in range(1, max_iter + 1):
        accuracy = max(0.05 * min(change, 0.1), 0.05 * check_below)
        # Errors near the start's least eigenvalue would make later columns indefinite.
        change = solver.sweep(min(accuracy, 0.05 * shrinkage))
        last = n_iter == max_iter or stopping.is_set()
        if change > check_below and not last:
            continue
        precision = solver.precision()
        violation = solver.violation(precision)
        if violation <= tol or last or check_below <= _FINEST_CHANGE:
            break
        check_below *= min(max(0.5 * tol / violation, 0.01), 0.5)

    if not np.isfinite(violation):
        precision = np.eye(len(correlation))
        violation = solver.violation(precision)
    return ComponentSolution(precision, n_iter, violation)


def _start(correlation: Floats, penalty: Floats) -> tuple[Floats, float]:
    """The correlation, shrunk toward the identity by the share the penalty allows."""
    start = np.abs(correlation)
    np.fill_diagonal(start, 0.0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        shrinkage = np.fmin.reduce(np.divide(penalty, start, out=start), axis=None)
    # An unpenalised pair allows none, but a singular start would never recover.
    shrinkage = min(shrinkage or 1e-3, 1.0)
    np.multiply(correlation, 1 - shrinkage, out=start)
    np.fill_diagonal(start, 1.0)
    return start, shrinkage
