"""The stack's fitted rule."""

from dataclasses import dataclass

import numpy as np

from hdlss._core.rule import apart
from hdlss._utils.arrays import Floats, Indices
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

    def scores(self, X: Floats, workers: Workers) -> Floats:
        centred = X.take(self.columns, axis=1) - self.centre
        centred[np.isnan(centred)] = 0
        scores = centred @ self.slopes + self.intercept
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
