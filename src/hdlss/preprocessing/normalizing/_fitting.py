"""Fits the normaliser for a kind of measurement."""

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.preprocessing._squash import refuse_constant, refuse_huge
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._counts import CountNormalizer
from hdlss.preprocessing.normalizing._intensities import IntensityNormalizer
from hdlss.preprocessing.normalizing._spectra import SpectrumNormalizer


def fit_normalizer(
    X: Floats, kind: str | None, studies: Indices | None = None
) -> Normalizer | None:
    """Learn the typical sample of this kind; None for no kind."""
    if kind is None:
        return None
    refuse_huge(X)
    varying = np.fmax.reduce(X) > np.fmin.reduce(X)
    refuse_constant(~varying, len(X))
    if kind == "spectra":
        return SpectrumNormalizer.fit(X, varying)
    if kind == "intensities":
        return IntensityNormalizer.fit(X, varying, studies)
    return CountNormalizer.fit(X, varying, are_shares=kind == "proportions")
