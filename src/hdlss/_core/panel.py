"""Lets a rule on a few features size each sample from those features alone.

Markers that rise together cannot tell a deep sample from a sick one. So a panel takes
in a few steady features as references where it needs them.
"""

import numpy as np

from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss.stats._separation import class_means, explained_share

_MOST_REFERENCES = 32
# The mean squared correlation with the fully normalised values that is good enough.
_FAITHFUL = 0.97


def swap_in_references(
    training: Training, rows: Mask, ranked: Indices
) -> tuple[Indices, Indices]:
    """The best ranked columns, and any references that serve these rows better."""
    candidates = _candidates(training, ranked)
    best, most = 0, -1.0
    for count in _counts(min(len(ranked) // 2, len(candidates))):
        columns = np.concatenate([ranked[: len(ranked) - count], candidates[:count]])
        X = np.nan_to_num(training.panel_values(columns)[0][rows], copy=False)
        if (separation := _separation(X, training.codes[rows])) <= most:
            break
        best, most = count, separation
    return ranked[: len(ranked) - best], candidates[:best]


def references_to_add(training: Training, markers: Indices) -> Indices:
    candidates = _candidates(training, markers)
    for count in _counts(len(candidates)):
        if _fidelity(training, markers, candidates[:count]) >= _FAITHFUL * len(markers):
            return candidates[:count]
    return candidates


def _candidates(training: Training, markers: Indices) -> Indices:
    if not training.reads_beyond(markers):
        return markers[:0]
    ranked = training.references[: len(markers) + _MOST_REFERENCES]
    return ranked[~np.isin(ranked, markers)][:_MOST_REFERENCES]


def _counts(most: int) -> list[int]:
    """None at all, if there is no choice to make."""
    return [n for n in (0, 1, 2, 3, 5, 8, 16, _MOST_REFERENCES) if most and n <= most]


def _separation(X: Floats, codes: Indices) -> float:
    """Of a diagonal discriminant's scores, which carry the error in the size."""
    means = class_means(X, codes)[0]
    slopes = (means - means.mean(axis=0)) / ((X - means[codes]).var(axis=0) + 0.01)
    return float(explained_share(X @ slopes.T, codes).sum())


def _fidelity(training: Training, markers: Indices, references: Indices) -> float:
    """The markers' summed squared correlations with their fully normalised values."""
    narrow = training.panel_values(np.concatenate([markers, references]))[0][
        :, : len(markers)
    ]
    narrow, full = np.nan_to_num(narrow), np.nan_to_num(training.X[:, markers])
    squares = np.square(narrow).sum(axis=0) * np.square(full).sum(axis=0)
    return float((np.square((narrow * full).sum(axis=0)) / (squares + 1e-12)).sum())
