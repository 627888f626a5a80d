"""Everything that an ``__all__`` of the package lists, and one way to run it."""

import pkgutil
from importlib import import_module

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.feature_selection import SelectorMixin

import hdlss

MODULES = [
    import_module(found.name)
    for found in pkgutil.walk_packages(hdlss.__path__, "hdlss.")
]
PUBLIC = {
    name: getattr(module, name)
    for module in MODULES
    for name in getattr(module, "__all__", [])
}
ESTIMATORS = [
    public()
    for public in PUBLIC.values()
    if isinstance(public, type)
    and issubclass(public, BaseEstimator)
    # Its y has two fields; tests/stack/test_outcomes.py covers it.
    and public is not hdlss.HDLSSSurvival
]


def name(estimator):
    return type(estimator).__name__


def is_covariance(estimator):
    return name(estimator).startswith("GraphicalLasso")


def ready(estimator):
    """A copy that suits values in the thousands."""
    model = clone(estimator)
    return model.set_params(alpha=4e5) if name(model) == "GraphicalLasso" else model


def answer(model, values):
    """What the fitted model says of these rows, as numbers."""
    if is_classifier(model):
        return model.decision_function(values)
    if is_regressor(model):
        return model.predict(values)
    if isinstance(model, SelectorMixin):
        model.transform(values)
        return np.tile(model.get_support(), (len(values), 1)).astype(float)
    if hasattr(model, "transform"):
        return np.asarray(model.transform(values))
    if is_covariance(model):
        return model.mahalanobis(values)
    return np.tile(model.labels_, (len(values), 1))
