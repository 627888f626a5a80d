"""Blocks of dependent features (Tillander 2013, paper II), without a p x p matrix.

Correlated features are first gathered into groups of bounded size. The graphical lasso
runs within each group, and its components are the blocks. A component that is too
large is cut along its Cuthill-McKee ordering.
"""

import itertools
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats
from scipy.sparse.csgraph import reverse_cuthill_mckee

from hdlss._ext._screening import collect_neighbours, merge_up_to
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers, split_range
from hdlss.covariance._component import solve_component
from hdlss.covariance._graphical_lasso import groups_of

MAX_BLOCK_SIZE = 500
# Every pair of features is correlated once, so time grows with the square of this.
MAX_FEATURES = 1_000_000
_GROUP_SIZE = 100
_N_NEIGHBOURS = 8
_STRIPE = 192
# The ordering needs the strong partial correlations, not their last digits.
_TOL = 1e-3
_MAX_ITER = 100
_FALSE_EDGES = 0.05


def noise_penalty(n_features: int, dof: int) -> float:
    """The correlation by which one in twenty independent features finds a partner."""
    if dof < 2:
        return 1.0
    chance = _FALSE_EDGES / max(n_features - 1, 1)
    return float(np.sqrt(stats.beta.isf(chance, 0.5, (dof - 1) / 2)))


def learn_blocks(
    residuals: Floats, alpha: float, max_size: int, workers: Workers, verbose: bool
) -> list[Indices]:
    """Partition the columns of the centred ``residuals``, in order of first column."""
    n_features = residuals.shape[1]
    if max_size == 1 or alpha >= 1:
        return list(np.arange(n_features)[:, None])
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"Blocks can be learnt from at most {MAX_FEATURES:,} features, and X has "
            f"{n_features:,}. Filter the features first, or pass max_block_size=1."
        )
    features = np.array(residuals.T, order="C")
    length = np.linalg.norm(features, axis=1, keepdims=True)
    # Residuals of standardised features that are this short are rounding error.
    features /= np.where(length > 1e-8, length, np.inf)
    edges = _strongest_edges(features, alpha, workers, verbose)
    groups = groups_of(merge_up_to(edges, n_features, max(_GROUP_SIZE, max_size)))

    def split(group: Indices) -> list[Indices]:
        correlation = features[group] @ features[group].T
        np.fill_diagonal(correlation, 1.0)
        penalty = np.full((1, len(group)), alpha)
        solution = solve_component(
            correlation, penalty, _TOL, _MAX_ITER, workers.stopping
        )
        return [
            np.sort(group[part]) for part in cut_graph(solution.precision, max_size)
        ]

    # A group is connected above the penalty, so the lasso would not divide it, and
    # only one that must be cut needs the solution.
    blocks = [group for group in groups if len(group) <= max_size]
    large = [group for group in groups if len(group) > max_size]
    for parts in with_progress(
        workers.map(split, large), "Graphical lasso", total=len(large), show=verbose
    ):
        blocks += parts
    return sorted(blocks, key=lambda block: block[0])


def cut_graph(precision: Floats, max_size: int) -> list[Indices]:
    """Cut the Cuthill-McKee ordering into runs of at most ``max_size``.

    The cuts keep the most squared partial correlation inside the runs.
    """
    scale = 1 / precision.diagonal()
    weight = precision**2 * np.outer(scale, scale)
    np.fill_diagonal(weight, 0.0)
    order = reverse_cuthill_mckee(sparse.csr_array(weight), symmetric_mode=True)[::-1]
    size = len(order)
    corner = np.zeros((size + 1, size + 1))
    corner[1:, 1:] = weight[np.ix_(order, order)].cumsum(axis=0).cumsum(axis=1)
    diagonal = corner.diagonal()
    # inside[stop][start] is the weight within order[start:stop]. The small reward for
    # each run keeps unrelated features apart.
    inside = (diagonal[:, None] + diagonal - 2 * corner + 1e-9).tolist()

    best, previous = [0.0], [0]
    for stop in range(1, size + 1):
        kept, start = max(
            (best[start] + inside[stop][start], start)
            for start in range(max(stop - max_size, 0), stop)
        )
        best.append(kept)
        previous.append(start)
    cuts = [size]
    while cuts[-1]:
        cuts.append(previous[cuts[-1]])
    return [order[start:stop] for start, stop in itertools.pairwise(reversed(cuts))]


def _strongest_edges(
    features: Floats, alpha: float, workers: Workers, verbose: bool
) -> NDArray[np.int32]:
    """Each feature's strongest correlations above alpha, as pairs, strongest first."""
    n_features = len(features)
    stripes = split_range(n_features, _STRIPE)
    shape = (workers.count, n_features, _N_NEIGHBOURS)
    strengths = np.full(shape, float(alpha))
    neighbours = np.full(shape, -1, dtype=np.int32)
    # Each thread fills lists of its own; their best entries are the same however the
    # stripes fall.
    idle = SimpleQueue[int]()
    for index in range(workers.count):
        idle.put(index)

    def scan(stripe: slice) -> None:
        own = idle.get()
        try:
            collect_neighbours(
                features, stripe.start, stripe.stop, strengths[own], neighbours[own]
            )
        finally:
            idle.put(own)

    for _ in with_progress(
        workers.map(scan, stripes), "Correlations", total=len(stripes), show=verbose
    ):
        pass

    strength, neighbour = np.hstack(list(strengths)), np.hstack(list(neighbours))
    best = np.lexsort((neighbour, -strength))[:, :_N_NEIGHBOURS]
    strength = np.take_along_axis(strength, best, axis=1)
    neighbour = np.take_along_axis(neighbour, best, axis=1)
    found = neighbour >= 0
    edges = np.column_stack([np.nonzero(found)[0], neighbour[found]])
    return edges[np.argsort(-strength[found], kind="stable")].astype(np.int32)
