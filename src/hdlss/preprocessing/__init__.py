"""Transformations of raw features."""

from hdlss.preprocessing._error import ErrorDiscretizer
from hdlss.preprocessing._squash import RobustSquash
from hdlss.preprocessing._univariate import (
    ChiMergeDiscretizer,
    MDLDiscretizer,
    OneRDiscretizer,
)
from hdlss.preprocessing.normalizing._estimator import SampleNormalizer
from hdlss.preprocessing.normalizing._kinds import Normalization, select_features

__all__ = [
    "ChiMergeDiscretizer",
    "ErrorDiscretizer",
    "MDLDiscretizer",
    "Normalization",
    "OneRDiscretizer",
    "RobustSquash",
    "SampleNormalizer",
    "select_features",
]
