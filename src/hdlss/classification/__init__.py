"""Classifiers."""

from hdlss.classification._bayesian import BayesianBlockClassifier
from hdlss.classification._block_lda import BlockLDA

__all__ = ["BayesianBlockClassifier", "BlockLDA"]
