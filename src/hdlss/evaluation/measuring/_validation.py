"""The tables of a fixed model's performance on one labelled cohort."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.metrics import roc_curve

from hdlss._core.outcomes.classes import sample_losses
from hdlss._core.threshold import log_odds
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.findings import Findings
from hdlss._utils.tables import as_records
from hdlss._utils.validation import check_count
from hdlss.cohort import CohortMatch
from hdlss.evaluation.measuring import _intervals as intervals
from hdlss.evaluation.measuring._checked import HasFindings
from hdlss.evaluation.measuring._clinical import diagnostic_table
from hdlss.evaluation.measuring._uncertainty import ENDS


@dataclass(frozen=True, repr=False, eq=False)
class ValidationResults(HasFindings):
    """The fields that ``Validation`` documents."""

    summary: pd.DataFrame
    by_class: pd.DataFrame
    _calibration: Callable[[int], pd.DataFrame] | None  # from the number of bins
    signature: pd.DataFrame
    predictions: pd.DataFrame
    match: CohortMatch
    in_training: list[Any]
    checked_overlap: bool
    overruled: list[str]
    findings: Findings
    method: str
    model_digest: str
    adaptation_digest: str | None
    covariates: list[str]
    classes: NDArray[Any]
    positive: Any
    confidence: float
    outcome: str = "class"
    order: tuple[Any, ...] | None = None
    horizon: float | None = None
    time_name: str | None = None
    time_unit: str | None = None
    event_name: str | None = None
    n_events: int | None = None
    n_competing: int | None = None
    n_sets: int = 0
    only_ranks: bool = False
    cox: pd.DataFrame = field(default_factory=pd.DataFrame)
    proportional_hazards: pd.DataFrame = field(default_factory=pd.DataFrame)
    log_rank: "pd.Series[float] | None" = None
    decision_curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    intervals: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk_groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    added_value: pd.DataFrame = field(default_factory=pd.DataFrame)
    published: pd.DataFrame = field(default_factory=pd.DataFrame)
    covariate_log_odds: Floats | None = None

    @property
    def coverage(self) -> float:
        """The share of the model's weight on the values that the cohort has."""
        return self.match.coverage

    @property
    def n_withheld(self) -> int:
        """The samples that got no call, and so are in no figure."""
        return int((~self.match.is_called).sum())

    def confusion(self) -> pd.DataFrame:
        """Counts by true class (rows) and prediction."""
        counts = pd.crosstab(self.predictions["label"], self.predictions["prediction"])
        labels = self.classes if self.order is None else list(self.order)
        counts = counts.reindex(index=labels, columns=labels, fill_value=0)
        return counts.rename_axis(index="label", columns="prediction")

    def roc(self, covariates_alone: bool = False) -> pd.DataFrame:
        """By ``class`` and ``false_positive_rate``: the ``sensitivity``.

        It has the positive class, or else each, against the rest.
        """
        scores = self.predictions.filter(regex="^probability_").to_numpy()
        if covariates_alone:
            if self.covariate_log_odds is None:
                raise ValueError("This validation has no model of covariates alone.")
            scores = self.covariate_log_odds
        points = []
        for label, score in zip(self.classes.tolist(), scores.T, strict=True):
            true = self.predictions["label"] == label
            if self.positive in (None, label) and true.any() and not true.all():
                rates = roc_curve(true, score)[:2]
                points += [(label, *point) for point in zip(*rates, strict=True)]
        columns = ["class", "false_positive_rate", "sensitivity"]
        return pd.DataFrame(points, columns=columns)

    def calibration(self, *, n_bins: int = 5) -> pd.DataFrame:
        """By bin of ``predicted`` probability: ``observed``, ``low`` and ``high``.

        Without a positive class, all the classes are pooled.
        """
        check_count(n_bins, "n_bins", 1, 100)
        if self._calibration is None:
            raise ValueError("This table is for classes and for survival only.")
        return self._calibration(n_bins)

    def to_frames(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its attribute."""
        names = (
            "summary",
            "by_class",
            "signature",
            "predictions",
            "intervals",
            "risk_groups",
            "added_value",
            "published",
            "cox",
            "proportional_hazards",
            "decision_curve",
        )
        tables = {name: getattr(self, name) for name in names}
        tables["calibration"] = (
            self.calibration() if self._calibration else pd.DataFrame()
        )
        return tables | {"findings": self.findings.to_frame()}

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain values that ``json`` can write."""
        adaptation = self.match.adaptation
        shares = None if adaptation is None else adaptation.shares
        return {
            "method": self.method,
            "model_digest": self.model_digest,
            "adaptation_digest": self.adaptation_digest,
            "covariates": self.covariates,
            "outcome": self.outcome,
            "horizon": self.horizon,
            "time_unit": self.time_unit,
            "event_name": self.event_name,
            "n_events": self.n_events,
            "n_competing": self.n_competing,
            "log_rank": None
            if self.log_rank is None
            else as_records(pd.DataFrame([self.log_rank]))[0],
            "n_samples": len(self.predictions),
            "n_sets": self.n_sets,
            "n_withheld": self.n_withheld,
            "terms": self.match.terms,
            "classes": self.classes.tolist(),
            "positive": self.positive,
            "confidence": self.confidence,
            "coverage": self.coverage,
            "missing_features": self.match.missing,
            "adaptation": adaptation
            and {
                "shift": adaptation.shift,
                "shares": None if shares is None else shares.tolist(),
            },
            "in_training": list(map(str, self.in_training)),
            "checked_overlap": self.checked_overlap,
            "overruled": self.overruled,
            "warnings": self.warnings,
            "notes": self.notes,
        } | {name: as_records(table) for name, table in self.to_frames().items()}


@dataclass(frozen=True)
class Answered:
    """The true classes, the calls, and any batches within which to compare classes."""

    codes: Indices
    predicted: Indices
    log_probabilities: Floats
    batches: Indices | None
    confidence: float
    weights: Floats

    def _area(self) -> intervals.Estimate:
        odds = log_odds(self.log_probabilities)
        batches = self.batches
        parts = groups_of(np.zeros_like(self.codes) if batches is None else batches)
        parts = [rows for rows in parts if self.weights[rows].any()]
        areas = [
            intervals.mean_auc(self.codes[r], odds[r], self.confidence) for r in parts
        ]
        return intervals.mean_of(
            areas, np.array([self.weights[r].sum() for r in parts])
        )

    def overall(self) -> pd.DataFrame:
        codes = self.codes
        asked = (self.confidence, self.weights)
        losses = sample_losses(codes, np.exp(self.log_probabilities))
        rows = {
            "roc_auc": self._area(),
            "balanced_accuracy": intervals.balanced_accuracy(
                codes, self.predicted, *asked
            )
            if np.ptp(codes)
            else intervals.UNKNOWN,
            "accuracy": intervals.proportion(self.predicted == codes, *asked),
            # A few rare mistakes rule it, so no simple interval covers it.
            "log_loss": (np.average(losses, weights=self.weights), np.nan, np.nan),
        }
        return pd.DataFrame.from_dict(rows, "index", columns=ENDS).rename_axis("metric")

    def of_class(self, code: int) -> pd.DataFrame:
        """Against the rest."""
        true = self.codes == code
        odds = log_odds(self.log_probabilities)[:, code]
        weights = self.weights
        confidence = self.confidence
        table = diagnostic_table(
            self.predicted == code,
            true,
            lambda hits, among: intervals.proportion(hits, confidence, weights * among),
        )
        line = intervals.calibration_line(true, odds, confidence)
        table.loc["calibration_intercept"], table.loc["calibration_slope"] = line
        return table


def effect_table(X: Floats, members: Mask, confidence: float) -> pd.DataFrame:
    """Each column's standardised difference between ``members`` and the rest."""
    frame = pd.DataFrame(X)
    inside = frame.where(members)
    rest = frame.where(~members)
    m = inside.count()
    n = rest.count()
    scatter = inside.var(ddof=0) * m + rest.var(ddof=0) * n
    effect = (inside.mean() - rest.mean()) / np.sqrt(scatter / (m + n - 2) + 1e-6)
    margin = np.sqrt(1 / m + 1 / n + effect**2 / (2 * (m + n)))
    margin *= stats.t.isf((1 - confidence) / 2, np.maximum(m + n - 2, 1))
    low = effect - margin
    high = effect + margin
    return pd.DataFrame({"effect": effect, "low": low, "high": high})
