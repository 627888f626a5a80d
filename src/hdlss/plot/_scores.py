"""How well the methods of an evaluation did on held-out samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve as roc_points

from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.validation import check_choice, check_count
from hdlss.evaluation import Evaluation
from hdlss.evaluation.measuring._metrics import METRICS
from hdlss.plot._axes import BLUE, GREY, axes_or_new, legend, name_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FALSE_RATES = np.linspace(0, 1, 1001)
_MOST_CLASSES_NAMED = 12


def method_comparison(
    result: Evaluation, metric: str = "balanced_accuracy", *, ax: Axes | None = None
) -> Axes:
    """Each method's ``metric`` with its interval, beside the chance level."""
    check_choice(metric, "metric", tuple(METRICS))
    scores = result.summary.xs(metric, level="metric")
    rows = np.arange(len(scores))
    ax = axes_or_new(ax, 6.5, 1.4 + 0.35 * len(rows))
    ax.hlines(rows, scores["low"], scores["high"], color=BLUE)
    ax.plot(scores["estimate"], rows, "o", color=BLUE)
    ax.axvline(scores["chance"].iloc[0], color=GREY, linestyle=":")
    name_ticks(ax.yaxis, result.methods)
    level = f"{100 * result.confidence:g}% interval"
    ax.set_xlabel(f"{METRICS[metric]} and {level}; dotted: chance")
    ax.set_ylim(len(rows) - 0.5, -0.5)
    return ax


def roc_curve(
    result: Evaluation, method: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A method's ROC curve, averaged over the folds; by default the first method's.

    With more than two classes, each has a curve against the rest.
    """
    held_out = result.held_out(method)
    scores = held_out.scores
    if np.isnan(scores).any():
        raise ValueError("This method gives neither probabilities nor decision values.")
    ax = axes_or_new(ax, 4.4, 4.2)
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    lines, names = [], []
    for code in [1] if len(result.classes) == 2 else range(len(result.classes)):
        curve = _mean_roc(held_out.codes == code, scores[..., code], held_out.folds)
        lines += ax.plot(np.append(0, _FALSE_RATES), np.append(0, curve))
        names.append(f"{result.classes[code]} against the rest")
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    if len(names) <= _MOST_CLASSES_NAMED:
        legend(ax, lines, names)
    return ax


def _mean_roc(positive: Mask, scores: Floats, folds: Indices) -> Floats:
    """Folds count by their pairs of samples, so that the area is the reported AUC."""
    total, n_pairs = np.zeros(len(_FALSE_RATES)), 0
    for score, fold_of in zip(scores, folds, strict=True):
        for rows in groups_of(fold_of):
            if pairs := positive[rows].sum() * (~positive[rows]).sum():
                false, true, _ = roc_points(positive[rows], score[rows])
                total += pairs * np.interp(_FALSE_RATES, false, true)
                n_pairs += pairs
    return total / (n_pairs or np.nan)


def calibration_curve(
    result: Evaluation,
    method: str | None = None,
    *,
    n_bins: int = 5,
    ax: Axes | None = None,
) -> Axes:
    """How often a class was the true one, against the probability given to it.

    The classes count equally, as under the classifiers' default priors. With more than
    two, all their probabilities are pooled. Bars are Jeffreys intervals.
    """
    check_count(n_bins, "n_bins", 1, 100)
    held_out = result.held_out(method)
    if not held_out.has_probabilities:
        raise ValueError("This method gives no probabilities to calibrate.")
    codes, n_classes = held_out.codes, len(result.classes)
    shown = slice(1, None) if n_classes == 2 else slice(None)
    given = held_out.scores.mean(axis=0)[:, shown]
    true = np.eye(n_classes)[codes][:, shown].ravel()
    weights = np.repeat(1 / np.bincount(codes)[codes], given.shape[1])
    given = given.ravel()
    points = []
    for rows in groups_of(np.minimum(given * n_bins, n_bins - 1).astype(np.intp)):
        share = weights[rows] / weights[rows].sum()
        points.append((share @ given[rows], share @ true[rows], 1 / (share @ share)))
    predicted, observed, sizes = np.transpose(points)
    low, high = stats.beta.interval(
        result.confidence, observed * sizes + 0.5, (1 - observed) * sizes + 0.5
    )

    ax = axes_or_new(ax, 4.4, 4.2)
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.plot(predicted, observed, "o-", color=BLUE)
    ax.vlines(predicted, low, high, color=BLUE, alpha=0.4)
    of = f" of {result.classes[1]}" if n_classes == 2 else ""
    ax.set_xlabel(f"Predicted probability{of}", parse_math=False)
    ax.set_ylabel("Observed share")
    return ax


def confusion_matrix(
    result: Evaluation, method: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A method's mean counts by true and predicted class, shaded by share of a row."""
    counts = result.confusion(method).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax = axes_or_new(ax, 4.4, 4.2)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    name_ticks(ax.xaxis, result.classes, slanted=len(counts) > 3)
    name_ticks(ax.yaxis, result.classes)
    ax.set(xlabel="Predicted class", ylabel="True class")
    if len(counts) <= _MOST_CLASSES_NAMED:
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.6 else "black"
            text = f"{count:.1f}".removesuffix(".0")
            ax.text(column, row, text, ha="center", va="center", color=ink)
    return ax
