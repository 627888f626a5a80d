"""Classification of data with far more features than samples."""

from importlib.metadata import version as _version

from hdlss import (
    classification,
    corex,
    covariance,
    datasets,
    decomposition,
    evaluation,
    feature_selection,
    plot,
    preprocessing,
    stats,
)
from hdlss._config import show_config
from hdlss._utils.warnings import DataWarning
from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.corex import CorExClassifier
from hdlss.evaluation import evaluate

__version__ = _version("hdlss")

__all__ = [
    "BayesianBlockClassifier",
    "BlockLDA",
    "CorExClassifier",
    "DataWarning",
    "HDLSSClassifier",
    "classification",
    "corex",
    "covariance",
    "datasets",
    "decomposition",
    "evaluate",
    "evaluation",
    "feature_selection",
    "plot",
    "preprocessing",
    "show_config",
    "stats",
]
