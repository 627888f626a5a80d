"""Correlation explanation, with and without a class label (Verghese 2020)."""

from hdlss.corex._classifier import CorExClassifier
from hdlss.corex._corex import CorEx
from hdlss.corex._corexc import CorExC
from hdlss.corex._linear import LinearCorEx
from hdlss.corex._selector import CorExSelector

__all__ = ["CorEx", "CorExC", "CorExClassifier", "CorExSelector", "LinearCorEx"]
