"""An evaluation as text for a terminal."""

import textwrap
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from hdlss._utils.text import aligned, listed, printable, printable_lines
from hdlss.evaluation._questions import COVARIATES_ALONE
from hdlss.evaluation.measuring._findings import Findings
from hdlss.evaluation.wording._tables import (
    Cells,
    added_value_cells,
    clinical_cells,
    clinical_heading,
    comparison_cells,
    confounder_cells,
)
from hdlss.evaluation.wording._verdict import added_value, learning, signature, verdict

_WIDTH = 88
_FEATURES_SHOWN = 10


def describe(result: Findings) -> str:
    sections = [
        _scores(result),
        wrapped(normalization_of(result)),
        _studies(result),
        wrapped(str(verdict(result))),
        _titled(f"{result.methods[0]}, less the others:", comparison_cells(result)),
        _permutation(result),
        _titled(wrapped(added_value(result)), added_value_cells(result)),
        _titled(f"{clinical_heading(result)}:", clinical_cells(result)),
        _titled("Possible confounders:", confounder_cells(result)),
        _signature(result),
        wrapped(learning(result)),
        _misclassified(result),
        *(wrapped(f"Warning: {warning}") for warning in result.warnings),
    ]
    return printable_lines("\n\n".join(filter(None, sections)))


def design_of(result: Findings) -> str:
    if result.n_cohorts:
        return f"{result.n_cohorts} studies, each left out in turn"
    kind = (
        f"folds of {result.n_groups:,} whole groups"
        if result.n_groups
        else "stratified folds"
    )
    return f"{result.n_repeats} x {result.n_folds} {kind}"


def normalization_of(result: Findings) -> str:
    others = [
        name
        for name in result.methods
        if name not in [*result.normalized_methods, COVARIATES_ALONE]
    ]
    if result.normalization.kind is None or not others:
        return str(result.normalization)
    return f"{result.normalization} That is not done for {listed(others, show=str)}."


def direction_of(row: dict[Hashable, Any]) -> str:
    """Of a feature in the signature."""
    return "reference" if row["reference"] else f"{row['direction']} in {row['class']}"


def number(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.3f}"


def score_cells(result: Findings) -> list[list[str]]:
    """The summary as rows of text, from the header to the chance levels."""
    level = f"{100 * result.confidence:g}% interval"
    rows = [
        [
            "Method",
            "Balanced accuracy",
            level,
            "Accuracy",
            "MCC",
            "ROC AUC",
            "Interval",
            "Log loss",
        ]
    ]
    for method in result.methods:
        scores = result.summary.xs(method)
        accuracy, *middle, loss = map(number, scores["estimate"])
        ends = [
            "-" if np.isnan(low) else f"{low:.2f} to {high:.2f}"
            for low, high in scores[["low", "high"]].to_numpy()[[0, 3]]
        ]
        rows.append([method, accuracy, ends[0], *middle, ends[1], loss])
    accuracy, *middle, loss = map(number, scores["chance"])
    return [*rows, ["Chance", accuracy, "", *middle, "", loss]]


def _scores(result: Findings) -> str:
    title = f"Held-out scores over {design_of(result)}:"
    return f"{title}\n{aligned(score_cells(result))}"


def study_cells(result: Findings) -> list[list[str]]:
    """The first method's row for each study, from the header to the mean."""
    table = result.cohorts.xs(result.methods[0])
    measures = ["roc_auc", "balanced_accuracy", "log_loss"]
    found = pd.DataFrame(table[measures].unstack("adapted")).reindex(
        table.index.unique("cohort")
    )
    found = found.reindex(
        columns=[
            (measures[0], False),
            *((m, a) for a in (False, True) for m in measures[1:]),
        ]
    )
    sizes = table["n"].groupby("cohort", sort=False).first().tolist()
    rows = [
        [
            "Study",
            "Samples",
            "ROC AUC",
            "Balanced accuracy",
            "Log loss",
            "Adapted",
            "Log loss",
        ]
    ]
    for name, size, scores in zip(found.index, sizes, found.to_numpy(), strict=True):
        rows.append([str(name), f"{size:,}", *map(number, scores)])
    return [*rows, ["Mean", "", *map(number, found.mean())]]


def _studies(result: Findings) -> str:
    if not result.n_cohorts:
        return ""
    return f"{result.methods[0]} on each study:\n{aligned(study_cells(result))}"


def _titled(title: str, cells: Cells) -> str:
    return f"{title}\n{aligned(cells)}" if cells else ""


def _permutation(result: Findings) -> str:
    return "\n".join(
        f"{method}: p = {row['pvalue']:.2g} over {len(result.null_scores):,} "
        f"permutations, which average {row['null_mean']:.3f}."
        for method, row in result.permutation.iterrows()
    )


def _signature(result: Findings) -> str:
    size = len(result.signature)
    if not size:
        return ""
    rows = [["Feature", "Direction", "Effect", "FDR", "Chosen in", "Substitutes"]] + [
        [
            str(r["feature"]),
            direction_of(r),
            f"{r['effect']:+.2f}",
            number(r["fdr"]),
            f"{r['frequency']:.0%}",
            listed(r["substitutes"], show=str),
        ]
        for r in result.signature.head(_FEATURES_SHOWN).to_dict("records")
    ]
    cut = f" The first {_FEATURES_SHOWN}:" if size > _FEATURES_SHOWN else ""
    return _titled(wrapped(signature(result) + cut), rows)


def _misclassified(result: Findings) -> str:
    first = result.methods[0]
    wrong = result.misclassified
    samples = wrong["sample"][wrong["method"] == first].tolist()
    if not samples:
        return ""
    return wrapped(f"Always misclassified by {first}: {listed(samples, 10, str)}.")


def wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH)
