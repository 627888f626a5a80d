"""What the supervised discretisers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.estimator import CompleteDataEstimator, NeedsLabels
from hdlss.preprocessing._ranks import CutPoints, SortedFeatures


class Discretizer(
    OneToOneFeatureMixin, TransformerMixin, CompleteDataEstimator, NeedsLabels, ABC
):
    _fitted_attribute = "n_bins_"

    @abstractmethod
    def _cut(self, X: Floats, codes: Indices) -> Iterator[tuple[SortedFeatures, Mask]]:
        """Check the parameters. Give the features in order, with the gaps to cut at."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose each feature's cut points from the labels y."""
        values, _, codes = self._labelled_input(X, y)
        self._cuts = CutPoints.gather(self._cut(values, codes))
        self.n_bins_ = self._cuts.counts + 1
        return self

    def transform(self, X: ArrayLike) -> Indices:
        """Each value's bin, from 0. The outer bins have no bounds."""
        values = self._new_input(X)
        return self._cuts.bins(values)

    @property
    def cut_points_(self) -> list[Floats]:
        """For each feature, the rising bounds between its bins."""
        check_is_fitted(self)
        return np.split(self._cuts.points, self._cuts.counts.cumsum()[:-1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
