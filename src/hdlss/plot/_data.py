"""Figures of the data themselves: their components, and each feature's evidence."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hdlss._utils.text import display_name, shortened
from hdlss.evaluation import Evaluation
from hdlss.evaluation.measuring._features import SIGNIFICANT
from hdlss.evaluation.wording._assays import assay_titles
from hdlss.plot._axes import BLUE, GREY, ORANGE, axes_or_new, legend, name_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Matplotlib has ten colours.
_MOST_IN_LEGEND = 10
# Points closer than this share of an axis hide each other, so one of them is drawn.
_GRID = 90
_N_NAMED = 4


def components_by_outcome(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The samples' first two principal components, coloured by class or by quartile."""
    return _components(result, "outcome", ax)


def components_by_batch(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The same, coloured by study or batch, before those were aligned."""
    return _components(result, "batch", ax)


def component_points(result: Evaluation, by: str) -> pd.DataFrame:
    """Sorted, to hide the file's order."""
    if by not in result.components:
        raise ValueError(f"This evaluation has no components by {by}.")
    table = result.components[["pc1", "pc2", by]]
    return table.sort_values([by, "pc1", "pc2"], ignore_index=True)


def _components(result: Evaluation, by: str, ax: Axes | None) -> Axes:
    table = component_points(result, by)
    ax = axes_or_new(ax, 4.4, 4.2)
    parts = dict(list(table.groupby(by, sort=False, observed=True)))
    colours = [f"C{number}" for number in range(len(parts))]
    if len(parts) == 2:
        is_turned = by == "outcome" and str(getattr(result, "positive", None)) == next(
            iter(parts)
        )
        colours = [ORANGE, BLUE] if is_turned else [BLUE, ORANGE]
    dots = [
        ax.scatter(part["pc1"], part["pc2"], 12, colour, lw=0, alpha=0.8)
        for part, colour in zip(parts.values(), colours, strict=True)
    ]
    if len(parts) <= _MOST_IN_LEGEND:
        legend(ax, dots, list(map(str, parts)), "above")
    first, second = result.component_shares
    ax.set(xlabel=f"Component 1 ({first:.0%})", ylabel=f"Component 2 ({second:.0%})")
    return ax


def volcano(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Each feature's effect against its p-value. Significant ones are coloured."""
    table = volcano_points(result)
    ax = axes_or_new(ax, 4.8, 4.2)
    heights = -np.log10(np.maximum(table["p_value"], 1e-300))
    is_found = table["fdr"] <= SIGNIFICANT
    colours = np.where(is_found, np.where(table["effect"] > 0, ORANGE, BLUE), GREY)
    for colour in GREY, BLUE, ORANGE:
        rows = colours == colour
        ax.plot(table["effect"][rows], heights[rows], "o", color=colour, ms=2, mew=0)
    named: list[float] = []
    for row in table.index[is_found][: 3 * _N_NAMED]:
        # A name needs a line of its own.
        if len(named) < _N_NAMED and all(
            abs(heights[row] - other) > 0.05 * heights.max() for other in named
        ):
            named.append(heights[row])
            is_up = table["effect"][row] > 0
            ax.annotate(
                shortened(display_name(table["feature"][row]), 18),
                (table["effect"][row], heights[row]),
                (-3 if is_up else 3, 0),
                textcoords="offset points",
                ha="right" if is_up else "left",
                va="center",
                size="x-small",
                parse_math=False,
            )
    units = result.feature_table["unit"].unique()
    unit = units[0] if len(units) == 1 else "each assay's units"
    ax.set_xlabel(textwrap.fill(f"Effect, in {unit}", 48))
    ax.set_ylabel("Minus log10 of the p-value")
    return ax


def volcano_points(result: Evaluation) -> pd.DataFrame:
    """The features that are drawn, best first. The feature table has them all."""
    table = result.feature_table.dropna(subset="p_value")
    if table.empty:
        raise ValueError("This evaluation has no feature table. It needs a numeric X.")
    table = table.sort_values("p_value", kind="stable")[["effect", "p_value", "fdr"]]
    points = np.column_stack([table["effect"], np.log10(table["p_value"] + 1e-300)])
    cells = np.rint(_GRID * points / np.maximum(np.ptp(points, axis=0), 1e-300))
    return table[~pd.DataFrame(cells).duplicated().to_numpy()].reset_index()


def assay_value(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The held-out score of all the assays, of each alone, and without each."""
    table = result.assays
    if table.empty:
        raise ValueError("This evaluation has a single assay.")
    metric = result.words.ranking
    ax = axes_or_new(ax, 5, 1 + 0.3 * len(table))
    rows = np.arange(len(table))
    ax.hlines(rows, table["low"], table["high"], BLUE)
    ax.plot(table[metric], rows, "o", color=BLUE)
    ax.axvline(table[metric].iloc[0], color=BLUE, alpha=0.3)
    chance = result.summary["chance"].xs(metric, level="metric").iloc[0]
    ax.axvline(chance, color=GREY, linestyle=":")
    name_ticks(ax.yaxis, assay_titles(result))
    ax.set(xlabel=result.metrics[metric].title, ylim=(len(table) - 0.5, -0.5))
    return ax


def spectrum_coefficients(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The model's coefficients along the wavelengths, for standardised channels."""
    table = result.coefficients
    if table.empty:
        raise ValueError("This needs an evaluation of a default model on spectra.")
    ax = axes_or_new(ax, 6, 3)
    texts = pd.Series(table.index.astype(str)).str.extract(r"(\d+\.?\d*)\D*$")[0]
    positions = pd.to_numeric(texts).to_numpy(float)
    steps = np.diff(positions)
    has_wavelengths = (steps > 0).all() or (steps < 0).all()
    ax.axhline(0, color=GREY, linestyle=":")
    lines = ax.plot(
        positions if has_wavelengths else np.arange(len(table)), table, lw=0.9
    )
    if len(lines) > 1:
        legend(ax, lines, list(map(str, table.columns)), "above")
    ax.set_xlabel("Wavelength" if has_wavelengths else "Channel")
    ax.set_ylabel("Share of the model's weight")
    return ax
