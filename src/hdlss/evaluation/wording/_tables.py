"""The tables that a reviewer asks for, as rows of text under a header."""

import numpy as np
import pandas as pd

from hdlss.evaluation.measuring._findings import Findings
from hdlss.evaluation.measuring._metrics import METRICS

Cells = list[list[str]]

_CLINICAL = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "calibration_slope": "Calibration slope",
}
_MOST_SUSPECTS = 8


def with_interval(estimate: float, low: float, high: float, sign: str = "") -> str:
    if np.isnan(estimate):
        return "-"
    return f"{estimate:{sign}.2f} ({low:{sign}.2f} to {high:{sign}.2f})"


def comparison_cells(result: Findings) -> Cells:
    """The first method less each other one; empty if it is alone."""
    first, rows = result.methods[0], []
    for other in result.methods[1:]:
        cells = [other]
        for table in result.comparisons, result.auc_comparisons:
            pair = table[(table["method"] == first) & (table["against"] == other)]
            found = pair[["difference", "low", "high", "adjusted_pvalue"]].to_numpy()
            cells += (
                [
                    with_interval(found[0, 0], found[0, 1], found[0, 2], "+"),
                    f"{found[0, 3]:.2g}",
                ]
                if len(found)
                else ["-", "-"]
            )
        rows.append(cells)
    header = ["Against", "Balanced accuracy", "Adjusted p", "ROC AUC", "Adjusted p"]
    return [header, *rows] if rows else []


def added_value_cells(result: Findings) -> Cells:
    rows = [
        [METRICS[str(metric)], with_interval(estimate, low, high, "+"), f"{pvalue:.2g}"]
        for metric, estimate, low, high, pvalue in result.added_value.itertuples()
    ]
    return [["Measure", "Change from adding the features", "p"], *rows] if rows else []


def clinical_heading(result: Findings) -> str:
    if result.prevalence is None:
        return (
            "Each class against the rest, at its share of these samples (--positive "
            "picks one)"
        )
    return (
        f"With {result.positive!r} as positive (--positive), at a prevalence of "
        f"{100 * result.prevalence:.3g}%"
    )


def _clinical_column(table: pd.DataFrame) -> list[str]:
    return [with_interval(*ends) for ends in table.reindex(list(_CLINICAL)).to_numpy()]


def cells_by_class(measures: pd.DataFrame) -> Cells:
    """A row for each class, from a table that is indexed by class and metric."""
    header = ["Class", "Sensitivity", "Specificity", "PPV", "NPV", "Calibration slope"]
    return [header] + [
        [str(label), *_clinical_column(table.droplevel("class"))]
        for label, table in measures.groupby(level="class", sort=False)
    ]


def clinical_cells(result: Findings) -> Cells:
    if result.positive is None:
        return cells_by_class(result.clinical)
    columns = [
        ["Measure", *_CLINICAL.values()],
        [
            "The method's own calls",
            *_clinical_column(result.clinical.droplevel("class")),
        ],
    ]
    if result.requirement is not None:
        measure, level = result.requirement
        columns.append(
            [
                f"Threshold for {100 * level:g}% {measure}",
                *_clinical_column(result.at_threshold),
            ]
        )
    return list(map(list, zip(*columns, strict=True)))


def confounder_cells(result: Findings) -> Cells:
    """Of the columns that follow the class."""
    suspects = result.confounders[result.confounders["follows"]].head(_MOST_SUSPECTS)
    rows = [
        [
            str(name),
            f"{row['strength']:.2f}",
            f"{row['adjusted_pvalue']:.2g}",
            with_interval(row["balanced_accuracy"], row["low"], row["high"]),
        ]
        for name, row in suspects.iterrows()
    ]
    header = [
        "Follows the class",
        "Cramer's V",
        "Adjusted p",
        "Accuracy within its levels",
    ]
    return [header, *rows] if rows else []
