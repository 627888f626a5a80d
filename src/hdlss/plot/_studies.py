"""How a model fares in other studies."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hdlss._utils.validation import check_choice
from hdlss.evaluation import Evaluation, Validation
from hdlss.plot._axes import BLUE, GREY, ORANGE, axes_or_new, name_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_WRITTEN = 12


def cohort_forest(
    result: Evaluation,
    metric: str | None = None,
    method: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Each study's ``metric`` and its interval, with and without adaptation."""
    _require_cohorts(result)
    metric = result.headline if metric is None else metric
    known = tuple(name for name in result.metrics if f"{name}_low" in result.cohorts)
    check_choice(metric, "metric", known)
    result.held_out(method)  # refuses an unknown one
    table = result.cohorts.xs(method or result.methods[0])
    names = table.index.unique("cohort")
    ax = axes_or_new(ax, 6.5, 1.6 + 0.45 * len(names))
    marks = []
    labels = []
    for adapted, part in table.groupby("adapted"):
        rows = names.get_indexer(part.index.get_level_values("cohort")) + (
            0.15 if adapted else -0.15
        )
        colour = ORANGE if adapted else BLUE
        ax.hlines(rows, part[f"{metric}_low"], part[f"{metric}_high"], color=colour)
        marks += ax.plot(part[metric], rows, "s" if adapted else "o", color=colour)
        labels.append("Adapted" if adapted else "Each sample alone")
    ax.axvline(
        result.summary["chance"].xs(metric, level="metric").iloc[0],
        color=GREY,
        linestyle=":",
    )
    name_ticks(ax.yaxis, names)
    ax.set_xlabel(
        f"{result.metrics[metric].title}\n({100 * result.confidence:g}% interval; "
        "dotted: chance)"
    )
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.legend(
        marks, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False
    )
    return ax


def transfer_matrix(
    result: Evaluation, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A column of ``result.transfer``: trained on one study, tested on another.

    By default it is the first: the ROC AUC, R squared or the concordance.
    """
    _require_cohorts(result)
    if metric is None:
        metric = result.transfer.columns[0]
    check_choice(metric, "metric", tuple(result.transfer.columns))
    names = result.transfer.index.unique("trained_on")
    scores = (
        result.transfer[metric].unstack().reindex(index=names, columns=names).to_numpy()
    )
    ax = axes_or_new(ax, 4.8, 4.4)
    ax.imshow(
        scores,
        cmap="Blues",
        vmin=result.summary["chance"].xs(metric, level="metric").iloc[0],
        vmax=1,
    )
    name_ticks(ax.xaxis, names, slanted=True)
    name_ticks(ax.yaxis, names)
    ax.set(xlabel="Tested on", ylabel="Trained on")
    for (row, column), score in np.ndenumerate(scores):
        if len(names) <= _MOST_WRITTEN and not np.isnan(score):
            ink = "white" if score > 0.8 else "black"
            ax.text(column, row, f"{score:.2f}", ha="center", va="center", color=ink)
    return ax


def validation_calibration(result: Validation, *, ax: Axes | None = None) -> Axes:
    """The share observed in the cohort, against the probability given."""
    table = result.calibration()
    ax = axes_or_new(ax, 4.4, 4.2)
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.plot(table["predicted"], table["observed"], "o-", color=BLUE)
    ax.vlines(table["predicted"], table["low"], table["high"], color=BLUE, alpha=0.4)
    of = "" if result.positive is None else f" of {result.positive}"
    ax.set_xlabel(f"Predicted probability{of}", parse_math=False)
    ax.set_ylabel("Observed share")
    return ax


def _require_cohorts(result: Evaluation) -> None:
    if not result.n_cohorts:
        raise ValueError("This evaluation has no studies; pass cohorts to evaluate.")
