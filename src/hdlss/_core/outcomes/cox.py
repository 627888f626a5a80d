"""From a survival model's score to its risks and curves."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import trapezoid

from hdlss._soundness.units import FollowUp
from hdlss._utils.arrays import Floats

# A log hazard ratio for one SD of the score that changes no curve, but keeps the order.
LEAST_SLOPE = 1e-3
# Under that slope, the cuts between thirds lie less than this far apart.
_FLAT = 3 * LEAST_SLOPE
RISK_GROUPS = ("low", "middle", "high")


@dataclass(frozen=True)
class Cox:
    """The risk is ``slope * score + intercept``, and ``S(t) = exp(-H(t) exp(risk))``.

    The baseline H is linear between its ``hazards`` at the ``times``. The ``cuts`` part
    the risks of new samples into thirds.
    """

    slope: float
    intercept: float
    times: Floats
    hazards: Floats
    cuts: Floats
    horizon: float

    @property
    def gain(self) -> float:
        return self.slope

    @property
    def is_flat(self) -> bool:
        """Whether it only ranks, as the inner folds showed no signal."""
        return bool(np.ptp(self.cuts) < _FLAT)

    def answer(self, scores: Floats) -> Floats:
        return self.slope * scores[:, 0] + self.intercept

    def tempered(self, scores: Floats, trust: Floats) -> Floats:
        """The stack centres its scores, so zero is about the usual risk."""
        return scores * trust[:, None]

    def follow_up(self, n_events: int) -> FollowUp:
        """The training set's, by a typical sample's curve.

        Its time at risk is the area under that curve.
        """
        survival = np.exp(-self.hazards)
        time_per_event = trapezoid(survival, self.times) / max(1 - survival[-1], 1e-9)
        return FollowUp(float(self.times[-1]), float(time_per_event), n_events)

    def cumulative_hazards(self, risks: Floats, times: Floats) -> Floats:
        """As [sample, time], and NaN after the follow-up."""
        hazards = np.interp(times, self.times, self.hazards, right=np.nan)
        return np.outer(np.exp(np.minimum(risks, 500)), hazards)


def incidence(hazards: Floats, competing: Floats) -> Floats:
    """The chance of the event by each time, from both kinds' cumulative hazards.

    All are [sample, time], from a time of 0. Both hazards are constant within a step.
    So of those who enter it free of both, ``1 - exp(-dH - dC)`` leave, and a share
    ``dH / (dH + dC)`` of these have the event.
    """
    total = hazards + competing
    steps = np.diff(total, axis=1)
    leaving = np.exp(-total[:, :-1]) * -np.expm1(-steps)
    shares = np.diff(hazards, axis=1) / np.where(steps > 0, steps, 1)
    return np.pad(np.cumsum(leaving * shares, axis=1), [(0, 0), (1, 0)])
