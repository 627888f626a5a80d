"""Measures of held-out predictions, under many weightings of the samples at once.

``weights`` is [draw, sample], and each result has one value for each draw.
"""

import numpy as np

from hdlss._utils.arrays import Floats, Indices, groups_of

METRICS = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "mcc": "MCC",
    "roc_auc": "ROC AUC",
    "log_loss": "Log loss",
}
_LEAST_PROBABILITY = np.finfo(np.float64).eps


def chance_levels(codes: Indices) -> dict[str, float]:
    """The best that can be expected without looking at the features."""
    shares = np.bincount(codes) / len(codes)
    return {
        "balanced_accuracy": 1 / len(shares),
        "accuracy": shares.max(),
        "mcc": 0.0,
        "roc_auc": 0.5,
        "log_loss": -shares @ np.log(shares),
    }


def balanced_accuracy(codes: Indices, predicted: Indices) -> float:
    """Over the classes present; ``predicted`` may be [repeat, sample]."""
    right = np.atleast_2d(predicted == codes).mean(axis=0)
    return float(np.mean([right[rows].mean() for rows in groups_of(codes)]))


def label_metrics(
    weights: Floats, codes: Indices, predicted: Indices
) -> dict[str, Floats]:
    indicator = np.eye(codes.max() + 1)
    true, called = weights @ indicator[codes], weights @ indicator[predicted]
    right = weights @ (indicator[codes] * indicator[predicted])
    total = true.sum(axis=1, keepdims=True)
    true, called, right = true / total, called / total, right / total
    accuracy = right.sum(axis=1)
    mcc = np.zeros(len(weights))
    if np.ptp(predicted):
        spreads = (1 - np.square(true).sum(axis=1)) * (
            1 - np.square(called).sum(axis=1)
        )
        mcc = (accuracy - (true * called).sum(axis=1)) / np.sqrt(spreads)
    return {
        "balanced_accuracy": (right / true).mean(axis=1),
        "accuracy": accuracy,
        "mcc": mcc,
    }


def sample_losses(codes: Indices, probabilities: Floats) -> Floats:
    own = probabilities[np.arange(len(codes)), codes]
    return -np.log(np.clip(own, _LEAST_PROBABILITY, 1))


def roc_auc(
    weights: Floats, codes: Indices, scores: Floats, fold_of: Indices
) -> Floats:
    """The mean over classes, each against the rest.

    Only samples of one fold are compared, as two fits do not share a scale.
    """
    if np.isnan(scores).any():
        return np.full(len(weights), np.nan)
    wins, pairs = np.zeros((2, scores.shape[1], len(weights)))
    for rows in groups_of(fold_of):
        for code, score in enumerate(scores.T):
            own, rest = rows[codes[rows] == code], rows[codes[rows] != code]
            rest = rest[np.argsort(score[rest])]
            below = np.pad(weights[:, rest].cumsum(axis=1), [(0, 0), (1, 0)])
            beaten = below[:, np.searchsorted(score[rest], score[own], "left")]
            beaten += below[:, np.searchsorted(score[rest], score[own], "right")]
            wins[code] += (weights[:, own] * beaten).sum(axis=1) / 2
            pairs[code] += weights[:, own].sum(axis=1) * below[:, -1]
    return (wins / np.where(pairs > 0, pairs, np.nan)).mean(axis=0)
