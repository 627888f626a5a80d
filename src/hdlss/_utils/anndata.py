"""Takes an AnnData object as a table, without importing its package."""

# ruff: noqa: ANN401

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlss._utils.choices import MAX_CELLS
from hdlss._utils.text import listed


def is_anndata(X: object) -> bool:
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(X, anndata.AnnData)


def from_anndata(X: Any, wanted: Iterable[Any] | None = None) -> Any:
    """An AnnData's X as a frame, with any ``wanted`` columns of ``obs``; else X."""
    if not is_anndata(X):
        return X
    if X.n_obs * X.n_vars > MAX_CELLS:
        raise ValueError(
            f"The AnnData has over {MAX_CELLS:,} values, which is the limit. If its "
            "rows are cells, sum them by sample."
        )
    values = X.to_memory().X if X.isbacked else X.X
    if values is None:
        raise ValueError("The AnnData has no X. Pass a layer, as adata.to_df(layer).")
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    table = pd.DataFrame(values, X.obs_names, X.var_names, copy=False)
    names = pd.Index(
        [wanted] if isinstance(wanted, str) else [] if wanted is None else list(wanted)
    )
    names = names[names.isin(X.obs.columns) & ~names.isin(X.var_names)]
    return pd.concat([table, X.obs[names]], axis=1) if len(names) else table


def from_obs(X: Any, given: Any) -> Any:
    """The named column of ``obs``, or the two or three of a time to an event."""
    if not is_anndata(X):
        return given
    is_few = isinstance(given, list | tuple) and len(given) in (2, 3)
    if not (isinstance(given, str) or (is_few and len(given) != X.n_obs)):
        return given
    names = [given] if isinstance(given, str) else list(given)
    absent = [name for name in names if name not in X.obs]
    if absent:
        raise ValueError(
            f"obs has no column {listed(absent)}. It has "
            f"{listed(X.obs.columns.tolist(), 12)}."
        )
    return X.obs[given if isinstance(given, str) else names]


def sheet_from(X: Any, sample_info: pd.DataFrame | None) -> pd.DataFrame | None:
    """An AnnData's ``obs`` is its sample sheet, unless another is given."""
    return X.obs if sample_info is None and is_anndata(X) else sample_info
