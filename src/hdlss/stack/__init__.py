"""The default models: a stack of ridge regressions, for any outcome."""

from hdlss.stack._regressor import HDLSSRegressor

__all__ = ["HDLSSRegressor"]
