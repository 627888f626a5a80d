"""The one step that looks at a study, for ``fit``, ``evaluate`` and ``validate``.

The sheet is read first, since its batches change the preparation. The prepared profiles
then show the replicates, and any leak.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.outcomes.base import Outcome
from hdlss._core.preparation import Preparation
from hdlss._core.preparing import fit_normalization, fit_scaling
from hdlss._core.samples import Samples
from hdlss._soundness import quality, subjects
from hdlss._soundness.batches import find_batches
from hdlss._soundness.findings import ACTIONS, OF_EACH_FIT, Finding, without_classes
from hdlss._soundness.headings import names_processing
from hdlss._soundness.leak import Suspects, check_for_leak
from hdlss._soundness.profiles import Likeness
from hdlss._soundness.sheet import Column, confounders, read_columns, screen
from hdlss._utils.arrays import Floats
from hdlss._utils.threads import Workers
from hdlss.preprocessing._squash import refuse_constant
from hdlss.preprocessing.normalizing._kinds import choose_kind

# What a fold's fit skips, once the whole study has been looked at. To skip the check of
# recurring groups would part them.
SETTLED = frozenset(ACTIONS) - {*OF_EACH_FIT, "recurring-groups"}
# Of a table's columns, as a share.
_FEW = 0.05


@dataclass(frozen=True)
class Request:
    """A table's raw numbers and its columns' names, with what was asked for it."""

    raw: Floats
    names: "pd.Index[Any] | NDArray[Any] | None"
    normalize: str | None
    stated: str | None
    overruled: frozenset[str]


@dataclass(frozen=True)
class Sheet:
    """The samples as their sheet shows them. ``explained`` columns were acted on."""

    samples: Samples
    findings: list[Finding]
    columns: list[Column]
    explained: list[Any]


@dataclass(frozen=True)
class Study:
    """A study that is fit to learn from. ``Training`` describes the first four."""

    preparation: Preparation
    values: Floats
    versions: list[Floats]
    samples: Samples
    findings: list[Finding]
    sheet: Sheet


def look_at_study(
    declared: Preparation,
    request: Request,
    samples: Samples,
    facts: pd.DataFrame,
    rng: np.random.RandomState,
    workers: Workers | None = None,
) -> Study:
    """Prepare a study, mend what can be mended, and refuse what cannot."""
    samples.refuse_confounded_studies()
    sheet = look_at_sheet(samples, facts, request.overruled)
    normalized, values, evened = fit_normalization(
        declared,
        request.raw,
        sheet.samples,
        request.normalize,
        request.stated,
        request.names,
        rng,
        request.overruled,
    )
    preparation, versions = fit_scaling(normalized, values, sheet.samples, workers)
    refuse_constant(preparation.constant, len(values))
    settled, findings = look_at_profiles(
        preparation, request, versions[0], samples, sheet, evened
    )
    return Study(preparation, values, versions, settled, findings, sheet)


def look_at_sheet(
    samples: Samples, facts: pd.DataFrame, overruled: frozenset[str]
) -> Sheet:
    """Find the subjects and the batches among the other facts about the samples."""
    if facts.empty or overruled >= SETTLED:
        return Sheet(samples, [], [], [])
    columns, findings, explained = read_columns(facts, samples.ids), [], []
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
        names = [f"batch {number + 1}" for number in range(batches.cells.max() + 1)]
        samples = replace(samples, studies=batches.cells, study_names=names)
        samples.refuse_confounded_studies()
        findings.append(batches.finding)
        explained += batches.columns
    return Sheet(samples, findings, columns, explained)


def _is_one_each(column: Column, samples: Samples) -> bool:
    """Whether the column gives each group a value of its own."""
    assert samples.groups is not None
    return np.array_equal(
        pd.factorize(column.values)[0], pd.factorize(samples.groups)[0]
    )


def look_at_profiles(
    preparation: Preparation,
    request: Request,
    prepared: Floats,
    declared: Samples,
    sheet: Sheet,
    evened: Sequence[Finding] = (),
) -> tuple[Samples, list[Finding]]:
    """Settle the subjects, refuse a leak, and list all that has been found."""
    samples, overruled = sheet.samples, request.overruled
    findings = [*sheet.findings, *evened]
    if overruled >= SETTLED:
        return samples, worded_for(samples.outcome, findings)
    main, strata, layout = preparation.assays[0], samples.strata, samples.layout
    if "leak" not in overruled and strata.any():
        findings += check_for_leak(
            _suspects(preparation, request),
            prepared,
            strata,
            samples.outcome.quantities(),
        )
    raw, kind = main.own(request.raw), main.normalization.kind
    if request.normalize is None or (kind is None and main.squash.linear):
        # The checks normalise in no way, but need to know what the values are.
        kind = choose_kind(quality.some_columns(raw))[0].kind if raw.size else None
    features = np.sort(preparation.varying)
    is_empty = quality.nearly_empty(raw, kind, layout)
    likeness = Likeness.of(prepared, features, strata, is_empty)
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
    if raw.size and not any(finding.code in OF_EACH_FIT for finding in findings):
        findings += quality.artefacts(raw, kind, layout, samples.groups)
    findings += quality.odd_samples(samples.ids, is_empty, likeness.is_far)
    if sheet.columns and strata.any():
        covariates = preparation.covariates
        names = (
            covariates
            if request.names is None
            else np.array(request.names, object)[covariates]
        )
        screened = screen(sheet.columns, strata, samples.groups)
        findings += confounders(screened, [*sheet.explained, *names])
    findings = [finding for finding in findings if finding.code not in overruled]
    return samples, worded_for(samples.outcome, findings)


def worded_for(outcome: Outcome, findings: list[Finding]) -> list[Finding]:
    return findings if outcome.name == "class" else list(map(without_classes, findings))


def _suspects(preparation: Preparation, request: Request) -> Suspects:
    main = preparation.assays[0]
    is_measured, is_covariate = (
        ~preparation.is_covered,
        np.zeros_like(preparation.is_covered),
    )
    is_measured[main.columns], is_covariate[preparation.covariates] = True, True
    if not is_measured.any() or np.mean(preparation.n_levels > 0) > _FEW:
        is_measured = ~is_covariate  # Genotypes as text are an assay like any other.
    return Suspects(
        request.raw,
        None if request.names is None else pd.Index(request.names, dtype=object),
        is_measured,
        is_covariate,
        preparation.n_levels > 0,
        main.normalizer is not None,
    )
