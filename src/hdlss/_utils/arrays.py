"""Names for the array types that the package passes around, and their grouping."""

import itertools
from collections import defaultdict
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.RandomState | None
Step = TypeVar("Step")


def groups_of(labels: NDArray[np.integer]) -> list[Indices]:
    """The positions that hold each label, in order of label."""
    if not labels.any():
        return [np.arange(len(labels))]
    order = np.argsort(labels, kind="stable")
    bounds = [0, *(np.flatnonzero(np.diff(labels[order])) + 1).tolist(), len(labels)]
    return [order[start:stop] for start, stop in itertools.pairwise(bounds)]


def runs_up_to(sets: list[Indices], most: int) -> list[list[Indices]]:
    """Cut a list of sets into runs of up to ``most`` members, or of one larger set."""
    runs: list[list[Indices]] = []
    room = 0
    for members in sets:
        if len(members) > room:
            runs.append([])
            room = most
        runs[-1].append(members)
        room -= len(members)
    return runs


def take_features(step: Step, columns: Indices | slice) -> Step:
    """Copy a dataclass whose arrays all end in an axis of features, keeping these."""
    arrays = {
        name: value[..., columns]
        for name, value in vars(step).items()
        if isinstance(value, np.ndarray)
    }
    return replace(step, **arrays)  # type: ignore[type-var]


def as_slice(columns: Indices) -> Indices | slice:
    """Rising positions as a slice if they are adjacent, so that nothing is copied."""
    if len(columns) and columns[-1] - columns[0] + 1 == len(columns):
        return slice(columns[0], columns[-1] + 1)
    return columns


def take_columns(X: Floats, columns: Indices) -> Floats:
    """``X[:, columns]`` for rising columns; a view, if they are adjacent."""
    span = as_slice(columns)
    return X[:, span] if isinstance(span, slice) else X.take(columns, axis=1)


def by_missing_pattern(X: Floats) -> list[tuple[Mask, Indices]]:
    """Each pattern of missing values, and its rows. A cohort's rows often share one."""
    is_missing = np.isnan(X)
    rows = defaultdict(list)
    for row, pattern in enumerate(np.packbits(is_missing, axis=1)):
        rows[pattern.tobytes()].append(row)
    return [(is_missing[same[0]], np.array(same)) for same in rows.values()]


def largest(strengths: Floats, count: int) -> Indices:
    """The places of the ``count`` largest, from the largest down; ties by place."""
    places = np.arange(len(strengths))
    if count < len(strengths):
        least = np.partition(strengths, -count)[-count]
        places = np.flatnonzero(strengths >= least)
    order = np.argsort(-strengths[places])
    falling = strengths[places[order]]
    if (falling[1:] == falling[:-1]).any():  # A stable sort is far slower.
        order = np.argsort(-strengths[places], kind="stable")
    return places[order[:count]]


def spaced_columns(X: NDArray[Any], most: int) -> NDArray[Any]:
    """At ``most`` so many of its columns, evenly spaced, as a view."""
    return X[:, :: 1 + X.shape[1] // most]


def group_means(X: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """Each group's mean of its known values, and their count: [group, column]."""
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    is_known = ~np.isnan(X)
    if is_known.all():
        counts = np.broadcast_to(
            members.sum(axis=1)[:, None], (members.shape[0], X.shape[1])
        )
    else:
        counts = members @ is_known.astype(np.float64)
        X = np.where(is_known, X, 0)
    with np.errstate(invalid="ignore"):
        return members @ X / counts, counts


def labels_of(groups: list[Indices], size: int) -> Indices:
    """The number of the group that holds each of ``size`` members, or -1."""
    labels = np.full(size, -1)
    for number, members in enumerate(groups):
        labels[members] = number
    return labels


def zero_filled(X: Floats) -> Floats:
    """X with 0 for each missing value; X itself, if it has none."""
    is_missing = np.isnan(X)
    return np.where(is_missing, 0.0, X) if is_missing.any() else X
