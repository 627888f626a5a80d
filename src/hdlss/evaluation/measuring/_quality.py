"""Samples that were measured badly, and artefacts that follow the class."""

import numpy as np

from hdlss._core.depth import follows_class, within_studies
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import listed
from hdlss._utils.threads import split_range
from hdlss.evaluation._design import each_fold
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._metrics import balanced_accuracy
from hdlss.preprocessing.normalizing._counts import least_positive
from hdlss.preprocessing.normalizing._kinds import LEAST_FEATURES
from hdlss.stats._span import squared_distances

_LEVEL, _LEAST_ACCURACY_GAIN = 0.01, 0.1
# Shares of the median sample's total, and of its number of values.
_LEAST_TOTAL, _LEAST_FOUND = 1 / 30, 1 / 5
# Of the distance to the nearest sample: times the usual, and deviations of its log.
_FAR_RATIO, _FAR_DEVIATIONS = 1.6, 6


def artefacts(study: Study, kind: str | None, folds: Indices) -> list[str]:
    """Warns of each summary of a sample that predicts its class."""
    found, chance = [], 1 / len(study.classes)
    for name, (numbers, form) in _summaries(study.values, kind).items():
        relative = within_studies(study.cohorts, numbers)
        if _pvalue(relative, study) > _LEVEL:
            continue
        accuracy = _accuracy_alone(relative, study.codes, folds)
        if accuracy < chance + _LEAST_ACCURACY_GAIN:
            continue
        medians = [
            f"{np.median(numbers[rows]):{form}} in {label!r}"
            for label, rows in zip(
                study.classes.tolist(), groups_of(study.codes), strict=True
            )
        ]
        found.append(
            f"{name} follows the class (median {listed(medians, show=str)}). That "
            f"number alone has a balanced accuracy of {accuracy:.2f}. Unless biology "
            "explains it, the classes were processed differently, and that may reach "
            "the features in ways that no normalisation removes."
        )
    return found


def nearly_empty(study: Study, kind: str | None) -> Mask:
    X = study.values
    if X is None or X.shape[1] < LEAST_FEATURES:
        return np.zeros(len(study.samples), dtype=bool)
    found = (~np.isnan(X) if kind in (None, "spectra") else X > 0).sum(axis=1)
    empty = found < _LEAST_FOUND * (found - within_studies(study.cohorts, found))
    if kind == "counts":
        totals = np.nansum(X, axis=1)
        empty |= totals < _LEAST_TOTAL * (
            totals - within_studies(study.cohorts, totals)
        )
    return empty


def odd_samples(study: Study, prepared: Floats, empty: Mask) -> list[str]:
    far = _far_from_all(prepared, empty)
    return [
        naming_samples(
            f"{rows.sum():,} sample(s) {what}",
            study.samples[rows].tolist(),
            ". Check how they were measured.",
        )
        for rows, what in [
            (empty, "are nearly empty beside the others"),
            (far, "lie far from all others"),
        ]
        if rows.any()
    ]


def _summaries(X: Floats | None, kind: str | None) -> dict[str, tuple[Floats, str]]:
    """By name: a number for each sample, and its format."""
    if X is None:
        return {}
    gaps, totals, found = np.isnan(X), np.nansum(X, axis=1), {}
    if kind == "counts":
        found["Sequencing depth"] = totals, ",.0f"
    elif kind == "proportions":
        depths = np.nan_to_num(totals / least_positive(X))
        found["Depth, judged by the least proportion,"] = depths, ",.0f"
    elif kind is not None:
        found["Total intensity"] = totals, ".3g"
    if kind == "intensities":
        gaps |= X == 0
    return found | {"The share of gaps": (gaps.mean(axis=1), ".1%")}


def _pvalue(numbers: Floats, study: Study) -> float:
    """A group's rows of one class count once."""
    if study.groups is None:
        return follows_class(numbers, study.codes)
    units = groups_of(study.groups * len(study.classes) + study.codes)
    return follows_class(
        np.array([np.median(numbers[rows]) for rows in units]),
        study.codes[[rows[0] for rows in units]],
    )


def _accuracy_alone(numbers: Floats, codes: Indices, folds: Indices) -> float:
    """Cross-validated, of the class whose mean rank in training is nearest."""
    predicted = np.empty_like(folds)
    for repeat, fold in each_fold(folds):
        test = folds[repeat] == fold
        known = np.sort(numbers[~test])
        ranks = sum(np.searchsorted(known, numbers, side) for side in ("left", "right"))
        ranks = np.asarray(ranks)
        means = np.bincount(codes[~test], ranks[~test]) / np.bincount(codes[~test])
        predicted[repeat, test] = np.abs(ranks[test, None] - means).argmin(axis=1)
    return balanced_accuracy(codes, predicted)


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
