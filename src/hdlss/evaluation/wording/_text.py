"""An evaluation as text for a terminal."""

import textwrap
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from hdlss._utils.text import aligned, display_name, listed, printable, printable_lines
from hdlss.evaluation._questions import COVARIATES_ALONE
from hdlss.evaluation.measuring._across import Studies
from hdlss.evaluation.measuring._assays import AssayValue
from hdlss.evaluation.measuring._by_study import StudyScores
from hdlss.evaluation.measuring._calls import Calls
from hdlss.evaluation.measuring._clinical import Clinical
from hdlss.evaluation.measuring._confounders import Confounders
from hdlss.evaluation.measuring._curves import Curves
from hdlss.evaluation.measuring._errors import Intervals
from hdlss.evaluation.measuring._features import Features
from hdlss.evaluation.measuring._layout import Layout
from hdlss.evaluation.measuring._relatives import Relatives
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._scores import (
    AddedValue,
    FeatureGroups,
    LearningCurve,
    Permutations,
    Scores,
    Setup,
)
from hdlss.evaluation.measuring._signature import Signature
from hdlss.evaluation.wording._assays import assay_cells, assay_verdict
from hdlss.evaluation.wording._features import (
    effect,
    effect_units,
    enrichment_cells,
    features_found,
    probability,
    sets_found,
)
from hdlss.evaluation.wording._one_score import (
    coverage_of,
    horizon_of,
    risk_group_cells,
    study_score_cells,
)
from hdlss.evaluation.wording._tables import (
    Cells,
    added_value_cells,
    clinical_cells,
    clinical_heading,
    comparison_cells,
    confounder_cells,
)
from hdlss.evaluation.wording._verdict import added_value, learning, signature, verdict
from hdlss.preprocessing.normalizing._kinds import by_assay

_WIDTH = 88
IN_UNITS = ("mae", "rmse")
_FEATURES_SHOWN = 10


def describe(result: Results) -> str:
    """Each section's paragraphs and tables, and then the warnings."""
    parts = [part(result) for own in result.sections for part in _PARTS[type(own)]]
    parts += [wrapped(f"Warning: {warning}") for warning in result.warnings]
    parts += [wrapped(f"Note: {note}") for note in result.notes]
    return printable_lines("\n\n".join(filter(None, parts)))


def design_of(result: Results) -> str:
    if result.n_cohorts:
        return f"{result.n_cohorts} studies, each left out in turn"
    grouped = f"folds of {result.n_groups:,} whole groups"
    kind = grouped if result.n_groups else "stratified folds"
    return f"{result.n_repeats} x {result.n_folds} {kind}"


def normalization_of(result: Results) -> str:
    others = [
        name
        for name in result.methods
        if name not in [*result.normalized_methods, COVARIATES_ALONE]
    ]
    text = by_assay(result.normalizations)
    if not (others and any(own.kind for own in result.normalizations.values())):
        return text
    if not result.normalized_methods:
        kinds = [own.kind for own in result.normalizations.values() if own.kind]
        return (
            f"The samples are {listed(kinds, show=str)}. They were normalised for the "
            f"features' own tests, and not for {listed(others, show=str)}."
        )
    return f"{text} That is not done for {listed(others, show=str)}."


def feature_of(row: dict[Hashable, Any]) -> str:
    """A signature's feature, with its assay unless the name shows that."""
    name, assay = display_name(row["feature"]), row.get("assay")
    return name if not assay or name.startswith(f"{assay}:") else f"{name} ({assay})"


def direction_of(row: dict[Hashable, Any]) -> str:
    """Of a feature in the signature."""
    if row.get("reference"):
        return "reference"
    if row["direction"] is None:
        return "not recorded"
    return (
        f"{row['direction']} in {row['class']}" if "class" in row else row["direction"]
    )


def number(value: float) -> str:
    if np.isnan(value):
        return "-"
    return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"


def in_units(value: float) -> str:
    """An error is in the outcome's units, which may be of any size."""
    return f"{value:.3g}" if abs(value) < 100 else number(value)


def score_cells(result: Results) -> Cells:
    """The summary as rows of text, from the header to the chance levels."""
    names = [*result.methods, "Chance"]
    columns, level = [["Method", *names]], f"{100 * result.confidence:g}% interval"
    for metric, own in result.metrics.items():
        scores = result.summary.xs(metric, level="metric")
        figures = [*scores["estimate"], scores["chance"].iloc[0]]
        columns.append(
            [own.title, *map(in_units if metric in IN_UNITS else number, figures)]
        )
        if len(columns) == 2 or metric in ("roc_auc", "weighted_kappa", "auc", "rmse"):
            ends = [
                interval(a, b, metric) for a, b in scores[["low", "high"]].to_numpy()
            ]
            columns.append([level if len(columns) == 2 else "Interval", *ends, ""])
    return list(map(list, zip(*columns, strict=True)))


def interval(low: float, high: float, metric: str = "") -> str:
    if metric in IN_UNITS:
        return f"{in_units(low)} to {in_units(high)}"
    return "-" if np.isnan(low) else f"{low:.2f} to {high:.2f}"


def _scores(result: Results) -> str:
    title = f"Held-out scores over {design_of(result)}:"
    return f"{title}\n{aligned(score_cells(result))}"


def study_cells(result: Results) -> Cells:
    """The first method's row for each study, from the header to the mean."""
    if result.outcome != "class":
        return study_score_cells(result)
    table = result.cohorts.xs(result.methods[0])
    alone = table.xs(False, level="adapted")
    adapted = table[table.index.get_level_values("adapted")].droplevel("adapted")
    measures = ["balanced_accuracy", "log_loss"]
    scores = pd.concat([alone[["roc_auc", *measures]], adapted[measures]], axis=1)
    header = ["Study", "Samples", "ROC AUC", "Balanced accuracy", "Log loss"]
    rows = [
        [str(name), f"{size:,}", *map(number, own)]
        for name, size, own in zip(
            alone.index, alone["n"], scores.to_numpy(), strict=True
        )
    ]
    mean = ["Mean", "", *map(number, scores.mean())]
    return [[*header, "Adapted", "Log loss"], *rows, mean]


def _studies(result: Results) -> str:
    if not result.n_cohorts:
        return ""
    return f"{result.methods[0]} on each study:\n{aligned(study_cells(result))}"


def _titled(title: str, cells: Cells) -> str:
    return f"{title}\n{aligned(cells)}" if cells else ""


def _permutation(result: Results) -> str:
    return "\n".join(
        f"{method}: p = {row['pvalue']:.2g} over {len(result.null_scores):,} "
        f"permutations, which average {row['null_mean']:.3f}."
        for method, row in result.permutation.iterrows()
    )


def _signature(result: Results) -> str:
    size = len(result.signature)
    if not size:
        return ""
    rows = [["Feature", "Direction", "Effect", "FDR", "Chosen in", "Substitutes"]] + [
        [
            feature_of(r),
            direction_of(r),
            effect(r["effect"]),
            probability(r["fdr"]),
            f"{r['frequency']:.0%}",
            listed(r["substitutes"], show=display_name),
        ]
        for r in result.signature.head(_FEATURES_SHOWN).to_dict("records")
    ]
    cut = f" The first {_FEATURES_SHOWN}:" if size > _FEATURES_SHOWN else ""
    return _titled(wrapped(f"{signature(result)} {effect_units(result)}{cut}"), rows)


def _misclassified(result: Results) -> str:
    first = result.methods[0]
    wrong = result.misclassified
    samples = wrong["sample"][wrong["method"] == first].tolist()
    if not samples:
        return ""
    return wrapped(f"Always misclassified by {first}: {listed(samples, 10, str)}.")


def wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH)


_PARTS: dict[type, list[Callable[[Results], str]]] = {
    Setup: [_scores, lambda r: wrapped(normalization_of(r))],
    Studies: [_studies],
    StudyScores: [_studies],
    Intervals: [lambda r: wrapped(coverage_of(r.intervals))],
    Curves: [
        lambda r: _titled(
            horizon_of(r.horizon), risk_group_cells(r.risk_groups, r.horizon)
        )
    ],
    Scores: [
        lambda r: wrapped(str(verdict(r))),
        lambda r: _titled(f"{r.methods[0]}, less the others:", comparison_cells(r)),
    ],
    Relatives: [],
    Permutations: [_permutation],
    AddedValue: [lambda r: _titled(wrapped(added_value(r)), added_value_cells(r))],
    AssayValue: [lambda r: _titled(wrapped(assay_verdict(r)), assay_cells(r))],
    Clinical: [
        lambda r: _titled(f"{clinical_heading(r)}:", clinical_cells(r)),
        lambda r: wrapped(r.terms),
    ],
    Confounders: [lambda r: _titled("Possible confounders:", confounder_cells(r))],
    Features: [
        lambda r: wrapped(features_found(r)),
        lambda r: _titled(sets_found(r), enrichment_cells(r)) or sets_found(r),
    ],
    Layout: [],
    Signature: [_signature],
    FeatureGroups: [],
    LearningCurve: [lambda r: wrapped(learning(r))],
    Calls: [_misclassified],
}
