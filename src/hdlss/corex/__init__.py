"""Correlation explanation with a class label (Verghese 2020)."""

from hdlss.corex._classifier import CorExClassifier

__all__ = ["CorExClassifier"]
