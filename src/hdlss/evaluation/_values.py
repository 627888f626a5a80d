"""The values on which each feature is tested, in units that can be stated."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hdlss._core.assay import Assay
from hdlss._core.lone_features import without_lone_features
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, spaced_columns
from hdlss._utils.scales import look_like_logs
from hdlss.preprocessing._squash import fit_squash
from hdlss.preprocessing.normalizing._intensities import IntensityNormalizer
from hdlss.preprocessing.normalizing._logs import LogNormalizer
from hdlss.stats._moments import column_moments, mean_kurtosis
from hdlss.stats.evidence._units import basis_of

# From this mean kurtosis, twice a normal distribution's, outliers would rule a t-test.
_HEAVY_TAILS = 6
# Features enough to tell that.
_MOST_JUDGED = 500
_OF_LOGS = ("counts", "proportions", "intensities")


@dataclass(frozen=True)
class AssayValues:
    """One assay's normalised values as [sample, feature], and their ``unit``.

    ``places`` are the features' in the table. If the features share that unit, their
    variances are moderated; and by their level, if the values are logs that we took.
    """

    name: str
    places: Indices
    values: Floats
    unit: str
    is_moderated: bool
    is_trended: bool

    @classmethod
    def of(
        cls, assay: Assay, places: Indices, training: Training, has_losses: bool
    ) -> Self:
        """If the table ``has_losses`` at random, an intensity of zero is missing."""
        values = assay.columns_of(training.values)
        if has_losses and assay.normalization.kind == "intensities":
            values = np.where(values == 0, np.nan, values)
        normalizer = assay.normalizer
        if isinstance(normalizer, IntensityNormalizer):
            normalizer = normalizer.for_effects()
        if normalizer is not None:
            values = normalizer.apply(values, training.samples.studies)
        elif assay.is_measured:
            values = without_lone_features(values, training.samples.groups)
        if isinstance(assay.normalizer, LogNormalizer):
            values = _without_curves(values)
        if assay.normalization.kind in _OF_LOGS and assay.normalizer is not None:
            values /= np.log(2)
            return cls(assay.name, places, values, "log2 units", True, True)
        some = spaced_columns(values, _MOST_JUDGED)
        is_wild = not look_like_logs(some) and mean_kurtosis(some) > _HEAVY_TAILS
        if is_wild and assay.normalizer is None:
            scaled = fit_squash(values, may_be_constant=True)[1]
            unit = "standard deviations after arcsinh scaling"
            return cls(assay.name, places, scaled, unit, False, False)
        unit = "the table's units" if assay.normalizer is None else "normalised units"
        return cls(assay.name, places, values, unit, assay.is_main, False)


@dataclass(frozen=True)
class TestedValues:
    """The assays of a table with these ``features``."""

    features: "pd.Index[Any]"
    assays: list[AssayValues]

    @classmethod
    def of(
        cls, features: "pd.Index[Any]", training: Training, has_losses: bool
    ) -> Self:
        covariates = training.preparation.covariates
        assays = [
            AssayValues.of(
                assay,
                assay.columns - np.searchsorted(covariates, assay.columns),
                training,
                has_losses,
            )
            for assay in training.preparation.assays
            if len(assay.columns) and not assay.is_covariates
        ]
        return cls(features, assays)

    def among(self, places: Indices) -> Self:
        """Keep the features at these places, in this order."""
        new_places = np.full(len(self.features), -1)
        new_places[places] = np.arange(len(places))
        assays = []
        for assay in self.assays:
            is_kept = new_places[assay.places] >= 0
            if is_kept.any():
                kept = new_places[assay.places[is_kept]]
                assays.append(
                    replace(assay, places=kept, values=assay.values[:, is_kept])
                )
        return type(self)(self.features[places], assays)


def _without_curves(logs: Floats) -> Floats:
    """Remove each sample's cubic trend with the features' level, as loess would.

    A shift equalises the bright features only: the count that was added before the log
    lifts a shallow sample's faint ones, which would then seem to differ.
    """
    levels, variances, _ = column_moments(logs)
    is_known = variances > 0
    differences = np.nan_to_num(logs[:, is_known] - levels[is_known])
    curves = basis_of(np.vander(levels[is_known] - levels[is_known].mean(), 4)[:, :-1])
    trends = differences @ curves @ curves.T
    logs[:, is_known] -= trends - np.median(trends, axis=1, keepdims=True)
    return logs
