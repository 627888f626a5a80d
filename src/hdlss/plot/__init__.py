"""Matplotlib figures. Each function draws on ``ax`` or on new axes, and returns it."""

from hdlss.plot._corex import alpha_heatmap, convergence, top_features
from hdlss.plot._covariance import penalty_path, skeleton
from hdlss.plot._diagnostics import eigenvalues
from hdlss.plot._selection import block_strengths, higher_criticism_curve, phase_diagram

__all__ = [
    "alpha_heatmap",
    "block_strengths",
    "convergence",
    "eigenvalues",
    "higher_criticism_curve",
    "penalty_path",
    "phase_diagram",
    "skeleton",
    "top_features",
]
