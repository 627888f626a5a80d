"""One class against the rest, as a diagnostic test would be judged."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import beta
from sklearn.metrics import roc_curve

from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss.evaluation.measuring._held_out import HeldOut
from hdlss.evaluation.measuring._intervals import UNKNOWN, calibration_line
from hdlss.evaluation.measuring._uncertainty import Bootstrap

ENDS = ["estimate", "low", "high"]
FALSE_RATES = np.linspace(0, 1, 1001)
_THRESHOLDS = np.arange(1, 100) / 100
_SURE = 1e-12
_MOST_REPEATS = 5


def diagnostic_table(
    predicted: Indices, true: Mask, code: int, prevalence: float, bootstrap: Bootstrap
) -> pd.DataFrame:
    """From calls as [repeat, sample]."""
    sensitivity = np.array(bootstrap.share(predicted == code, 1.0 * true))
    specificity = np.array(bootstrap.share(predicted != code, 1.0 * ~true))
    rows = {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": _predictive(sensitivity, 1 - specificity, prevalence),
        "npv": _predictive(specificity, 1 - sensitivity, 1 - prevalence),
    }
    return pd.DataFrame(rows, ENDS).T.rename_axis("metric")


def _predictive(right: Floats, wrong: Floats, prevalence: float) -> Floats:
    """By Bayes' rule; the two rates' distances to their ends add in quadrature."""
    if not right[0] + wrong[0]:
        return np.array(UNKNOWN)
    logs = np.log(np.maximum([right, wrong], _SURE))
    estimate = logs[0, 0] - logs[1, 0]
    reaches = np.hypot(*(logs[:, 1:] - logs[:, :1]))
    ratios = np.array([estimate, estimate - reaches[0], estimate + reaches[1]])
    if not (right[0] and wrong[0]):  # a rate of zero has no log
        ratios[1:] = logs[0, 1:] - logs[1, 1:]
    return expit(ratios + logit(prevalence))


def calibration_slope(held_out: HeldOut, code: int, bootstrap: Bootstrap) -> Floats:
    """The repeats' mean, with its interval widened for overlap and replicates."""
    if not held_out.has_probabilities:
        return np.array(UNKNOWN)
    slopes = [
        calibration_line(held_out.codes == code, odds, bootstrap.confidence)[1]
        for odds in _log_odds(held_out, code)[:_MOST_REPEATS]
    ]
    mean = np.mean(slopes, axis=0)
    return mean[0] + (mean - mean[0]) * np.sqrt(
        bootstrap.overlap * bootstrap.rows_a_unit
    )


def mean_roc(positive: Mask, scores: Floats, folds: Indices) -> Floats:
    """Folds count by their pairs of samples, so that the area is the reported AUC."""
    total, n_pairs = np.zeros(len(FALSE_RATES)), 0
    for score, fold_of in zip(scores, folds, strict=True):
        for rows in groups_of(fold_of):
            if pairs := positive[rows].sum() * (~positive[rows]).sum():
                false, true, _ = roc_curve(positive[rows], score[rows])
                total += pairs * np.interp(FALSE_RATES, false, true)
                n_pairs += pairs
    return total / (n_pairs or np.nan)


def roc_table(held_out: HeldOut, code: int, bootstrap: Bootstrap) -> pd.DataFrame:
    true, scores = held_out.codes == code, held_out.scores[..., code]
    heights = mean_roc(true, scores, held_out.folds)
    variance = bootstrap.true_rates(scores, true, FALSE_RATES)
    low, high = bootstrap.wilson(heights, variance, true.sum())
    return pd.DataFrame(
        {
            "false_positive_rate": FALSE_RATES,
            "sensitivity": heights,
            # The true curve rises, so a bound on one side holds further along it.
            "low": np.minimum.accumulate(low[::-1])[::-1],
            "high": np.maximum.accumulate(high),
        }
    )


def precision_table(held_out: HeldOut, code: int, prevalence: float) -> pd.DataFrame:
    """Of the samples' mean scores, with the classes weighted to the prevalence."""
    true = held_out.codes == code
    false, recall, _ = roc_curve(
        true, held_out.scores[..., code].mean(axis=0), drop_intermediate=False
    )
    found, alarms = prevalence * recall[1:], (1 - prevalence) * false[1:]
    return pd.DataFrame({"recall": recall[1:], "precision": found / (found + alarms)})


def benefit_table(held_out: HeldOut, code: int, prevalence: float) -> pd.DataFrame:
    """Vickers and Elkin's net benefit, of the probabilities at this prevalence."""
    true = held_out.codes == code
    shares = np.bincount(held_out.codes) / len(true)
    assumed = shares if held_out.priors is None else held_out.priors
    shares = shares * (1 - prevalence) / (1 - shares[code])
    shares[code] = prevalence
    risks = np.maximum(held_out.scores, _SURE) * (shares / assumed)
    odds = np.log(risks[..., code] / np.delete(risks, code, axis=2).sum(axis=2))
    found, alarms = (
        1
        - np.searchsorted(side := np.sort(odds[:, rows], axis=None), logit(_THRESHOLDS))
        / len(side)
        for rows in (true, ~true)
    )
    cost = (1 - prevalence) * _THRESHOLDS / (1 - _THRESHOLDS)
    return pd.DataFrame(
        {
            "threshold": _THRESHOLDS,
            "net_benefit": prevalence * found - cost * alarms,
            "treat_all": prevalence - cost,
        }
    )


def _log_odds(held_out: HeldOut, code: int) -> Floats:
    return logit(np.clip(held_out.scores[..., code], _SURE, 1 - _SURE))


def calibration_bins(
    held_out: HeldOut, positive: int | None, n_bins: int, bootstrap: Bootstrap
) -> pd.DataFrame:
    """The classes count as the probabilities assume, or else equally."""
    codes, n_classes = held_out.codes, held_out.scores.shape[2]
    shown = slice(None) if positive is None else [positive]
    given = held_out.scores.mean(axis=0)[:, shown]
    true = np.eye(n_classes)[codes][:, shown].ravel()
    priors = np.ones(n_classes) if held_out.priors is None else held_out.priors
    weights = np.repeat((priors / np.bincount(codes))[codes], given.shape[1])
    given = given.ravel()
    points = []
    for rows in groups_of(np.minimum(given * n_bins, n_bins - 1).astype(np.intp)):
        share = weights[rows] / weights[rows].sum()
        points.append((share @ given[rows], share @ true[rows], 1 / (share @ share)))
    predicted, observed, sizes = np.transpose(points)
    sizes /= bootstrap.rows_a_unit
    low, high = beta.interval(
        bootstrap.confidence, observed * sizes + 0.5, (1 - observed) * sizes + 0.5
    )
    return pd.DataFrame(
        {"predicted": predicted, "observed": observed, "low": low, "high": high}
    )
