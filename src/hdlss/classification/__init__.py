"""Classifiers for many features and few samples."""

from hdlss._core.explanation import Explanation
from hdlss._core.threshold import Threshold
from hdlss.classification.blocks._bayesian import BayesianBlockClassifier
from hdlss.classification.blocks._lda import BlockLDA
from hdlss.classification.comparison._centroids import ShrunkenCentroids
from hdlss.classification.comparison._dwd import DWD
from hdlss.classification.comparison._piling import MaximalDataPiling
from hdlss.stack._classifier import HDLSSClassifier

__all__ = [
    "DWD",
    "BayesianBlockClassifier",
    "BlockLDA",
    "Explanation",
    "HDLSSClassifier",
    "MaximalDataPiling",
    "ShrunkenCentroids",
    "Threshold",
]
