"""Learning from data with far more features than samples."""

from importlib import import_module as _import_module
from importlib.metadata import version as _version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hdlss import (
        classification,
        cohort,
        corex,
        covariance,
        datasets,
        decomposition,
        evaluation,
        feature_selection,
        io,
        modules,
        persistence,
        plot,
        preprocessing,
        report,
        stats,
    )
    from hdlss._config import show_config
    from hdlss._utils.warnings import DataWarning
    from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
    from hdlss.cohort import CohortPredictor
    from hdlss.corex import CorExClassifier
    from hdlss.evaluation import evaluate, validate
    from hdlss.exporting import export
    from hdlss.modules import Modules
    from hdlss.persistence import load, save
    from hdlss.stack import HDLSSRegressor, HDLSSSurvival

__version__ = _version("hdlss")

__all__ = [
    "BayesianBlockClassifier",
    "BlockLDA",
    "CohortPredictor",
    "CorExClassifier",
    "DataWarning",
    "HDLSSClassifier",
    "HDLSSRegressor",
    "HDLSSSurvival",
    "Modules",
    "classification",
    "cohort",
    "corex",
    "covariance",
    "datasets",
    "decomposition",
    "evaluate",
    "evaluation",
    "export",
    "feature_selection",
    "io",
    "load",
    "modules",
    "persistence",
    "plot",
    "preprocessing",
    "report",
    "save",
    "show_config",
    "stats",
    "validate",
]

_HOMES = {
    "BayesianBlockClassifier": "classification",
    "BlockLDA": "classification",
    "CohortPredictor": "cohort",
    "CorExClassifier": "corex",
    "DataWarning": "_utils.warnings",
    "HDLSSClassifier": "classification",
    "HDLSSRegressor": "stack",
    "HDLSSSurvival": "stack",
    "Modules": "modules",
    "evaluate": "evaluation",
    "export": "exporting",
    "load": "persistence",
    "save": "persistence",
    "show_config": "_config",
    "validate": "evaluation",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that ``hdlss --help`` need not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'hdlss' has no attribute {name!r}")
    module = _import_module(f"hdlss.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
