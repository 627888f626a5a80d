"""The default model of a number."""

from collections.abc import Sequence

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from hdlss._core.outcomes.numbers import Numbers
from hdlss._soundness.findings import Overrule
from hdlss._utils.arrays import Floats, Seed
from hdlss._utils.validation import validate_features, validate_numbers
from hdlss.stack._base import POWERS, StackedRidges

# Each inner fold then has two numbers to learn from.
_LEAST_SAMPLES = 3


class HDLSSRegressor(RegressorMixin, StackedRidges):
    """Predict a number from raw features, with the default classifier's ridges.

    The stacked score is turned into the outcome's units by a line, which is fitted in
    the inner folds. So where nothing can be learnt, it predicts about the mean.

    Parameters
    ----------
    max_features, powers, normalize, squash, overrule, random_state, n_jobs, verbose
        As in :class:`~hdlss.classification.HDLSSClassifier`.

    Attributes
    ----------
    member_weights_, support_, normalization_, findings_, cohorts_, references_
        As in :class:`~hdlss.classification.HDLSSClassifier`.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import HDLSSRegressor
    >>> X = np.random.default_rng(0).normal(size=(160, 500))
    >>> y = 50 + 10 * X[:, 0] + X[:, 1]
    >>> HDLSSRegressor().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.8
    True
    """

    def __init__(
        self,
        *,
        max_features: int | None = None,
        powers: Sequence[float] = POWERS,
        normalize: str | None = "auto",
        squash: bool = True,
        overrule: Overrule = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.max_features = max_features
        self.powers = powers
        self.normalize = normalize
        self.squash = squash
        self.overrule = overrule
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _read(
        self, X: ArrayLike, y: ArrayLike, is_plain: bool
    ) -> tuple[Floats, Numbers]:
        values = validate_features(self, X, reset=True)
        numbers = validate_numbers(y, X, values.shape)
        if len(numbers) < _LEAST_SAMPLES:
            raise ValueError(
                f"It takes {_LEAST_SAMPLES} samples; X has {len(numbers)}."
            )
        return values, Numbers.of(numbers)

    def predict(self, X: ArrayLike) -> Floats:
        """Each row's number."""
        (admitted := self._admit(X)).require_answers()
        return self._link.answer(self._scores(admitted))
