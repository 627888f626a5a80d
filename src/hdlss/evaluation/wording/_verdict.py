"""What an evaluation found, in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm

from hdlss._utils.text import listed
from hdlss.evaluation.measuring._findings import Findings

# Of the way from chance to perfection, for the interval's lower end.
_WELL = 0.5
_LOST_ACCURACY = 0.07
THRESHOLD_LOST = "The ranking transfers, but the threshold does not."
_STABLE, _UNSTABLE = 0.75, 0.4


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: list[str]
    is_positive: bool

    def __str__(self) -> str:
        return " ".join([self.headline, *self.sentences])


def verdict(result: Findings) -> Verdict:
    """It speaks of the first method, as the best of several would be too good."""
    method = result.methods[0]
    estimate, low, high, chance = result.summary.xs(method).iloc[0]
    sentences = [
        f"On samples that it had not seen, {method} was right {estimate:.0%} of the "
        "time, counting every class equally.",
        f"The {100 * result.confidence:g}% interval runs from {low:.0%} to {high:.0%}. "
        f"Guessing would score {chance:.0%}.",
    ]
    if len(result.permutation):
        pvalue = result.permutation["pvalue"].iloc[0]
        sentences.append(
            f"Against {len(result.null_scores):,} runs with shuffled labels, "
            f"p = {pvalue:.2g}."
        )
    if (across := _across_groups(result)) is not None:
        return Verdict(across.headline, sentences + across.sentences, False)
    if low <= chance:
        sentences.append(
            "The interval does not rule out guessing, so the features listed below may "
            "be noise. More samples could settle it."
        )
        return Verdict(
            "These data do not show that the classes can be told apart.",
            sentences,
            False,
        )
    if result.warnings:
        sentences.append("Read the warnings: they may make this figure too good.")
    how = "well" if low >= chance + _WELL * (1 - chance) else "better than by guessing"
    return Verdict(f"The classes can be told apart {how}.", sentences, True)


def loses_threshold(auc: float, accuracy: float, n_classes: int) -> bool:
    """Whether the calls are far worse than this ranking allows, for Gaussian scores."""
    allowed = norm.cdf(norm.ppf(min(auc, 0.999)) / np.sqrt(2))
    return bool(accuracy < allowed ** np.log2(n_classes) - _LOST_ACCURACY)


def _across_groups(result: Findings) -> Verdict | None:
    """Where held-out groups are ranked well, but the accuracy does not show it."""
    scores = result.summary.xs(result.methods[0])
    accuracy, low, _, chance = scores.iloc[0]
    auc = float(scores["estimate"]["roc_auc"])
    if not (result.n_groups or result.n_cohorts) or not (
        result.ranking_pvalue < (1 - result.confidence) / 2
    ):
        return None
    unit = "studies" if result.n_cohorts else "groups"
    sentences = [
        f"Within the {unit} held out, the samples are ranked with a ROC AUC of "
        f"{auc:.2f}."
    ]
    if loses_threshold(auc, accuracy, len(result.classes)):
        sentences.append(f"So there is signal, but the {unit} shift the scores.")
        if "balanced_accuracy" in (adapted := mean_over_studies(result, adapted=True)):
            sentences.append(
                "Adapted to each study's unlabelled values (--adapt), it was right "
                f"{adapted['balanced_accuracy']:.0%} of the time."
            )
        elif not result.n_cohorts:
            sentences.append(
                "If they are studies or sites, pass them as cohorts (--cohort)."
            )
        return Verdict(THRESHOLD_LOST, sentences, False)
    if low > chance:
        return None
    sentences.append(f"The interval is wide because the {unit} are few or small.")
    return Verdict(
        "The ranking transfers, but its accuracy is uncertain.", sentences, False
    )


def mean_over_studies(result: Findings, *, adapted: bool) -> "pd.Series[float]":
    """The first method's; empty if it has none."""
    if not result.n_cohorts:
        return pd.Series(dtype=float)
    rows = result.cohorts.xs(result.methods[0])
    return rows[rows.index.get_level_values("adapted") == adapted].mean().dropna()


def signature_scores(result: Findings) -> pd.Series:
    """The row of the size curve that goes with the signature."""
    curve = result.size_curve
    return curve[curve.index >= len(result.signature)].iloc[0]


def comparison(result: Findings) -> str:
    first = result.methods[0]
    pairs = result.comparisons[result.comparisons["method"] == first]
    if pairs.empty:
        return ""
    clear = pairs[pairs["adjusted_pvalue"] < 1 - result.confidence]
    sides = {"better": clear["difference"] > 0, "worse": clear["difference"] < 0}
    found = [
        f"{first} did {side} than {listed(clear['against'][rows].tolist(), show=str)}."
        for side, rows in sides.items()
        if rows.any()
    ]
    if len(clear) < len(pairs):
        which = (
            "Its other differences are"
            if found
            else f"The differences from {first} are"
        )
        found.append(f"{which} small enough to be luck.")
    return " ".join(found)


def signature(result: Findings) -> str:
    if result.signature.empty:
        return ""
    scores = signature_scores(result)
    text = (
        f"A model of {len(result.signature):,} feature(s), chosen afresh in each fold, "
        f"was right {scores['balanced_accuracy']:.0%} of the time "
        f"({scores['low']:.0%} to {scores['high']:.0%})."
    )
    if result.stability >= _STABLE:
        text += " The folds chose nearly the same features"
    elif result.stability >= _UNSTABLE:
        text += " The folds chose partly the same features"
    elif result.stability < _UNSTABLE:
        text += " The folds chose largely different features, and so would a new study"
    else:
        return text
    return f"{text} (stability {result.stability:.2f}, from 0 to 1)."
