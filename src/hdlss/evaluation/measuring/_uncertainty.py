"""Intervals and paired tests that allow for the overlap of the training folds."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss.evaluation._design import Design
from hdlss.evaluation.measuring._held_out import HeldOut
from hdlss.evaluation.measuring._metrics import (
    chance_levels,
    label_metrics,
    roc_auc,
    sample_losses,
)
from hdlss.stats._folds import independent_counts

_DRAWS = 1000
_CURVE_DRAWS, _CURVE_REPEATS = 200, 5


class Bootstrap:
    """Reweights the samples, and the groups, to find how much a measure varies.

    Arrays of draws are [repeat, draw], where draw 0 weights all samples alike.
    """

    def __init__(
        self, design: Design, codes: Indices, folds: Indices, confidence: float
    ) -> None:
        self._codes, self._folds = codes, folds
        self.confidence = confidence
        self._tail = (1 - confidence) / 2
        rng = np.random.default_rng([design.seed, 0])
        units = [np.arange(len(codes))]
        counts = independent_counts(codes, design.groups)
        if design.groups is not None:
            units.append(design.groups)
        self._n_units = np.array([unit.max() + 1 for unit in units])
        self._weights = np.vstack(
            [np.ones(len(codes))]
            + [
                rng.exponential(size=(_DRAWS, unit.max() + 1))[:, unit]
                for unit in units
            ]
        )
        self._plain_size = counts.sum()
        self.rows_a_unit = len(codes) / self._plain_size
        self._balanced_size = len(counts) ** 2 / (1 / counts).sum()
        # Nadeau and Bengio's 1 / (k r) + 1 / (k - 1), for a whole repeat's variance.
        # A score's interval takes r = 1: in simulations it covers too seldom otherwise.
        distinct = len({pd.factorize(fold_of)[0].tobytes() for fold_of in folds})
        shared = design.n_folds / (design.n_folds - 1)
        self.overlap, self._paired_overlap = 1 + shared, 1 / distinct + shared

    def draws(self, held_out: HeldOut) -> dict[str, Floats]:
        weights, codes, repeats = self._weights, self._codes, []
        for predicted, scores, fold_of in zip(
            held_out.predicted, held_out.scores, self._folds, strict=True
        ):
            found = label_metrics(weights, codes, predicted)
            found["roc_auc"] = roc_auc(weights, codes, scores, fold_of)
            found["log_loss"] = np.full(len(weights), np.nan)
            if held_out.has_probabilities:
                found["log_loss"] = (
                    weights @ sample_losses(codes, scores) / weights.sum(1)
                )
            repeats.append(found)
        return {key: np.array([found[key] for found in repeats]) for key in repeats[0]}

    def summary(self, draws: dict[str, Floats]) -> pd.DataFrame:
        rows = {
            metric: (
                draws[metric][:, 0].mean(),
                *self._interval(metric, draws[metric]),
                chance,
            )
            for metric, chance in chance_levels(self._codes).items()
        }
        columns = ["estimate", "low", "high", "chance"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns)

    def accuracy_draws(self, predicted: Indices) -> Floats:
        """Of the balanced accuracy, from predictions as [repeat, sample]."""
        found = (label_metrics(self._weights, self._codes, row) for row in predicted)
        return np.array([metrics["balanced_accuracy"] for metrics in found])

    def balanced_accuracy(self, predicted: Indices) -> tuple[float, ...]:
        """The estimate and its interval."""
        draws = self.accuracy_draws(predicted)
        return draws[:, 0].mean(), *self._interval("balanced_accuracy", draws)

    def share(self, hits: NDArray[Any], importance: NDArray[Any]) -> tuple[float, ...]:
        """The weighted mean of ``hits`` [repeat, sample], and its interval."""
        weights = self._weights * importance
        draws = hits @ weights.T / weights.sum(axis=1)
        size = importance.sum() ** 2 / np.square(importance).sum()
        size /= self.rows_a_unit
        return draws[:, 0].mean(), *self._interval("share", draws, size)

    def true_rates(self, scores: Floats, positive: Mask, false_rates: Floats) -> Floats:
        """The variance of the ROC curve's height at these rates."""
        weights, found = self._weights[1 :: _DRAWS // _CURVE_DRAWS], []
        for score in scores[:_CURVE_REPEATS]:
            order = np.argsort(-score)
            true, false = (
                np.cumsum((weights * side)[:, order], axis=1)
                for side in (positive, ~positive)
            )
            heights = [
                np.interp(false_rates, x / x[-1], y / y[-1])
                for x, y in zip(false, true, strict=True)
            ]
            found.append(
                np.reshape(heights, (-1, _CURVE_DRAWS, len(false_rates)))
                .var(axis=1)
                .max(axis=0)
            )
        return np.mean(found, axis=0)

    def wilson(self, estimate: Any, variance: Any, size: float) -> Floats:
        """Wilson's interval, for the number of coin tosses that would vary as much.

        A perfect score does not vary, and falls back on the number of samples.
        """
        z, spread = stats.norm.isf(self._tail), np.maximum(estimate * (1 - estimate), 0)
        tosses = (spread + 1 / size) / (variance + 1 / size**2) / self.overlap
        centre = estimate + z**2 / (2 * tosses)
        margin = z * np.sqrt(spread / tosses + z**2 / (4 * tosses**2))
        return np.clip(
            np.array([centre - margin, centre + margin]) / (1 + z**2 / tosses), 0, 1
        )

    def difference(self, first: Floats, second: Floats) -> tuple[float, ...]:
        """Of two measures on the same samples: its interval, and its p-value."""
        difference = (first - second)[:, 0].mean()
        # One sample's worth of doubt, for methods that agree on every one.
        errors = np.sqrt(
            self._paired_overlap * self._variances(first - second)
            + self._balanced_size**-2
        )
        margin = (errors * stats.t.isf(self._tail, self._n_units - 1)).max()
        pvalue = 2 * stats.t.sf(abs(difference) / errors, self._n_units - 1).max()
        return difference, difference - margin, difference + margin, pvalue

    def comparisons(self, scores: dict[str, Floats]) -> pd.DataFrame:
        """Each pair's difference in a measure that runs from 0 to 1."""
        rows = []
        for first, second in itertools.combinations(scores, 2):
            *ends, pvalue = self.difference(scores[first], scores[second])
            if not np.isnan(pvalue):
                rows.append((first, second, *np.clip(ends, -1, 1), pvalue))
        columns = ["method", "against", "difference", "low", "high", "pvalue"]
        table = pd.DataFrame(rows, columns=columns)
        return table.assign(adjusted_pvalue=holm(table["pvalue"].to_numpy(float)))

    def _variances(self, draws: Floats) -> Floats:
        """Of one repeat's measure, over new samples and then over new groups."""
        by_unit = draws[:, 1:].reshape(len(draws), -1, _DRAWS).var(axis=2).mean(axis=0)
        return by_unit * (self._n_units + 1) / (self._n_units - 1)

    def _interval(
        self, metric: str, draws: Floats, size: float | None = None
    ) -> Floats:
        if metric == "mcc":
            return 2 * self._interval("balanced_accuracy", (draws + 1) / 2) - 1
        estimate, z = draws[:, 0].mean(), stats.norm.isf(self._tail)
        widening = np.square(stats.t.isf(self._tail, self._n_units - 1) / z)
        variance = (self._variances(draws) * widening).max()
        sides = np.array([-z, z])
        if metric == "log_loss":
            return estimate * np.exp(
                sides * np.sqrt(self.overlap * variance) / (estimate or 1)
            )
        plain = self._plain_size if metric == "accuracy" else self._balanced_size
        return self.wilson(estimate, variance, size or plain)


def holm(pvalues: Floats) -> Floats:
    order = np.argsort(pvalues)
    adjusted = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
