"""The short list of features that an evaluation found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hdlss._utils.validation import check_count
from hdlss.evaluation import Evaluation
from hdlss.plot._axes import BLUE, GREY, ORANGE, axes_or_new, legend, name_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In a journal's column, beside the colour bar; the features' names take some.
_LETTERS_ACROSS = 40
# A marker's values are rounded to this many standard deviations, about a dot's width.
# An exact one would let whoever knows a patient's value look up the class.
_STEP = 0.2
_SORTED_BY = {
    "number": "Samples, by rising outcome",
    "survival": "Events by time, then the censored",
}


def signature_heatmap(
    result: Evaluation, *, n_features: int = 40, ax: Axes | None = None
) -> Axes:
    """The scaled values of the first ``n_features``, with samples sorted by outcome.

    Each column is the mean of three subjects or more, so that it shows no one's own
    profile. The features were chosen on these samples, so noise would show a pattern
    too.
    """
    _require_signature(result)
    check_count(n_features, "n_features")
    table = result.signature.head(n_features)
    table = table.sort_values([name for name in ("class", "effect") if name in table])
    means = result.signature_means()
    values = means.to_numpy()[:, table.index].T
    ax = axes_or_new(ax, 7, 1.2 + 0.19 * len(table))
    image = ax.imshow(
        values, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none"
    )
    ax.set_facecolor(GREY)
    ax.figure.colorbar(
        image, ax=ax, label="Standardised value", extend="both", aspect=40
    )
    name_ticks(ax.yaxis, table["feature"])
    ax.tick_params("y", labelsize="small", length=0)
    bar = ax.inset_axes((0, 1.01, 1, 0.035))
    bar.set(xticks=[], yticks=[0], yticklabels=["Outcome"])
    bar.tick_params("y", labelsize="small", length=0)
    bar.spines[:].set_visible(False)
    if result.outcome != "class":
        bar.imshow([result.signature_outcomes()], aspect="auto", interpolation="none")
        ax.set(xticks=[], xlabel=_SORTED_BY[result.outcome])
        return ax
    classes = result.confusion().index
    counts = (
        means.index.get_level_values("label").value_counts().reindex(classes).to_numpy()
    )
    ends = counts.cumsum() - 0.5
    colours = [_colour_of(result, place, label) for place, label in enumerate(classes)]
    bar.barh(0, counts, 1, ends - counts, color=colours)
    bar.set(xlim=(-0.5, ends[-1]), ylim=(-0.5, 0.5))
    ax.vlines(ends[:-1], -0.5, len(table) - 0.5, color="black")
    # A small class leaves its name little room.
    longest = max(len(str(name)) + 2 for name in classes)
    room = (counts[1:] + counts[:-1]).min() / 2 / counts.sum()
    across = _LETTERS_ACROSS - max(
        len(tick.get_text()) for tick in ax.get_yticklabels()
    )
    name_ticks(ax.xaxis, classes, ends - counts / 2)
    ax.tick_params("x", labelrotation=90 if longest > across * room else 0)
    return ax


def _colour_of(result: Evaluation, place: int, label: object) -> str:
    if len(result.classes) != 2:
        return f"C{place}"
    is_case = place if result.positive is None else label == result.positive
    return ORANGE if is_case else BLUE


def marker_boxes(
    result: Evaluation, *, n_features: int = 8, ax: Axes | None = None
) -> Axes:
    """Box plots of the signature's first ``n_features`` markers, class by class.

    Each dot is a sample, rounded to a fifth of a standard deviation. The markers were
    chosen on these samples, so their differences will be smaller in a new study.
    """
    table = marker_values(result, n_features)
    markers = table["feature"].unique()
    classes = result.confusion().index
    ax = axes_or_new(ax, 5, 1.2 + 0.22 * len(markers) * len(classes))
    ax.use_sticky_edges = False
    width = 0.8 / len(classes)
    rng = np.random.default_rng(0)
    boxes = []
    for place, label in enumerate(classes):
        colour = _colour_of(result, place, label)
        rows = np.arange(len(markers)) - 0.4 + (place + 0.5) * width
        of_class = table[table["label"] == label]
        for row, marker in zip(rows, markers, strict=True):
            values = of_class["value"][of_class["feature"] == marker].to_numpy()
            if not len(values):
                continue
            first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
            # Tukey's whiskers reach the last value within 1.5 boxes.
            near = np.abs(values - (first + third) / 2) <= 2 * (third - first)
            ax.hlines(row, values[near].min(), values[near].max(), colour, lw=0.8)
            ax.barh(row, third - first, 0.8 * width, first, fc=(colour, 0.3), ec=colour)
            ax.vlines(median, row - 0.4 * width, row + 0.4 * width, "black")
            jitter = rng.uniform(-0.3, 0.3, len(values)) * width
            ax.scatter(values, row + jitter, 3, colour, lw=0, alpha=0.7)
        boxes += ax.plot([], [], "s", color=colour)
    name_ticks(ax.yaxis, markers)
    ax.tick_params("y", labelsize="small")
    ax.set(xlabel="Standardised value", ylim=(len(markers) - 0.5, -0.5))
    legend(ax, boxes, list(map(str, classes)), "above")
    return ax


def marker_values(result: Evaluation, n_features: int = 8) -> pd.DataFrame:
    """Each ``feature``, ``label`` and rounded ``value``; sorted, to unlink features."""
    _require_signature(result)
    check_count(n_features, "n_features")
    if result.outcome != "class":
        raise ValueError("This plot needs a result whose outcome is 'class'.")
    markers = np.flatnonzero(~result.signature["reference"])[:n_features]
    n_steps = np.round(result.signature_values.to_numpy(float) / _STEP)
    # Adding zero turns -0.0 into 0.0.
    values = np.round(_STEP * n_steps, 1) + 0.0
    tables = [
        pd.DataFrame(
            {
                "feature": [result.signature["feature"][place]] * result.n_samples,
                "label": result.labels.to_numpy(),
                "value": values[:, place],
            }
        ).sort_values(["label", "value"])
        for place in markers
    ]
    return pd.concat(tables).dropna(subset="value").reset_index(drop=True)


def size_curve(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The held-out headline score, and stability, against the signature's size."""
    _require_signature(result)
    curve = result.size_curve
    ax = axes_or_new(ax, 5.5, 3.8)
    ax.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.15)
    ax.plot(
        curve[result.headline],
        "o-",
        color=BLUE,
        label=result.metrics[result.headline].title,
    )
    ax.plot(curve["stability"], "s--", color=ORANGE, label="Stability")
    ax.axhline(result.chance, color=GREY, linestyle=":", label="Chance")
    ax.set(xscale="log", xlabel="Features in the signature")
    ax.set_ylim(min(curve[result.headline].min(), 0) - 0.03, 1.03)
    ticks: list[int] = []
    for size in curve.index:
        if not ticks or size >= 1.9 * ticks[-1]:
            ticks.append(size)
    ax.set_xticks(ticks, map(str, ticks), size="small")
    if result.panel is not None:
        ax.axvline(result.panel.size, color=BLUE, alpha=0.4, label="Recommended")
    ax.minorticks_off()
    ax.legend(fontsize="small")
    return ax


def _require_signature(result: Evaluation) -> None:
    if result.signature.empty:
        raise ValueError(
            "This evaluation has no signature. It needs a numeric X and a "
            "signature_size."
        )
