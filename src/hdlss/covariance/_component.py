"""Solves the graphical lasso on one connected component."""

from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from threading import Event

import numpy as np
from scipy.linalg.lapack import strtrs

from hdlss._ext._glasso import ComponentSolver
from hdlss._ext._inverse import violation
from hdlss._utils.arrays import Floats
from hdlss.covariance._triangle import Triangle, rough_cholesky

# Below this, changes in a correlation matrix are rounding error.
_FINEST_CHANGE = 1e-14
# Sweeps are over-relaxed once they shrink the change by less than this factor.
_SLOW = 0.3
_RELAXATION = 1.5
# Over-relaxed sweeps without a new least change, before it is given up.
_PATIENCE = 8
_MOST_SKETCHED = 20
# Single precision serves tolerances a hundred times its rounding. It gains nothing on a
# matrix that fits the first-level cache.
_FINEST_SINGLE = 1e-5
_LEAST_SINGLE = 64


@dataclass(frozen=True)
class ComponentSolution:
    precision: Triangle
    log_determinant: float
    violation: float
    n_iter: int = 0


@dataclass(frozen=True)
class Component:
    """``correlation`` has a unit diagonal, which is not penalised. ``penalty`` is
    square, or one row that serves for all."""

    correlation: Floats
    penalty: Floats

    def solve(
        self, tol: float, max_iter: int, stopping: Event, warm: Triangle | None = None
    ) -> ComponentSolution:
        """Sweep until the violation is verified to be at most ``tol``.

        The precision returned is positive definite even if that is never reached.
        """
        is_single = tol >= _FINEST_SINGLE and len(self.correlation) >= _LEAST_SINGLE
        solver = ComponentSolver(self.correlation, self.penalty, is_single)
        margin = solver.start() if warm is None else _start_from(solver, warm)
        best = self._descend(solver, margin, tol, max_iter, stopping, bold=True)
        if best.violation > tol and best.n_iter < max_iter:
            # Over-relaxation, a warm start and single precision may fail. This cannot.
            solver = ComponentSolver(self.correlation, self.penalty)
            left = max_iter - best.n_iter
            plain = self._descend(
                solver, solver.start(), tol, left, stopping, bold=False
            )
            better = min(best, plain, key=lambda solution: solution.violation)
            best = replace(better, n_iter=best.n_iter + plain.n_iter)
        if np.isfinite(best.violation):
            return best
        return self._verified(Triangle.identity(len(self.correlation)), best.n_iter)

    def sketch(self, tol: float, max_iter: int, stopping: Event) -> ComponentSolution:
        """Sweep until the change is at most ``tol``, and verify nothing.

        That serves to find edges, and needs no inverse. If it fails, this is ``solve``.
        """
        rough = self._sweep_roughly(tol, max_iter, stopping)
        if rough is not None:
            _, solution = rough
            log_determinant = solution.precision.rough_log_determinant()
            if np.isfinite(log_determinant):
                return replace(solution, log_determinant=log_determinant)
        return self.solve(tol, max_iter, stopping)

    def rough_distances(
        self, rows: Floats, tol: float, max_iter: int, stopping: Event
    ) -> tuple[ComponentSolution, Floats] | None:
        """A sketch, and the squared Mahalanobis distances of standardised rows.

        The distances and the determinant come from the working covariance W, which is
        positive definite after any sweep. On real data the sparse precision becomes so
        only near the optimum. None means that the sweeps failed.
        """
        rough = self._sweep_roughly(tol, max_iter, stopping)
        if rough is None:
            return None
        solver, solution = rough
        size = len(self.correlation)
        covariance = solver.working_covariance()[:, :size]
        factor, log_determinant = rough_cholesky(covariance)
        if np.isnan(log_determinant):
            return None
        white, _ = strtrs(factor, rows.T.astype(np.float32), lower=True)
        distances = np.square(white, dtype=np.float64).sum(axis=0)
        return replace(solution, log_determinant=-log_determinant), distances

    def _sweep_roughly(
        self, tol: float, max_iter: int, stopping: Event
    ) -> tuple[ComponentSolver, ComponentSolution] | None:
        """In single precision. The solution lacks its determinant."""
        solver = ComponentSolver(self.correlation, self.penalty, is_single=True)
        margin = solver.start()
        change = np.inf
        for n_iter in range(1, min(max_iter, _MOST_SKETCHED) + 1):
            change = solver.sweep(0.05 * min(max(change, tol), margin), 1.0)
            if stopping.is_set():
                raise CancelledError
            if change <= tol:
                precision = Triangle.summed(len(self.correlation), *solver.precision())
                return solver, ComponentSolution(precision, np.nan, change, n_iter)
        return None

    def linear_terms(self, precision: Triangle) -> float:
        """The objective, apart from its log determinant."""
        rows, columns, values = precision.off_diagonal()
        penalty = np.broadcast_to(self.penalty, self.correlation.shape)[rows, columns]
        paired = values @ self.correlation[rows, columns] + np.abs(values) @ penalty
        return float(precision.diagonal().sum() + 2 * paired)

    def _descend(
        self,
        solver: ComponentSolver,
        margin: float,
        tol: float,
        max_iter: int,
        stopping: Event,
        *,
        bold: bool,
    ) -> ComponentSolution:
        # A small change does not prove optimality. It only says when the check, which
        # costs as much as a few sweeps, is likely to pass.
        check_below = tol
        relaxation = 1.0
        changes = [np.inf]
        for n_iter in range(1, max_iter + 1):
            # Errors near W's least eigenvalue would make later columns indefinite.
            accuracy = 0.05 * min(max(changes[-1], check_below), margin)
            changes.append(change := solver.sweep(accuracy, relaxation))
            if stopping.is_set():
                raise CancelledError
            stalled = min(changes[-_PATIENCE:]) > min(changes)
            lost = not np.isfinite(change) or (bold and (solver.n_failures or stalled))
            last = lost or n_iter == max_iter
            if change <= check_below or last:
                precision = Triangle.summed(len(self.correlation), *solver.precision())
                solution = self._verified(precision, n_iter)
                if solution.violation <= tol or last or check_below <= _FINEST_CHANGE:
                    break
                factor = np.clip(0.7 * tol / solution.violation, 0.01, 0.7)
                check_below = max(change * factor, _FINEST_CHANGE)
            if bold and change > _SLOW * changes[-2]:
                relaxation = _RELAXATION
        return solution

    def _verified(self, precision: Triangle, n_iter: int) -> ComponentSolution:
        inverse = precision.invert()
        if inverse is None:
            return ComponentSolution(precision, np.nan, np.inf, n_iter)
        breach = violation(
            self.correlation,
            self.penalty,
            inverse.matrix,
            inverse.places,
            precision.rows,
            precision.columns,
            precision.values,
        )
        return ComponentSolution(precision, inverse.log_determinant, breach, n_iter)


def _start_from(solver: ComponentSolver, warm: Triangle) -> float:
    """Start near the given precision. Returns a bound on W's least eigenvalue."""
    inverse = warm.invert()
    if inverse is None:
        return solver.start()
    anchor = inverse.in_order()
    sd = np.sqrt(anchor.diagonal())
    anchor /= sd
    anchor /= sd[:, None]
    share = solver.start(anchor)
    warm = warm.scaled(sd)
    rows, columns, values = warm.off_diagonal()
    columns, members = np.append(rows, columns), np.append(columns, rows)
    values = np.tile(values, 2)
    diagonal = warm.diagonal()
    solver.set_coefficients(columns, members, -values / diagonal[columns])
    return share / (diagonal + np.bincount(columns, np.abs(values), warm.size)).max()
