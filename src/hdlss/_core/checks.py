"""The checks of a study: of its sample sheet, and of its prepared profiles."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from hdlss._core.assays import for_assay, lacking
from hdlss._core.matching import suggest_matching
from hdlss._core.matrix import Matrix
from hdlss._core.measurements import Measurements
from hdlss._core.preparation import Preparation
from hdlss._core.samples import Samples
from hdlss._soundness import quality, subjects
from hdlss._soundness.batches import (
    Batches,
    by_assays_measured,
    by_association,
    find_batches,
)
from hdlss._soundness.headings import names_sources
from hdlss._soundness.leak import Suspects, check_for_leak
from hdlss._soundness.processing import Step, processing_steps
from hdlss._soundness.profiles import Likeness
from hdlss._soundness.recurring import subjects_across_studies
from hdlss._soundness.sheet import Column, confounders, read_columns, screen
from hdlss._soundness.subject_columns import groups_joined_by_column, subjects_by_column
from hdlss._soundness.units import LEAST_FOLLOWED, refuse_other_units
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.findings import (
    OF_EACH_FIT,
    OF_WHOLE_STUDY,
    Finding,
)
from hdlss._utils.threads import Workers
from hdlss.preprocessing.normalizing._kinds import choose_kind

# Of a table's columns, as a share.
_FEW = 0.05


@dataclass(frozen=True)
class Sheet:
    """The samples as their sheet shows them. ``explained`` columns were acted on.

    ``steps`` are the columns of processing, from the most strongly associated with the
    outcome down. ``covariates`` are the columns that the user declared as such.
    """

    samples: Samples
    findings: list[Finding]
    columns: list[Column]
    explained: list[Any]
    steps: list[Step]
    covariates: pd.DataFrame

    def screened(self, samples: Samples) -> pd.DataFrame:
        """Test the other columns, for these samples with their subjects settled."""
        return screen(
            self.columns, self.covariates, samples.outcome.target(), samples.groups
        )

    def with_assays_measured(self, measurements: Measurements) -> Self:
        """Which assays a sample has may go with the outcome, as a batch does."""
        samples = self.samples
        assays = measurements.declared.by_assay
        if not assays or "lacking-assay" in measurements.overruled:
            return self
        lacks = lacking(measurements.raw, assays)
        batches = by_assays_measured(
            lacks, list(assays), samples.outcome.target(), samples.studies
        )
        if batches is None:
            return self
        findings = [*self.findings, batches.finding]
        return replace(self, samples=_in_batches(samples, batches), findings=findings)


def look_at_sheet(
    samples: Samples,
    facts: pd.DataFrame,
    n_covariates: int,
    overruled: frozenset[str],
    prepared: Callable[[], Floats | None],
) -> Sheet:
    """Find the subjects and the batches among the other facts about the samples.

    The first columns of the ``facts`` are the covariates. ``prepared`` gives the
    features, and is called only if a batch is in question.
    """
    columns = read_columns(facts, samples.ids)
    covariates = facts.iloc[:, :n_covariates]
    if "time-units" not in overruled:
        _refuse_other_units(samples, columns)
    if not columns:
        return Sheet(samples, [], [], [], [], covariates)
    target = samples.outcome.target()
    findings = []
    named = None if "subject-column" in overruled else _named_subjects(samples, columns)
    if named is not None:
        samples = samples.with_subjects(named[0])
        findings.append(named[1])
    groups = samples.groups
    explained = [
        column.name
        for column in columns
        if groups is not None and column.is_one_for_each(groups)
    ]
    steps = [] if "batch" in overruled else processing_steps(columns, groups)
    tested = target if samples.outcome.is_given else None
    steps = by_association(steps, tested, np.zeros(len(samples.ids), np.intp))
    batches = find_batches(steps, tested, samples.studies, groups, cache(prepared))
    if batches is not None:
        samples = _in_batches(samples, batches)
        findings.append(batches.finding)
        explained += batches.columns
    return Sheet(samples, findings, columns, explained, steps, covariates)


def _named_subjects(
    samples: Samples, columns: list[Column]
) -> tuple[Indices, Finding] | None:
    """The groups that a column of subjects calls for. Matched sets stay as they are."""
    target = samples.outcome.target()
    if samples.groups is None:
        return subjects_by_column(columns, target)
    if samples.matched is not None:
        return None
    return groups_joined_by_column(columns, samples.groups, samples.studies, target)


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
        sources.insert(0, [f"the study {names[study]!r}" for study in samples.studies])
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


def look_at_profiles(
    preparation: Preparation,
    measurements: Measurements,
    matrix: Matrix,
    declared: Samples,
    sheet: Sheet,
    equalised: Sequence[Finding] = (),
    workers: Workers | None = None,
) -> tuple[Samples, list[Finding]]:
    """Settle the subjects, refuse a leak, and list all that has been found."""
    samples = sheet.samples
    overruled = measurements.overruled
    findings = [*sheet.findings, *equalised]
    if overruled >= OF_WHOLE_STUDY:
        return samples, findings
    target = samples.outcome.target()
    if "leak" not in overruled:
        quantities = samples.outcome.quantities()
        for suspects in _suspects(preparation, measurements):
            findings += check_for_leak(suspects, matrix.values, target, quantities)

    measured = _measured(preparation, measurements, samples)
    is_empty = np.zeros(len(samples.ids), dtype=bool)
    for assay in measured:
        is_empty[assay.rows] |= quality.nearly_empty(
            assay.raw, assay.kind, assay.layout
        )
    features = np.sort(preparation.varying)
    gram_of = partial(matrix.gram, workers=workers)
    likeness = Likeness.of(matrix.values, features, samples.strata, is_empty, gram_of)
    samples, of_subjects = _with_subjects(
        samples, declared, likeness, matrix.values, features, overruled
    )
    findings += of_subjects
    if declared.groups is not None and samples.matched is None:
        findings += suggest_matching(target.classes, declared.groups)

    is_equalised = any(finding.code in OF_EACH_FIT for finding in findings)
    for assay in () if is_equalised or "artefact" in overruled else measured:
        groups = None if samples.groups is None else samples.groups[assay.rows]
        for artefact in quality.artefacts(assay.raw, assay.kind, assay.layout, groups):
            findings.append(
                artefact.about(assay.name) if preparation.by_assay else artefact
            )
    findings += quality.odd_samples(samples.ids, is_empty, likeness.is_far)
    if sheet.columns and "confounder" not in overruled:
        findings += confounders(sheet.screened(samples), sheet.explained)
    return samples, [finding for finding in findings if finding.code not in overruled]


def _with_subjects(
    samples: Samples,
    declared: Samples,
    likeness: Likeness,
    prepared: Floats,
    features: Indices,
    overruled: frozenset[str],
) -> tuple[Samples, list[Finding]]:
    """Declared groups win. Without them, rows that are alike are one subject's."""
    target = samples.outcome.target()
    if declared.groups is None:
        quantities = samples.outcome.quantities()
        sharing = subjects.sharing_an_outcome(quantities, prepared, features)
        linked = subjects.subjects_by_profile(
            likeness,
            sharing,
            samples.groups,
            target,
            declared.studies,
            samples.ids,
            overruled,
        )
        if linked.findings:
            samples = samples.with_subjects(linked.groups)
            samples = replace(samples, without_relatives=linked.apart)
        return samples, linked.findings
    groups = declared.groups if samples.groups is None else samples.groups
    findings = subjects.doubts_about_groups(groups, likeness, target, samples.ids)
    if declared.studies is not None:
        settled, recurring = subjects_across_studies(
            groups,
            declared.studies,
            samples.strata,
            prepared,
            features,
            overruled,
        )
        findings += recurring
        if settled is not groups:
            samples = samples.with_subjects(settled)
    return samples, findings


@dataclass(frozen=True)
class _RawAssay:
    """A main assay's raw values, in the rows that have it."""

    name: str
    rows: Indices | slice
    raw: Floats
    kind: str | None
    layout: quality.SampleOutcomes


def _measured(
    preparation: Preparation, measurements: Measurements, samples: Samples
) -> list[_RawAssay]:
    parts = []
    for main in preparation.mains:
        raw = main.columns_of(measurements.raw)
        kind = main.normalization.kind
        layout = samples.layout
        rows: Indices | slice = slice(None)
        if preparation.by_assay and (lacks := np.isnan(raw).all(axis=1)).any():
            rows = np.flatnonzero(~lacks)
            if not samples.can_teach_on(rows):
                continue
            raw = raw[rows]
            layout = samples.take(rows).layout
        if not raw.size:
            continue
        is_off = for_assay(measurements.normalize, main.name, "auto") is None
        if is_off or (kind is None and main.squash.linear):
            # The checks normalise in no way, but need to know what the values are.
            kind = choose_kind(quality.some_columns(raw))[0].kind
        parts.append(_RawAssay(main.name, rows, raw, kind, layout))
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
