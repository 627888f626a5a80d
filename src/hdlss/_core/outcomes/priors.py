"""The classes' shares among the rows to be predicted."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.labels import shares_by_class
from hdlss._utils.validation import check_choice

Priors: TypeAlias = str | ArrayLike | Mapping[Any, float]


def resolve_priors(priors: Priors, classes: NDArray[Any], counts: Indices) -> Floats:
    """The priors under which the calls are made. Under "auto" they are equal."""
    if isinstance(priors, str):
        check_choice(priors, "priors", ("auto", "empirical", "uniform"))
        weights = counts if priors == "empirical" else np.ones(len(counts))
        return weights / weights.sum()
    if isinstance(priors, Mapping):
        given = shares_by_class(priors, classes, "priors")
    else:
        given = np.asarray(priors)
    if isinstance(priors, pd.Series) and set(priors.index) == set(classes.tolist()):
        # value_counts() orders the classes by size.
        given = priors.reindex(classes).to_numpy()
    if not (
        given.shape == counts.shape
        and given.dtype.kind == "f"
        and given.min() > 0
        and np.isclose(given.sum(), 1)
    ):
        raise ValueError(
            f"priors must be 'auto', 'empirical', 'uniform' or {len(counts)} positive "
            f"numbers that sum to 1, one for each class; got {priors!r}."
        )
    return given / given.sum()


def prevalences(priors: Priors, counts: Floats | Indices) -> Floats | None:
    """The shares at which to give probabilities; None if the priors serve for both."""
    return (
        counts / counts.sum() if isinstance(priors, str) and priors == "auto" else None
    )
