"""Things in the data that make any cross-validation look better than it is."""

import numpy as np
from scipy.special import gammaln

from hdlss._core.outcomes.classes import Classes
from hdlss._core.samples import Samples
from hdlss._utils.arrays import Floats, Mask, groups_of
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import listed
from hdlss._utils.threads import split_range
from hdlss.evaluation._data import Data
from hdlss.evaluation._overview import overview_of
from hdlss.evaluation.measuring._quality import artefacts, nearly_empty, odd_samples
from hdlss.evaluation.measuring._run import Plan
from hdlss.stats._association import association
from hdlss.stats._folds import class_counts_by_group, independent_counts
from hdlss.stats._separation import explained_share
from hdlss.stats._span import squared_distances

# Shares of the mean squared distance. Among few features, close rows are ordinary.
_NEAR, _SAME, _MANY_FEATURES = 0.02, 1e-12, 50
# Groups smaller than this on average are replicates, which should share a label.
_LEAST_BATCH = 4
# Of a copy's variance, between the classes. More such features than this are biology.
_COPY_SHARE, _MOST_COPIES = 0.85, 10
_CONFOUNDED_PVALUE, _CONFOUNDED_STRENGTH = 0.01, 0.4


def hazards_of(plan: Plan) -> list[str]:
    """Check the data before any fit. The checks normalise, even if no model does."""
    data, samples, warnings = plan.data, plan.data.samples, list(plan.overview.warnings)
    overview = plan.overview if plan.questions.normalize else overview_of(data, "auto")
    kind = overview.normalization.kind
    are_classes = isinstance(samples.outcome, Classes)
    if are_classes:
        warnings[:0] = confounded_groups(samples) + copies_of_the_outcome(data)
    if overview.prepared is not None and data.values is not None:
        empty = nearly_empty(data.values, samples, kind)
        warnings += duplicated_samples(samples, overview.prepared, empty)
        if are_classes:
            warnings += artefacts(data.values, samples, kind, plan.folds)
        warnings += odd_samples(samples, overview.prepared, empty)
    return warnings


def duplicated_samples(samples: Samples, scaled: Floats, empty: Mask) -> list[str]:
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
    groups = rows if samples.groups is None else samples.groups
    pairs: list[tuple[int, int]] = []
    for part in split_range(len(X), 512):
        earlier = slice(part.stop)
        close = squared_distances(X[part], X[earlier]) < limit
        close &= rows[part, None] > rows[earlier]
        close &= groups[part, None] != groups[earlier]
        close &= ~empty[part, None] & ~empty[earlier]  # alike for want of values
        copied = close.any(axis=1)
        pairs += zip(close[copied].argmax(axis=1), rows[part][copied], strict=True)
    if not pairs:
        return []
    names = samples.ids.tolist()
    conflicts = sum(samples.strata[a] != samples.strata[b] for a, b in pairs)
    return [
        naming_samples(
            f"{len(pairs):,} sample(s) duplicate another, exactly or nearly",
            [f"{names[b]!r} of {names[a]!r}" for a, b in pairs],
            ". A copy in the training folds inflates the accuracy. Remove the copies, "
            "or put each with its original in one group."
            + (f" {conflicts:,} of them carry a different label." if conflicts else ""),
            show=str,
        )
    ]


def copies_of_the_outcome(data: Data) -> list[str]:
    """Features in which the classes form tight clusters that do not overlap."""
    if (X := data.values) is None:
        return []
    codes, members = data.samples.strata, groups_of(data.samples.strata)
    counts = independent_counts(codes, data.samples.groups)
    orders = gammaln([*counts + 1, len(counts) + 1]).sum() - gammaln(counts.sum() + 1)
    if orders + np.log(X.shape[1]) > np.log(_CONFOUNDED_PVALUE):
        return []  # So few samples fall into order by chance.
    lows, highs = (
        np.sort([ends.reduce(X[rows]) for rows in members], axis=0)
        for ends in (np.fmin, np.fmax)
    )
    apart = np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0))
    copies = []
    for column in apart[np.isnan(X[:, apart]).mean(axis=0) < 0.2]:
        known = ~np.isnan(X[:, column])
        scaled = X[known, column, None] / np.abs(X[known, column]).max()
        if explained_share(scaled / scaled.std(), codes[known])[0] > _COPY_SHARE:
            copies.append(column)
    if not copies or len(copies) > _MOST_COPIES:
        return []
    return [
        f"The feature(s) {listed(data.features[copies].tolist())} alone separate the "
        "classes perfectly, as a copy of the outcome would. If that was derived from "
        "the label, or measured because of it, it leaks the answer: leave it out, "
        "as the reader's `ignore=` does."
    ]


def confounded_groups(samples: Samples) -> list[str]:
    if samples.groups is None or len(samples.ids) < _LEAST_BATCH * len(
        samples.group_names
    ):
        return []
    test = association(samples.groups, samples.strata)
    if test.pvalue > _CONFOUNDED_PVALUE or test.strength < _CONFOUNDED_STRENGTH:
        return []
    table = class_counts_by_group(samples.strata, samples.groups)
    pure = (np.count_nonzero(table, axis=1) == 1).sum()
    return [
        f"The groups are confounded with the label (Cramer's V {test.strength:.2f}; "
        f"{pure:,} of {len(table):,} groups hold one class only). That is expected if "
        "they are patients. If they are batches or sites, a method may be recognising "
        "those rather than the classes."
    ]
