"""What the default models share, whatever their outcome."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from hdlss._core.levels import Covariates, Levels, find_covariates
from hdlss._core.model import Fit, Model
from hdlss._core.training import Training
from hdlss._utils.arrays import Indices
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import check_count, check_number
from hdlss.stack._assays import combine, with_fallbacks
from hdlss.stack._covariates import (
    Terms,
    covariates_alone,
    with_covariates,
    without_features,
)
from hdlss.stack._ridge import Ridges
from hdlss.stack._rule import RidgeRule
from hdlss.stack._stacking import Stack, fit_stacks

# From all features alike to the best few. The benchmarks gain nothing from a fourth.
POWERS = (0.0, 0.5, 2.0)
_LARGEST_POWER = 10


class StackedRidges(Model[RidgeRule]):
    """A model whose rule is a weighted sum of ridge regressions."""

    max_features: int | None
    covariates: Covariates
    powers: Sequence[float]
    _has_panels = True

    def fit_panels(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sizes: Sequence[int],
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
        sample_info: pd.DataFrame | None = None,
    ) -> list[Self]:
        """A fitted copy for each size, as ``max_features=size`` would give it.

        They share the ranking of the features, so this is quicker than a fit for each.
        This estimator is left as it is.
        """
        if np.ndim(sizes) != 1 or not len(sizes):
            raise ValueError(f"sizes must be a list of counts, not {sizes!r}.")
        for size in sizes:
            check_count(size, "sizes")
        template, panels = clone(self), []
        with worker_threads(self.n_jobs) as workers:
            training, raw = template._training(
                X, y, groups, cohorts, sample_info, workers
            )
            for size, stack in zip(
                sizes, template._stacks(training, sizes), strict=True
            ):
                panel = copy(template)
                panel.max_features, panel.member_weights_ = size, stack.weights
                if not stack.rule.fallbacks:
                    panel.assay_weights_ = None
                panel._keep(stack.fit, raw)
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
        size = training.limit(self.max_features) or self.n_features_in_
        (stack,) = self._stacks(training, [size])
        self.member_weights_ = stack.weights
        return stack.fit

    def _stacks(self, training: Training, sizes: Sequence[int]) -> list[Stack]:
        folds, features = (
            training.samples.inner_folds(training.rng),
            training.preparation.varying,
        )
        self.assay_weights_: dict[str, float] | None = None
        if not len(features):
            terms = Terms.of(training)
            empty = without_features(training, terms, len(self.powers))
            return [with_covariates(empty, terms, folds)] * len(sizes)
        training, ridges = self._tuned(training, folds)
        terms, assays = Terms.of(training), training.preparation.varying_by_assay
        self._covariates_alone = covariates_alone(training, terms, folds)

        def finished(stack: Stack) -> Stack:
            stack = self._refined(stack, folds)
            return with_covariates(stack, terms, folds) if len(terms.columns) else stack

        plain = [size for size in sizes if len(assays) < 2 or size < len(features)]
        fits = (
            fit_stacks(training, folds, terms.values, ridges, plain, features)
            if plain
            else []
        )
        stacks = dict(zip(plain, map(finished, fits), strict=True))
        if len(plain) < len(sizes):
            combined = combine(training, folds, terms.values, ridges, assays)
            subsets = {key: finished(own) for key, own in combined.subsets.items()}
            whole = with_fallbacks(finished(combined.whole), subsets, assays)
            self.assay_weights_ = combined.weights
            stacks = dict.fromkeys(sizes, whole) | stacks
        return [stacks[size] for size in sizes]

    def _tuned(self, training: Training, folds: Indices) -> tuple[Training, Ridges]:
        """The members that suit the outcome, and the training set as they take it."""
        return training, Ridges(self.powers)

    def _refined(self, stack: Stack, folds: Indices) -> Stack:
        """Map the stacked scores, before any covariates join them."""
        return stack
