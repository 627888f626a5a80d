"""A small model as a calculator, an R script or an equation, which need no Python."""

from hdlss.exporting._export import export

__all__ = ["export"]
