"""Which rows are one subject? They must stay in one fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hdlss._soundness.profiles import (
    MOST_REPLICATES,
    Likeness,
    linked,
    pair_correlations,
)
from hdlss._soundness.targets import Target
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.findings import Finding, found
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import agreeing, counted
from hdlss.stats._folds import class_counts_by_group

# Subtypes or stages also lie within the classes, but are not this many.
LEAST_SUBJECTS = 10
# Significance levels. The stricter is for a test that is run on every sound study.
LEVEL = 0.01
COLUMN_LEVEL = 0.001
# A few links between studies are chance; repeated visits link many of the rows.
_LEAST_LINKED_ACROSS = 0.1
# Groups smaller than this on average are replicates, which should share a label.
_LEAST_BATCH = 4
# A Cramer's V that is conventionally "relatively strong".
_STRONG = 0.4
# With fewer of the rows linked to relatives, holding those out changes no figure.
_MANY = 0.1
_LIKENESSES = {
    "replicates": "are as like another as a subject's replicates or relatives would be",
    "shared-outcome": (
        "have exactly another's outcome, and a similar profile, as a subject's "
        "replicates would"
    ),
}


def to_first(labels: Indices) -> Indices:
    """Link each row to the first that has its label, as [2, row]."""
    first = np.unique(labels, return_index=True)[1]
    return np.array([first[labels], np.arange(len(labels))])


@dataclass(frozen=True)
class Linked:
    """Each row's subject, and what was found.

    If the rows that were taken for replicates differ in outcome, they may be relatives.
    ``apart`` then has the subjects without those links.
    """

    groups: Indices
    findings: list[Finding]
    apart: Indices | None = None


def subjects_by_profile(
    likeness: Likeness,
    sharing: Indices,
    known: Indices | None,
    target: Target,
    studies: Indices | None,
    ids: pd.Index,
    overruled: frozenset[str],
) -> Linked:
    """Group the copies and the replicates, beside any subjects that are ``known``.

    ``sharing`` links the rows that are alike and share an exact outcome.
    """
    n = len(ids)
    replicates = likeness.replicates
    known = np.arange(n) if known is None else known
    if not (replicates.size or likeness.copies.size or sharing.size):
        return Linked(known, [])
    if studies is not None:
        is_across = np.not_equal(*studies[replicates])
        if len(np.unique(replicates[:, is_across])) < _LEAST_LINKED_ACROSS * n:
            replicates = replicates[:, ~is_across]
    findings = []
    apart = None
    kept = to_first(known)
    kinds = {
        "copies": likeness.copies,
        "replicates": replicates,
        "shared-outcome": sharing,
    }
    for code, links in kinds.items():
        if code in overruled or not links.size:
            continue
        joined = linked(n, np.hstack([kept, links]))
        is_too_large = swallows_a_stratum(joined, target.classes)
        if code != "copies":
            is_too_large |= np.bincount(joined) > MOST_REPLICATES
        before = linked(n, kept)
        links = links[:, ~is_too_large[joined[links[0]]] & np.not_equal(*before[links])]
        if not links.size:
            continue
        kept = np.hstack([kept, links])
        terms = target.terms()
        differs = (terms[links[0]] != terms[links[1]]).any(axis=1)
        findings.append(_grouped(code, links, differs, ids))
        if code == "replicates" and len(np.unique(links[:, differs])) >= _MANY * n:
            apart = before
    return Linked(linked(n, kept), findings, apart)


def sharing_an_outcome(
    quantities: Sequence[Floats], X: Floats, columns: Indices
) -> Indices:
    """Link the rows with exactly one outcome, if it does not explain their likeness.

    A subject's samples share its value or its time. So do strangers, if the outcome is
    coarse, and a real signal makes those alike too. But it makes them nearly as like
    the rows of the next outcome: a smooth likeness falls more from that one to the one
    after. The links are [2, link].
    """
    none = np.empty((2, 0), dtype=np.intp)
    if not quantities:
        return none
    values = np.unique(np.column_stack(quantities), axis=0, return_inverse=True)[1]
    sets = groups_of(values.ravel())
    tied = [at for at, rows in enumerate(sets) if 1 < len(rows) <= MOST_REPLICATES]
    if len(tied) < LEAST_SUBJECTS:
        return none
    pairs = []
    for at in tied:
        step = 1 if at + 2 < len(sets) else -1
        others = [sets[at][1], sets[at + step][0], sets[at + 2 * step][0]]
        pairs += [(sets[at][0], other) for other in others]
    likeness = pair_correlations(X, columns, np.array(pairs).T).reshape(-1, 3)
    same, near, farther = likeness.T
    excess = same - near - max(float(np.mean(near - farther)), 0.0)
    if not np.ptp(excess):
        return none
    if not stats.ttest_1samp(excess, 0, alternative="greater").pvalue < COLUMN_LEVEL:
        return none
    links = [(sets[at][0], row) for at in tied for row in sets[at][1:]]
    return np.array(links, dtype=np.intp).T


def swallows_a_stratum(groups: Indices, strata: Indices) -> Mask:
    """Mark the groups with over half of one, which leave too little to train on."""
    table = class_counts_by_group(strata, groups)
    return ((2 * table > table.sum(axis=0)) & (table > 1)).any(axis=1)


def _pairs_by_name(links: Indices, ids: pd.Index) -> list[str]:
    """Each linked row but the first of its set, with a row that it is linked to."""
    later, first = np.unique(links.max(axis=0), return_index=True)
    names = zip(
        ids[later].tolist(), ids[links.min(axis=0)[first]].tolist(), strict=True
    )
    pairs = [f"{group!r} of {other!r}" for group, other in names]
    if ids.inferred_type == "integer":
        pairs[0] = f"numbered {pairs[0]}"
    return pairs


def _grouped(code: str, links: Indices, differs: Mask, ids: pd.Index) -> Finding:
    """``differs`` marks the links between rows of different outcomes."""
    pairs = _pairs_by_name(links, ids)
    n_alike = len(np.unique(links))
    if code == "copies":
        # An original is not counted, whereas both of two replicates are.
        before = counted(len(pairs), "sample duplicates", "samples duplicate")
        before += " another, exactly or nearly"
        n_conflicts = len(np.unique(links.max(axis=0)[differs]))
        advice = ""
    else:
        before = f"{n_alike:,} samples {_LIKENESSES[code]}"
        n_conflicts = len(np.unique(links[:, differs]))
        advice = " If the subjects are known, pass them as `groups=`."
    after = ". Each counts as one subject with its like."
    if n_conflicts:
        verb = agreeing(n_conflicts, "has", "have")
        after += f" {n_conflicts:,} of them {verb} a different outcome."
    # Where most rows have a like, the user has subjects to declare.
    level = "warning" if 2 * n_alike > len(ids) else None
    return found(code, naming_samples(before, pairs, after, show=str), level, advice)


def doubts_about_groups(
    groups: Indices, likeness: Likeness, target: Target, ids: pd.Index
) -> list[Finding]:
    """Declared groups win, so what speaks against them is only reported."""
    findings = []
    split = likeness.copies[:, np.not_equal(*groups[likeness.copies])]
    if split.size:
        pairs = _pairs_by_name(split, ids)
        text: str = naming_samples(
            counted(len(pairs), "sample duplicates", "samples duplicate")
            + " one of another group",
            pairs,
            ". A copy in the training folds inflates the accuracy. Remove the copies, "
            "or put each with its original in one group.",
            show=str,
        )
        findings.append(found("copies-across-groups", text))
    if len(groups) >= _LEAST_BATCH * (groups.max() + 1):
        findings += _replicates_across_batches(groups, likeness, target)
        test = target.test(groups)
        if test.pvalue < LEVEL and test.strength >= _STRONG:
            text = (
                "The groups are confounded with the outcome (strength "
                f"{test.strength:.2f}, from 0 to 1). That is expected if they are "
                "patients. If they are batches or sites, a method may be recognising "
                "those rather than the outcome."
            )
            findings.append(found("groups-follow-class", text))
    return findings


def _replicates_across_batches(
    batches: Indices, likeness: Likeness, target: Target
) -> list[Finding]:
    """Large groups are batches, and so do not say which rows are one subject's."""
    alike = likeness.replicates[:, np.not_equal(*batches[likeness.replicates])]
    alike = alike[:, np.equal(*target.strata[alike])]
    if 2 * len(np.unique(alike)) <= len(batches):
        return []
    text = (
        "Most samples are as like one of another group as a subject's replicates "
        "would be. That inflates the accuracy. Give the subjects as `groups=`, and "
        "leave the batches in the sample sheet."
    )
    return [found("copies-across-groups", text)]


def subject_names(groups: Indices, ids: pd.Index) -> list[Any]:
    """Name each inferred subject by its first sample."""
    return ids[np.unique(groups, return_index=True)[1]].tolist()
