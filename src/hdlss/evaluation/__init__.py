"""Honest estimates of accuracy."""

from hdlss.evaluation._evaluate import evaluate
from hdlss.evaluation._result import Evaluation

__all__ = ["Evaluation", "evaluate"]
