"""The classifiers' normalisation, as a step for any pipeline."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.arrays import Floats
from hdlss._utils.validation import validate_features
from hdlss.preprocessing._squash import refuse_constant
from hdlss.preprocessing.normalizing._faults import find_faults, sample_names, screened
from hdlss.preprocessing.normalizing._fitting import fit_normalizer, screen_training
from hdlss.preprocessing.normalizing._kinds import choose_kind


class SampleNormalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Remove each sample's depth, loading or baseline, as the main classifiers do.

    Each new sample is compared with the training profile alone, on the features that
    it has. Counts, proportions and intensities come out as natural logs. A gap stays
    NaN, unless it means that an intensity was below detection.

    Parameters
    ----------
    normalize : {"auto", "counts", "proportions", "intensities", "spectra"} or None, \
            default="auto"
        The kind of measurement. "auto" recognises it, and passes on unchanged what it
        does not recognise.

    Attributes
    ----------
    normalization_ : Normalization
        The kind, and why it was chosen.
    n_constant_features_ : int
        Features that were constant, or wholly missing. Normalised, they are zero.

    Examples
    --------
    >>> from hdlss.datasets import make_counts
    >>> from hdlss.preprocessing import SampleNormalizer
    >>> X, y = make_counts(40, 500, random_state=0)
    >>> normalizer = SampleNormalizer().fit(X)
    >>> normalizer.normalization_.kind
    'counts'
    >>> bool(abs(normalizer.transform(3 * X) - normalizer.transform(X)).max() < 1e-9)
    True
    """

    def __init__(self, normalize: str | None = "auto") -> None:
        self.normalize = normalize

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Choose the kind, and learn the typical sample. ``y`` is ignored."""
        self.__dict__.pop("normalization_", None)
        values = validate_features(self, X, reset=True)
        constant = ~(np.fmax.reduce(values) > np.fmin.reduce(values))
        refuse_constant(constant, len(values))
        self.n_constant_features_ = int(constant.sum())
        choice = choose_kind(values, self.normalize)
        values = screen_training(values, sample_names(X, len(values)), choice)
        self._normalizer = fit_normalizer(values, choice.kind)
        self.normalization_ = choice
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Normalise each row of X."""
        check_is_fitted(self, "normalization_")
        values, fitted = validate_features(self, X, reset=False), self._normalizer
        if fitted is None:
            return np.array(values)
        names = sample_names(X, len(values))
        faults = find_faults(values, names, self.normalization_, fitted.used, fitted)
        return fitted.apply(screened(values, faults))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
