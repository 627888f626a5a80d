"""The short list of features, how stable it is, and what its length costs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.assays import assay_names
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.choices import DEFAULT_NAMES
from hdlss.evaluation._design import in_sample_order
from hdlss.evaluation._overview import Overview
from hdlss.evaluation.measuring._features import Features
from hdlss.evaluation.measuring._panel import Panel, recommend_panel
from hdlss.evaluation.measuring._run import Run, Section

_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
# A substitute then shares half of a feature's variance.
_LEAST_CORRELATION = 0.7
_MOST_SUBSTITUTES = 3


def _count_varying(prepared: Floats) -> int:
    """A constant feature is never chosen, so it must not count as left out."""
    return int((np.fmax.reduce(prepared) > 0).sum())


def sizes_to_try(signature_size: int | None, overview: Overview) -> list[int]:
    if signature_size is None or overview.prepared is None:
        return []
    most = _count_varying(overview.prepared)
    return sorted({min(size, most) for size in (*_SIZES, signature_size)})


@dataclass(frozen=True)
class Signature(Section):
    """The features chosen on all the data, judged by those chosen in each fold."""

    signature: pd.DataFrame
    signature_values: pd.DataFrame
    size_curve: pd.DataFrame
    panels: pd.DataFrame
    stability: float
    panel: Panel | None
    signature_method: str

    @classmethod
    def measure(cls, run: Run) -> Self:
        final = run.selection
        prepared = run.overview.prepared
        sizes = run.sizes
        if final is None or prepared is None:
            empty = pd.DataFrame()
            return cls(empty, empty, empty, empty, np.nan, None, run.first)
        by_fold = [part.selection for part in run.by_fold[run.first] if part.selection]
        predicted = in_sample_order([fold.predicted for fold in by_fold], run.folds)
        chosen = [[fold.columns[at] for fold in by_fold] for at in range(len(sizes))]
        n_varying = _count_varying(prepared)
        stabilities = [stability_index(lists, n_varying) for lists in chosen]
        fitted = np.flatnonzero(~np.isnan(predicted).any(axis=(0, 1)))
        curve = pd.DataFrame(
            [
                (*run.bootstrap.headline(predicted[..., at]), stabilities[at])
                for at in fitted
            ],
            pd.Index(sizes, name="size")[fitted],
            [run.bootstrap.headline_name, "low", "high", "stability"],
        )
        panel = None
        if len(fitted):
            panel = recommend_panel(
                curve.index.tolist(), predicted[..., fitted], run.design, run.bootstrap
            )
        at = sizes.index(min(run.questions.signature_size or 0, n_varying))
        columns = final.columns[at]
        references = final.references[at]
        tables = _tables(run, prepared, columns, references, chosen[at])
        method = run.first if final.is_own else DEFAULT_NAMES[run.design.outcome.name]
        members = [
            (size, name, is_reference)
            for size, members, sizing in zip(
                sizes, final.columns, final.references, strict=True
            )
            for name, is_reference in zip(
                run.data.features[members],
                np.isin(members, sizing).tolist(),
                strict=True,
            )
        ]
        panels = pd.DataFrame(members, columns=["size", "feature", "reference"])
        return cls(*tables, curve, panels, stabilities[at], panel, method)


def _frequencies(chosen: list[Indices], n_features: int) -> Floats:
    return np.bincount(np.concatenate(chosen), minlength=n_features) / len(chosen)


def stability_index(chosen: list[Indices], n_features: int) -> float:
    """Nogueira's (2018) index: 1 for equal lists, 0 for random ones, NaN for all."""
    frequencies = _frequencies(chosen, n_features)
    share = frequencies.sum() / n_features
    if share > 1 - 1e-12:
        return np.nan
    variance = (frequencies * (1 - frequencies)).sum() / n_features
    variance *= len(chosen) / (len(chosen) - 1)
    return float(1 - variance / (share * (1 - share)))


def _tables(
    run: Run,
    prepared: Floats,
    columns: Indices,
    references: Indices,
    chosen: list[Indices],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each of these columns, most stable first, and their prepared values."""
    data = run.data
    frequencies = _frequencies(chosen, len(data.features))
    evidence = Features.measure(run).feature_table
    places = np.arange(len(data.features))
    if len(evidence) > len(places):
        assert run.whole_table is not None
        places = run.whole_table.places
    strengths = np.nan_to_num(np.abs(evidence["statistic"].to_numpy()[places[columns]]))
    is_reference = np.isin(columns, references)
    columns = columns[np.lexsort((-strengths, -frequencies[columns], is_reference))]
    is_reference = np.isin(columns, references)
    evidence = evidence.iloc[places[columns]].reset_index(drop=True)
    substitutes = _substitutes(np.where(np.isnan(prepared), 0, prepared), columns)
    table = {
        "feature": data.features[columns].tolist(),
        "direction": directions_of(evidence["effect"].to_numpy()),
        **evidence.filter(["class", "effect"]),
        "frequency": frequencies[columns],
        "substitutes": [data.features[columns].tolist() for columns in substitutes],
        "reference": is_reference,
        "fdr": evidence["fdr"].mask(is_reference),
        **evidence[["low", "high", "p_value"]],
    }
    if data.assays:
        table["assay"] = assay_names(data.assay_places, len(data.features))[columns]
    values = pd.DataFrame(prepared[:, columns], data.samples.ids, dtype=np.float64)
    values.columns = data.features[columns]
    return pd.DataFrame(table), values


def _substitutes(X: Floats, columns: Indices) -> list[Indices]:
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->j", X, X)), 1e-12)
    substitutes = []
    for column, products in zip(columns, X[:, columns].T @ X, strict=True):
        strengths = np.abs(products) / (lengths * lengths[column])
        strengths[columns] = 0
        close = np.flatnonzero(strengths >= _LEAST_CORRELATION)
        substitutes.append(close[np.argsort(-strengths[close])][:_MOST_SUBSTITUTES])
    return substitutes


def directions_of(effects: Floats) -> NDArray[Any]:
    """Up or down; None where the effect is unknown."""
    directions = np.where(effects > 0, "up", "down").astype(object)
    directions[np.isnan(effects)] = None
    return directions
