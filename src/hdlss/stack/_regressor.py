"""The default model of a number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from hdlss._core.admission import Admitted
from hdlss._core.assays import Assays, Normalize
from hdlss._core.levels import Covariates
from hdlss._core.outcomes.numbers import USUAL_LEVEL, Numbers, RisingLine
from hdlss._core.training import Training
from hdlss._outcome_checks.validation import validate_numbers
from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.findings import Overrule, overruled
from hdlss._utils.validation import (
    check_choice,
    check_number,
    validate_features,
)
from hdlss.stack._ridge import Ridges
from hdlss.stack._scored import OneScore
from hdlss.stack._tuning import tune

# A number says more than a class, so its F scores overfit less. On the benchmark these
# gain 0.005 over the classifier's.
_POWERS, _GROWTH = (0.0, 0.5, 1.0, 2.0), 2
# Each inner fold then has two numbers to learn from.
_LEAST_SAMPLES = 3


class HDLSSRegressor(RegressorMixin, OneScore):
    """Predict a number from raw features, with an interval.

    It stacks the default classifier's ridges, whose penalty the inner folds choose. The
    score is turned into the outcome's units by a rising line, which is fitted to
    held-out scores. So where nothing can be learnt, it predicts about the mean.

    Parameters
    ----------
    squash : bool or "auto", default="auto"
        Whether to apply :class:`~hdlss.preprocessing.RobustSquash`, or only to
        standardise. "auto" lets the inner folds choose, unless the tails are wild; if
        they choose not to, spectra are not normalised either.
    powers : sequence of float in [0, 10], default=(0, 0.5, 1, 2)
        One member for each.
    max_features, covariates, assays, normalize, overrule, random_state, n_jobs, verbose
        As in :class:`~hdlss.classification.HDLSSClassifier`.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features,)
        Each standardised feature's share of the model's weight; the absolute values sum
        to one. Positive means that high values go with a high outcome.
    member_weights_, assay_weights_, normalizations_
        As in :class:`~hdlss.classification.HDLSSClassifier`.
    support_, normalization_, findings_, cohorts_, references_
        As in :class:`~hdlss.classification.HDLSSClassifier`.
    stratum_counts_ : ndarray
        The training rows in each quartile of the outcome.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> from hdlss import HDLSSRegressor
    >>> from hdlss.datasets import make_latent_regression
    >>> X, y = make_latent_regression(160, 500, random_state=0)
    >>> model = HDLSSRegressor().fit(X[:80], y[:80])
    >>> model.score(X[80:], y[80:]) > 0.5, model.predict_interval(X[80:]).shape
    (True, (80, 2))
    """

    _link: RisingLine
    _outcome = "number"

    def __init__(
        self,
        *,
        max_features: int | None = None,
        covariates: Covariates = None,
        powers: Sequence[float] = _POWERS,
        assays: Assays = None,
        normalize: Normalize = "auto",
        squash: bool | str = "auto",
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

    def predict_interval(self, X: ArrayLike, level: float = USUAL_LEVEL) -> Floats:
        """The low and high end for each row, within which a share ``level`` will lie.

        The width comes from the errors in the inner folds. It grows for a sample that
        is unusual or lacks values. One that cannot be called gets NaN, with a warning.
        """
        check_number(level, "level", 0, 1, "neither")
        return self._intervals(self._admit(X), level)[:, 1:]

    def _intervals(self, admitted: Admitted, level: float) -> Floats:
        """Each row's prediction, and the ends of its interval."""
        link, centres = self._link, self._link.answer(self._scores(admitted))
        # What a sample's trust and its gaps take from the prediction goes to the error.
        weights = self._rule.sensitivity()
        is_missing = np.isnan(admitted.rows[:, self._rule.columns])
        kept = admitted.trust * (1 - is_missing @ weights / (weights.sum() or 1.0))
        usual, unexplained = link.half_widths(level)
        widths = np.sqrt(kept * usual**2 + (1 - kept) * unexplained**2)
        ends = centres[:, None] + np.outer(widths, [0, -1, 1])
        return np.where(admitted.is_withheld[:, None], np.nan, ends)

    def _answers(self, admitted: Admitted, horizon: float | None) -> pd.DataFrame:
        table = self._intervals(admitted, USUAL_LEVEL)
        return pd.DataFrame(table, columns=["prediction", "low", "high"])

    def _terms(self, positive: int | None = None) -> str:
        return (
            f"The {USUAL_LEVEL:.0%} interval of a usual sample is its prediction, "
            f"give or take {self._link.half_width(USUAL_LEVEL):.3g}."
        )

    def _squashes(self) -> bool:
        if isinstance(self.squash, str):
            check_choice(self.squash, "squash", ("auto",))
            return True
        return super()._squashes()

    def _read(
        self, X: ArrayLike, y: ArrayLike, may_stay_single: bool
    ) -> tuple[Floats, Numbers]:
        values = validate_features(self, X, reset=True, may_stay_single=may_stay_single)
        numbers = validate_numbers(y, X, values.shape, overruled(self.overrule))
        if len(numbers) < _LEAST_SAMPLES:
            raise ValueError(
                f"It takes {_LEAST_SAMPLES} samples; X has {len(numbers)}."
            )
        return values, Numbers.of(numbers)

    def _tuned(self, training: Training, folds: Indices) -> tuple[Training, Ridges]:
        best = tune(training, folds, self.squash == "auto")
        if self.listed_ is None:
            self._preparation = best.training.preparation
        return best.training, Ridges(self.powers, best.penalty, growth=_GROWTH)
