"""Samples that were measured badly, and artefacts that follow the class."""

import numpy as np

from hdlss._core.depth import within_studies
from hdlss._core.samples import Samples
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.choices import LEAST_FEATURES
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import listed
from hdlss._utils.threads import split_range
from hdlss.evaluation._design import each_fold
from hdlss.preprocessing.normalizing._counts import least_positive
from hdlss.stats._association import association
from hdlss.stats._span import squared_distances

_LEVEL, _LEAST_ACCURACY_GAIN = 0.01, 0.1
# Shares of the median sample's total, and of its number of values.
_LEAST_TOTAL, _LEAST_FOUND = 1 / 30, 1 / 5
# Of the distance to the nearest sample: times the usual, and deviations of its log.
_FAR_RATIO, _FAR_DEVIATIONS = 1.6, 6


def artefacts(
    X: Floats, samples: Samples, kind: str | None, folds: Indices
) -> list[str]:
    """Warn of each summary of a sample that predicts its class."""
    warnings, codes, labels = [], samples.strata, samples.outcome.values().tolist()
    for name, (numbers, form) in _summaries(X, kind).items():
        relative = within_studies(samples.studies, numbers)
        if association(relative, codes, samples.groups).pvalue > _LEVEL:
            continue
        accuracy = samples.outcome.headline(_calls_from(relative, codes, folds))
        if accuracy < 1 / (codes.max() + 1) + _LEAST_ACCURACY_GAIN:
            continue
        medians = [
            f"{np.median(numbers[rows]):{form}} in {labels[rows[0]]!r}"
            for rows in groups_of(codes)
        ]
        warnings.append(
            f"{name} follows the class (median {listed(medians, show=str)}). That "
            f"number alone has a balanced accuracy of {accuracy:.2f}. Unless biology "
            "explains it, the classes were processed differently, and that may reach "
            "the features in ways that no normalisation removes."
        )
    return warnings


def nearly_empty(X: Floats, samples: Samples, kind: str | None) -> Mask:
    """Mark the samples with far fewer values, or reads, than their study's others."""

    def is_short(amounts: Floats, share: float) -> Mask:
        return amounts < share * (amounts - within_studies(samples.studies, amounts))

    n_values = (~np.isnan(X) if kind in (None, "spectra") else X > 0).sum(axis=1)
    empty = is_short(n_values, _LEAST_FOUND) & (X.shape[1] >= LEAST_FEATURES)
    if kind == "counts":
        empty |= is_short(np.nansum(X, axis=1), _LEAST_TOTAL)
    return empty


def odd_samples(samples: Samples, prepared: Floats, empty: Mask) -> list[str]:
    marked = {
        "are nearly empty beside the others": empty,
        "lie far from all others": _far_from_all(prepared, empty),
    }
    advice = ". Check how they were measured."
    return [
        naming_samples(
            f"{rows.sum():,} sample(s) {what}", samples.ids[rows].tolist(), advice
        )
        for what, rows in marked.items()
        if rows.any()
    ]


def _summaries(X: Floats, kind: str | None) -> dict[str, tuple[Floats, str]]:
    """By name: a number for each sample, and its format."""
    gaps, totals, summaries = np.isnan(X), np.nansum(X, axis=1), {}
    if kind == "counts":
        summaries["Sequencing depth"] = totals, ",.0f"
    elif kind == "proportions":
        depths = np.nan_to_num(totals / least_positive(X))
        summaries["Depth, judged by the least proportion,"] = depths, ",.0f"
    elif kind is not None:
        summaries["Total intensity"] = totals, ".3g"
    if kind == "intensities":
        gaps |= X == 0
    return summaries | {"The share of gaps": (gaps.mean(axis=1), ".1%")}


def _calls_from(numbers: Floats, codes: Indices, folds: Indices) -> Indices:
    """Call each held-out sample the class whose mean rank in training is nearest."""
    predicted = np.empty_like(folds)
    for repeat, fold in each_fold(folds):
        test = folds[repeat] == fold
        known = np.sort(numbers[~test])
        ranks = sum(np.searchsorted(known, numbers, side) for side in ("left", "right"))
        ranks = np.asarray(ranks)
        means = np.bincount(codes[~test], ranks[~test]) / np.bincount(codes[~test])
        predicted[repeat, test] = np.abs(ranks[test, None] - means).argmin(axis=1)
    return predicted


def _far_from_all(prepared: Floats, empty: Mask) -> Mask:
    far, X = np.zeros(len(empty), dtype=bool), np.nan_to_num(prepared[~empty])
    if X.any(axis=0).sum() < LEAST_FEATURES:
        return far
    nearest = np.empty(len(X))
    for part in split_range(len(X), 512):
        distances = squared_distances(X[part], X)
        np.fill_diagonal(distances[:, part], np.inf)
        nearest[part] = distances.min(axis=1)
    # Replicates are close to one another, so the usual distance is no less than this.
    nearest = np.maximum(nearest, np.median(np.square(X).sum(axis=1)) / 2 + 1e-12)
    logs = np.log(nearest) / 2
    logs -= np.median(logs)
    deviation = 1.48 * np.median(np.abs(logs))
    far[~empty] = logs > max(np.log(_FAR_RATIO), _FAR_DEVIATIONS * deviation)
    return far
