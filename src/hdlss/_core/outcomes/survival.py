"""An outcome that is the time to an event, which some samples have not had."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import trapezoid
from scipy.stats import norm

from hdlss._core.outcomes.base import Answers, Metric, Outcome
from hdlss._core.outcomes.scalar import (
    believed_share,
    bin_names,
    covariances,
    quantile_bins,
    rounded_up,
    standardised,
)
from hdlss._core.outcomes.words import OF_SURVIVAL, Words
from hdlss._outcome_checks.events import survival_array, time_heading
from hdlss._outcome_checks.validation import validate_survival
from hdlss._soundness.units import FollowUp
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.validation import check_number
from hdlss.stats._survival import (
    baseline_hazard,
    concordant_share,
    deviance_residuals,
    fit_cox,
    kaplan_meier,
    martingale_residuals,
    uncensored_share,
)
from hdlss.stats.evidence._hazards import hazard_evidence
from hdlss.stats.evidence._units import Evidence, Units

# The baseline is stored at these shares of the follow-up, and at no patient's own time.
# They are closer at the start, where events are.
_GRID = np.linspace(0, 1, 41) ** 2
# The prior SD of a log hazard ratio for one SD of a covariate, as for a log-odds; and
# of the score, which is all but flat.
_PRIOR_DEVIATION, _SCORE_DEVIATION = 1.5, 4.5
# A log hazard ratio for one SD of the score that changes no curve, but keeps the order.
_LEAST_SLOPE = 1e-3
# Under that slope, the cuts between thirds lie less than this far apart.
_FLAT = 3 * _LEAST_SLOPE
# Fewer samples than this on a side of the horizon cannot judge a prediction.
_LEAST_AT_HORIZON = 3
# So many events at one time are a scheduled visit, and no one's own time.
_LEAST_TIED = 3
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

    def survival(self, risks: Floats, times: Floats) -> Floats:
        """As [sample, time], and NaN after the follow-up."""
        hazards = np.interp(times, self.times, self.hazards, right=np.nan)
        return np.exp(-np.outer(np.exp(np.minimum(risks, 500)), hazards))


def _harrell(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """Harrell's C: how often the earlier of two events had the higher risk."""
    return truth.concordant(weights, answers, truth.event.astype(np.float64))


def _uno(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """Uno's (2011) C up to the horizon, which does not depend on the censoring."""
    return truth.concordant(weights, answers, np.square(truth.at_horizon()[0]))


def _auc(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """Those with an event by the horizon against those without (Uno et al. 2007)."""
    return truth.concordant(weights, answers, *truth.at_horizon())


def _brier(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """The squared error of the survival at the horizon (Graf et al. 1999)."""
    (cases, controls), survival = truth.at_horizon(), answers.scores[:, 0]
    errors = cases * np.square(survival) + controls * np.square(1 - survival)
    return weights @ errors / weights.sum(axis=1)


def _brier_by_chance(truth: "Survival") -> float:
    (share,) = kaplan_meier(truth.time, truth.event, np.array([truth.horizon])).survival
    return float(share * (1 - share))


@dataclass(frozen=True)
class Survival(Outcome):
    """Each sample's ``time``, and whether it ended in an ``event`` or in censoring.

    The ``bins`` are the events from early to late, and then the censored. Each of the
    ``studies`` has a baseline of its own, and only its own samples are compared.
    """

    event: Mask
    time: Floats
    bins: Indices
    horizon: float
    studies: Indices | None = None
    time_name: str = "time"

    name: ClassVar[str] = "survival"
    words: ClassVar[Words] = OF_SURVIVAL
    metrics: ClassVar[dict[str, Metric]] = {
        "concordance": Metric("Concordance", _harrell, lambda _: 0.5, "share of pairs"),
        "uno_concordance": Metric("Uno's C", _uno, lambda _: 0.5, "share of pairs"),
        "auc": Metric("AUC", _auc, lambda _: 0.5, "share of pairs"),
        "brier": Metric("Brier score", _brier, _brier_by_chance, "loss"),
    }
    added_value: ClassVar[tuple[str, ...]] = ("auc", "brier", "concordance")

    @classmethod
    def of(cls, event: Mask, time: Floats) -> Self:
        """The horizon is a round number, by which half the events have come."""
        bins = np.zeros(len(time), dtype=np.intp)
        bins[event] = quantile_bins(time[event])
        bins[~event] = bins.max() + (np.sum(~event) >= _LEAST_AT_HORIZON)
        horizon = rounded_up(float(np.median(time[event])), 1)
        if np.sum(time > horizon) < len(time) / 4:
            horizon = rounded_up(float(np.median(time[event])))
        return cls(event, time, bins, float(horizon))

    @classmethod
    def read(cls, y: ArrayLike, X: Any, overruled: frozenset[str]) -> Self:  # noqa: ANN401
        survival = cls.of(*validate_survival(y, X, X.shape, overruled))
        return replace(survival, time_name=time_heading(y))

    def judged_at(self, horizon: float) -> Self:
        check_number(horizon, "horizon", 0, closed="neither")
        return replace(self, horizon=float(horizon))

    def beside(self, answers: Answers) -> dict[str, Any]:
        groups = np.array(RISK_GROUPS)[answers.scores[:, 1].astype(int)]
        return {"risk_group": groups, "survival": answers.scores[:, 0]}

    def require_judgeable(self) -> None:
        n_cases, n_controls = map(np.count_nonzero, self.at_horizon())
        if min(n_cases, n_controls) < _LEAST_AT_HORIZON:
            raise ValueError(
                f"By a time of {self.horizon:g} there are {n_cases:,} event(s), and "
                f"{n_controls:,} sample(s) are known to have had none; each takes "
                f"{_LEAST_AT_HORIZON}. The times run to {self.time.max():g}. Choose "
                "another `horizon=`, in their units."
            )

    @property
    def cells(self) -> Indices:
        return np.zeros_like(self.bins) if self.studies is None else self.studies

    def at_horizon(self) -> tuple[Floats, Floats]:
        """Weight the cases and the controls at the horizon, for those censored before.

        A weight is one over the chance of having been followed so far; others are 0.
        The controls are those followed for longer, as in R. Where follow-up mostly ends
        at the horizon, those censored then are controls too: they have outlived it.
        """
        is_case = self.event & (self.time <= self.horizon)
        is_control, side = self.time > self.horizon, "right"
        ends_then = ~self.event & (self.time == self.horizon)
        if ends_then.sum() > is_control.sum():
            is_control, side = is_control | ends_then, "left"
        before = uncensored_share(self.time, self.event, self.time, "left")
        (then,) = uncensored_share(
            self.time, self.event, np.array([self.horizon]), side
        )
        return is_case / before, is_control / (then or 1.0)

    def concordant(
        self,
        weights: Floats,
        answers: Answers,
        cases: Floats,
        controls: Floats | None = None,
    ) -> Floats:
        """Only samples of one fold are compared, as two fits do not share a scale."""
        controls = np.ones(len(cases)) if controls is None else controls
        # One that is censored at the time of an event has outlived it.
        ranks = np.unique(self.time, return_inverse=True)[1] + 0.5 * ~self.event
        cells = answers.folds * (self.cells.max() + 1) + self.cells
        return concordant_share(
            weights, answers.predicted, cases, controls, ranks, cells
        )

    def values(self) -> NDArray[Any]:
        return survival_array(self.event, self.time)

    def columns(self) -> dict[str, NDArray[Any]]:
        return {"time": self.time, "event": self.event}

    def quantities(self) -> list[Floats]:
        return [self.time, self.event.astype(np.float64)]

    def strata(self) -> Indices:
        return self.bins

    def stratum_names(self) -> list[str]:
        names = bin_names(len(np.unique(self.bins[self.event])), "early", "late")
        censored = ["the censored"] * (len(np.unique(self.bins)) - len(names))
        return [f"the {name} events" for name in names] + censored

    def rising_order(self, ties: Floats) -> list[Indices]:
        """The events by time, and then the censored."""
        return [np.lexsort((ties, self.time, ~self.event))]

    def can_teach(self) -> bool:
        return bool(self.event.sum() >= _LEAST_AT_HORIZON and self.targets()[0].any())

    def targets(self) -> tuple[Floats, Floats]:
        """The deviance residuals of a model without features (Segal 2006)."""
        return self._targets

    @cached_property
    def _targets(self) -> tuple[Floats, Floats]:
        return standardised(deviance_residuals(self.time, self.event, self.cells))

    def take(self, rows: NDArray[Any]) -> Self:
        studies = None if self.studies is None else self.studies[rows]
        own = {"event": self.event[rows], "time": self.time[rows]}
        return replace(self, bins=self.bins[rows], studies=studies, **own)

    def restratified(self) -> Self:
        return self.of(self.event, self.time)

    def within(self, studies: Indices | None) -> Self:
        return replace(self, studies=studies)

    def effects(self, X: Floats, confidence: float = 0.95) -> Floats:
        """Each column's log hazard ratio, with Wald's interval."""
        ends = norm.isf((1 - confidence) / 2) * np.array([0, -1, 1])
        fits = (self._cox(x[:, None], [_SCORE_DEVIATION]) for x in X.T)
        return np.reshape([b + ends / np.sqrt(own[0]) for b, own in fits], (-1, 3))

    def evidence(
        self,
        X: Floats,
        nuisance: Floats,
        groups: Indices | None,
        positive: int | None,
        *,
        is_moderated: bool,
        is_trended: bool,
    ) -> Evidence:
        units = Units.of(self.targets()[0], groups)
        if groups is not None and units.averaged is not None:
            has_one_time = all(
                not np.ptp(self.time[rows]) for rows in groups_of(groups)
            )
            units = units if has_one_time else Units(within=units.averaged)
        return hazard_evidence(X, self.time, self.event, self.cells, nuisance, units)

    def effect_unit(self, unit: str) -> str:
        return "log hazard ratio for one standard deviation"

    def marginal_effects(self, X: Floats) -> Floats:
        """The score of Cox's model at zero, which has the sign of its coefficient."""
        return covariances(martingale_residuals(self.time, self.event, self.cells), X)

    def follow_up(self) -> FollowUp:
        return FollowUp.of(self.event, self.time)

    def fit_terms(self, scores: Floats, terms: Floats) -> tuple[float, Floats, Floats]:
        """By a Cox model."""
        scale = scores.std() or 1.0
        deviations = [_SCORE_DEVIATION] + [_PRIOR_DEVIATION] * terms.shape[1]
        best = self._cox(np.hstack([scores / scale, terms]), deviations)[0]
        if best[0] < 0:
            best = np.append(0, self._cox(terms, deviations[1:])[0])
        return best[0] / scale, best[1:, None], np.zeros(1)

    def fit_link(self, held_out: Floats | None, groups: Indices | None) -> Cox:
        """A Cox model of the held-out scores, with Breslow's baseline.

        The slope is shrunk by what chance could give, so that noise has flat curves.
        """
        assert held_out is not None
        scale, centre = held_out.std() or 1.0, held_out.mean()
        (slope,), information = self._cox(held_out / scale, [_SCORE_DEVIATION])
        slope *= believed_share(slope * np.sqrt(information[0, 0]), groups)
        slope = max(slope, _LEAST_SLOPE) / scale
        risks = slope * (held_out[:, 0] - centre)
        times = self._grid()
        hazards = baseline_hazard(self.time, self.event, risks, times)
        cuts = np.quantile(risks, [1 / 3, 2 / 3], method="midpoint")
        return Cox(slope, -slope * centre, times, hazards, cuts, self.horizon)

    def predictions(
        self, scores: Floats, held_out: Floats | None, groups: Indices | None
    ) -> Floats:
        """Concordance reads only the order of the risks, which the link keeps."""
        return scores[:, 0]

    def _grid(self) -> Floats:
        """Times that are no one patient's, and the steps at which many events came."""
        times = _GRID * rounded_up(self.time.max())
        if not (self.time % 1).any():  # Between whole numbers, nothing happens.
            times = np.ceil(times)
        tied, counts = np.unique(self.time[self.event], return_counts=True)
        tied = tied[counts >= _LEAST_TIED]
        return np.unique(np.concatenate([times, tied, tied * (1 - 1e-9)]))

    def _cox(self, terms: Floats, deviations: list[float]) -> tuple[Floats, Floats]:
        precision = 1 / np.square(deviations)
        return fit_cox(terms, self.time, self.event, self.cells, precision)
