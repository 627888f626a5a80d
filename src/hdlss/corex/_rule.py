"""The factors and their readout, as a classifier's rule."""

from dataclasses import dataclass

import numpy as np

from hdlss._core.rule import apart
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers, split_range
from hdlss.corex._inputs import Inputs
from hdlss.corex._learner import FittedFactors
from hdlss.corex._readout import Discriminant, StateVote, WithDirectPath

_PROBES_AT_ONCE = 256


@dataclass(frozen=True)
class FactorRule:
    factors: FittedFactors
    readout: Discriminant | WithDirectPath | StateVote
    class_probabilities: Floats

    @property
    def columns(self) -> Indices:
        return self.factors.columns

    def scores(self, X: Floats, workers: Workers) -> Floats:
        return self.readout.scores(self.factors.inputs(X))

    def reference(self) -> Floats:
        return np.where(self.factors.n_levels[self.columns] > 0, np.nan, 0.0)

    def contributions(self, X: Floats) -> Floats:
        if isinstance(self.readout, StateVote):
            raise ValueError(
                "The rules 'thesis' and 'posterior' vote on the factors' states, which "
                "is no sum over features, so they cannot be explained. Use "
                "rule='discriminant', or read factor_probabilities."
            )
        return self.readout.contributions(self.factors.inputs(X))

    def sensitivity(self) -> Floats:
        """By moving each input in turn; a discrete one, to its first and last level."""
        n_levels, centre = self.factors.n_levels[self.columns], self.reference()
        discrete = n_levels > 0
        baseline = self.readout.scores(Inputs(centre[:, None], n_levels))
        moved = np.zeros(len(n_levels))
        for ends in (np.where(discrete, 0, -1), np.where(discrete, n_levels - 1, 1)):
            for part in split_range(len(n_levels), _PROBES_AT_ONCE):
                probes = np.repeat(centre[:, None], part.stop - part.start, axis=1)
                np.fill_diagonal(probes[part], ends[part])
                scores = self.readout.scores(Inputs(probes, n_levels))
                moved[part] += apart(scores - baseline) / 2
        return moved
