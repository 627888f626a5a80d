"""Test statistics, selection thresholds and diagnostics."""

from hdlss.stats._covariance_tests import (
    CovarianceTestResult,
    identity_test,
    sphericity_test,
)
from hdlss.stats._dependence_change import DependenceChangeResult, dependence_change
from hdlss.stats._geometry import (
    ConcentrationResult,
    PilingResult,
    data_piling,
    distance_concentration,
)
from hdlss.stats._higher_criticism import HigherCriticismResult, higher_criticism
from hdlss.stats._signal import SignalTestResult, signal_test
from hdlss.stats._sparsity import detection_boundary, jin_cai, meinshausen_rice

__all__ = [
    "ConcentrationResult",
    "CovarianceTestResult",
    "DependenceChangeResult",
    "HigherCriticismResult",
    "PilingResult",
    "SignalTestResult",
    "data_piling",
    "dependence_change",
    "detection_boundary",
    "distance_concentration",
    "higher_criticism",
    "identity_test",
    "jin_cai",
    "meinshausen_rice",
    "signal_test",
    "sphericity_test",
]
