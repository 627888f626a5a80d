"""Fits the default model to several short lists of one training set's columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hdlss._core.matrix import Matrix
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices
from hdlss.stack._problem import Fold
from hdlss.stack._ridge import Ridges
from hdlss.stack._stacking import Posed, Stack

# Inner folds. They only weigh the ridges and calibrate, and take most of the time.
FEW_FOLDS = 3


@dataclass(frozen=True)
class _Ladder(Ridges):
    """Ridges that each have a penalty of their own."""

    steps: Sequence[float] = ()

    def penalties(self, fold: Fold) -> Floats:
        return np.array(self.steps) / len(fold.train)


# A list may hold a spectrum's precise channels, or noisy genes that are best averaged.
# On 26 real sets this did no worse than the default's penalty for classes, and gained
# 0.005 in concordance and 0.045 in R squared.
_RIDGES = _Ladder(powers=(0.0, 0.0, 0.5), steps=(0.01, 1.0, 20.0))


@dataclass(frozen=True)
class FewColumns:
    """All the fits share the inner ``folds``. ``refine`` is as in ``Stacker``."""

    training: Training
    folds: Indices
    refine: Callable[[Stack, Indices], Stack]

    @cached_property
    def _posed(self) -> Posed:
        no_covariates = np.zeros((len(self.folds), 0))
        return Posed(self.training, self.folds, no_covariates, np.arange(1))

    def fit(self, versions: Sequence[Floats]) -> Stack:
        """Fit a rule to each version's prepared values, as [sample, column]."""
        narrow = replace(self.training, matrices=list(map(Matrix, versions)))
        posed = self._posed.on(narrow, np.arange(versions[0].shape[1]))
        stack = posed.stack([_RIDGES], _RIDGES.pull)
        return self.refine(stack, self.folds)
