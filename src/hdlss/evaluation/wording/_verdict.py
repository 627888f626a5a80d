"""What an evaluation found, in plain words."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from hdlss._core.outcomes.words import Words
from hdlss._utils.findings import Finding, warnings_among
from hdlss._utils.text import counted, listed
from hdlss.evaluation._questions import COVARIATES_ALONE
from hdlss.evaluation.measuring._features import SIGNIFICANT
from hdlss.evaluation.measuring._panel import MOST_PRACTICAL
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.wording._tables import with_interval

# Of the way from chance to perfection, for the interval's lower end.
_WELL = 0.5
_LOST_ACCURACY = 0.07
THRESHOLD_LOST = "The ranking transfers, but the threshold does not."
UNCERTAIN = "The ranking transfers, but its accuracy is uncertain."
_ONLY_RANKED = "The classes are ranked apart, but this cut-off does not part them."
WITHIN_SETS = (
    "That is for telling which of a matched set's samples is which, and takes the "
    "whole set."
)
_CEILING = 0.97
_WORTH_HAVING = 0.02
_STABLE = 0.75
_UNSTABLE = 0.4
# The findings that take the place of a good verdict, gravest first.
_DOUBTS = {
    "possible-leak": "The outcome may have leaked into the features.",
    "copies-across-groups": "The samples may not be independent.",
    "uncorrected-method": "{has_signal}, but an artefact may explain that.",
    "explained-by-column": "{has_signal}, but a confounder may explain that.",
}
# What a figure is of, after a finding's action.
_QUALIFIERS = {
    "grouped": "A subject's samples count as one.",
    "allowed for": "Samples were compared only within a batch or a study.",
    "chosen again": "The features were chosen again inside each fold.",
}


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: list[str]
    is_positive: bool = False

    def __str__(self) -> str:
        return " ".join([self.headline, *self.sentences])


def verdict(result: Results, subject: str | None = None) -> Verdict:
    """It speaks of the first method, as the best of several would be too good.

    It calls that the ``subject``, or else by its name.
    """
    method = result.methods[0]
    words = result.words
    scores = result.summary.xs(method)
    estimate, low, high, chance = scores.iloc[0]
    sentences = [
        f"On samples that it had not seen, {subject or method} "
        + words.headline(estimate, low, high)
    ]
    if "balanced_accuracy" in result.metrics:
        sentences.append(
            f"The {100 * result.confidence:g}% interval runs from {low:.0%} to "
            f"{high:.0%}. Guessing would score {chance:.0%}."
        )
    if "weighted_kappa" in result.metrics:
        sentences.append(agreement(*scores.xs("weighted_kappa").iloc[:3]))
    sentences += _against_shuffles(result)
    sentences += qualifiers(result.findings)
    sentences += _on_relatives(result)
    sentences += _on_sets(result)
    across = (
        _across_groups(result)
        if "roc_auc" in result.metrics and not result.n_sets
        else None
    )
    if across is not None:
        return Verdict(across.headline, sentences + across.sentences)
    if not low > chance and (ranked := _ranked_despite_cut_off(result)):
        sentences += [ranked, *filter(None, [added_value(result)])]
        return doubted(result.findings, sentences, words) or Verdict(
            _ONLY_RANKED, sentences
        )
    if not low > chance:
        sentences.append(_no_better_than_guessing(high, chance))
        return Verdict(
            f"These data do not show that {words.can_be_predicted}.", sentences
        )
    sentences += filter(None, [added_value(result)])
    how = "well" if low >= chance + _WELL * (1 - chance) else "better than by guessing"
    where = ", within a matched set" * bool(result.n_sets)
    good = Verdict(
        f"{words.can_be_predicted.capitalize()} {how}{where}.", sentences, True
    )
    return doubted(result.findings, sentences, words) or good


def _on_relatives(result: Results) -> list[str]:
    if result.relatives.empty:
        return []
    figure = result.words.figure(*result.relatives.loc["relatives"])
    return [
        "That is for strangers: samples that are much alike were held out together. "
        f"For new relatives of the training samples, expect {figure}."
    ]


def _on_sets(result: Results) -> list[str]:
    if not result.n_sets:
        return []
    sentences = [WITHIN_SETS]
    for ends in result.lone.to_numpy():
        sentences.append(f"For a lone sample, expect {result.words.figure(*ends)}.")
    return sentences


def _no_better_than_guessing(high: float, chance: float) -> str:
    if high < chance:
        return (
            "The whole interval lies below guessing, so the features listed below are "
            "no markers. Do not turn the predictions round: where there is no signal, "
            "a test fold tends to mirror the samples that were left to train on."
        )
    return (
        "The interval does not rule out guessing, so the features listed below may "
        "be noise. More samples could settle it."
    )


def agreement(kappa: float, low: float, high: float) -> str:
    return (
        f"Its weighted kappa, in which a near miss counts for less, is {kappa:.2f} "
        f"({low:.2f} to {high:.2f})."
    )


def _against_shuffles(result: Results) -> list[str]:
    return [
        f"Against {len(result.null_scores):,} runs with shuffled labels, p = "
        f"{pvalue:.2g}."
        for pvalue in result.permutation["pvalue"].iloc[:1]
    ]


def qualifiers(findings: list[Finding]) -> list[str]:
    actions = {finding.action for finding in findings}
    return [text for action, text in _QUALIFIERS.items() if action in actions]


def doubted(
    findings: list[Finding], sentences: list[str], words: Words
) -> Verdict | None:
    """The verdict on a good score that a finding undermines. Others add a caution."""
    for code, doubt in _DOUBTS.items():
        if any(finding.code == code for finding in findings):
            headline = doubt.format(has_signal=words.has_signal)
            return Verdict(headline, [*sentences, "Read the warnings."])
    reported = [finding for finding in findings if finding.action == "reported"]
    if reported:
        which = "warnings" if warnings_among(reported) else "notes"
        sentences.append(f"Read the {which}: they may make this figure too good.")
    return None


def has_added_value(result: Results) -> bool:
    """The last of the measures decides."""
    metric = result.added_value.index[-1]
    (_, low, high, _) = result.added_value.iloc[-1]
    return bool(high < 0 if result.metrics[metric].scale == "loss" else low > 0)


def added_value(result: Results) -> str:
    if result.joint_method is None:
        return ""
    metric = result.words.ranking
    scores = result.summary["estimate"].xs(metric, level="metric")
    names = listed(result.covariates, show=str)
    claim = (
        f"The features add to {names}"
        if has_added_value(result)
        else f"These data do not show that the features add to {names}"
    )
    return (
        f"{claim}: the {result.metrics[metric].name} is "
        f"{scores[result.joint_method]:.2f} with them, and "
        f"{scores[COVARIATES_ALONE]:.2f} without."
    )


def learning(result: Results) -> str:
    curve = result.learning_curve
    if len(curve) < 2:
        return ""
    at = max(len(curve) - 3, 0)
    gain, pvalue = curve[["gain", "pvalue"]].iloc[at]
    if curve[result.headline].iloc[-1] > _CEILING:
        answer = "There is little left for more samples to add"
    elif gain > 0 and pvalue < 1 - result.confidence:
        answer = "More samples would probably help"
    elif gain > _WORTH_HAVING:
        answer = "More samples may help"
    else:
        answer = "There is no sign that a few more samples would help"
    return (
        f"{answer}: from {curve.index[at]:,} training samples to {curve.index[-1]:,}, "
        f"the {result.metrics[result.headline].name} changed by {gain:+.2f} (p = "
        f"{pvalue:.2g})."
    )


def loses_threshold(auc: float, accuracy: float, n_classes: int) -> bool:
    """Whether the calls are far worse than this ranking allows, for Gaussian scores."""
    allowed = norm.cdf(norm.ppf(min(auc, 0.999)) / np.sqrt(2))
    return bool(accuracy < allowed ** np.log2(n_classes) - _LOST_ACCURACY)


def _ranked_despite_cut_off(result: Results) -> str:
    """What to say where the ranking is clear and the cut-off hides it; else nothing."""
    if "roc_auc" not in result.metrics:
        return ""
    scores = result.summary.xs(result.methods[0])
    accuracy = scores["estimate"].iloc[0]
    auc, low, high, chance = scores.xs("roc_auc").to_numpy()
    if not (low > chance and loses_threshold(auc, accuracy, len(result.classes))):
        return ""
    return (
        f"Yet the ROC AUC is {auc:.2f} ({low:.2f} to {high:.2f}), so there is signal. "
        "The cut-off favours one class, as it does under unequal priors."
    )


def _across_groups(result: Results) -> Verdict | None:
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
        sentences.append(
            f"So there is signal, but the {unit} shift the scores, unless unequal "
            "priors moved the cut-off."
        )
        if result.n_cohorts and len(
            adapted := result.cohorts.xs(result.methods[0]).query("adapted")
        ):
            sentences.append(
                "Adapted to each study's own values, it was right "
                f"{adapted['balanced_accuracy'].mean():.0%} of the time."
            )
        elif not result.n_cohorts:
            sentences.append("If they are studies or sites, declare them as cohorts.")
        return Verdict(THRESHOLD_LOST, sentences)
    if low > chance:
        return None
    sentences.append(f"The interval is wide because the {unit} are few or small.")
    return Verdict(UNCERTAIN, sentences)


def comparison(result: Results) -> str:
    first = result.methods[0]
    pairs = result.comparisons[result.comparisons["method"] == first]
    if pairs.empty:
        return ""
    clear = pairs[pairs["adjusted_pvalue"] < 1 - result.confidence]
    sides = {"better": clear["difference"] > 0, "worse": clear["difference"] < 0}
    sentences = [
        f"{first} did {side} than {listed(clear['against'][rows].tolist(), show=str)}."
        for side, rows in sides.items()
        if rows.any()
    ]
    if len(clear) < len(pairs):
        first_said = f"The differences from {first} are"
        which = "Its other differences are" if sentences else first_said
        sentences.append(f"{which} small enough to be luck.")
    return " ".join(sentences)


def signature(result: Results) -> str:
    if result.signature.empty:
        return ""
    size = len(result.signature)
    curve = result.size_curve
    n_significant = (result.signature["fdr"] <= SIGNIFICANT).sum()
    sentences = [
        f"The signature has {counted(size, 'feature')}, with {n_significant or 'none'} "
        f"significant at a false discovery rate (FDR) of {SIGNIFICANT:.0%}."
    ]
    if result.signature_method != result.methods[0]:
        sentences.append(
            f"{result.methods[0]} has no weight for each feature, so "
            f"{result.signature_method} chose them."
        )
    name = result.metrics[result.headline].name
    for score, low, high, _ in curve[curve.index >= size].head(1).to_numpy():
        sentences.append(
            "A signature of this size, chosen afresh in each fold, scored a held-out "
            f"{name} of {result.words.figure(score, low, high)}."
        )
    # The folds share rows, so they agree on noise too.
    if n_significant and not np.isnan(result.stability):
        how = (
            "nearly the same"
            if result.stability >= _STABLE
            else "partly the same"
            if result.stability >= _UNSTABLE
            else "largely different"
        )
        sentences.append(
            f"The folds chose {how} features (stability {result.stability:.2f}, from "
            "0 to 1)."
        )
    panel = result.panel
    if panel is not None and panel.low > result.chance:
        needed = result.covariates if result.joint_method == result.methods[0] else []
        besides = f", and also needs {listed(needed, 30, str)}" if needed else ""
        sentences.append(
            f"The recommended panel has {counted(panel.size, 'feature')}{besides}. It "
            "is the smallest that is not clearly worse than the best of up to "
            f"{MOST_PRACTICAL}. Allowing for that choice, "
            f"expect {result.words.figure(panel.estimate, panel.low, panel.high)}."
        )
        if panel.unlimited_size != panel.size:
            cost = with_interval(panel.cost, panel.cost_low, panel.cost_high, "+")
            sentences.append(
                f"Measuring {panel.unlimited_size:,} features instead would change the "
                f"{name} by {cost}."
            )
    return " ".join(sentences)
