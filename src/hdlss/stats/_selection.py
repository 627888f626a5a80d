"""Rules for which p-values to keep."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import false_discovery_control

from hdlss._utils.arrays import Floats, Mask
from hdlss.stats._higher_criticism import higher_criticism

RULES = (
    "higher_criticism",
    "thesis",
    "fdr",
    "local_fdr",
    "bonferroni",
    "top_k",
    "none",
)


def select(
    pvalues: Floats, rule: str, level: float | None, k: int, share: float = 0.1
) -> Mask:
    """The p-values that the rule keeps, and the smallest in any case."""
    level = level or (0.2 if rule == "local_fdr" else 0.05)
    order = np.argsort(pvalues, kind="stable")
    kept = np.full(len(pvalues), rule == "none")
    if rule in ("bonferroni", "higher_criticism"):
        kept = pvalues <= level / len(pvalues)
    # It assumes a sparse signal and keeps ``share`` at most, hence Bonferroni too.
    if rule in ("higher_criticism", "thesis"):
        kept |= higher_criticism(pvalues, share=share).selected
    elif rule == "fdr":
        kept = false_discovery_control(pvalues) <= level
    elif rule == "local_fdr":
        kept = local_fdr(pvalues) <= level
    kept[order[: k if rule == "top_k" else 1]] = True
    return kept


def local_fdr(pvalues: Floats) -> Floats:
    """Storey's null share over Grenander's falling density of the p-values."""
    distinct, which, counts = np.unique(
        pvalues, return_inverse=True, return_counts=True
    )
    mass = counts / len(pvalues)
    spacing = isotonic_regression(np.diff(distinct, prepend=0) / mass, weights=mass).x
    return np.minimum(null_share(pvalues) * spacing, 1)[which]


def null_share(pvalues: Floats) -> float:
    """Storey's estimate of the share of p-values that are null."""
    return float(min(2 * (np.sum(pvalues > 0.5) + 1) / len(pvalues), 1))


def holm(pvalues: Floats) -> Floats:
    """Adjust p-values for their number, by Holm's (1979) step-down rule."""
    order = np.argsort(pvalues)
    adjusted = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
