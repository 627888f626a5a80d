"""What the default models share, whatever their outcome."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from hdlss._core.fitted import Fit
from hdlss._core.levels import Covariates, Levels, find_covariates
from hdlss._core.model import Model
from hdlss._core.training import Training
from hdlss._utils.arrays import Indices
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import check_count, check_number
from hdlss.stack._few import FEW_FOLDS, FewColumns
from hdlss.stack._problem import SHORTLIST
from hdlss.stack._ridge import Ridges
from hdlss.stack._rule import RidgeRule
from hdlss.stack._stacker import Stacker
from hdlss.stack._stacking import Stack

# From all features alike to the best few. The benchmarks gain nothing from a fourth.
POWERS = (0.0, 0.5, 2.0)
_LARGEST_POWER = 10


class StackedRidges(Model[RidgeRule]):
    """A model whose rule is a weighted sum of ridge regressions."""

    max_features: int | None
    covariates: Covariates
    powers: Sequence[float]
    _has_panels = True
    _single_from = SHORTLIST + 1

    def fit_panels(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sizes: Sequence[int],
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
        sample_info: pd.DataFrame | None = None,
        matched: ArrayLike | None = None,
    ) -> list[Self]:
        """A fitted copy for each size, as ``max_features=size`` would give it.

        They share the ranking of the features, so this is quicker than a fit for each.
        This estimator is left as it is.
        """
        if np.ndim(sizes) != 1 or not len(sizes):
            raise ValueError(f"sizes must be a list of counts, not {sizes!r}.")
        for size in sizes:
            check_count(size, "sizes")
        template = clone(self)
        panels = []
        with worker_threads(self.n_jobs) as workers:
            study, training = template._open(
                X, y, groups, cohorts, sample_info, None, workers, matched
            )
            stacker = template._stacker(template._adopted(training))
            for size, stack in zip(sizes, stacker.stacks(sizes), strict=True):
                panel = copy(template)
                panel.max_features = size
                panel._keep_weights(stacker, stack)
                panel._keep(stack.fit)
                panel._document(stack.fit, study.measurements.raw)
                panels.append(panel)
        return panels

    def _declare(self, X: ArrayLike) -> tuple[Levels, list[int]]:
        return find_covariates(X, self.covariates)

    def _check_parameters(self) -> None:
        if self.max_features is not None:
            check_count(self.max_features, "max_features")
        if np.ndim(self.powers) != 1 or not len(self.powers):
            raise ValueError(f"powers must be a list of numbers, not {self.powers!r}.")
        for power in self.powers:
            check_number(power, "powers", 0, _LARGEST_POWER)

    def _train(self, training: Training) -> Fit[RidgeRule]:
        stacker = self._stacker(training)
        size = training.limit(self.max_features) or self.n_features_in_
        (stack,) = stacker.stacks([size])
        self._keep_weights(stacker, stack)
        return replace(stack.fit, panels=stacker.fits)

    def _fit_panels(
        self, training: Training, sizes: Sequence[int]
    ) -> list[Fit[RidgeRule]]:
        return self._stacker(training).fits(sizes)

    def _stacker(self, training: Training) -> Stacker:
        folds = training.samples.inner_folds(training.rng)
        ridges = Ridges(self.powers)
        if len(training.preparation.varying):
            training, ridges = self._tuned(training, folds)
        return Stacker(training, folds, ridges, self._refined)

    def _keep_weights(self, stacker: Stacker, stack: Stack) -> None:
        self.member_weights_ = stack.weights
        self.assay_weights_ = stacker.combined.weights if stack.rule.fallbacks else None
        self._covariates_alone = stacker.covariates_alone

    def _tuned(self, training: Training, folds: Indices) -> tuple[Training, Ridges]:
        """The members that suit the outcome, and the training set as they take it."""
        return training, Ridges(self.powers)

    def _refined(self, stack: Stack, folds: Indices) -> Stack:
        """Map the stacked scores, before any covariates join them."""
        return stack


def for_few_columns(model: StackedRidges, training: Training) -> FewColumns:
    """What fits a fitted model's method to other columns of its training samples."""
    folds = training.samples.inner_folds(np.random.RandomState(0), FEW_FOLDS)
    return FewColumns(training, folds, model._refined)
