"""Is a name that recurs across studies one subject, or do the studies share numbers?"""

import numpy as np
import pandas as pd
from scipy import stats

from hdlss._soundness.profiles import (
    pair_correlations,
)
from hdlss._soundness.subjects import LEVEL
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.findings import Finding, found
from hdlss._utils.text import counted


def recurring_pairs(groups: Indices, studies: Indices) -> Indices:
    """For each group in several studies, a row from each of two, as [2, group]."""
    pairs = [
        (rows[0], rows[np.argmax(studies[rows] != studies[rows[0]])])
        for rows in groups_of(groups)
        if np.ptp(studies[rows])
    ]
    return np.array(pairs, dtype=np.intp).reshape(-1, 2).T


def are_namesakes(first: Indices, second: Indices, one: Floats, other: Floats) -> bool:
    """Whether pairs of samples that share a name are different subjects.

    It takes both signs. Their strata, ``first`` and ``second``, differ somewhere and
    agree no more than chance allows; and their likeness, ``one``, is no greater than
    that of ``other`` pairs.
    """
    size = max(first.max(), second.max()) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size)
    n_equal = int((first == second).sum())
    n = len(first)
    if n_equal == n or stats.binom.sf(n_equal - 1, n, chance / n**2) < LEVEL:
        return False
    return bool(stats.mannwhitneyu(one, other, alternative="greater").pvalue > LEVEL)


def strangers_for(rows: Indices, cells: Indices) -> Indices:
    """For each row, several others from its cell, as [draw, row]."""
    rng = np.random.default_rng(0)
    drawn = np.empty((5, len(cells)), dtype=np.intp)
    for members in groups_of(cells):
        steps = rng.integers(1, max(len(members), 2), (5, len(members)))
        drawn[:, members] = members[(np.arange(len(members)) + steps) % len(members)]
    return drawn[:, rows]


def subjects_across_studies(
    groups: Indices,
    studies: Indices,
    strata: Indices,
    X: Floats,
    columns: Indices,
    overruled: frozenset[str],
) -> tuple[Indices, list[Finding]]:
    """Settle whether a group that recurs across the studies is one subject."""
    pairs = recurring_pairs(groups, studies)
    if not pairs.size:
        return groups, []
    separate = pd.factorize(groups * (studies.max() + 1) + studies)[0]
    if "recurring-groups" in overruled:
        return separate, []
    if "own-numbering" in overruled:
        return groups, []
    strangers = strangers_for(pairs[1], studies * (strata.max() + 1) + strata)
    others = np.array([np.tile(pairs[0], len(strangers)), strangers.ravel()])
    likeness = pair_correlations(X, columns, np.hstack([pairs, others]))
    recur = counted(
        pairs.shape[1], "group or sample ID recurs", "groups or sample IDs recur"
    )
    recur += " across the studies"
    if are_namesakes(*strata[pairs], *np.split(likeness, [pairs.shape[1]])):
        text = (
            f"{recur}, but their labels and profiles are unrelated. Each study was "
            "taken to number its own subjects."
        )
        return separate, [found("own-numbering", text)]
    text = f"{recur}. Each was taken for one subject, and never tested on itself."
    return groups, [found("recurring-groups", text)]
