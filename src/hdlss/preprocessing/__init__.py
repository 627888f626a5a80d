"""Transformations of raw features."""

from hdlss.preprocessing._error import ErrorDiscretizer
from hdlss.preprocessing._squash import RobustSquash
from hdlss.preprocessing._univariate import (
    ChiMergeDiscretizer,
    MDLDiscretizer,
    OneRDiscretizer,
)

__all__ = [
    "ChiMergeDiscretizer",
    "ErrorDiscretizer",
    "MDLDiscretizer",
    "OneRDiscretizer",
    "RobustSquash",
]
