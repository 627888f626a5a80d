"""Finds axes to draw on. Matplotlib is optional, so it is imported only here."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE = "#0072b2", "#d55e00"


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    return new_figure(width, height).add_subplot() if ax is None else ax


def new_figure(width: float, height: float) -> Figure:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "hdlss.plot needs Matplotlib: pip install matplotlib, or install hdlss "
            "with its [plot] extra."
        ) from error
    return pyplot.figure(figsize=(width, height), layout="constrained")
