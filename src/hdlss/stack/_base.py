"""What the default models share, whatever their outcome."""

from collections.abc import Sequence

import numpy as np

from hdlss._core.model import Fit, Model
from hdlss._core.training import Training
from hdlss._utils.validation import check_count, check_number
from hdlss.stack._rule import RidgeRule
from hdlss.stack._stacking import Stack, fit_stacks

# From all features alike to the best few. The benchmarks gain nothing from a fourth.
POWERS = (0.0, 0.5, 2.0)
_LARGEST_POWER = 10


class StackedRidges(Model[RidgeRule]):
    """A model whose rule is a weighted sum of ridge regressions."""

    max_features: int | None
    powers: Sequence[float]

    def _check_parameters(self) -> None:
        if self.max_features is not None:
            check_count(self.max_features, "max_features")
        if np.ndim(self.powers) != 1 or not len(self.powers):
            raise ValueError(f"powers must be a list of numbers, not {self.powers!r}.")
        for power in self.powers:
            check_number(power, "powers", 0, _LARGEST_POWER)

    def _train(self, training: Training) -> Fit[RidgeRule]:
        (stack,) = self._stacks(training, [self.max_features or self.n_features_in_])
        self.member_weights_ = stack.weights
        return stack.fit

    def _stacks(self, training: Training, sizes: Sequence[int]) -> list[Stack]:
        folds = training.samples.inner_folds(training.rng)
        no_covariates = np.empty((len(folds), 0))
        return fit_stacks(training, folds, no_covariates, self.powers, sizes)
