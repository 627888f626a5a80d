"""What the extractors share."""

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from hdlss._utils.arrays import Floats
from hdlss._utils.estimator import CompleteDataEstimator
from hdlss.preprocessing._squash import Squash, fit_centring


class Extractor(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, CompleteDataEstimator
):
    """Centres the features, and projects them on ``components_``."""

    _fitted_attribute = "components_"
    _centring: Squash
    components_: Floats
    standardize: bool

    def _fit_centring(self, values: Floats) -> Floats:
        self._centring, centred = fit_centring(values, self.standardize)
        self.mean_, self.scale_ = self._centring.linear_map()
        return centred

    def _expand(self, centred: Floats) -> Floats:
        """The variables that ``components_`` weighs."""
        return centred

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's components."""
        values = self._new_input(X)
        return self._expand(self._centring.apply(values)) @ self.components_.T

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


def check_rank(n_components: int, available: int) -> None:
    if n_components > available:
        raise ValueError(
            f"n_components is {n_components}, but these samples and features give "
            f"only {available}."
        )
