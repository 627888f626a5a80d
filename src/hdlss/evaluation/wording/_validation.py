"""A validation in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from hdlss._core.outcomes.grades import Grades
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.outcomes.survival import Survival
from hdlss._utils.text import aligned, counted, display_name, listed, printable
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._one_score import (
    coverage_of,
    horizon_of,
    risk_group_cells,
)
from hdlss.evaluation.wording._tables import (
    CLINICAL,
    Cells,
    cells_by_class,
    with_interval,
)
from hdlss.evaluation.wording._text import IN_UNITS, in_units, interval, number, wrapped
from hdlss.evaluation.wording._verdict import (
    THRESHOLD_LOST,
    UNCERTAIN,
    Verdict,
    agreement,
    doubted,
    loses_threshold,
    qualifiers,
)

_METRICS = Grades.metrics | Numbers.metrics | Survival.metrics
NAMES = {name: metric.title for name, metric in _METRICS.items()} | CLINICAL
NAMES["calibration_intercept"] = "Calibration intercept"
_MAIN_MEASURES = (
    *("roc_auc", "balanced_accuracy", "sensitivity", "specificity"),
    *("r2", "concordance", "auc"),
)
# A calibrated model that ranks at all does better than one curve, but for chance.
_WORSE_BRIER = 1.1


def describe_validation(result: ValidationResults) -> str:
    sections = [
        f"{heading(result)}\n{aligned(measure_cells(result))}",
        aligned(class_cells(result)),
        wrapped(str(validation_verdict(result))),
        "\n".join(map(wrapped, result.match.describe())),
        wrapped(directions_of(result)),
        *(wrapped(f"Warning: {warning}") for warning in result.warnings),
        *(wrapped(f"Note: {note}") for note in result.notes),
    ]
    return "\n\n".join(filter(None, sections))


def describe_cohorts(results: Mapping[str, ValidationResults]) -> str:
    each = [
        f"{printable(name)}: {describe_validation(own)}"
        for name, own in results.items()
    ]
    return "\n\n".join([*each, f"Cohort by cohort:\n{aligned(cohort_cells(results))}"])


def cohort_cells(results: Mapping[str, ValidationResults]) -> Cells:
    """Each cohort's main measures."""
    tables = [own.summary for own in results.values()]
    metrics = [m for m in _MAIN_MEASURES if any(m in own.index for own in tables)]
    rows = [["Cohort", "Samples", *(NAMES[metric] for metric in metrics)]]
    for name, own in results.items():
        ends = own.summary.reindex(metrics).to_numpy()[:, :3]
        cells = [with_interval(*row) for row in ends]
        rows.append([name, f"{len(own.predictions):,}", *cells])
    return rows


def cohorts_verdict(results: Mapping[str, ValidationResults]) -> Verdict:
    verdicts = {name: validation_verdict(own) for name, own in results.items()}
    n_good = sum(own.is_positive for own in verdicts.values())
    return Verdict(
        f"The model is shown to work in {n_good} of {len(results)} cohorts.",
        [f"{name}: {own.headline}" for name, own in verdicts.items()],
        n_good == len(results),
    )


def against_covariates(result: ValidationResults) -> str:
    """Whether the features add to the covariates in this cohort."""
    if result.added_value.empty:
        return ""
    gain, low, high, _, whole, alone = result.added_value.to_numpy()[0]
    claim = "The" if low > 0 else "This cohort does not show that the"
    return (
        f"{claim} features add to {listed(result.covariates, show=str)}: the "
        f"{_METRICS[result.added_value.index[0]].name} is {whole:.2f} with them and "
        f"{alone:.2f} without, a change of {with_interval(gain, low, high, '+')}."
    )


def heading(result: ValidationResults) -> str:
    if result.outcome != "class":
        text = f"{result.method} on {len(result.predictions):,} samples"
        if result.outcome == "number":
            return f"{text}."
        n_events = result.predictions["event"].sum()
        return f"{text}, with {n_events:,} events. {horizon_of(result.horizon)}"
    counts = result.confusion().sum(axis=1)
    sizes = listed([f"{size:,} {name!r}" for name, size in counts.items()], 20, str)
    is_named = result.positive is not None
    which = f" The positive class is {result.positive!r}." if is_named else ""
    return f"{result.method} on {counts.sum():,} samples: {sizes}.{which}"


def measure_cells(result: ValidationResults) -> list[list[str]]:
    rows = [["Measure", "Estimate", f"{100 * result.confidence:g}% interval"]]
    for metric, (estimate, low, high) in zip(
        result.summary.index, result.summary.to_numpy()[:, :3], strict=True
    ):
        shown = in_units(estimate) if metric in IN_UNITS else number(estimate)
        rows.append([NAMES[metric], shown, interval(low, high, metric)])
    return rows


def class_cells(result: ValidationResults) -> Cells:
    """Each class against the rest, or each risk group; empty if there is no need."""
    if result.outcome == "survival":
        return risk_group_cells(result.risk_groups, result.horizon)
    if result.by_class.empty or (
        len(result.classes) == 2 and result.positive is not None
    ):
        return []
    return cells_by_class(result.by_class)


def replication_of(row: Mapping[Any, Any]) -> str:
    """Of a marker in the signature. It is reversed only if its whole interval is."""
    if pd.isna(row["kept"]):
        return "unknown"
    if row["kept"]:
        return "kept"
    return "reversed" if row["low"] * row["high"] > 0 else "unclear"


def directions_of(result: ValidationResults) -> str:
    if len(result.signature) and result.signature["direction"].isna().all():
        return (
            "This model did not record its features' own effects in training, so their "
            "directions are not compared. Fit it again for that."
        )
    table = result.signature.dropna(subset="kept")
    if table.empty:
        return ""
    verdicts = np.array(list(map(replication_of, table.to_dict("records"))))
    text = (
        f"{np.sum(verdicts == 'kept'):,} of the {len(table):,} leading features, each "
        "taken alone, keep their direction."
    )
    for verdict, words in (
        ("reversed", "are reversed"),
        ("unclear", "show no clear one"),
    ):
        if names := list(map(display_name, table["feature"][verdicts == verdict])):
            text += f" These {words}: {listed(names, 10, str)}."
    return text


def validation_verdict(result: ValidationResults) -> Verdict:
    if result.outcome != "class":
        return _of_one_score(result)
    auc, auc_low, auc_high = result.summary.to_numpy()[0]
    accuracy, low, high = result.summary.to_numpy()[1]
    if np.isnan(accuracy):
        right = result.summary["estimate"]["accuracy"]
        return Verdict(
            "One class cannot validate a model.",
            [f"It was right on {right:.0%} of these samples."],
        )
    n_classes = result.predictions["label"].nunique()
    sentences = [
        f"The model was right {accuracy:.0%} of the time ({low:.0%} to {high:.0%}), "
        "counting every class equally, and ranked the samples with a ROC AUC of "
        f"{auc:.2f}."
    ]
    if result.order is not None:
        sentences.append(agreement(*result.summary.xs("weighted_kappa")))
    sentences += _provisos(result)
    if auc_high < 0.5:
        return _backwards(sentences, "the classes are named as in training")
    if auc_low <= 0.5:
        return Verdict(
            "This cohort does not show that the model works here.", sentences
        )
    if loses_threshold(auc, accuracy, n_classes):
        if result.match.adaptation is None:
            sentences.append("Adapting the model may put the threshold right.")
        return Verdict(THRESHOLD_LOST, sentences)
    if low <= 1 / n_classes:
        return Verdict(UNCERTAIN, sentences)
    good = "The model tells the classes apart in this cohort."
    return doubted(result.all_findings, sentences, result.words) or Verdict(
        good, sentences, True
    )


def _of_one_score(result: ValidationResults) -> Verdict:
    estimate, low, high, chance = result.summary.to_numpy()[0]
    sentences = [
        f"The model {result.words.headline(estimate, low, high)}",
        *filter(None, [coverage_of(result.intervals)]),
        *_provisos(result),
    ]
    if low > chance and result.only_ranks:
        sentences.append(
            "Its training samples showed no signal, so it gives everyone nearly the "
            "same survival. Fit it again to more samples."
        )
        return Verdict("The model ranks the samples, but predicts no more.", sentences)
    if low > chance and result.outcome == "survival":
        brier, _, _, of_one_curve = result.summary.to_numpy()[-1]
        if brier > _WORSE_BRIER * of_one_curve:
            sentences.append(
                f"Its Brier score is {brier:.2f}, and one curve for everyone would "
                f"have {of_one_curve:.2f}. Check that the times are in the units of "
                "training. If they are, this cohort's outlook differs, or its "
                "features have shifted."
            )
            return Verdict(
                "The ranking transfers, but the predicted survival is off.", sentences
            )
    if low > chance:
        good = Verdict(
            "The model predicts the outcome in this cohort.", sentences, True
        )
        return doubted(result.all_findings, sentences, result.words) or good
    if result.outcome == "number" and _correlates(result):
        if result.match.adaptation is None:
            sentences.append("Adapting it may put the values right.")
        return Verdict("The ranking transfers, but the values do not.", sentences)
    if high < chance and result.outcome == "survival":
        return _backwards(sentences, "the event is coded as in training")
    if high < chance:
        sentences.append("It does clearly worse than guessing the mean.")
    return Verdict("This cohort does not show that the model works here.", sentences)


def _backwards(sentences: list[str], what: str) -> Verdict:
    """For a ranking whose whole interval lies under chance."""
    headline = "In this cohort, the model ranks the samples the wrong way round."
    return Verdict(headline, [*sentences, f"Check that {what}."])


def _correlates(result: ValidationResults) -> bool:
    """Whether the predictions clearly rise with the numbers, though they miss them."""
    table = result.predictions
    if table["prediction"].nunique() < 3 or result.summary["high"]["r2"] > 0:
        return False
    test = spearmanr(table["label"], table["prediction"], alternative="greater")
    return bool(test.pvalue < (1 - result.confidence) / 2)


def _provisos(result: ValidationResults) -> list[str]:
    sentences = list(filter(None, [against_covariates(result)]))
    if not result.checked_overlap:
        sentences.append(
            "The model has no record of its training samples, so nothing checked that "
            "these are new to it."
        )
    if result.in_training:
        sentences.append(
            f"That leaves out the {counted(len(result.in_training), 'sample')} "
            "that overlap "
            "the training set."
        )
    if result.n_withheld:
        sentences.append(f"Another {counted(result.n_withheld, 'sample')} got no call.")
    return sentences + qualifiers(result.all_findings)
