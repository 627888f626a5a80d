"""The edges that the graphical lasso finds again on resampled rows."""

import warnings
from dataclasses import dataclass
from threading import Event

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from hdlss._ext._resampled import MAX_GROUP_SIZE, resampled_edges
from hdlss._utils.arrays import Floats, Indices, groups_of, runs_up_to
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers
from hdlss.covariance._component import Component
from hdlss.covariance.blocks._groups import residual_rows

# Features in one task.
_BATCH = 1024
# A frequency needs the edges, not their last digits. This tolerance misses 2% of them,
# the weakest, so a lone fit to the rows as they are gets a finer one.
_RESAMPLE_TOL = 5e-3
_LONE_TOL = 5e-4
_MAX_ITER = 200


@dataclass(frozen=True)
class _Edges:
    """Each edge once, with its totals over the resamples."""

    ends: Indices  # [2, edge]
    counts: Floats
    squares: Floats  # of the partial correlations
    violation: float = 0.0

    @classmethod
    def joined(cls, parts: list["_Edges"]) -> "_Edges":
        return cls(
            np.hstack([np.empty((2, 0), np.intp), *(part.ends for part in parts)]),
            np.hstack([[], *(part.counts for part in parts)]),
            np.hstack([[], *(part.squares for part in parts)]),
            max((part.violation for part in parts), default=0.0),
        )

    def among(self, members: Indices) -> "_Edges":
        return _Edges(members[self.ends], self.counts, self.squares, self.violation)


def bootstrap_draws(
    codes: Indices, n_bootstraps: int, rng: np.random.RandomState
) -> Floats:
    """How often each resample holds each row, as [resample, row], within classes.

    The bootstrap is balanced (Davison, Hinkley and Schechtman 1986): over all the
    resamples every row is drawn equally often, so that the seed matters less. With no
    bootstraps there is one resample, of the rows as they are.
    """
    if not n_bootstraps:
        return np.ones((1, len(codes)))
    drawn = np.hstack(
        [
            rng.permutation(np.tile(rows, n_bootstraps)).reshape(n_bootstraps, -1)
            for rows in groups_of(codes)
        ]
    )
    return np.array([np.bincount(rows, minlength=len(codes)) for rows in drawn], float)


def bootstrap_edges(
    features: Floats,
    codes: Indices,
    groups: list[Indices],
    alpha: float,
    draws: Floats,
    workers: Workers,
    verbose: bool,
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Each edge's frequency, and its mean squared partial correlation.

    Edges are sought within the groups, on each of the resamples in ``draws``.
    """
    batches = _batches(groups)
    runs = Parallel(workers.count, prefer="threads", return_as="generator")(
        delayed(_batch_edges)(features[members], bounds, codes, draws, alpha)
        for members, bounds in batches
    )
    runs = with_progress(runs, "Bootstraps", total=len(batches), show=verbose)
    edges = _Edges.joined(
        [run.among(members) for run, (members, _) in zip(runs, batches, strict=True)]
    )
    if edges.violation > _tolerance(draws):
        warnings.warn(
            f"The graphical lasso stopped with a violation of {edges.violation:.2g} on "
            "a resample, so the blocks are unreliable. Raise alpha.",
            ConvergenceWarning,
            stacklevel=3,
        )

    def mean(totals: Floats) -> sparse.csr_array:
        entries = np.tile(totals / len(draws), 2)
        cells = tuple(np.hstack([edges.ends, edges.ends[::-1]]))
        return sparse.csr_array((entries, cells), shape=(len(features),) * 2)

    return mean(edges.counts), mean(edges.squares)


def _tolerance(draws: Floats) -> float:
    return _RESAMPLE_TOL if len(draws) > 1 else _LONE_TOL


def _batches(groups: list[Indices]) -> list[tuple[Indices, Indices]]:
    """Runs of groups: their features, and the bounds of each group among them.

    A group that is too large for the compiled kernel is a run of its own.
    """
    by_size = sorted((group for group in groups if len(group) > 1), key=len)
    small = [group for group in by_size if len(group) <= MAX_GROUP_SIZE]
    runs = runs_up_to(small, _BATCH) + [[group] for group in by_size[len(small) :]]
    return [
        (np.concatenate(run), np.cumsum([0, *map(len, run)], dtype=np.intp))
        for run in runs
    ]


def _batch_edges(
    features: Floats, bounds: Indices, codes: Indices, draws: Floats, alpha: float
) -> _Edges:
    if bounds[1] > MAX_GROUP_SIZE:
        return _edges_one_by_one(features, codes, draws, alpha)
    ends, counts, squares, unsolved = resampled_edges(
        features, bounds, codes, draws, alpha, _tolerance(draws)
    )
    parts = [_Edges(ends, counts, squares)]
    for group in np.flatnonzero(unsolved):
        members = np.arange(bounds[group], bounds[group + 1])
        edges = _edges_one_by_one(features[members], codes, draws, alpha)
        parts.append(edges.among(members))
    return _Edges.joined(parts)


def _edges_one_by_one(
    features: Floats, codes: Indices, draws: Floats, alpha: float
) -> _Edges:
    """In double precision, for a group that is large or ill-conditioned."""
    size = len(features)
    worst = 0.0
    counts, squares = np.zeros((2, size, size))
    for times in draws:
        drawn = residual_rows(features.T, codes, times)
        correlation = drawn @ drawn.T
        np.fill_diagonal(correlation, 1.0)
        component = Component(correlation, np.full((1, size), alpha))
        solution = component.sketch(_tolerance(draws), _MAX_ITER, Event())
        scale = solution.precision.diagonal() ** -0.5
        left, right, partial = solution.precision.scaled(scale).off_diagonal()
        counts[left, right] += 1
        squares[left, right] += partial**2
        worst = max(worst, solution.violation)
    cells = counts.nonzero()
    return _Edges(np.array(cells), counts[cells], squares[cells], worst)
