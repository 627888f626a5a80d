"""How a figure, an interval and a paragraph are written."""

import textwrap

import numpy as np

from hdlss._utils.text import printable

_WIDTH = 88
IN_UNITS = ("mae", "rmse")


def number(value: float) -> str:
    if np.isnan(value):
        return "-"
    return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"


def in_units(value: float) -> str:
    """An error is in the outcome's units, which may be of any size."""
    return f"{value:.3g}" if abs(value) < 100 else number(value)


def interval(low: float, high: float, metric: str = "") -> str:
    if metric in IN_UNITS:
        return f"{in_units(low)} to {in_units(high)}"
    return "-" if np.isnan(low) else f"{low:.2f} to {high:.2f}"


def wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH)
