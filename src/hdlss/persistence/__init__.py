"""Saving fitted classifiers, in a file that holds data and no code."""

from hdlss.persistence._archive import ModelFileError, load, save

__all__ = ["ModelFileError", "load", "save"]
