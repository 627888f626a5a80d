"""The words and tables that only a number, or survival, has."""

import pandas as pd

from hdlss._core.outcomes.numbers import USUAL_LEVEL
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.wording._tables import Cells, with_interval


def coverage_of(intervals: pd.DataFrame) -> str:
    if intervals.empty:
        return ""
    share, low, high = intervals.to_numpy()[0]
    return (
        f"The {USUAL_LEVEL:.0%} prediction intervals held {share:.0%} of the values "
        f"({low:.0%} to {high:.0%}), and were {intervals['estimate']['width']:.3g} "
        "wide."
    )


def horizon_of(horizon: float | None) -> str:
    return f"Uno's C, the AUC and the Brier score are at a time of {horizon:g}."


def risk_group_cells(risk_groups: pd.DataFrame, horizon: float | None) -> Cells:
    """Each group's size, and how it fared by the horizon."""
    rows = [["Predicted risk", "Samples", f"Without an event at {horizon:g}"]]
    for name, curve in risk_groups.groupby("risk_group", sort=False):
        then = curve.loc[
            curve["time"] == horizon, ["survival", "low", "high"]
        ].to_numpy()
        observed = with_interval(*then[0]) if len(then) else "-"
        rows.append([str(name), f"{curve['at_risk'].iloc[0]:,}", observed])
    return rows


def study_score_cells(result: Results) -> Cells:
    """The first method's headline in each study."""
    table, metric = result.cohorts.xs(result.methods[0]), result.headline
    rows = [["Study", "Samples", result.metrics[metric].title, "Adapted"]]
    for name, own in table.groupby(level="cohort", sort=False):
        scores = [with_interval(*ends) for ends in own.drop(columns="n").to_numpy()]
        rows.append([str(name), f"{own['n'].iloc[0]:,}", *[*scores, "-"][:2]])
    return rows
