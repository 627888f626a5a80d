"""How often the features of a block stay together when the rows are resampled."""

import numpy as np
from sklearn.base import clone

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers
from hdlss.covariance.blocks._groups import correlated_groups, unit_rows
from hdlss.covariance.blocks._skeleton import bootstrap_draws
from hdlss.covariance.blocks._structure import BlockStructure, labels_of
from hdlss.stats._separation import class_means

_N_RESAMPLES = 10
# The features whose blocks are followed, and those that compete for a place in them.
# These keep the cost under 0.05 seconds, however many features there are.
_MOST_FOLLOWED, _MOST_COMPETING = 300, 900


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
    after the first few hundred features.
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
    together = np.zeros(len(followed))
    # A seed of its own leaves the model's other draws as they are.
    for times in bootstrap_draws(codes, _N_RESAMPLES, np.random.RandomState(0)):
        rows = np.repeat(np.arange(len(codes)), times.astype(np.intp))
        again = _formed_again(structure, X[rows], codes[rows], workers)[: len(columns)]
        cells, counts = np.unique(owners * X.shape[1] + again, return_counts=True)
        together += np.bincount(cells // X.shape[1], counts * (counts - 1))
    pairs = sizes[followed] * (sizes[followed] - 1)
    stability[followed] = together / (_N_RESAMPLES * pairs)
    return stability


def _residuals(X: Floats, codes: Indices) -> Floats:
    return unit_rows(np.ascontiguousarray((X - class_means(X, codes)[0][codes]).T))


def _with_correlates(columns: Indices, X: Floats, codes: Indices) -> Indices:
    """These columns, and then the others that are most correlated with one of them."""
    features = _residuals(X, codes).astype(np.float32)
    closeness = np.abs(features[columns] @ features.T).max(axis=0)
    closeness[columns] = np.inf
    others = np.argsort(-closeness, kind="stable")[len(columns) : _MOST_COMPETING]
    return np.concatenate([columns, others])


def _formed_again(
    structure: BlockStructure, X: Floats, codes: Indices, workers: Workers
) -> Indices:
    if structure.method == "merge":
        # The strongest correlations are edges of the lasso too, so it can be skipped.
        size = structure.block_size or structure.max_block_size
        features = _residuals(X, codes)
        return labels_of(
            correlated_groups(features, structure.alpha_, size, workers, verbose=False)
        )
    if not np.ptp(X, axis=0).any():
        return np.arange(X.shape[1])
    once = {"alpha": structure.alpha_, "n_bootstraps": 0, "ungrouped_size": 0}
    return clone(structure).set_params(verbose=False, **once).fit(X, codes).labels_
