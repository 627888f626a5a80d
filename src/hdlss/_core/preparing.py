"""Fits a preparation: normalise each assay, then align the studies and scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdlss._core.assay import Assay
from hdlss._core.assays import for_assay
from hdlss._core.lone_features import lone_features, without_lone_features
from hdlss._core.matching import centred_within
from hdlss._core.matrix import Matrix
from hdlss._core.measurements import Measurements
from hdlss._core.preparation import Preparation
from hdlss._core.samples import Samples
from hdlss._core.studies.alignment import align
from hdlss._core.studies.profile import Profile
from hdlss._soundness.depth import Equalised, equalise
from hdlss._utils.arrays import Floats, Indices, as_slice, groups_of, spaced_columns
from hdlss._utils.chunks import empty_as
from hdlss._utils.findings import Finding
from hdlss._utils.scales import look_like_logs
from hdlss._utils.text import counted
from hdlss._utils.threads import Workers
from hdlss.preprocessing._squash import fit_squash, refuse_huge
from hdlss.preprocessing.normalizing._faults import (
    find_faults,
    refuse_fatal,
    without_lost,
)
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._kinds import Normalization, choose_kind

_RAW = Normalization(None, "squash=False keeps the raw values")
_MIXED = Normalization(
    None,
    "some studies hold logs. The raw ones were turned into logs for training, and a "
    "new raw cohort needs adapting",
)
# An inner fold then has one to learn from.
_LEAST_WITH_ASSAY = 2


def fit_normalization(
    measurements: Measurements, samples: Samples, rng: np.random.RandomState
) -> tuple[Preparation, Floats, list[Finding]]:
    """Fit each main assay's normaliser to the samples that have it.

    It also returns the values to train on, in which faults are blanked and depth is
    downsampled, and a finding for each of those.
    """
    declared = measurements.declared
    is_one_of_several = bool(declared.by_assay)
    values = measurements.raw
    mains = []
    strays = []
    findings = list[Finding]()
    for main in declared.mains:
        rows = measurements.rows_with(main)
        measured = samples
        if is_one_of_several:
            _require_enough(main, rows, samples)
            measured = samples.take(rows)
        fit = _normalized(main, rows, measurements, measured, rng)
        if fit.findings or fit.main.normalization is _MIXED:
            values = values.copy() if values is measurements.raw else values
            cells = np.ix_(np.arange(len(values))[rows], fit.main.columns)
            values[cells] = fit.values
        mains.append(fit.main)
        if len(fit.main.columns) < len(main.columns):
            stray = np.setdiff1d(main.columns, fit.main.columns, assume_unique=True)
            name = main.name if is_one_of_several else "others"
            strays.append(replace(main.subset(stray), name=name, is_main=False))
        for finding in fit.findings:
            findings.append(finding.about(main.name) if is_one_of_several else finding)
    others = (assay for assay in declared.assays if not assay.is_main)
    return replace(declared, assays=(*mains, *others, *strays)), values, findings


def _require_enough(assay: Assay, rows: Indices | slice, samples: Samples) -> None:
    """The rows that have an assay must be able to teach a model."""
    if isinstance(rows, slice):
        return
    classes = samples.outcome.target().classes
    if not classes.any() and samples.outcome.is_given:
        if not samples.can_teach_on(rows):
            raise ValueError(
                f"The samples with the assay {assay.name!r}, {len(rows)} in all, are "
                "too few, or too alike in outcome, to learn from. Leave that assay out."
            )
        return
    counts = np.bincount(classes[rows], minlength=classes.max() + 1)
    if counts.min() < _LEAST_WITH_ASSAY:
        raise ValueError(
            f"The assay {assay.name!r} has only {counted(counts.min(), 'sample')} of "
            f"{samples.outcome.stratum_names()[counts.argmin()]}, "
            "so nothing can be learnt from it. Leave that assay out."
        )


@dataclass(frozen=True)
class _Normalized:
    main: Assay
    values: Floats
    findings: list[Finding]


def _normalized(
    main: Assay,
    rows: Indices | slice,
    measurements: Measurements,
    samples: Samples,
    rng: np.random.RandomState,
) -> _Normalized:
    """The assay without any stray columns, and these rows' values to train on."""
    values = main.columns_of(measurements.raw)[rows]
    normalize = for_assay(measurements.normalize, main.name, "auto")
    if measurements.keeps_raw(main):
        return _Normalized(replace(main, normalization=_RAW), values, [])
    logs = _as_logs(values, samples) if normalize == "auto" else None
    if logs is not None:
        return _Normalized(replace(main, normalization=_MIXED), logs, [])
    if not len(main.columns):
        return _Normalized(main, values, [])
    choice, is_stray = measurements.kind_of(main)
    if is_stray.any():
        main = main.subset(main.columns[~is_stray])
        values = values[:, ~is_stray]
    faults = find_faults(values, samples.ids.tolist(), choice)
    refuse_fatal(faults)
    values = without_lost(values, faults)
    equal = Equalised(values, fit_normalizer(values, choice.kind, samples.studies))
    if normalize is not None:
        equal = equalise(
            equal, choice.kind, samples.layout, rng, measurements.overruled
        )
    choice = replace(choice, evened=bool(equal.findings))
    normalizer = equal.normalizer
    if normalizer is not None:
        normalizer = normalizer.without(lone_features(equal.values, samples.groups))
    main = replace(main, normalization=choice, normalizer=normalizer)
    findings = [Finding("faulty-samples", fault.message) for fault in faults]
    return _Normalized(main, equal.values, [*findings, *equal.findings])


def _as_logs(values: Floats, samples: Samples) -> Floats | None:
    """Normalise each raw study by itself, if others are logs; else give None."""
    if samples.studies is None:
        return None
    studies = groups_of(samples.studies)
    some = spaced_columns(values, 200)
    are_logs = [look_like_logs(some[rows]) for rows in studies]
    if all(are_logs) or not any(are_logs):
        return None
    choices = [choose_kind(values[rows])[0] for rows in studies]
    are_raw = [choice.kind not in (None, "spectra") for choice in choices]
    if not any(are_raw) or not np.greater(are_logs, are_raw).any():
        return None
    logs = values.copy()
    for rows, choice, is_raw in zip(studies, choices, are_raw, strict=True):
        faults = find_faults(values[rows], samples.ids[rows].tolist(), choice)
        sound = without_lost(values[rows], faults)
        if is_raw and (normalizer := fit_normalizer(sound, choice.kind)):
            logs[rows] = normalizer.apply(sound)
    return logs


def fit_scaling(
    preparation: Preparation,
    values: Floats,
    samples: Samples | None = None,
    workers: Workers | None = None,
    *,
    single: bool = False,
    with_profile: bool = False,
) -> tuple[Preparation, list[Matrix]]:
    """Fit the steps after the normalisers, and prepare the training rows.

    The rows have the assays' columns, in rising order. With studies they come in the
    three versions that ``Training`` describes. Without, they are in ``single``
    precision if that is asked for. If asked ``with_profile``, an assay that has one
    keeps it.
    """
    fits = [
        _fit_steps(assay, values, samples, workers, single, with_profile)
        for assay in preparation.assays
    ]
    preparation = replace(preparation, assays=tuple(assay for assay, _ in fits))
    if len(fits) == 1:
        return preparation, fits[0][1]
    places = [
        as_slice(np.searchsorted(preparation.covered, assay.columns))
        for assay in preparation.assays
    ]
    versions = zip(*(matrices for _, matrices in fits), strict=True)
    return preparation, [_joined(parts, places) for parts in versions]


def _joined(parts: Sequence[Matrix], places: list[Indices | slice]) -> Matrix:
    """Put each assay's matrix in its places among the columns."""
    first = parts[0]
    width = sum(part.values.shape[1] for part in parts)
    values = np.empty((len(first.values), width), first.values.dtype)
    extremes = None if first.extremes is None else np.empty((2, width))
    for part, columns in zip(parts, places, strict=True):
        values[:, columns] = part.values
        if extremes is not None:
            extremes[:, columns] = part.extremes
    return Matrix(values, extremes)


def _fit_steps(
    assay: Assay,
    values: Floats,
    samples: Samples | None,
    workers: Workers | None,
    single: bool,
    with_profile: bool,
) -> tuple[Assay, list[Matrix]]:
    studies = None if samples is None else samples.studies
    raw = assay.columns_of(values)
    normalized = raw
    if assay.normalizer is not None:
        normalized = assay.normalizer.apply(raw, studies)
    elif assay.is_measured:
        normalized = without_lone_features(raw, samples.groups if samples else None)
    aligned = None
    study_filter = None
    if samples and studies is not None and assay.is_measured and raw.size:
        refuse_huge(normalized)
        aligned = align(normalized, samples.outcome, studies)
        normalized = aligned.Z
        study_filter = aligned.filter
    sets = None if samples is None else samples.matched
    normalized = centred_within(normalized, sets, ~assay.is_discrete)
    profile = assay.profile if with_profile else None
    if samples and with_profile and profile is None:
        profile = Profile.fit(normalized, samples.strata)
    is_single = single and studies is None
    can_overwrite = normalized is not raw
    if is_single and normalized.dtype != np.float32:
        can_overwrite = False
    extremes = np.empty((2, raw.shape[1]))
    squash, X = fit_squash(
        normalized,
        linear=assay.squash.linear,
        may_be_constant=True,
        # Aligning unties a sparse feature's zeros, whose tiny range is not its spread.
        least_spread=0.0 if aligned is None else aligned.sd,
        out=normalized if can_overwrite else empty_as(raw, is_single),
        extremes=extremes,
        workers=workers,
    )
    if assay.is_discrete.any():
        X[:, assay.is_discrete] = raw[:, assay.is_discrete]
    fitted = replace(assay, squash=squash, profile=profile, study_filter=study_filter)
    if studies is None:
        return fitted, [Matrix(X, extremes)]
    if aligned is None:
        return fitted, [Matrix(X)] * 3
    versions = [
        centred_within(version, sets) for version in (aligned.unfiltered, aligned.alone)
    ]
    inner = map(squash.overwrite, versions)
    return fitted, [Matrix(X), *map(Matrix, inner)]
