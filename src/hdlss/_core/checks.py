"""The checks of a study: of its sample sheet, and of its prepared profiles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from hdlss._core.assays import for_assay, lacking
from hdlss._core.matrix import Matrix
from hdlss._core.measurements import Measurements
from hdlss._core.outcomes.base import Outcome
from hdlss._core.preparation import Preparation
from hdlss._core.samples import Samples
from hdlss._soundness import quality, subjects
from hdlss._soundness.batches import Batches, by_assays_measured, find_batches
from hdlss._soundness.headings import names_processing, names_sources
from hdlss._soundness.leak import Suspects, check_for_leak
from hdlss._soundness.profiles import Likeness
from hdlss._soundness.sheet import Column, confounders, read_columns, screen
from hdlss._soundness.units import LEAST_FOLLOWED, refuse_other_units
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.findings import (
    OF_EACH_FIT,
    OF_WHOLE_STUDY,
    Finding,
    without_classes,
)
from hdlss._utils.threads import Workers
from hdlss.preprocessing.normalizing._kinds import choose_kind

# Of a table's columns, as a share.
_FEW = 0.05


@dataclass(frozen=True)
class Sheet:
    """The samples as their sheet shows them. ``explained`` columns were acted on."""

    samples: Samples
    findings: list[Finding]
    columns: list[Column]
    explained: list[Any]

    def with_assays_measured(self, measurements: Measurements) -> Self:
        """Which assays a sample has may go with the outcome, as a batch does."""
        samples = self.samples
        assays = measurements.declared.by_assay
        if not assays or "lacking-assay" in measurements.overruled:
            return self
        lacks = lacking(measurements.raw, assays)
        batches = by_assays_measured(
            lacks, list(assays), samples.strata, samples.studies
        )
        if batches is None:
            return self
        findings = [*self.findings, batches.finding]
        return replace(self, samples=_in_batches(samples, batches), findings=findings)


def look_at_sheet(
    samples: Samples, facts: pd.DataFrame, overruled: frozenset[str]
) -> Sheet:
    """Find the subjects and the batches among the other facts about the samples."""
    columns, findings, explained = read_columns(facts, samples.ids), [], []
    if "time-units" not in overruled:
        _refuse_other_units(samples, columns)
    if facts.empty:
        return Sheet(samples, [], [], [])
    candidates = columns
    may_group = samples.groups is None and "subject-column" not in overruled
    if may_group and (named := subjects.subjects_by_column(columns, samples.strata)):
        samples = samples.with_subjects(named[0])
        findings.append(named[1])
    if samples.groups is not None:
        # A run for each subject is dealt with by holding the subjects out.
        explained = [c.name for c in columns if _is_one_each(c, samples)]
        candidates = [
            replace(c, values=np.arange(len(c.values))) if c.name in explained else c
            for c in columns
            if c.name not in explained
            or (c.order is not None and names_processing(c.name))
        ]
    if "batch" not in overruled and (
        batches := find_batches(candidates, samples.strata, samples.studies)
    ):
        samples = _in_batches(samples, batches)
        findings.append(batches.finding)
        explained += batches.columns
    return Sheet(samples, findings, columns, explained)


def _refuse_other_units(samples: Samples, columns: list[Column]) -> None:
    """Compare the declared studies' times, and those of any centres in the sheet."""
    if samples.outcome.follow_up() is None:
        return
    sources = [
        [f"{column.name} {level!r}" for level in column.levels]
        for column in columns
        if column.levels is not None and names_sources(column.name)
    ]
    if samples.studies is not None:
        names = samples.study_names
        sources.insert(0, [f"the study {names[own]!r}" for own in samples.studies])
    for source in sources:
        numbers, distinct = pd.factorize(np.array(source, dtype=object))
        follow_ups = {
            name: follow_up
            for name, rows in zip(distinct, groups_of(numbers), strict=True)
            if len(rows) >= LEAST_FOLLOWED
            and (follow_up := samples.outcome.take(rows).follow_up())
        }
        refuse_other_units(follow_ups)


def _in_batches(samples: Samples, batches: Batches) -> Samples:
    names = [f"batch {number + 1}" for number in range(batches.cells.max() + 1)]
    samples = replace(samples, studies=batches.cells, study_names=names)
    samples.refuse_confounded_studies()
    return samples


def _is_one_each(column: Column, samples: Samples) -> bool:
    """Whether the column gives each group a value of its own."""
    assert samples.groups is not None
    return np.array_equal(
        pd.factorize(column.values)[0], pd.factorize(samples.groups)[0]
    )


def look_at_profiles(
    preparation: Preparation,
    measurements: Measurements,
    matrix: Matrix,
    declared: Samples,
    sheet: Sheet,
    evened: Sequence[Finding] = (),
    workers: Workers | None = None,
) -> tuple[Samples, list[Finding]]:
    """Settle the subjects, refuse a leak, and list all that has been found."""
    samples, overruled = sheet.samples, measurements.overruled
    findings = [*sheet.findings, *evened]
    if overruled >= OF_WHOLE_STUDY:
        return samples, worded_for(samples.outcome, findings)
    prepared = matrix.values
    strata = samples.strata
    features = np.sort(preparation.varying)
    if "leak" not in overruled and strata.any():
        quantities = samples.outcome.quantities()
        for suspects in _suspects(preparation, measurements):
            findings += check_for_leak(suspects, prepared, strata, quantities)
    is_empty, measured = (
        np.zeros(len(strata), dtype=bool),
        _measured(preparation, measurements, samples),
    )
    for own in measured:
        is_empty[own.rows] |= quality.nearly_empty(own.raw, own.kind, own.layout)
    likeness = Likeness.of(
        prepared, features, strata, is_empty, partial(matrix.gram, workers=workers)
    )
    if (groups := declared.groups) is not None:
        findings += subjects.doubts_about_groups(groups, likeness, strata, samples.ids)
        if declared.studies is not None:
            groups, recurring = subjects.subjects_across_studies(
                groups, declared.studies, strata, prepared, features, overruled
            )
            findings += recurring
            samples = (
                samples if groups is declared.groups else samples.with_subjects(groups)
            )
    else:
        groups, alike = subjects.subjects_by_profile(
            likeness, samples.groups, strata, declared.studies, samples.ids, overruled
        )
        findings += alike
        samples = samples.with_subjects(groups) if alike else samples
    if not any(finding.code in OF_EACH_FIT for finding in findings):
        for own in measured:
            groups = (
                None
                if samples.groups is None
                else pd.factorize(samples.groups[own.rows])[0]
            )
            artefacts = quality.artefacts(own.raw, own.kind, own.layout, groups)
            findings += [
                f.about(own.name) if preparation.by_assay else f for f in artefacts
            ]
    findings += quality.odd_samples(samples.ids, is_empty, likeness.is_far)
    if sheet.columns and strata.any():
        covariates = preparation.covariates
        names = (
            covariates
            if measurements.names is None
            else np.array(measurements.names, object)[covariates]
        )
        screened = screen(sheet.columns, strata, samples.groups)
        findings += confounders(screened, [*sheet.explained, *names])
    findings = [finding for finding in findings if finding.code not in overruled]
    return samples, worded_for(samples.outcome, findings)


def worded_for(outcome: Outcome, findings: list[Finding]) -> list[Finding]:
    return findings if outcome.name == "class" else list(map(without_classes, findings))


@dataclass(frozen=True)
class _Measured:
    """A main assay's raw values, in the rows that have it."""

    name: str
    rows: Indices | slice
    raw: Floats
    kind: str | None
    layout: quality.Layout


def _measured(
    preparation: Preparation, measurements: Measurements, samples: Samples
) -> list[_Measured]:
    parts = []
    for main in preparation.mains:
        raw, kind, layout = (
            main.own(measurements.raw),
            main.normalization.kind,
            samples.layout,
        )
        rows: Indices | slice = slice(None)
        if preparation.by_assay and (lacks := np.isnan(raw).all(axis=1)).any():
            rows = np.flatnonzero(~lacks)
            if len(np.unique(samples.strata[rows])) <= samples.strata.max():
                continue
            raw, layout = raw[rows], samples.take(rows).layout
        if not raw.size:
            continue
        is_off = for_assay(measurements.normalize, main.name, "auto") is None
        if is_off or (kind is None and main.squash.linear):
            # The checks normalise in no way, but need to know what the values are.
            kind = choose_kind(quality.some_columns(raw))[0].kind
        parts.append(_Measured(main.name, rows, raw, kind, layout))
    return parts


def _suspects(
    preparation: Preparation, measurements: Measurements
) -> Iterator[Suspects]:
    """Each main assay is the yardstick for its columns, and the first for the rest."""
    is_covariate, is_main = np.zeros((2, preparation.n_features), dtype=bool)
    is_covariate[preparation.covariates] = True
    for main in preparation.mains:
        is_main[main.columns] = True
    for number, main in enumerate(preparation.mains):
        is_measured = ~preparation.is_covered & (number == 0)
        is_measured[main.columns] = True
        is_judged = is_measured | (~is_main & (number == 0))
        if not is_measured.any() or np.mean(preparation.n_levels > 0) > _FEW:
            is_measured = (
                is_judged & ~is_covariate
            )  # Genotypes as text are an assay too.
        if measurements.listed is not None:
            is_listed = np.isin(np.arange(preparation.n_features), measurements.listed)
            is_judged = is_judged & (is_listed | is_covariate)
        yield Suspects(
            measurements.raw,
            None
            if measurements.names is None
            else pd.Index(measurements.names, dtype=object),
            is_judged,
            is_measured,
            is_covariate,
            preparation.n_levels > 0,
            main.normalizer is not None,
        )
