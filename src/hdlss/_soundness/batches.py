"""Finds how the samples were processed, where that follows the outcome."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from hdlss._soundness.headings import names_processing
from hdlss._soundness.sheet import LEAST_STRENGTH, LEVEL, Column
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.findings import Finding, found, refusal
from hdlss._utils.text import listed
from hdlss.stats._association import Association, association
from hdlss.stats._folds import class_counts_by_group

# With less than this many samples' worth of each class to compare within the batches,
# an accuracy's interval would span nearly everything.
_LEAST_COMPARED = 4
# Samples that were run one after another count as a batch of this many.
_RUN_LENGTH = 8


@dataclass(frozen=True)
class Batches:
    """Each sample's batch within its study, and the columns that define it."""

    cells: Indices
    columns: list[Hashable]
    finding: Finding


def comparable(strata: Indices, cells: Indices) -> Floats:
    """Weight each sample, so that within a cell its strata count equally.

    A cell counts by the harmonic mean of its strata's sizes, as in Mantel and
    Haenszel's test, and a cell of one stratum not at all. Knowing the cell is then of
    no use. A stratum's weights sum to its samples' worth of comparisons.
    """
    counts = class_counts_by_group(strata, cells)
    n_present = np.count_nonzero(counts, axis=1)
    inverses = np.divide(1, counts, where=counts > 0, out=np.zeros(counts.shape))
    sizes = n_present * (n_present > 1) / np.maximum(inverses.sum(axis=1), 1e-12)
    return sizes[cells] * inverses[cells, strata]


def find_batches(
    columns: Sequence[Column], strata: Indices, studies: Indices | None
) -> Batches | None:
    """Split the studies by each column of processing that still follows the outcome.

    No correction is made for their number: a chance imbalance inflates the accuracy as
    much as a planned one.
    """
    cells = np.zeros_like(strata) if studies is None else studies
    left = [c for c in columns if c.levels is not None and names_processing(c.name)]
    taken: list[Hashable] = []
    while tests := [
        (test.strength, at, codes)
        for at, column in enumerate(left)
        for codes in _readings(column)
        if follows(test := _within(codes, strata, cells))
    ]:
        _, at, codes = max(tests, key=lambda test: test[0])
        cells = pd.factorize(cells * (codes.max() + 1) + codes)[0]
        taken.append(left.pop(at).name)
        if np.bincount(strata, comparable(strata, cells)).min() < _LEAST_COMPARED:
            raise refusal(
                "batch",
                f"The column(s) {listed(taken)} and the outcome are confounded: "
                "hardly any samples of different outcomes were processed together, so "
                "no method can tell the outcome from the batch. Process a mix of "
                "samples together.",
            )
    if not taken:
        return None
    text = (
        f"The column(s) {listed(taken)} tell how the samples were processed, and "
        "follow the class. Classes were compared only within those "
        f"{cells.max() + 1:,} batches, for the model, the accuracy and the false "
        "discovery rates."
    )
    return Batches(cells, taken, found("batch", text))


def by_assays_measured(
    lacks: Mask, names: list[str], strata: Indices, studies: Indices | None
) -> Batches | None:
    """Split the studies by which assays a sample has, if that follows the outcome."""
    cells, taken = np.zeros_like(strata) if studies is None else studies, list[str]()
    for name, own in zip(names, lacks.T, strict=True):
        if own.any() and follows(_within(own.astype(np.intp), strata, cells)):
            cells, taken = pd.factorize(2 * cells + own)[0], [*taken, name]
    if not taken:
        return None
    cause = f"Lacking the assay(s) {listed(taken)} follows the class"
    if np.bincount(strata, comparable(strata, cells)).min() < _LEAST_COMPARED:
        raise refusal(
            "lacking-assay",
            f"{cause} so closely that no method can tell the two apart. Leave out the "
            "assay.",
        )
    text = (
        f"{cause}. Samples were compared only with others that have the same assays, "
        "for the model, the accuracy and the false discovery rates."
    )
    return Batches(cells, list(taken), found("lacking-assay", text))


def uneven_studies(strata: Indices, studies: Indices) -> Finding | None:
    """A study's shift moves all its calls one way, which pays if its mix is uneven."""
    counts = class_counts_by_group(strata, studies)
    if counts.all() and not follows(association(studies, strata)):
        return None
    text = (
        "The studies differ in their mix of classes. The overall scores compare "
        "classes only within a study, so a study of one class has no part in them."
    )
    return found("study-mix", text)


def follows(test: Association) -> bool:
    return test.pvalue < LEVEL and test.strength >= LEAST_STRENGTH


def _readings(column: Column) -> list[Indices]:
    """Numbered plates are batches one by one, and may also drift in their order."""
    is_repeated = 3 * (column.values.max() + 1) <= len(column.values)
    if column.order is None:
        return [column.codes]
    if is_repeated:
        return [column.codes, column.values]
    return [
        column.codes,
        pd.factorize(np.nan_to_num(column.order, nan=-1) // _RUN_LENGTH)[0],
    ]


def _within(codes: Indices, strata: Indices, cells: Indices) -> Association:
    """Test in each cell of several strata, and combine by Fisher's method."""
    mixed = [rows for rows in groups_of(cells) if np.ptp(strata[rows])]
    tests = [association(codes[rows], strata[rows]) for rows in mixed]
    pvalues = [max(test.pvalue, 1e-300) for test in tests if test.pvalue < 1] or [1.0]
    squares = [len(r) * test.strength**2 for r, test in zip(mixed, tests, strict=True)]
    strength = np.sqrt(sum(squares) / len(strata))
    return Association(stats.combine_pvalues(pvalues).pvalue, float(strength))
