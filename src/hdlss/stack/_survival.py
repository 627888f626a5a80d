"""The default model of a time to an event."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.admission import Admitted
from hdlss._core.assays import Assays, Normalize
from hdlss._core.levels import Covariates
from hdlss._core.outcomes.survival import RISK_GROUPS, Cox, Survival
from hdlss._core.training import Training
from hdlss._outcome_checks.validation import VALUE_CHECKS, validate_survival
from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.estimator import NeedsLabels
from hdlss._utils.findings import Overrule, overruled
from hdlss._utils.validation import validate_features
from hdlss._utils.warnings import warn_of
from hdlss.stack._base import POWERS
from hdlss.stack._ridge import Ridges
from hdlss.stack._scored import OneScore
from hdlss.stack._spread import spread_emphases

# Times are noisy, and a few dozen events cannot choose among members. On the benchmark,
# this penalty gains 0.01 over the classifier's.
_PENALTY, _PULL_TO_EQUAL = 1.5, 100


class HDLSSSurvival(NeedsLabels, OneScore):
    """Predict the time to an event from raw features, as a risk and a survival curve.

    It stacks the default classifier's ridges on each sample's deviance residual, which
    says how much earlier its event came than expected. A Cox model of the held-out
    scores then gives the curves, so on noise they are alike for everyone.

    y is a structured array of a Boolean event and then a time, as in scikit-survival;
    or a DataFrame of those two columns.

    Parameters
    ----------
    max_features, covariates, powers, assays, normalize, squash, overrule
        As in :class:`~hdlss.classification.HDLSSClassifier`.
    random_state, n_jobs, verbose
        As in :class:`~hdlss.classification.HDLSSClassifier`.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each standardised feature's share of the model's weight; the absolute values sum
        to one. Positive means that high values go with an early event.
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
        The risk of a usual row without gaps is ``prepare(X) @ coef_ + intercept_``, so
        each coefficient is a log hazard ratio. They leave out a covariate of over two
        levels; ``explain`` has it.
    risk_cuts_ : ndarray of shape (2,)
        The risks that part new samples into low, middle and high thirds.
    horizon_ : float
        A round time by which about half of the training events had come.
    follow_up_ : float
        The longest training time, rounded up. The curves end there.
    member_weights_, assay_weights_, normalizations_
        As in :class:`~hdlss.classification.HDLSSClassifier`.
    support_, normalization_, findings_, cohorts_, references_
        As in :class:`~hdlss.classification.HDLSSClassifier`.
    stratum_counts_ : ndarray
        The training rows with an early event, with a late one, and with none.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> from hdlss import HDLSSSurvival
    >>> from hdlss.datasets import make_latent_survival
    >>> X, y = make_latent_survival(200, 500, random_state=0)
    >>> model = HDLSSSurvival().fit(X[:100], y[:100])
    >>> model.score(X[100:], y[100:]) > 0.65
    True
    >>> model.predict_survival(X[100:], [12, 24, 36]).shape
    (100, 3)
    """

    _link: Cox
    _outcome = "survival"

    def __init__(
        self,
        *,
        max_features: int | None = None,
        covariates: Covariates = None,
        powers: Sequence[float] = POWERS,
        assays: Assays = None,
        normalize: Normalize = "auto",
        squash: bool = True,
        overrule: Overrule = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.max_features = max_features
        self.covariates = covariates
        self.powers = powers
        self.assays = assays
        self.normalize = normalize
        self.squash = squash
        self.overrule = overrule
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict(self, X: ArrayLike) -> Floats:
        """Each row's risk: its log hazard ratio to a typical training sample.

        It raises for a sample that is empty, or on another scale than training was.
        """
        return super().predict(X)

    def predict_survival(self, X: ArrayLike, times: ArrayLike) -> Floats:
        """The chance of no event by each of the times, as [sample, time].

        It is NaN, with a warning, after ``follow_up_`` and for a sample that cannot be
        called.
        """
        return self._curves(self._admit(X), times)[1]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's concordance of the risks: 0.5 by chance, and 1 at best."""
        risks = self.predict(X)[None]
        # Only the times' order counts here, and a fold may hold few of them.
        event, time = validate_survival(y, X, risks.shape[::-1], VALUE_CHECKS, 1)
        truth = Survival.of(event, time)
        alike = np.ones(risks.shape)
        return truth.weighted_headlines(alike, risks, alike.astype(np.intp)).item()

    @property
    def risk_cuts_(self) -> Floats:
        return self._link.cuts

    @property
    def horizon_(self) -> float:
        return self._link.horizon

    @property
    def follow_up_(self) -> float:
        return float(self._link.times[-1])

    def _curves(self, admitted: Admitted, times: ArrayLike) -> tuple[Floats, Floats]:
        at = np.atleast_1d(np.asarray(times, dtype=np.float64))
        if at.ndim != 1 or not (at >= 0).all():
            raise ValueError(f"times must be a list of numbers from 0, not {times!r}.")
        if (at > self.follow_up_).any():
            text = (
                "No training sample was followed for longer than "
                f"{self.follow_up_:g}, so the survival after that is unknown."
            )
            warn_of([text], depth=2)
        risks = self._link.answer(self._scores(admitted))
        curves = self._link.survival(risks, at)
        return risks, np.where(admitted.is_withheld[:, None], np.nan, curves)

    def _answers(self, admitted: Admitted, horizon: float | None) -> pd.DataFrame:
        horizon = self.horizon_ if horizon is None else horizon
        if not 0 < horizon <= self.follow_up_:
            raise ValueError(
                f"`horizon=` must be above 0 and within the model's follow-up of "
                f"{self.follow_up_:g}, in the same units; it is {horizon:g}."
            )
        risks, curves = self._curves(admitted, horizon)
        groups = np.array(RISK_GROUPS, object)[np.searchsorted(self.risk_cuts_, risks)]
        return pd.DataFrame(
            {
                "prediction": risks,
                "risk_group": groups,
                f"survival_{horizon:g}": curves[:, 0],
            }
        )

    def _terms(self, positive: int | None = None) -> str:
        flat = (
            "In training, the inner folds showed no more signal than chance gives. So "
            "everyone gets nearly the same survival, and the risks only rank them. "
        )
        return flat * self._link.is_flat + (
            "A prediction is the log hazard ratio to a typical training sample. The "
            f"risk groups are thirds, cut at {self.risk_cuts_[0]:.2g} and "
            f"{self.risk_cuts_[1]:.2g}. Survival is known up to a time of "
            f"{self.follow_up_:g}."
        )

    def _read(
        self, X: ArrayLike, y: ArrayLike, may_stay_single: bool
    ) -> tuple[Floats, Survival]:
        values = validate_features(self, X, reset=True, may_stay_single=may_stay_single)
        event, time = validate_survival(y, X, values.shape, overruled(self.overrule))
        return values, Survival.of(event, time)

    def _tuned(self, training: Training, folds: Indices) -> tuple[Training, Ridges]:
        priors = spread_emphases(training)
        return training, Ridges(self.powers, _PENALTY, priors, _PULL_TO_EQUAL)
