"""How the held-out samples really fared, by their predicted risk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import norm

from hdlss._core.outcomes.base import Answers
from hdlss._core.outcomes.survival import RISK_GROUPS, Survival
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss.evaluation._design import Design
from hdlss.evaluation.measuring._intervals import clopper_pearson
from hdlss.evaluation.measuring._run import Calibrated, HeldOut, Run
from hdlss.evaluation.measuring._uncertainty import Bootstrap
from hdlss.stats._survival import kaplan_meier

# Samples enough for a point of the calibration.
_LEAST_IN_BIN = 15


@dataclass(frozen=True)
class Curves(Calibrated):
    """The first method's risk groups, each cut where its training fold said."""

    horizon: float
    time_name: str
    n_events: int
    risk_groups: pd.DataFrame

    @classmethod
    def measure(cls, run: Run) -> Self:
        outcome = run.data.samples.outcome
        assert isinstance(outcome, Survival)
        repeats = run.held_out[run.first].repeats()
        table = risk_group_table(outcome, repeats, run.bootstrap)
        return cls(outcome.horizon, outcome.time_name, int(outcome.event.sum()), table)

    def calibration_of(
        self, held_out: HeldOut, design: Design, bootstrap: Bootstrap, n_bins: int
    ) -> pd.DataFrame:
        assert isinstance(design.outcome, Survival)
        repeats = held_out.repeats()
        return survival_calibration(design.outcome, repeats, bootstrap, n_bins)


def risk_group_table(
    outcome: Survival, repeats: list[Answers], bootstrap: Bootstrap
) -> pd.DataFrame:
    """Each group's Kaplan-Meier curve. A sample takes its repeats' median group.

    A curve has a row at time 0, at each time of an event or a censoring, and at the
    horizon if its value there is known.
    """
    by_repeat = [own.scores[:, 1] for own in repeats]
    groups = np.quantile(by_repeat, 0.5, axis=0, method="nearest").astype(np.intp)
    if outcome.studies is not None:
        # A study's shift would sort whole studies, and their baselines, into the
        # groups.
        risks = pd.Series(np.mean([own.predicted for own in repeats], axis=0))
        ranks = risks.groupby(outcome.studies).rank(pct=True).to_numpy()
        groups = np.searchsorted([1 / 3, 2 / 3], ranks - 1e-9)
    tables = []
    for rows in groups_of(groups):
        time, event = outcome.time[rows], outcome.event[rows]
        times = np.union1d(time, 0)
        all_had_events = event[time == time.max()].all()
        if outcome.horizon <= time.max() or all_had_events:
            times = np.union1d(times, outcome.horizon)
        curve = _observed(outcome, rows, times, bootstrap)
        curve.insert(0, "risk_group", RISK_GROUPS[groups[rows[0]]])
        places = np.searchsorted(times, time)
        curve["events"] = np.bincount(places[event], minlength=len(times))
        curve["censored"] = np.bincount(places[~event], minlength=len(times))
        tables.append(curve)
    return pd.concat(tables, ignore_index=True)


def survival_calibration(
    outcome: Survival, repeats: list[Answers], bootstrap: Bootstrap, n_bins: int = 5
) -> pd.DataFrame:
    """By bin of ``predicted`` survival at the horizon: the share ``observed``."""
    predicted, points = np.mean([own.scores[:, 0] for own in repeats], axis=0), []
    n_bins = int(np.clip(len(predicted) // _LEAST_IN_BIN, 1, n_bins))
    for rows in np.array_split(np.argsort(predicted), n_bins):
        own = _observed(outcome, rows, np.array([outcome.horizon]), bootstrap).iloc[0]
        # Where all were censored before the horizon, nothing was observed.
        if own["at_risk"] or not own["survival"]:
            points.append((predicted[rows].mean(), *own[["survival", "low", "high"]]))
    return pd.DataFrame(
        points, columns=["predicted", "observed", "low", "high"]
    ).dropna()


def _observed(
    outcome: Survival, rows: Indices, times: Floats, bootstrap: Bootstrap
) -> pd.DataFrame:
    """With Greenwood's interval on the log-log scale; at 0 or 1, a binomial one."""
    curve = kaplan_meier(outcome.time[rows], outcome.event[rows], times)
    z = norm.isf((1 - bootstrap.confidence) / 2) * np.sqrt(bootstrap.rows_a_unit)
    with np.errstate(all="ignore"):
        reach = np.exp(z * np.sqrt(curve.log_variance) / -np.log(curve.survival))
        ends = np.column_stack([curve.survival**reach, curve.survival ** (1 / reach)])
    confidence, n_units = bootstrap.confidence, len(rows) / bootstrap.rows_a_unit
    ends[curve.survival == 0] = clopper_pearson(0, n_units, confidence)[1:]
    # Before the first event, only those still at risk bear the curve out.
    for row in np.flatnonzero(curve.survival == 1):
        n_units = max(curve.at_risk[row] / bootstrap.rows_a_unit, 1)
        ends[row] = clopper_pearson(1, n_units, confidence)[1:]
    table = {"time": times, "survival": curve.survival, "low": ends[:, 0]}
    return pd.DataFrame(table | {"high": ends[:, 1], "at_risk": curve.at_risk})
