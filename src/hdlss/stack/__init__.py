"""The default models: a stack of ridge regressions, for any outcome."""

from hdlss.stack._regressor import HDLSSRegressor
from hdlss.stack._survival import HDLSSSurvival

__all__ = ["HDLSSRegressor", "HDLSSSurvival"]
