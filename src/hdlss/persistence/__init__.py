"""Saving fitted models, in a file that holds data and no code."""

from hdlss.persistence._archive import ModelFileError, load, save
from hdlss.persistence._card import model_card

__all__ = ["ModelFileError", "load", "model_card", "save"]
