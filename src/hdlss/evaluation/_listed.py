"""A user's own list of features, which may have been chosen on these very samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.assays import assays_among
from hdlss._core.outcomes.base import Outcome
from hdlss._soundness.findings import Finding, found
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.text import listed
from hdlss.evaluation._data import Data
from hdlss.preprocessing import select_features
from hdlss.stats._permutation import explained_shares

# A lasso, or this package's signature, picks from about this many times as many of the
# features with the best F scores.
_BREADTH = 5


def places_of(features: Sequence[Any], data: Data) -> Indices:
    if isinstance(features, str) or not len(features) or data.values is None:
        raise ValueError("features must list some columns of a numeric X.")
    if absent := [name for name in features if name not in data.features]:
        raise ValueError(f"features lists {listed(absent)}, which X lacks.")
    return np.flatnonzero(data.features.isin(features))


def narrowed(data: Data, places: Indices) -> Data:
    """Keep these features, and the covariates."""
    table = pd.DataFrame(data.values, data.samples.ids, data.features, copy=False)
    table.attrs = getattr(data.X, "attrs", {})
    whole = X = select_features(table, data.features[places].tolist(), data.assays)
    if len(data.covariate_table.columns):
        whole = pd.concat([X, data.covariate_table.set_axis(X.index)], axis=1)
        whole.attrs = X.attrs
    part = replace(data, X=X, values=X.to_numpy(), features=X.columns, whole=whole)
    return replace(part, assays=assays_among(data.assays, X.columns))


def own_top(prepared: Floats, outcome: Outcome, places: Indices) -> Finding | None:
    """Tell whether the list is mostly this study's best: halfway from chance to all."""
    constant, size = np.full((len(prepared), 1), len(prepared) ** -0.5), len(places)
    contrasts = outcome.regressors().T[None]
    (shares,) = explained_shares(np.nan_to_num(prepared), contrasts, constant)
    n_best = min(_BREADTH * size, max(size, len(shares) // 4))
    n_among = np.isin(places, np.argsort(-shares)[:n_best]).sum()
    if n_among <= size * (1 + n_best / len(shares)) / 2:
        return None
    text = (
        f"{n_among:,} of the {size:,} listed feature(s) are among this study's own "
        f"best {n_best:,}, as if they had been chosen on it. The scores and the "
        f"signature are therefore those of choosing {size:,} inside each training "
        "fold."
    )
    return found("own-top-features", text)
