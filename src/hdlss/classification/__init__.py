"""Classifiers for many features and few samples."""

from hdlss.classification._bayesian import BayesianBlockClassifier
from hdlss.classification._block_lda import BlockLDA
from hdlss.classification._centroids import ShrunkenCentroids
from hdlss.classification._default import HDLSSClassifier
from hdlss.classification._dwd import DWD
from hdlss.classification._piling import MaximalDataPiling

__all__ = [
    "DWD",
    "BayesianBlockClassifier",
    "BlockLDA",
    "HDLSSClassifier",
    "MaximalDataPiling",
    "ShrunkenCentroids",
]
