"""The edges that the graphical lasso finds again on resampled rows."""

import warnings
from threading import Event

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers
from hdlss.covariance._component import Component
from hdlss.covariance.blocks._groups import unit_rows

# Small groups are solved together, because a call costs more than they do.
_PACK = 64
# A frequency needs the edges, not their last digits.
_TOL = 5e-3
_MAX_ITER = 200


def bootstrap_edges(
    features: Floats,
    codes: Indices,
    groups: list[Indices],
    alpha: float,
    n_bootstraps: int,
    rng: np.random.RandomState,
    workers: Workers,
    verbose: bool,
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Each edge's frequency, and its mean squared partial correlation.

    Edges are sought within the groups, on resamples stratified by class. With no
    bootstraps they come from the rows as they are.
    """
    packs, classes = _pack(groups), groups_of(codes)
    resamples = [
        np.concatenate([rng.choice(rows, len(rows)) for rows in classes])
        for _ in range(n_bootstraps)
    ] or [np.arange(len(codes))]
    runs = Parallel(workers.count, prefer="threads", return_as="generator")(
        delayed(_edges)(features, codes, rows, packs, alpha) for rows in resamples
    )
    counts = weights = sparse.csr_array((len(features),) * 2)
    worst = 0.0
    for found, violation in with_progress(
        runs, "Bootstraps", total=len(resamples), show=verbose
    ):
        counts, weights = counts + found.sign(), weights + found
        worst = max(worst, violation)
    if worst > _TOL:
        warnings.warn(
            f"The graphical lasso stopped with a violation of {worst:.2g} on a "
            "resample, so the blocks are unreliable. Raise alpha.",
            ConvergenceWarning,
            stacklevel=3,
        )
    counts, weights = counts + counts.T, weights + weights.T
    # Dividing a sparse matrix multiplies by the reciprocal, and 14 / 20 must be 0.7.
    counts.data /= len(resamples)
    return counts, weights / len(resamples)


def _pack(groups: list[Indices]) -> list[tuple[Indices, Indices]]:
    """Runs of groups: their features, and each feature's group."""
    runs: list[list[Indices]] = []
    room = 0
    for group in sorted((group for group in groups if len(group) > 1), key=len):
        if len(group) > room:
            runs.append([])
            room = _PACK
        runs[-1].append(group)
        room -= len(group)
    return [
        (np.concatenate(run), np.repeat(np.arange(len(run)), list(map(len, run))))
        for run in runs
    ]


def _edges(
    features: Floats,
    codes: Indices,
    rows: Indices,
    packs: list[tuple[Indices, Indices]],
    alpha: float,
) -> tuple[sparse.csr_array, float]:
    """Squared partial correlations, each edge once, and the largest violation."""
    ends, squares, worst, never = (
        [np.empty((2, 0), np.intp)],
        [np.empty(0)],
        0.0,
        Event(),
    )
    classes = np.eye(codes.max() + 1)[codes[rows]]
    averaging = (classes / classes.sum(axis=0)).T
    for members, owners in packs:
        drawn = features.take(members, axis=0).take(rows, axis=1)
        drawn -= drawn @ averaging.T @ classes.T
        drawn = unit_rows(drawn)
        correlation = drawn @ drawn.T
        if owners[-1]:
            correlation *= owners[:, None] == owners
        np.fill_diagonal(correlation, 1.0)
        component = Component(correlation, np.full((1, len(members)), alpha))
        solution = component.sketch(_TOL, _MAX_ITER, never)
        precision = solution.precision
        left, right, partial = precision.scaled(
            precision.diagonal() ** -0.5
        ).off_diagonal()
        ends.append(members[np.stack([left, right])])
        squares.append(partial**2)
        worst = max(worst, solution.violation)
    entries = np.concatenate(squares), tuple(np.hstack(ends))
    return sparse.csr_array(entries, shape=(len(features),) * 2), worst
