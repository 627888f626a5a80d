"""Finds axes and labels them. Matplotlib is optional, so only this imports it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hdlss._utils.arrays import Floats
from hdlss._utils.extras import require
from hdlss._utils.text import display_name, shortened

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"
_LONGEST_NAME = 30


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    return new_figure(width, height).add_subplot() if ax is None else ax


def new_figure(width: float, height: float) -> Figure:
    pyplot = require("matplotlib.pyplot", "plot", "hdlss.plot")
    return pyplot.figure(figsize=(width, height), layout="constrained")


def name_ticks(
    axis: Axis,
    names: Iterable[object],
    places: Floats | None = None,
    *,
    slanted: bool = False,
) -> None:
    """Label ticks with users' text, in which ``$`` starts no formula."""
    texts = [shortened(display_name(name), _LONGEST_NAME) for name in names]
    style = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    ticks = np.arange(len(texts)) if places is None else places
    axis.set_ticks(ticks, texts, minor=False, parse_math=False, **style)


def are_crowded(names: Collection[object]) -> bool:
    """Whether, written level under a small plot, they would run into one another."""
    return len(names) * max(len(str(name)) + 2 for name in names) > 26


def legend(
    ax: Axes,
    handles: Sequence[Artist],
    names: Sequence[str],
    loc: Literal["best", "lower left", "lower right", "above"] = "lower right",
) -> None:
    """A legend of users' text. Matplotlib would drop a name that starts with ``_``."""
    place: dict[str, Any] = {"loc": loc}
    if loc == "above":
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "frameon": False}
        place["ncols"] = min(len(names), 1 if are_crowded(names[:2]) else 3)
    blanks = ["name"] * len(names)
    texts = ax.legend(handles, blanks, fontsize="small", **place).get_texts()
    for text, name in zip(texts, names, strict=True):
        text.set(text=shortened(name, 2 * _LONGEST_NAME), parse_math=False)
