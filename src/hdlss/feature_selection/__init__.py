"""Selection of features and of blocks of them."""

from hdlss.feature_selection._higher_criticism import HigherCriticismSelector

__all__ = ["HigherCriticismSelector"]
