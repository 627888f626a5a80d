"""Matplotlib figures. Each function draws on ``ax`` or on new axes, and returns it."""

from hdlss.plot._clinical import decision_curve, learning_curve, precision_recall_curve
from hdlss.plot._corex import alpha_heatmap, convergence, factor_count, top_features
from hdlss.plot._covariance import penalty_path, skeleton
from hdlss.plot._data import (
    assay_value,
    components_by_batch,
    components_by_outcome,
    spectrum_coefficients,
    volcano,
)
from hdlss.plot._diagnostics import eigenvalues
from hdlss.plot._explanation import cohort_contributions, sample_contributions
from hdlss.plot._modules import module_links, module_traits
from hdlss.plot._outcomes import (
    predicted_against_observed,
    residuals,
)
from hdlss.plot._roc import roc_curve, validation_roc
from hdlss.plot._scores import (
    calibration_curve,
    confusion_matrix,
    method_comparison,
)
from hdlss.plot._selection import block_strengths, higher_criticism_curve, phase_diagram
from hdlss.plot._signature import marker_boxes, signature_heatmap, size_curve
from hdlss.plot._studies import (
    cohort_forest,
    transfer_matrix,
    validation_calibration,
)
from hdlss.plot._survival import hazard_ratios, risk_group_curves, survival_calibration
from hdlss.plot._tree import factor_tree

__all__ = [
    "alpha_heatmap",
    "assay_value",
    "block_strengths",
    "calibration_curve",
    "cohort_contributions",
    "cohort_forest",
    "components_by_batch",
    "components_by_outcome",
    "confusion_matrix",
    "convergence",
    "decision_curve",
    "eigenvalues",
    "factor_count",
    "factor_tree",
    "hazard_ratios",
    "higher_criticism_curve",
    "learning_curve",
    "marker_boxes",
    "method_comparison",
    "module_links",
    "module_traits",
    "penalty_path",
    "phase_diagram",
    "precision_recall_curve",
    "predicted_against_observed",
    "residuals",
    "risk_group_curves",
    "roc_curve",
    "sample_contributions",
    "signature_heatmap",
    "size_curve",
    "skeleton",
    "spectrum_coefficients",
    "survival_calibration",
    "top_features",
    "transfer_matrix",
    "validation_calibration",
    "validation_roc",
    "volcano",
]
