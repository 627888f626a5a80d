"""What the models of a number and of a time to an event share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdlss._core.explanation import Explanation
from hdlss._core.fitted import Fit
from hdlss._core.model import Model
from hdlss._utils.arrays import Floats
from hdlss._utils.threads import Workers
from hdlss._utils.warnings import warn_of
from hdlss.stack._rule import RidgeRule


class OneScore(Model[RidgeRule]):
    """A linear rule of one score, which a rising link turns into the prediction."""

    _link: Any

    def predict(self, X: ArrayLike, *, matched: ArrayLike | None = None) -> Floats:
        """Each row's number, or its risk.

        It raises for a sample that is empty, or on another scale than training was.
        """
        admitted = self._admit_to_call(X, matched)
        return self._link.answer(self._scores(admitted))

    def explain(self, X: ArrayLike, *, matched: ArrayLike | None = None) -> Explanation:
        """Each feature's contribution to each row's ``predict``.

        A feature outside ``support_`` contributes nothing. Nor does a missing value,
        unless it counts as low.

        Returns
        -------
        :class:`~hdlss.classification.Explanation`
        """
        admitted = self._admit(X, matched)
        warn_of(admitted.warnings())
        shares = self._rule.contributions(admitted.rows)[..., 0]
        scores = self._rule.scores(admitted.rows, Workers())
        trust = admitted.trust
        total = shares.sum(axis=1)
        whole, base = (
            self._link.answer(self._link.tempered(version, trust))
            for version in (scores, scores - total[:, None])
        )
        # Where the link bends, the features share its mean slope along the way.
        slopes = trust * self._link.slope
        np.divide(whole - base, total, out=slopes, where=np.abs(total) > 1e-9)
        return self._explanation(admitted, shares * slopes[:, None], base, None)

    @property
    def coef_(self) -> Floats:
        return self._linear_terms()[0][0]

    @property
    def intercept_(self) -> float:
        return float(self._linear_terms()[1][0])

    def _straight_line(self) -> tuple[float, float]:
        """The slope and the intercept from the score to the linear predictor."""
        return self._link.slope, self._link.intercept

    def _linear_terms(self) -> tuple[Floats, Floats]:
        gain, offset = self._straight_line()
        slopes, intercept = self._rule.coefficients()
        coef = np.zeros((1, self.n_features_in_))
        coef[:, self._rule.columns] = gain * slopes.T
        return self._for_prepared(coef, gain * intercept + offset)

    @property
    def feature_importances_(self) -> Floats:
        slopes = np.zeros(self.n_features_in_)
        slopes[self._rule.columns] = self._rule.slopes[:, 0]
        return slopes / (np.abs(slopes).sum() or 1.0)

    def _keep(self, fit: Fit[RidgeRule]) -> None:
        super()._keep(fit)
        self.stratum_counts_ = self._stratum_counts
