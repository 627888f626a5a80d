"""Sparse precision matrices, and the blocks of features that they reveal."""

from hdlss.covariance._cross_validated import GraphicalLassoCV
from hdlss.covariance._estimator import GraphicalLasso
from hdlss.covariance._graphical_lasso import graphical_lasso, graphical_lasso_path
from hdlss.covariance._solver import GraphicalLassoResult
from hdlss.covariance.blocks._structure import BlockStructure

__all__ = [
    "BlockStructure",
    "GraphicalLasso",
    "GraphicalLassoCV",
    "GraphicalLassoResult",
    "graphical_lasso",
    "graphical_lasso_path",
]
