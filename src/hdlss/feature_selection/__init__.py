"""Selection of features and of blocks of them."""

from hdlss.feature_selection._higher_criticism import HigherCriticismSelector
from hdlss.feature_selection._information import CIFE, MRMR

__all__ = ["CIFE", "MRMR", "HigherCriticismSelector"]
