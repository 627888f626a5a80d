"""A validation in words."""

import numpy as np

from hdlss._core.outcomes.classes import Classes
from hdlss._utils.text import aligned, listed
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._tables import CLINICAL, Cells, cells_by_class
from hdlss.evaluation.wording._text import interval, number, wrapped
from hdlss.evaluation.wording._verdict import (
    THRESHOLD_LOST,
    UNCERTAIN,
    Verdict,
    doubted,
    loses_threshold,
    qualifiers,
)

NAMES = {name: metric.title for name, metric in Classes.metrics.items()} | CLINICAL
NAMES["calibration_intercept"] = "Calibration intercept"


def describe_validation(result: ValidationResults) -> str:
    sections = [
        f"{heading(result)}\n{aligned(measure_cells(result))}",
        aligned(class_cells(result)),
        wrapped(str(validation_verdict(result))),
        "\n".join(map(wrapped, result.match.describe())),
        wrapped(directions_of(result)),
        *(wrapped(f"Warning: {warning}") for warning in result.warnings),
    ]
    return "\n\n".join(filter(None, sections))


def heading(result: ValidationResults) -> str:
    counts = result.confusion().sum(axis=1)
    sizes = listed([f"{size:,} {name!r}" for name, size in counts.items()], 20, str)
    is_named = result.positive is not None
    which = f" The positive class is {result.positive!r}." if is_named else ""
    return f"{result.method} on {counts.sum():,} samples: {sizes}.{which}"


def measure_cells(result: ValidationResults) -> list[list[str]]:
    rows = [["Measure", "Estimate", f"{100 * result.confidence:g}% interval"]]
    for metric, (estimate, low, high) in zip(
        result.summary.index, result.summary.to_numpy(), strict=True
    ):
        rows.append([NAMES[metric], number(estimate), interval(low, high)])
    return rows


def class_cells(result: ValidationResults) -> Cells:
    """Each class against the rest; empty if the positive class's figures say it all."""
    if len(result.classes) == 2 and result.positive is not None:
        return []
    return cells_by_class(result.by_class)


def directions_of(result: ValidationResults) -> str:
    table = result.signature.dropna(subset="kept")
    if table.empty:
        return ""
    kept = table["kept"].astype(bool)
    text = (
        f"{kept.sum():,} of the {len(kept):,} heaviest features keep their direction."
    )
    if turned := table["feature"][~kept].tolist():
        text += f" These do not: {listed(turned, 10, str)}."
    return text


def validation_verdict(result: ValidationResults) -> Verdict:
    auc, auc_low, _ = result.summary.to_numpy()[0]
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
    if not result.checked_overlap:
        sentences.append(
            "The model has no record of its training samples, so nothing checked that "
            "these are new to it."
        )
    if result.in_training:
        sentences.append(
            f"That leaves out the {len(result.in_training):,} sample(s) that overlap "
            "the training set."
        )
    if result.n_withheld:
        sentences.append(f"Another {result.n_withheld:,} sample(s) got no call.")
    sentences += qualifiers(result.warnings)
    if auc_low <= 0.5:
        return Verdict(
            "This cohort does not show that the model works here.", sentences
        )
    if loses_threshold(auc, accuracy, n_classes):
        if result.match.adaptation is None:
            sentences.append(
                "Adapting the model to this cohort (`adapt=True`) may mend that."
            )
        return Verdict(THRESHOLD_LOST, sentences)
    if low <= 1 / n_classes:
        return Verdict(UNCERTAIN, sentences)
    good = "The model tells the classes apart in this cohort."
    return doubted(result.warnings, sentences) or Verdict(good, sentences, True)
