"""Transformations of raw features."""

from hdlss.preprocessing._squash import RobustSquash

__all__ = ["RobustSquash"]
