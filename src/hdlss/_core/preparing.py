"""Fits a preparation: declare the assays, normalise them, then align and squash."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.assay import Assay
from hdlss._core.assays import AssayColumns, Normalize, for_assay
from hdlss._core.levels import Levels
from hdlss._core.preparation import Preparation
from hdlss._core.samples import Samples
from hdlss._core.studies.alignment import align
from hdlss._core.studies.profile import Profile
from hdlss._soundness.depth import Evened, even_out
from hdlss._utils.arrays import Floats, Indices, as_slice, groups_of
from hdlss._utils.findings import Finding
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
# An inner fold then has one to learn from.
_LEAST_WITH_ASSAY = 2


@dataclass(frozen=True)
class Request:
    """A table's raw numbers and its columns' names, with what was asked for it."""

    raw: Floats
    names: "pd.Index[Any] | NDArray[Any] | None"
    normalize: Normalize
    stated: Normalize
    overruled: frozenset[str]
    listed: Indices | None = None  # the only features to be used


def declare_assays(
    n_features: int,
    levels: Levels,
    covariates: Sequence[int] = (),
    named: AssayColumns | None = None,
    *,
    squash: bool,
) -> Preparation:
    """Sort a table's columns into assays, none of whose steps is fitted yet."""
    is_discrete, is_covariate = np.zeros((2, n_features), dtype=bool)
    is_discrete[list(levels)], is_covariate[list(covariates)] = True, True

    def assay(name: str, columns: Indices, **role: bool) -> Assay:
        unfitted = Squash.identity(len(columns), linear=not squash)
        own = Assay(name, columns, is_discrete[columns], False, _AS_GIVEN, unfitted)
        return replace(own, **role)  # type: ignore[arg-type]

    features = named or {"measurements": np.flatnonzero(~is_covariate)}
    mains = [
        assay(name, own[~is_discrete[own]], is_main=True)
        for name, own in features.items()
    ]
    others = [
        assay(name if named else "discrete features", own[is_discrete[own]])
        for name, own in features.items()
    ]
    others.append(assay("covariates", np.flatnonzero(is_covariate), is_covariates=True))
    return Preparation(
        n_features, levels, (*mains, *(a for a in others if len(a.columns)))
    )


def fit_normalization(
    declared: Preparation,
    request: Request,
    samples: Samples,
    rng: np.random.RandomState,
) -> tuple[Preparation, Floats, list[Finding]]:
    """Decide each main assay's kind; fit its normaliser to the samples that have it.

    It also returns the values to train on, in which faults are blanked and depth is
    evened out, and a finding for each of those.
    """
    values, mains, strays, findings = request.raw, [], [], list[Finding]()
    for main in declared.mains:
        own, is_one_of_several = main.own(request.raw), bool(declared.by_assay)
        has_it = _rows_with(main, own, samples) if is_one_of_several else slice(None)
        some = samples.take(has_it) if is_one_of_several else samples
        fit = _normalized(main, own[has_it], request, some, rng)
        if fit.findings or fit.main.normalization is _MIXED:
            values = values.copy() if values is request.raw else values
            values[np.ix_(np.arange(len(values))[has_it], fit.main.columns)] = (
                fit.values
            )
        mains.append(fit.main)
        if len(
            stray := np.setdiff1d(main.columns, fit.main.columns, assume_unique=True)
        ):
            name = main.name if is_one_of_several else "others"
            strays.append(replace(main.subset(stray), name=name, is_main=False))
        findings += [
            f.about(main.name) if is_one_of_several else f for f in fit.findings
        ]
    others = (assay for assay in declared.assays if not assay.is_main)
    return replace(declared, assays=(*mains, *others, *strays)), values, findings


def _rows_with(assay: Assay, own: Floats, samples: Samples) -> Indices | slice:
    """The samples that have the assay. There must be some of every class."""
    if (has_it := ~np.isnan(own).all(axis=1) | (own.shape[1] == 0)).all():
        return slice(None)
    counts = np.bincount(samples.strata[has_it], minlength=samples.strata.max() + 1)
    if counts.min() < _LEAST_WITH_ASSAY:
        raise ValueError(
            f"Only {counts.min()} sample(s) of "
            f"{samples.outcome.stratum_names()[counts.argmin()]} have the assay "
            f"{assay.name!r}, so nothing can be learnt from it. Leave that assay out."
        )
    return np.flatnonzero(has_it)


@dataclass(frozen=True)
class _Normalized:
    main: Assay
    values: Floats
    findings: list[Finding]


def _normalized(
    main: Assay,
    own: Floats,
    request: Request,
    samples: Samples,
    rng: np.random.RandomState,
) -> _Normalized:
    """The assay without any stray columns, and its values to train on."""
    normalize = for_assay(request.normalize, main.name, "auto")
    if normalize == "auto" and main.squash.linear:
        return _Normalized(replace(main, normalization=_RAW), own, [])
    if normalize == "auto" and (logs := _as_logs(own, samples)) is not None:
        return _Normalized(replace(main, normalization=_MIXED), logs, [])
    if not len(main.columns):
        return _Normalized(main, own, [])
    names = (
        main.columns
        if request.names is None
        else np.asarray(request.names)[main.columns]
    )
    stated = for_assay(request.stated, main.name, None)
    choice, is_stray = choose_kind(own, normalize, stated, names)
    if is_stray.any():
        main, own = main.subset(main.columns[~is_stray]), own[:, ~is_stray]
    refuse_fatal(faults := find_faults(own, samples.ids.tolist(), choice))
    own = without_lost(own, faults)
    even = Evened(own, fit_normalizer(own, choice.kind, samples.studies))
    if normalize is not None:
        even = even_out(even, choice.kind, samples.layout, rng, request.overruled)
    choice = replace(choice, evened=bool(even.findings))
    main = replace(main, normalization=choice, normalizer=even.normalizer)
    findings = [Finding("faulty-samples", fault.message) for fault in faults]
    return _Normalized(main, even.values, [*findings, *even.findings])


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
