"""Finds axes to draw on. Matplotlib is optional, so it is imported only here."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, ORANGE = "#0072b2", "#d55e00"


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "hdlss.plot needs Matplotlib: pip install matplotlib, or install hdlss "
            "with its [plot] extra."
        ) from error
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
