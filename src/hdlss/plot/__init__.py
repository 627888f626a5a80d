"""Matplotlib figures. Each function draws on ``ax`` or on new axes, and returns it."""

from hdlss.plot._corex import alpha_heatmap, convergence, top_features
from hdlss.plot._covariance import penalty_path, skeleton

__all__ = ["alpha_heatmap", "convergence", "penalty_path", "skeleton", "top_features"]
