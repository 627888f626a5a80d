"""An outcome that is the time to an event, which some samples have not had."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import norm

from hdlss._core.outcomes.base import Answers, Metric, Outcome
from hdlss._core.outcomes.cox import LEAST_SLOPE, RISK_GROUPS, Cox
from hdlss._core.outcomes.scalar import (
    believed_share,
    bin_names,
    covariances,
    quantile_bins,
    rounded_up,
    standardised,
)
from hdlss._core.outcomes.words import OF_SURVIVAL, Words
from hdlss._outcome_checks.events import (
    COMPETING,
    event_heading,
    survival_array,
    time_heading,
    unit_in,
)
from hdlss._outcome_checks.validation import validate_competing, validate_survival
from hdlss._soundness.units import FollowUp
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.text import counted
from hdlss._utils.validation import check_number
from hdlss.stats._survival import (
    KaplanMeier,
    aalen_johansen,
    baseline_hazard,
    concordant_share,
    deviance_residuals,
    fit_cox,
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
_PRIOR_SD = 1.5
_SCORE_SD = 4.5
# Fewer samples than this on a side of the horizon cannot judge a prediction.
_LEAST_AT_HORIZON = 3
# So many events at one time are a scheduled visit, and no one's own time.
_LEAST_TIED = 3


def _harrell(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """Harrell's C: how often the earlier of two events had the higher risk.

    One who had a competing event never has the event (Wolbers et al. 2009).
    """
    cases = truth.event.astype(np.float64)
    with_competing = cases, truth.is_competing.astype(np.float64)
    return truth.concordant(
        weights, answers, cases, np.ones(len(cases)), with_competing
    )


def _uno(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """Uno's (2011) C up to the horizon, which does not depend on the censoring."""
    cases, controls = truth.at_horizon()
    with_competing = cases, controls * truth.is_competing
    everyone = np.ones(len(cases))
    return truth.concordant(
        weights, answers, np.square(cases), everyone, with_competing
    )


def _auc(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """Those with an event by the horizon against those without (Uno et al. 2007)."""
    cases, controls = truth.at_horizon()
    with_competing = cases, controls * truth.is_competing
    return truth.concordant(weights, answers, cases, controls, with_competing)


def _brier(weights: Floats, truth: "Survival", answers: Answers) -> Floats:
    """The squared error of the risk of the event by the horizon (Graf et al. 1999)."""
    (cases, controls) = truth.at_horizon()
    survival = answers.scores[:, 0]
    errors = cases * np.square(survival) + controls * np.square(1 - survival)
    return weights @ errors / weights.sum(axis=1)


def _brier_by_chance(truth: "Survival") -> float:
    (share,) = truth.observed(np.array([truth.horizon])).survival
    return float(share * (1 - share))


@dataclass(frozen=True)
class Survival(Outcome):
    """Each sample's ``time``, and whether it ended in an ``event`` or in censoring.

    The ``bins`` are the events from early to late, and then the censored. Each of the
    ``studies`` has a baseline of its own, and only its own samples are compared.

    A ``competing`` event rules the event out. It ends a sample's time at risk, as
    censoring does, so the hazards are cause-specific. Every chance and metric allows
    for it.
    """

    event: Mask
    time: Floats
    bins: Indices
    horizon: float
    studies: Indices | None = None
    competing: Mask | None = None
    time_name: str = "time"
    time_unit: str | None = None
    event_name: str | None = None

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
    def of(cls, event: Mask, time: Floats, competing: Mask | None = None) -> Self:
        """The horizon is a round number, by which half the events have come."""
        bins = np.zeros(len(time), dtype=np.intp)
        bins[event] = quantile_bins(time[event])
        bins[~event] = bins.max() + (np.sum(~event) >= _LEAST_AT_HORIZON)
        horizon = rounded_up(float(np.median(time[event])), 1)
        if np.sum(time > horizon) < len(time) / 4:
            horizon = rounded_up(float(np.median(time[event])))
        return cls(event, time, bins, float(horizon), competing=competing)

    @classmethod
    def read(cls, y: ArrayLike, X: Any, overruled: frozenset[str]) -> Self:  # noqa: ANN401
        event, time = validate_survival(y, X, X.shape, overruled)
        return cls.of(event, time, validate_competing(y, event)).headed_as(y)

    def headed_as(self, y: object) -> Self:
        """With the names of the times and of the event that y's headings give."""
        heading = time_heading(y)
        named = replace(self, time_name=heading)
        return named.named(event_heading(y), unit_in(heading))

    def named(self, event_name: str | None, time_unit: str | None) -> Self:
        for argument, name in ("event_name", event_name), ("time_unit", time_unit):
            if not (name is None or (isinstance(name, str) and name.strip())):
                raise ValueError(f"`{argument}=` must be a word, not {name!r}.")
        return replace(
            self,
            event_name=event_name or self.event_name,
            time_unit=time_unit or self.time_unit,
        )

    @property
    def is_competing(self) -> Mask:
        return np.zeros_like(self.event) if self.competing is None else self.competing

    def of_competing(self) -> Self:
        """The outcome whose event is the competing one, and the other way round."""
        swapped = self.of(self.is_competing, self.time, self.event)
        return replace(swapped, studies=self.studies)

    def observed(self, times: Floats) -> KaplanMeier:
        """The share who have not had the event by each of these times."""
        return aalen_johansen(self.time, self.event, self.is_competing, times)

    def judged_at(self, horizon: float) -> Self:
        check_number(horizon, "horizon", 0, closed="neither")
        return replace(self, horizon=float(horizon))

    def beside(self, answers: Answers) -> dict[str, Any]:
        groups = np.array(RISK_GROUPS)[answers.scores[:, 1].astype(int)]
        if self.competing is not None:
            return {"risk_group": groups, "incidence": 1 - answers.scores[:, 0]}
        return {"risk_group": groups, "survival": answers.scores[:, 0]}

    def require_judgeable(self) -> None:
        n_cases, n_controls = map(np.count_nonzero, self.at_horizon())
        if min(n_cases, n_controls) < _LEAST_AT_HORIZON:
            raise ValueError(
                f"By a time of {self.horizon:g} the data have "
                f"{counted(int(n_cases), 'event')}, and "
                f"{counted(int(n_controls), 'sample')} known to have had none; each "
                f"takes {_LEAST_AT_HORIZON}. The times run to {self.time.max():g}. "
                "Choose another `horizon=`, in their units."
            )

    @property
    def cells(self) -> Indices:
        return np.zeros_like(self.bins) if self.studies is None else self.studies

    def at_horizon(self) -> tuple[Floats, Floats]:
        """Weight the cases and the controls at the horizon, for those censored before.

        A weight is one over the chance of having been followed so far; others are 0.
        The controls are those followed for longer, as in R. Where follow-up mostly ends
        at the horizon, those censored then are controls too: they have outlived it.
        So are those who had a competing event by then (Blanche et al. 2013).
        """
        is_case = self.event & (self.time <= self.horizon)
        is_control = self.time > self.horizon
        side = "right"
        is_observed = self.event | self.is_competing
        ends_then = ~is_observed & (self.time == self.horizon)
        if ends_then.sum() > is_control.sum():
            is_control = is_control | ends_then
            side = "left"
        before = uncensored_share(self.time, is_observed, self.time, "left")
        (then,) = uncensored_share(
            self.time, is_observed, np.array([self.horizon]), side
        )
        is_ruled_out = self.is_competing & (self.time <= self.horizon)
        return is_case / before, is_control / (then or 1.0) + is_ruled_out / before

    def concordant(
        self,
        weights: Floats,
        answers: Answers,
        cases: Floats,
        controls: Floats,
        with_competing: tuple[Floats, Floats],
    ) -> Floats:
        """Only samples of one fold are compared, as two fits do not share a scale."""
        # One that is censored at the time of an event has outlived it.
        ranks = np.unique(self.time, return_inverse=True)[1] + 0.5 * ~self.event
        cells = answers.folds * (self.cells.max() + 1) + self.cells
        with_earlier = with_competing if self.is_competing.any() else None
        return concordant_share(
            weights, answers.predicted, cases, controls, ranks, cells, with_earlier
        )

    def values(self) -> NDArray[Any]:
        return survival_array(self.event, self.time, self.competing)

    def plain_values(self) -> NDArray[Any]:
        return survival_array(self.event, self.time)

    def columns(self) -> dict[str, NDArray[Any]]:
        competing = {} if self.competing is None else {COMPETING: self.competing}
        return {"time": self.time, "event": self.event} | competing

    def quantities(self) -> list[Floats]:
        return [self.time, self.event.astype(np.float64)]

    def strata(self) -> Indices:
        return self.bins

    def stratum_names(self) -> list[str]:
        names = bin_names(len(np.unique(self.bins[self.event])), "early", "late")
        others = "censored" if self.competing is None else "censored or competing"
        censored = [f"the {others}"] * (len(np.unique(self.bins)) - len(names))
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
        return replace(
            self,
            event=self.event[rows],
            time=self.time[rows],
            bins=self.bins[rows],
            studies=studies,
            competing=None if self.competing is None else self.competing[rows],
        )

    def restratified(self) -> Self:
        afresh = self.of(self.event, self.time)
        return replace(self, bins=afresh.bins, horizon=afresh.horizon, studies=None)

    def within(self, studies: Indices | None) -> Self:
        return replace(self, studies=studies)

    def effects(self, X: Floats, confidence: float = 0.95) -> Floats:
        """Each column's log hazard ratio, with Wald's interval."""
        ends = norm.isf((1 - confidence) / 2) * np.array([0, -1, 1])
        fits = (self._cox(x[:, None], [_SCORE_SD]) for x in X.T)
        return np.reshape(
            [b + ends / np.sqrt(information[0]) for b, information in fits], (-1, 3)
        )

    def evidence(
        self,
        X: Floats,
        nuisance: Floats,
        groups: Indices | None,
        positive: int | None,
        *,
        matched: Indices | None,
        is_moderated: bool,
        is_trended: bool,
    ) -> Evidence:
        units = Units.of(self.targets()[0], groups)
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
        sds = [_SCORE_SD] + [_PRIOR_SD] * terms.shape[1]
        best = self._cox(np.hstack([scores / scale, terms]), sds)[0]
        if best[0] < 0:
            best = np.append(0, self._cox(terms, sds[1:])[0])
        return best[0] / scale, best[1:, None], np.zeros(1)

    def fit_link(self, held_out: Floats | None, groups: Indices | None) -> Cox:
        """A Cox model of the held-out scores, with Breslow's baseline.

        The slope is shrunk by what chance could give, so that noise has flat curves.
        """
        assert held_out is not None
        scale = held_out.std() or 1.0
        centre = held_out.mean()
        (slope,), information = self._cox(held_out / scale, [_SCORE_SD])
        slope *= believed_share(slope * np.sqrt(information[0, 0]), groups)
        slope = max(slope, LEAST_SLOPE) / scale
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

    def _cox(self, terms: Floats, sds: list[float]) -> tuple[Floats, Floats]:
        precision = 1 / np.square(sds)
        return fit_cox(terms, self.time, self.event, self.cells, precision)
