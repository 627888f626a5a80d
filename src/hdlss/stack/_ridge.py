"""The one ridge regression, on features multiplied by a power of their F score.

With Z those features, centred and adjusted, and W the rows' weights, the slopes solve
``(Z'WZ + penalty * trace * I) b = Z'W targets`` (Hoerl and Kennard 1970). With more
features than rows, that is solved through the rows' Gram matrix.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers
from hdlss.stack._problem import Problem, Table
from hdlss.stats._span import solve_dual, solve_ridge

# Features for each sample, from which a table is wide. Its Gram matrices are then in
# single precision, at twice the speed, if the penalty is hundreds of times the
# rounding.
WIDE, _LEAST_FOR_SINGLE = 4, 0.01
# Sums of Gram matrices are split into this many, whatever the number of threads.
_N_SUMS = 4
# The square of such an emphasis adds nothing, and may be a slow subnormal number.
_NEGLIGIBLE = 1e-10
# Among more features than this, the slopes rank them much as the F scores do.
_MOST_REGRESSED = 4096


@dataclass(frozen=True)
class Ridges:
    """The stack's members: one for each of the ``powers``.

    ``penalty`` is that of power 0, as a share of a row's sum of squares; by power 1 it
    has grown by ``growth`` times as much. ``priors`` are emphases that saw no outcome,
    for each column; they fade out by power 2.
    ``scales`` are the assays' own, which do not. ``pull`` is how many rows' worth of
    evidence holds the members' weights equal.
    """

    powers: Sequence[float]
    penalty: float = 0.1
    priors: Floats | None = None
    pull: float = 5
    scales: Floats | None = None
    growth: float = 9

    def of(self, columns: Indices) -> Self:
        priors, scales = (
            own if own is None else own[columns] for own in (self.priors, self.scales)
        )
        return replace(self, priors=priors, scales=scales)

    def penalty_at(self, power: float, n_rows: int) -> float:
        """F scores have seen the labels and overfit, so they need a stronger one."""
        return self.penalty * (1 + self.growth * min(power, 1)) / n_rows

    def emphases(self, f_scores: Floats) -> Floats:
        """What each member multiplies each column by."""
        relative = f_scores / f_scores.max()
        emphases = np.array([relative**power for power in self.powers])
        if self.priors is not None:
            emphases *= [self.priors ** max(1 - power / 2, 0) for power in self.powers]
        return emphases if self.scales is None else emphases * self.scales


def fit_ridges(
    table: Table, problems: Sequence[Problem], ridges: Ridges, workers: Workers
) -> tuple[list[Floats], Floats]:
    """Fit a ridge for each problem and power.

    Returns each problem's scores of the rows that it leaves out, as [version, power,
    row, target]; and the last problem's slopes, as [power, column, target].
    """
    powers = ridges.powers
    shape = len(problems), len(powers), len(table.columns)
    emphases = np.empty(shape, table.versions[0].dtype)
    for own, problem in zip(emphases, problems, strict=True):
        own[:] = ridges.emphases(problem.f_scores)
    if len(table.columns) > WIDE * len(table.versions[0]):
        slopes_in = _without_copies(table, problems, emphases, ridges, workers)
    else:
        every = []
        for problem, own in zip(problems, emphases, strict=True):
            Z, targets = _adjusted(table, problem), problem.fold.targets
            for emphasis, power in zip(own, powers, strict=True):
                every.append(
                    _slopes(
                        Z, targets, emphasis, ridges.penalty_at(power, len(targets))
                    )
                )
        slopes_in = np.hstack(every).__getitem__
    coefficients = np.vstack([problem.coefficients for problem in problems])
    n_versions, shape = len(table.versions), (len(problems), len(powers), -1)

    def score(part: slice) -> tuple[Floats, Floats]:
        slopes = slopes_in(part)
        rows = [table.chunk(part, version) for version in range(n_versions)]
        products = [own @ slopes for own in [*rows, coefficients[:, part]]]
        return np.vstack(products), slopes.reshape(len(slopes), *shape)[:, -1].copy()

    sums: Floats = np.zeros(1)
    parts = table.chunks()
    last = problems[-1].fold
    slopes = np.empty((len(powers), len(table.columns), last.n_targets))
    for part, (products, own) in zip(parts, workers.map(score, parts), strict=True):
        sums, slopes[:, part] = sums + products, last.completed(own.swapaxes(0, 1))
    sums = sums.reshape(len(sums), *shape)
    scores, of_terms = np.split(sums, [len(sums) - len(coefficients)])
    scores, held_out = scores.reshape(n_versions, -1, *sums.shape[1:]), []
    for number, problem in enumerate(problems):
        fold = problem.fold
        own, of_terms = np.split(of_terms, [fold.terms.shape[1]])
        terms = np.array([fold.terms[~fold.rows]] * n_versions)
        terms[1:, :, 1 + fold.n_covariates :] = 0  # A lone sample's study is unknown.
        explained = np.tensordot(terms, own[:, number], 1)
        adjusted = scores[:, ~fold.rows, number] - explained
        held_out.append(fold.completed(adjusted.swapaxes(1, 2)))
    return held_out, slopes


def _adjusted(table: Table, problem: Problem) -> Floats:
    """A fold's weighted rows, centred and adjusted, as [column, row]."""
    fold = problem.fold
    explained = problem.coefficients.T @ fold.terms[fold.rows].T
    Z = table.chunk(slice(None))[fold.rows].T - explained
    return np.multiply(Z, fold.root_weights.T, order="C")


def _slopes(
    Z: NDArray[Any], targets: Floats, emphasis: Floats, penalty: float
) -> Floats:
    """One ridge's slopes, from rows that are few enough to have been copied."""
    emphasis = emphasis[:, None].astype(Z.dtype)
    return emphasis * solve_ridge((Z * emphasis).T, targets, penalty)


def _without_copies(
    table: Table,
    problems: Sequence[Problem],
    emphases: Floats,
    ridges: Ridges,
    workers: Workers,
) -> Callable[[slice], Floats]:
    """Solve the ridges of a wide table; return what gives a chunk of their slopes.

    The terms' coefficients join the table as further rows. A fold's adjusted rows are
    then linear in these, and the adjustment is made to the small Gram matrix.
    """
    coefficients = np.vstack([problem.coefficients for problem in problems])
    n_samples, members, first = len(table.versions[0]), [], len(table.versions[0])
    for problem in problems:
        last = first + len(problem.coefficients)
        members.append(np.r_[np.flatnonzero(problem.fold.rows), first:last])
        first = last
    grams = _grams(table, coefficients, members, emphases, ridges, workers)

    n_targets = problems[0].fold.targets.shape[1]
    duals = np.zeros((first, *emphases.shape[:2], n_targets))
    for (number, at), gram in grams.items():
        fold, n = problems[number].fold, len(problems[number].fold.targets)
        terms, weights = fold.terms[fold.rows], fold.root_weights
        mixed = gram[:n] - terms @ gram[n:]
        mixed = (mixed[:, :n] - mixed[:, n:] @ terms.T) * weights * weights.T
        own = weights * solve_dual(
            mixed, fold.targets, ridges.penalty_at(ridges.powers[at], n)
        )
        duals[members[number], number, at] = np.vstack([own, -terms.T @ own])
    duals = duals.reshape(first, -1)

    def slopes_in(part: slice) -> Floats:
        slopes = duals[:n_samples].T @ table.chunk(part)
        slopes += duals[n_samples:].T @ coefficients[:, part]
        by_ridge = slopes.reshape(*emphases.shape[:2], n_targets, -1)
        by_ridge *= np.square(emphases[:, :, None, part])
        return slopes.T

    return slopes_in


def _grams(
    table: Table,
    coefficients: Floats,
    members: list[Indices],
    emphases: Floats,
    ridges: Ridges,
    workers: Workers,
) -> dict[tuple[int, int], Floats]:
    """The Gram matrix of each problem's ``members`` under each emphasis.

    Power 0 sees no outcome, so all problems take theirs from one matrix.
    """
    parts, powers = table.chunks(), ridges.powers
    dtype = np.float32 if ridges.penalty >= _LEAST_FOR_SINGLE else np.float64
    weighted = [at for at, power in enumerate(powers) if power]

    def add_up(start: int) -> dict[object, Floats]:
        sums: dict[object, Floats] = {}

        def add(key: object, rows: NDArray[Any]) -> None:
            gram = rows @ rows.T
            sums[key] = (
                np.add(sums[key], gram, out=sums[key])
                if key in sums
                else gram.astype(float)
            )

        for part in parts[start::_N_SUMS]:
            if workers.stopping.is_set():
                break
            pieces = [table.chunk(part), coefficients[:, part]]
            joined: NDArray[Any] = np.vstack(pieces, dtype=dtype)
            factors = emphases[..., part]
            factors = np.where(factors > _NEGLIGIBLE, factors, 0).astype(dtype)
            if len(weighted) < len(powers):
                plain = factors[0, list(powers).index(0)]
                add("plain", joined if (plain == 1).all() else joined * plain)
            for number, rows in enumerate(members):
                own = joined[rows]
                for at in weighted:
                    add((number, at), own * factors[number, at])
        return sums

    sums = reduce(
        lambda total, more: {key: total[key] + more[key] for key in total},
        workers.map(add_up, range(min(_N_SUMS, len(parts)))),
    )
    return {
        (number, at): sums[number, at] if power else sums["plain"][np.ix_(rows, rows)]
        for number, rows in enumerate(members)
        for at, power in enumerate(powers)
    }


def shortlist(f_scores: Floats, least: int) -> Indices:
    """The columns that ``ranking`` keeps on their F scores alone; ``least`` or more."""
    size = len(f_scores)
    while size > _MOST_REGRESSED and size // 2 >= least:
        size //= 2
    return np.sort(np.argpartition(-f_scores, size - 1)[:size])


def ranking(table: Table, problem: Problem, least: int) -> Indices:
    """Order the columns, best first, until ``least`` are left.

    It is recursive feature elimination (Guyon et al. 2002), which drops the half with
    the least slopes in turn. Unlike the F scores, it passes over features that repeat
    one another.
    """
    order, fold = np.arange(size := len(table.columns)), problem.fold
    Z = _adjusted(table, problem).astype(np.float32) if size > least else np.empty(0)
    while size > least:
        places = np.sort(order[:size])
        strengths = problem.f_scores[places]
        if size <= _MOST_REGRESSED:
            slopes = _slopes(
                Z[places],
                fold.targets,
                strengths / strengths.max(),
                1 / len(fold.targets),
            )
            strengths = np.square(fold.completed(slopes)).sum(axis=1)
        order[:size] = places[np.argsort(-strengths, kind="stable")]
        size //= 2
    return order
