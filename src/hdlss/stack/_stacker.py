"""Fits the stacks of one training set: of all its features, and of any fewer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from hdlss._core.fitted import Fit
from hdlss._core.model import CovariatesAlone
from hdlss._core.training import Training
from hdlss._utils.arrays import Indices
from hdlss.stack._assays import Combined, combine, with_fallbacks
from hdlss.stack._covariates import (
    Terms,
    covariates_alone,
    with_covariates,
    without_features,
)
from hdlss.stack._member import Member
from hdlss.stack._panels import fit_panels, fit_whole
from hdlss.stack._ridge import Ridges
from hdlss.stack._rule import RidgeRule
from hdlss.stack._stacking import Posed, Stack


@dataclass(frozen=True)
class Stacker:
    """All sizes share the inner ``folds``, their F scores and the features' ranking.

    ``refine`` maps a stack's scores, before any covariates join them. The ``others``
    are members beside the ridges, in the stack of all the features.
    """

    training: Training
    folds: Indices
    ridges: Ridges
    refine: Callable[[Stack, Indices], Stack]
    others: Sequence[Member] = ()

    def stacks(self, sizes: Sequence[int]) -> list[Stack]:
        """A stack for each size, which is how many of the features it keeps."""
        n_features = len(self.training.preparation.varying)
        smaller = sorted({size for size in sizes if size < n_features})
        panels = fit_panels(self._posed, self.ridges, smaller) if smaller else {}
        finished = {size: self._finished(panel) for size, panel in panels.items()}
        return [finished[size] if size < n_features else self.whole for size in sizes]

    def fits(self, sizes: Sequence[int]) -> list[Fit[RidgeRule]]:
        return [stack.fit for stack in self.stacks(sizes)]

    @cached_property
    def combined(self) -> Combined:
        assays = self.training.preparation.varying_by_assay
        return combine(
            self._posed, self._terms.values, self.ridges, self.others, assays
        )

    @cached_property
    def covariates_alone(self) -> CovariatesAlone | None:
        """None without covariates, or without features to set beside them."""
        if not len(self.training.preparation.varying):
            return None
        return covariates_alone(self.training, self._terms, self.folds)

    @cached_property
    def _terms(self) -> Terms:
        return Terms.of(self.training)

    @cached_property
    def _posed(self) -> Posed:
        features = self.training.preparation.varying
        return Posed(self.training, self.folds, self._terms.values, features)

    @cached_property
    def whole(self) -> Stack:
        """The stack of all the features."""
        preparation = self.training.preparation
        if not len(preparation.varying):
            empty = without_features(
                self.training, self._terms, len(self.ridges.powers)
            )
            return with_covariates(empty, self._terms, self.folds)
        assays = preparation.varying_by_assay
        if len(assays) < 2:
            return self._finished(fit_whole(self._posed, self.ridges, self.others))
        subsets = {
            numbers: self._finished(stack)
            for numbers, stack in self.combined.subsets.items()
        }
        return with_fallbacks(self._finished(self.combined.whole), subsets, assays)

    def _finished(self, stack: Stack) -> Stack:
        stack = self.refine(stack, self.folds)
        if len(self._terms.columns):
            return with_covariates(stack, self._terms, self.folds)
        return stack
