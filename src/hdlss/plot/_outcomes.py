"""How the predictions of a number, or of survival, bore out."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hdlss._core.outcomes.survival import RISK_GROUPS
from hdlss._utils.extras import require
from hdlss._utils.text import shortened
from hdlss.evaluation import Evaluation, Validation
from hdlss.evaluation.wording._tables import with_interval
from hdlss.plot._axes import BLUE, GREY, ORANGE, axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A journal's column has room for the numbers at risk at this many times.
_MOST_TICKS = 6
_COLOURS = dict(zip(RISK_GROUPS, (BLUE, GREY, ORANGE), strict=True))


def predicted_against_observed(
    result: Evaluation | Validation, *, ax: Axes | None = None
) -> Axes:
    """Each sample's number and its held-out prediction, with the 90% interval."""
    _require(result, "number")
    table, ax = number_points(result), axes_or_new(ax, 4.4, 4.2)
    ax.axline((table["observed"].mean(),) * 2, slope=1, color=GREY, linestyle=":")
    ax.vlines(table["observed"], table["low"], table["high"], color=BLUE, alpha=0.12)
    ax.scatter(table["observed"], table["predicted"], 12, BLUE)
    ax.set(xlabel="Observed", ylabel="Predicted")
    return ax


def residuals(result: Evaluation | Validation, *, ax: Axes | None = None) -> Axes:
    """Each sample's observed value less its held-out prediction, against that."""
    _require(result, "number")
    table = residual_points(result)
    ax = axes_or_new(ax, 4.4, 4.2)
    ax.axhline(0, color=GREY, linestyle=":")
    ax.scatter(table["predicted"], table["residual"], 12, BLUE)
    ax.set(xlabel="Predicted", ylabel="Observed less predicted")
    return ax


def residual_points(result: Evaluation | Validation) -> pd.DataFrame:
    points = number_points(result)
    return points[["predicted"]].assign(
        residual=points["observed"] - points["predicted"]
    )


_DASHES = {"low": "-", "middle": ":", "high": "--"}


def number_points(result: Evaluation | Validation) -> pd.DataFrame:
    """The first method's means over the repeats, sorted to hide the file's order."""
    table = result.predictions[["label", "prediction", "low", "high"]].to_numpy(float)
    if isinstance(result, Evaluation):
        shape = len(result.methods), result.n_repeats, result.n_samples, -1
        table = table.reshape(shape)[0].mean(axis=0)
    points = pd.DataFrame(table, columns=["observed", "predicted", "low", "high"])
    return points.sort_values(["observed", "predicted"], ignore_index=True)


def risk_group_curves(
    result: Evaluation | Validation, *, ax: Axes | None = None
) -> Axes:
    """The Kaplan-Meier curve of each risk group, with the numbers at risk.

    A mark on a curve is a censored sample.
    """
    _require(result, "survival")
    ax, table = axes_or_new(ax, 6, 4.8), result.risk_groups
    longest = table["time"][table["at_risk"] > 0].max()
    locator = require("matplotlib.ticker", "plot", "A plot").MaxNLocator
    ticks = locator(_MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(0, longest)
    ticks = ticks[ticks <= longest]
    for line, (name, curve) in enumerate(table.groupby("risk_group", sort=False)):
        colour, curve = _COLOURS[str(name)], curve[curve["at_risk"] > 0]
        ax.step(
            np.append(0, curve["time"]),
            np.append(1, curve["survival"]),
            where="post",
            color=colour,
            linestyle=_DASHES[str(name)],
            label=f"{name!s} risk",
        )
        ends = curve["low"], curve["high"]
        ax.fill_between(
            curve["time"], *ends, step="post", color=colour, alpha=0.12, lw=0
        )
        censored = curve[curve["censored"] > 0]
        ax.plot(censored["time"], censored["survival"], "|", color=colour, mew=0.8)
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
        for time, count in zip(ticks, at_risk, strict=True):
            _below(ax, f"{count:,}", time, line + 1, colour, "center")
        # Named, as a journal may print in grey.
        _below(ax, str(name), 0, line + 1, colour, "right")
    _below(ax, "Number at risk", 0, 0, "black", "left")
    ax.set_xlabel(shortened(str(result.time_name)), parse_math=False)
    ax.set(ylabel="Share without an event", ylim=(0, 1.02), xticks=ticks)
    ax.legend(fontsize="small")
    score = with_interval(*result.summary.to_numpy()[0, :3])
    ax.set_title(f"Concordance {score}", size="medium", loc="left")
    return ax


def _below(
    ax: Axes, text: str, time: float, line: int, colour: str, align: str
) -> None:
    ax.annotate(
        text,
        (time, 0),
        (-1.5 if align == "right" else 0, -5 - 1.2 * line),
        xycoords=ax.get_xaxis_transform(),
        textcoords="offset fontsize",
        color=colour,
        size="small",
        ha=align,
    )


def survival_calibration(
    result: Evaluation | Validation, *, ax: Axes | None = None
) -> Axes:
    """The share without an event at the horizon, against the share predicted."""
    _require(result, "survival")
    table = (
        result.calibration() if isinstance(result, Evaluation) else result.calibration
    )
    ax = axes_or_new(ax, 4.4, 4.2)
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.plot(table["predicted"], table["observed"], "o-", color=BLUE)
    ax.vlines(table["predicted"], table["low"], table["high"], color=BLUE, alpha=0.4)
    when = f"{shortened(str(result.time_name), 20)} = {result.horizon:g}"
    ax.set_xlabel(f"Predicted survival at {when}", parse_math=False)
    ax.set_ylabel("Observed")
    return ax


def _require(result: Evaluation | Validation, outcome: str) -> None:
    if result.outcome != outcome:
        raise ValueError(f"This plot needs a result whose outcome is {outcome!r}.")
