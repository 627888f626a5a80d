"""A validation in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.outcomes.grades import Grades
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.outcomes.survival import Survival
from hdlss._utils.text import aligned, counted, display_name, listed, printable
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._formats import (
    IN_UNITS,
    in_units,
    interval,
    number,
    wrapped,
)
from hdlss.evaluation.wording._kinds import wording_of
from hdlss.evaluation.wording._published import published_cells, published_verdict
from hdlss.evaluation.wording._tables import (
    CLINICAL,
    Cells,
    with_interval,
)
from hdlss.evaluation.wording._verdict import (
    WITHIN_SETS,
    Verdict,
    qualifiers,
)

_METRICS = Grades.metrics | Numbers.metrics | Survival.metrics
NAMES = {name: metric.title for name, metric in _METRICS.items()} | CLINICAL
NAMES["calibration_intercept"] = "Calibration intercept"
_MAIN_MEASURES = (
    *("roc_auc", "balanced_accuracy", "sensitivity", "specificity"),
    *("r2", "concordance", "auc"),
)


def describe_validation(result: ValidationResults) -> str:
    wording = wording_of(result)
    sections = [
        f"{wording.validation_heading(result)}\n{aligned(measure_cells(result))}",
        aligned(wording.group_cells(result)),
        wrapped(str(validation_verdict(result))),
        *wording.validation_details(result),
        wrapped(published_verdict(result)),
        aligned(published_cells(result)),
        "\n".join(map(wrapped, result.match.describe())),
        wrapped(directions_of(result)),
        *(wrapped(f"Warning: {warning}") for warning in result.warnings),
        *(wrapped(f"Note: {note}") for note in result.notes),
    ]
    return "\n\n".join(filter(None, sections))


def describe_cohorts(results: Mapping[str, ValidationResults]) -> str:
    each = [
        f"{printable(name)}: {describe_validation(validation)}"
        for name, validation in results.items()
    ]
    return "\n\n".join([*each, f"Cohort by cohort:\n{aligned(cohort_cells(results))}"])


def cohort_cells(results: Mapping[str, ValidationResults]) -> Cells:
    """Each cohort's main measures."""
    tables = [validation.summary for validation in results.values()]
    metrics = [m for m in _MAIN_MEASURES if any(m in table.index for table in tables)]
    rows = [["Cohort", "Samples", *(NAMES[metric] for metric in metrics)]]
    for name, validation in results.items():
        ends = validation.summary.reindex(metrics).to_numpy()[:, :3]
        cells = [with_interval(*row) for row in ends]
        rows.append([name, f"{len(validation.predictions):,}", *cells])
    return rows


def cohorts_verdict(results: Mapping[str, ValidationResults]) -> Verdict:
    verdicts = {
        name: validation_verdict(validation) for name, validation in results.items()
    }
    n_good = sum(verdict.is_positive for verdict in verdicts.values())
    return Verdict(
        f"The model is shown to work in {n_good} of {len(results)} cohorts.",
        [f"{name}: {verdict.headline}" for name, verdict in verdicts.items()],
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


def measure_cells(result: ValidationResults) -> list[list[str]]:
    rows = [["Measure", "Estimate", f"{100 * result.confidence:g}% interval"]]
    for metric, (estimate, low, high) in zip(
        result.summary.index, result.summary.to_numpy()[:, :3], strict=True
    ):
        shown = in_units(estimate) if metric in IN_UNITS else number(estimate)
        rows.append([NAMES[metric], shown, interval(low, high, metric)])
    return rows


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
        ("reversed", "Reversed"),
        ("unclear", "Unclear"),
    ):
        names = list(map(display_name, table["feature"][verdicts == verdict]))
        if names:
            text += f" {words}: {listed(names, 10, str)}."
    return text


def validation_verdict(result: ValidationResults) -> Verdict:
    return wording_of(result).validation_verdict(result, _provisos(result))


def _provisos(result: ValidationResults) -> list[str]:
    sentences = list(filter(None, [against_covariates(result)]))
    if result.n_sets:
        sentences.append(WITHIN_SETS)
    if "training-overlap" in result.overruled:
        sentences.append("Nothing checked that these samples are new to the model.")
    elif not result.checked_overlap:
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
    return sentences + qualifiers(result.findings)
