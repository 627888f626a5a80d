"""Matplotlib figures. Each function draws on ``ax`` or on new axes, and returns it."""

from hdlss.plot._corex import alpha_heatmap, convergence, top_features

__all__ = ["alpha_heatmap", "convergence", "top_features"]
