"""Predicting for a cohort whose features differ from the training set's."""

from hdlss._core.adaptation import Adaptation
from hdlss.cohort._predictor import CohortMatch, CohortPredictor

__all__ = ["Adaptation", "CohortMatch", "CohortPredictor"]
