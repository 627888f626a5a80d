"""The short list of features that an evaluation found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hdlss._utils.arrays import Indices
from hdlss._utils.validation import check_count
from hdlss.evaluation import Evaluation
from hdlss.plot._axes import BLUE, GREY, ORANGE, axes_or_new, name_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LETTERS_ACROSS = 30
_SORTED_BY = {
    "number": "Samples, from the lowest outcome to the highest",
    "survival": "Events from early to late, and then the censored",
}


def signature_heatmap(
    result: Evaluation, *, n_features: int = 40, ax: Axes | None = None
) -> Axes:
    """The squashed values of the first ``n_features``, with samples sorted by outcome.

    The features were chosen on these samples, so noise would show a pattern too.
    """
    _require_signature(result)
    check_count(n_features, "n_features")
    table = result.signature.head(n_features)
    table = table.sort_values([name for name in ("class", "effect") if name in table])
    samples = heat_map_order(result)
    values = result.signature_values.to_numpy()[samples][:, table.index].T
    ax = axes_or_new(ax, 7, 1.2 + 0.19 * len(table))
    image = ax.imshow(
        values, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none"
    )
    ax.set_facecolor(GREY)
    ax.figure.colorbar(image, ax=ax, label="Standardised value", extend="both")
    name_ticks(ax.yaxis, table["feature"])
    if result.outcome != "class":
        ax.set(xticks=[], xlabel=_SORTED_BY[result.outcome])
        return ax
    classes = result.confusion().index
    counts = result.labels.value_counts().reindex(classes).to_numpy()
    ends = counts.cumsum() - 0.5
    ax.vlines(ends[:-1], -0.5, len(table) - 0.5, color="black")
    # A small class leaves its name little room.
    longest = max(len(str(name)) + 2 for name in classes)
    room = (counts[1:] + counts[:-1]).min() / 2 / counts.sum()
    name_ticks(ax.xaxis, classes, ends - counts / 2)
    ax.tick_params("x", labelrotation=90 if longest > _LETTERS_ACROSS * room else 0)
    return ax


def heat_map_order(result: Evaluation) -> Indices:
    """Order the samples by outcome and then by value, which hides the file's order."""
    signs = np.sign(result.signature["effect"].to_numpy())
    scores = np.nan_to_num(result.signature_values.to_numpy()) @ signs
    if result.outcome == "class":
        return np.lexsort((scores, result.confusion().index.get_indexer(result.labels)))
    if result.outcome == "number":
        return np.lexsort((scores, result.labels))
    return np.lexsort((scores, result.labels["time"], ~result.labels["event"]))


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
