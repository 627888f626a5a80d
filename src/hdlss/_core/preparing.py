"""Fits a preparation: declare the assays, normalise them, then align and squash."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hdlss._core.assay import Assay
from hdlss._core.levels import Levels
from hdlss._core.preparation import Preparation
from hdlss._core.samples import Samples
from hdlss._core.studies.alignment import align
from hdlss._core.studies.profile import Profile
from hdlss._soundness.depth import Evened, even_out
from hdlss._soundness.findings import Finding
from hdlss._utils.arrays import Floats, Indices, as_slice, groups_of
from hdlss._utils.scales import look_like_logs
from hdlss._utils.threads import Workers
from hdlss.preprocessing._squash import Squash, fit_squash, refuse_huge
from hdlss.preprocessing.normalizing._faults import (
    find_faults,
    refuse_fatal,
    without_lost,
)
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._kinds import Normalization, choose_kind

_AS_GIVEN = Normalization(None, "they are no measurements")
_RAW = Normalization(None, "squash=False keeps the raw values")
_MIXED = Normalization(
    None,
    "some studies hold logs. The raw ones were turned into logs for training, and a "
    "new raw cohort needs adapting",
)


def declare_assays(
    n_features: int, levels: Levels, covariates: Sequence[int] = (), *, squash: bool
) -> Preparation:
    """Sort a table's columns into assays, none of whose steps is fitted yet."""
    is_discrete, is_covariate = np.zeros((2, n_features), dtype=bool)
    is_discrete[list(levels)], is_covariate[list(covariates)] = True, True
    members = {
        "measurements": ~(is_discrete | is_covariate),
        "discrete features": is_discrete & ~is_covariate,
        "covariates": is_covariate,
    }
    assays = tuple(
        Assay(
            name,
            np.flatnonzero(own),
            is_discrete[own],
            name == "covariates",
            _AS_GIVEN,
            Squash.identity(int(own.sum()), linear=not squash),
        )
        for name, own in members.items()
        if own.any() or name == "measurements"
    )
    return Preparation(n_features, levels, assays)


def fit_normalization(
    declared: Preparation,
    values: Floats,
    samples: Samples,
    normalize: str | None,
    stated: str | None,
    features: ArrayLike | None,
    rng: np.random.RandomState,
    overruled: frozenset[str],
) -> tuple[Preparation, Floats, list[Finding]]:
    """Decide the main assay's kind, and fit its normaliser.

    It also returns the values to train on, in which faults are blanked and depth is
    evened out, and a finding for each of those.
    """
    main, *others = declared.assays
    own, findings = main.own(values), list[Finding]()
    if normalize == "auto" and main.squash.linear:
        main = replace(main, normalization=_RAW)
    elif normalize == "auto" and (logs := _as_logs(own, samples)) is not None:
        main, own = replace(main, normalization=_MIXED), logs
    elif len(main.columns):
        names = main.columns if features is None else np.asarray(features)[main.columns]
        choice, is_stray = choose_kind(own, normalize, stated, names)
        if is_stray.any():
            others.append(replace(main.subset(main.columns[is_stray]), name="others"))
            main = main.subset(main.columns[~is_stray])
            own = main.own(values)
        refuse_fatal(faults := find_faults(own, samples.ids.tolist(), choice))
        own = without_lost(own, faults)
        normalizer = fit_normalizer(own, choice.kind, samples.studies)
        even = Evened(own, normalizer)
        if normalize is not None:
            even = even_out(even, choice.kind, samples.layout, rng, overruled)
        own, choice = even.values, replace(choice, evened=bool(even.findings))
        main = replace(main, normalization=choice, normalizer=even.normalizer)
        findings = [Finding("faulty-samples", fault.message) for fault in faults]
        findings += even.findings
    if findings or main.normalization is _MIXED:
        values = values.copy()
        values[:, main.columns] = own
    return replace(declared, assays=(main, *others)), values, findings


def _as_logs(values: Floats, samples: Samples) -> Floats | None:
    """Normalise each raw study by itself, if others are logs; else give None."""
    if samples.studies is None:
        return None
    studies = groups_of(samples.studies)
    some = values[:, :: 1 + values.shape[1] // 200]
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
        own = without_lost(values[rows], faults)
        if is_raw and (normalizer := fit_normalizer(own, choice.kind)):
            logs[rows] = normalizer.apply(own)
    return logs


def fit_scaling(
    preparation: Preparation,
    values: Floats,
    samples: Samples | None = None,
    workers: Workers | None = None,
) -> tuple[Preparation, list[Floats]]:
    """Fit the steps after the normalisers, and prepare the training rows.

    The rows have the assays' columns, in rising order. With studies they come in the
    three versions that ``Training`` describes.
    """
    fits = [_fit_steps(assay, values, samples, workers) for assay in preparation.assays]
    preparation = replace(preparation, assays=tuple(assay for assay, _ in fits))
    if len(fits) == 1:
        return preparation, fits[0][1]
    columns: Indices = np.sort(np.concatenate([assay.columns for assay, _ in fits]))
    versions = [np.empty((len(values), len(columns))) for _ in fits[0][1]]
    for assay, parts in fits:
        places = as_slice(np.searchsorted(columns, assay.columns))
        for version, part in zip(versions, parts, strict=True):
            version[:, places] = part
    return preparation, versions


def _fit_steps(
    assay: Assay, values: Floats, samples: Samples | None, workers: Workers | None
) -> tuple[Assay, list[Floats]]:
    studies = None if samples is None else samples.studies
    Z = own = assay.own(values)
    if assay.normalizer is not None:
        Z = assay.normalizer.apply(own, studies)
    aligned = None
    if samples and studies is not None and assay.is_measured and own.size:
        refuse_huge(Z)
        aligned = align(Z, samples.outcome, studies)
        Z, assay = aligned.Z, replace(assay, study_filter=aligned.filter)
    profile = None if samples is None else Profile.fit(Z, samples.strata)
    squash, X = fit_squash(
        Z,
        linear=assay.squash.linear,
        may_be_constant=True,
        # Aligning unties a sparse feature's zeros, whose tiny range is not its spread.
        least_spread=0.0 if aligned is None else aligned.deviation,
        out=None if Z is own else Z,
        workers=workers,
    )
    X[:, assay.is_discrete] = own[:, assay.is_discrete]
    versions = [X]
    if studies is not None:
        inner = [] if aligned is None else [aligned.unfiltered, aligned.alone]
        versions += [squash.overwrite(version) for version in inner] or [X, X]
    return replace(assay, squash=squash, profile=profile), versions
