"""Honest estimates of accuracy."""

from hdlss.evaluation._evaluate import evaluate
from hdlss.evaluation._result import Evaluation
from hdlss.evaluation.measuring._held_out import HeldOut

__all__ = ["Evaluation", "HeldOut", "evaluate"]
