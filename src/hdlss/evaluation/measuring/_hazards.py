"""Things in the data that make any cross-validation look better than it is."""

import numpy as np
from scipy.stats import chi2_contingency

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.text import listed
from hdlss._utils.threads import split_range
from hdlss.evaluation._overview import Overview
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._quality import artefacts, nearly_empty, odd_samples
from hdlss.stats._folds import class_counts_by_group
from hdlss.stats._span import squared_distances

# Shares of the mean squared distance. Among few features, close rows are ordinary.
_NEAR, _SAME, _MANY_FEATURES = 0.02, 1e-12, 50
# Groups smaller than this on average are replicates, which should share a label.
_LEAST_BATCH = 4
_CONFOUNDED_PVALUE, _CONFOUNDED_STRENGTH = 0.01, 0.4


def hazards_of(study: Study, overview: Overview, folds: Indices) -> list[str]:
    found = confounded_groups(study) + overview.warnings
    if (prepared := overview.comparable) is not None:
        empty = nearly_empty(study, overview.kind)
        found += duplicated_samples(study, prepared, empty)
        found += artefacts(study, overview.kind, folds)
        found += odd_samples(study, prepared, empty)
    return found


def duplicated_samples(study: Study, scaled: Floats, empty: Mask) -> list[str]:
    """Warns of near copies, unless they are in one group and so held out together."""
    X = np.nan_to_num(scaled)
    varying, share = X.any(axis=0), _NEAR
    if varying.sum() < _MANY_FEATURES:
        n_levels = max(len(np.unique(x)) for x in X.T[varying])
        if 2 * n_levels < min(len(X), 20):
            return []  # A few coarse features give equal rows by chance.
        share = _SAME
    limit = share * 2 * np.einsum("ij,ij", X, X) / len(X)
    rows = np.arange(len(X))
    groups = rows if study.groups is None else study.groups
    pairs: list[tuple[int, int]] = []
    for part in split_range(len(X), 512):
        earlier = slice(part.stop)
        close = squared_distances(X[part], X[earlier]) < limit
        close &= (rows[part, None] > rows[earlier]) & (
            groups[part, None] != groups[earlier]
        )
        close &= ~empty[part, None] & ~empty[earlier]  # alike for want of values
        copied = close.any(axis=1)
        pairs += zip(close[copied].argmax(axis=1), rows[part][copied], strict=True)
    if not pairs:
        return []
    names = study.samples.tolist()
    shown = listed([f"{names[b]!r} of {names[a]!r}" for a, b in pairs], show=str)
    conflicts = sum(study.codes[a] != study.codes[b] for a, b in pairs)
    return [
        f"{len(pairs):,} sample(s) duplicate another, exactly or nearly: {shown}. "
        "A copy in the training folds inflates the accuracy. Remove the copies, or "
        "put each with its original in one group."
        + (f" {conflicts:,} of them carry a different label." if conflicts else "")
    ]


def confounded_groups(study: Study) -> list[str]:
    if study.groups is None:
        return []
    table = class_counts_by_group(study.codes, study.groups)
    if table.sum() < _LEAST_BATCH * len(table):
        return []
    test = chi2_contingency(table, correction=False)
    strength = np.sqrt(test.statistic / table.sum() / (min(table.shape) - 1))
    if test.pvalue > _CONFOUNDED_PVALUE or strength < _CONFOUNDED_STRENGTH:
        return []
    pure = (np.count_nonzero(table, axis=1) == 1).sum()
    return [
        f"The groups are confounded with the label (Cramer's V {strength:.2f}; "
        f"{pure:,} of {len(table):,} groups hold one class only). That is expected if "
        "they are patients. If they are batches or sites, a method may be recognising "
        "those rather than the classes."
    ]
