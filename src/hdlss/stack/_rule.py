"""The stack's fitted rule."""

from dataclasses import dataclass

import numpy as np

from hdlss._core.rule import apart
from hdlss._utils.arrays import Floats, Indices, as_slice
from hdlss._utils.threads import Workers


@dataclass(frozen=True)
class LevelTable:
    """The class scores of each level of the covariate at this place in ``columns``."""

    place: int
    scores: Floats  # [level, class]

    def look_up(self, levels: Floats) -> Floats:
        is_known = ~np.isnan(levels)
        scores = self.scores[np.where(is_known, levels, 0).astype(int)]
        return scores * is_known[:, None]


@dataclass(frozen=True)
class RidgeRule:
    """Scores that are linear in some columns. A missing value counts as the centre.

    A covariate of three levels or more has a table in place of a slope.
    """

    columns: Indices
    centre: Floats
    slopes: Floats  # [column, class]
    intercept: Floats
    tables: tuple[LevelTable, ...] = ()

    @property
    def _is_rising(self) -> bool:
        return bool((np.diff(self.columns) > 0).all())

    def scores(self, X: Floats, workers: Workers) -> Floats:
        own = X[:, as_slice(self.columns)] if self._is_rising else X[:, self.columns]
        scores = own @ self.slopes + (self.intercept - self.centre @ self.slopes)
        if (has_gaps := np.isnan(scores[:, 0])).any():
            centred = np.nan_to_num(own[has_gaps] - self.centre, copy=False)
            scores[has_gaps] = centred @ self.slopes + self.intercept
        for table in self.tables:
            scores += table.look_up(X[:, self.columns[table.place]])
        return scores

    def coefficients(self) -> tuple[Floats, Floats]:
        """The slopes and the intercept, for values that are not centred."""
        return self.slopes, self.intercept - self.centre @ self.slopes

    def reference(self) -> Floats:
        values = self.centre.copy()
        values[[table.place for table in self.tables]] = np.nan
        return values

    def contributions(self, X: Floats) -> Floats:
        centred = np.nan_to_num(X[:, self.columns] - self.centre)
        shares = centred[..., None] * self.slopes
        for table in self.tables:
            shares[:, table.place] = table.look_up(X[:, self.columns[table.place]])
        return shares

    def sensitivity(self) -> Floats:
        shares = apart(self.slopes)
        for table in self.tables:
            shares[table.place] = apart(table.scores).mean()
        return shares
