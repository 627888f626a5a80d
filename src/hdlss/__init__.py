"""Classification of data with far more features than samples."""

from importlib.metadata import version as _version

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
from hdlss.persistence import load, save

__version__ = _version("hdlss")

__all__ = [
    "BayesianBlockClassifier",
    "BlockLDA",
    "CohortPredictor",
    "CorExClassifier",
    "DataWarning",
    "HDLSSClassifier",
    "classification",
    "cohort",
    "corex",
    "covariance",
    "datasets",
    "decomposition",
    "evaluate",
    "evaluation",
    "feature_selection",
    "io",
    "load",
    "persistence",
    "plot",
    "preprocessing",
    "report",
    "save",
    "show_config",
    "stats",
    "validate",
]
