"""Test statistics, selection thresholds and calibration."""

from hdlss.stats._higher_criticism import HigherCriticismResult, higher_criticism
from hdlss.stats._sparsity import detection_boundary, jin_cai, meinshausen_rice

__all__ = [
    "HigherCriticismResult",
    "detection_boundary",
    "higher_criticism",
    "jin_cai",
    "meinshausen_rice",
]
