"""Sparse precision matrices, and the blocks of features that they reveal."""

from hdlss.covariance._graphical_lasso import GraphicalLassoResult, graphical_lasso

__all__ = ["GraphicalLassoResult", "graphical_lasso"]
