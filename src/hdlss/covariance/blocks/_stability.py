"""How often the features of a block stay together when the rows are resampled."""

import numpy as np
from sklearn.base import clone

from hdlss._utils.arrays import Floats, Indices, largest
from hdlss._utils.threads import SERIAL, Workers
from hdlss.covariance.blocks._groups import (
    group_labels,
    residual_rows,
)
from hdlss.covariance.blocks._skeleton import bootstrap_draws
from hdlss.covariance.blocks._structure import BlockStructure

_N_RESAMPLES = 10
# The features whose blocks are followed, and those that compete for a place in them.
# These keep the cost under 0.05 seconds, however many features there are. Too few
# competitors flatter a block, so there are five for each feature that is followed.
_MOST_FOLLOWED = 150
_MOST_COMPETING = 900


def block_stability(
    structure: BlockStructure,
    blocks: list[Indices],
    X: Floats,
    codes: Indices,
    workers: Workers,
) -> Floats:
    """The share of each block's pairs that a bootstrap resample also puts in one block.

    Blocks are formed afresh on each resample, among the features of ``blocks`` and
    their closest correlates. It is NaN for a single feature, and for blocks that come
    after the first 150 features. Where thousands of features are strongly correlated,
    some rivals are left out, and the share is too high; see the benchmarks.
    """
    sizes = np.array([len(block) for block in blocks])
    followed = np.flatnonzero(sizes > 1)
    followed = followed[sizes[followed].cumsum() <= _MOST_FOLLOWED]
    stability = np.full(len(blocks), np.nan)
    if not len(followed):
        return stability
    columns = np.concatenate([blocks[number] for number in followed])
    X = X[:, _with_correlates(columns, X, codes)]
    owners = np.repeat(np.arange(len(followed)), sizes[followed])

    def pairs_together(times: Floats) -> Floats:
        labels = _formed_again(structure, X, codes, times)[: len(columns)]
        cells, counts = np.unique(owners * X.shape[1] + labels, return_counts=True)
        return np.bincount(cells // X.shape[1], counts * (counts - 1)).astype(float)

    # A seed of its own leaves the model's other draws as they are.
    draws = bootstrap_draws(codes, _N_RESAMPLES, np.random.RandomState(0))
    together = sum(workers.map(pairs_together, draws))
    pairs = sizes[followed] * (sizes[followed] - 1)
    stability[followed] = together / (_N_RESAMPLES * pairs)
    return stability


def _formed_again(
    structure: BlockStructure, X: Floats, codes: Indices, times: Floats
) -> Indices:
    """Each feature's block on a resample, which holds each row so many ``times``."""
    if structure.method == "merge":
        # The strongest correlations are edges of the lasso too, so it can be skipped.
        size = structure.block_size or structure.max_block_size
        features = residual_rows(X, codes, times)
        return group_labels(features, structure.alpha_, size, SERIAL, verbose=False)
    rows = np.repeat(np.arange(len(codes)), times.astype(np.intp))
    if not np.ptp(X[rows], axis=0).any():
        return np.arange(X.shape[1])
    once = {"alpha": structure.alpha_, "n_bootstraps": 0, "ungrouped_size": 0}
    again = clone(structure).set_params(verbose=False, **once)
    return again.fit(X[rows], codes[rows]).labels_


def _with_correlates(columns: Indices, X: Floats, codes: Indices) -> Indices:
    """These columns, and then the others that are most correlated with one of them."""
    features = residual_rows(X, codes, np.ones(len(X))).astype(np.float32)
    products = features[columns] @ features.T
    closeness = np.maximum(products.max(axis=0), -products.min(axis=0))
    closeness[columns] = np.inf
    return np.concatenate(
        [columns, largest(closeness, _MOST_COMPETING)[len(columns) :]]
    )
