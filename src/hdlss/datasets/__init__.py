"""Simulated data with a known truth."""

from hdlss.datasets._block_gaussian import make_block_gaussian
from hdlss.datasets._latent import make_latent_classification

__all__ = ["make_block_gaussian", "make_latent_classification"]
