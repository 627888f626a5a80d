"""Which modules follow what is known of the samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from hdlss._outcome_checks.validation import validate_survival
from hdlss._soundness.processing import processing_steps, terms_of
from hdlss._soundness.sheet import UNKNOWN, Column, read_columns, sheet_of
from hdlss._soundness.subject_columns import subjects_by_column
from hdlss._soundness.targets import ClassTarget
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.findings import Overrule, overruled
from hdlss._utils.labels import numbered
from hdlss.stats._survival import deviance_residuals

# A column of more levels names people or batches, and a smaller level could be one.
_MOST_LEVELS = 9
_LEAST_IN_LEVEL = 3
_COLUMNS = ["module", "trait", "level", "n", "correlation", "pvalue"]


def trait_associations(
    scores: ArrayLike,
    traits: pd.DataFrame | None = None,
    *,
    survival: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    overrule: Overrule = None,
) -> pd.DataFrame:
    """Correlate each module's score with each trait. No module has seen a trait.

    A number or a date is taken by its ranks, a class as each level against the rest,
    and survival by its deviance residuals, so that a positive correlation means an
    earlier event. A column with more than nine levels of text is skipped.

    A column headed as the patient gives the subjects, if ``groups`` does not. Every
    other trait is tested given the columns that say how the samples were processed.

    Parameters
    ----------
    scores : array-like of shape (n_samples, n_modules)
        From :meth:`Modules.transform`.
    traits : DataFrame, default=None
        A row for each sample. Missing values are left out.
    survival : structured array, default=None
        The event and then the time.
    groups : array-like of shape (n_samples,), default=None
        The subjects. A trait that varies within them is compared within them; for any
        other, each subject's rows are averaged.
    cohorts : array-like of shape (n_samples,), default=None
        The studies, within which samples are compared.
    overrule : str or list of str, default=None
        The codes of checks to skip, such as "batch" or "subject-column".

    Returns
    -------
    DataFrame
        ``module``, ``trait``, ``level``, ``n``, ``correlation``, ``pvalue``, and the
        ``fdr`` over the whole table.
    """
    values = np.asarray(scores, dtype=float)
    if values.ndim != 2:
        raise ValueError("scores must be samples by modules.")
    subjects, studies = (
        numbered(given, name, scores, values.shape)[0]
        for given, name in ((groups, "groups"), (cohorts, "cohorts"))
    )
    studies = np.zeros(len(values), np.intp) if studies is None else studies
    empty = pd.DataFrame(index=range(len(values)))
    sheet = sheet_of(scores, empty, traits, [groups, cohorts, survival])
    columns = read_columns(sheet, sheet.index)
    skipped = overruled(overrule)
    if subjects is None and "subject-column" not in skipped:
        named = subjects_by_column(columns, ClassTarget(np.zeros_like(studies)))
        subjects = None if named is None else named[0]
    steps = [] if "batch" in skipped else processing_steps(columns, subjects)
    processing = terms_of(steps, len(values))
    of_processing = [step.name for step in steps]
    subjects = np.arange(len(values)) if subjects is None else subjects
    terms = list(_terms(columns, subjects))
    if survival is not None:
        event, time = validate_survival(
            survival, scores, values.shape, overruled(overrule)
        )
        terms.insert(0, ("survival", "", deviance_residuals(time, event, studies)))
    rows = []
    for trait, level, term in terms:
        given = processing[:, :0] if trait in of_processing else processing
        for module, score in enumerate(values.T):
            test = _tested(score, term, subjects, studies, given)
            rows.append((module, trait, level, *test))
    table = pd.DataFrame(rows, columns=_COLUMNS).dropna().reset_index(drop=True)
    pvalues = table["pvalue"].to_numpy(float)
    return table.assign(
        fdr=stats.false_discovery_control(pvalues) if len(table) else pvalues
    )


def _terms(
    columns: list[Column], subjects: Indices
) -> Iterator[tuple[Any, str, Floats]]:
    """Each trait, or level of one, as numbers with NaN where it is unknown.

    A level that few subjects have, or lack, would describe those people.
    """
    for column in columns:
        if column.order is not None:
            yield column.name, "", column.order
            continue
        if column.levels is None:
            continue
        levels = column.levels.to_numpy()
        is_known = levels != UNKNOWN
        names = sorted(set(levels[is_known]))
        shown = names[1:] if len(names) == 2 else names
        for level in shown if len(names) <= _MOST_LEVELS else ():
            has_it = levels == level
            sides = subjects[has_it], subjects[is_known & ~has_it]
            if min(len(set(side)) for side in sides) >= _LEAST_IN_LEVEL:
                yield column.name, level, np.where(is_known, has_it, np.nan)


def _means(pairs: Floats, units: Indices) -> Floats:
    sums = np.column_stack([np.bincount(units, column) for column in pairs.T])
    return sums / np.bincount(units)[:, None]


def _tested(
    score: Floats, term: Floats, subjects: Indices, studies: Indices, given: Floats
) -> tuple[int, float, float]:
    """The samples with both, their partial correlation, and its p-value."""
    is_known = ~np.isnan(score + term)
    if is_known.sum() < 2 * _LEAST_IN_LEVEL:
        return 0, np.nan, np.nan
    pairs = np.column_stack([score, term, given])[is_known]
    subjects, within = (
        pd.factorize(labels[is_known])[0] for labels in (subjects, studies)
    )
    by_subject = _means(pairs, subjects)
    # The comparison is made where most of the trait's variance lies.
    if np.var(pairs[:, 1] - by_subject[subjects, 1]) > np.var(pairs[:, 1]) / 2:
        within = pd.factorize(subjects * (within.max() + 1) + within)[0]
    else:
        pairs = by_subject
        within = pd.factorize(within[np.unique(subjects, return_index=True)[1]])[0]
    centred = pairs - _means(pairs, within)[within]
    dof = len(pairs) - within.max() - 2
    if given.size:
        axes, sizes, _ = np.linalg.svd(centred[:, 2:], full_matrices=False)
        axes = axes[:, sizes > 1e-8]
        centred -= axes @ (axes.T @ centred)
        dof -= axes.shape[1]
    left, right = centred[:, :2].T
    scale = np.sqrt(left @ left * (right @ right))
    if dof < 1 or scale < 1e-9:
        return 0, np.nan, np.nan
    correlation = float(np.clip(left @ right / scale, -1, 1))
    return (
        int(is_known.sum()),
        correlation,
        float(stats.beta.sf(correlation**2, 0.5, dof / 2)),
    )
