"""Everything that an ``__all__`` of the package lists."""

import pkgutil
from importlib import import_module

from sklearn.base import BaseEstimator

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
    if isinstance(public, type) and issubclass(public, BaseEstimator)
]
