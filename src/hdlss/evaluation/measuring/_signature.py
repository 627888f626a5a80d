"""The short list of features, how stable it is, and what its length costs."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hdlss._utils.arrays import Floats, Indices
from hdlss.evaluation._design import Design, in_sample_order
from hdlss.evaluation._overview import Overview
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._discovery import false_discovery_rates
from hdlss.evaluation.measuring._held_out import Selection
from hdlss.evaluation.measuring._panel import Panel, recommend_panel
from hdlss.evaluation.measuring._uncertainty import Bootstrap

_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_LEAST_CORRELATION = 0.7
_MOST_SUBSTITUTES = 3


@dataclass(frozen=True)
class Signature:
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    values: pd.DataFrame = field(default_factory=pd.DataFrame)
    size_curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    stability: float = np.nan
    panel: Panel | None = None
    is_own: bool = True


def count_varying(scaled: Floats) -> int:
    """A constant feature is never chosen, so it must not count as left out."""
    return int((np.abs(scaled) > 0).any(axis=0).sum())


def sizes_to_try(signature_size: int, n_features: int) -> list[int]:
    return sorted({min(size, n_features) for size in (*_SIZES, signature_size)})


def gather_signature(
    study: Study,
    design: Design,
    overview: Overview,
    selections: list[Selection],
    size: int,
    positive: int | None,
    folds: Indices,
    bootstrap: Bootstrap,
) -> Signature:
    """From each fold's selection, followed by that of all the data."""
    *by_fold, final = selections
    scaled, unlabelled = overview.prepared, overview.unlabelled
    if scaled is None or unlabelled is None:
        return Signature()
    n_features = count_varying(scaled)
    sizes = sizes_to_try(size, n_features)
    predicted = in_sample_order([selection.predicted for selection in by_fold], folds)
    chosen = [[s.columns[i] for s in by_fold] for i in range(len(sizes))]
    stabilities = [stability_index(lists, n_features) for lists in chosen]
    fitted = np.flatnonzero((predicted >= 0).all(axis=(0, 1)))
    curve = pd.DataFrame(
        [
            (*bootstrap.balanced_accuracy(predicted[..., i]), stabilities[i])
            for i in fitted
        ],
        pd.Index(sizes, name="size")[fitted],
        ["balanced_accuracy", "low", "high", "stability"],
    )
    at = sizes.index(min(size, n_features))
    columns, references = final.columns[at], final.references[at]
    is_marker = ~np.isin(columns, references)
    rates = np.full(len(study.features), np.nan)
    rates[columns[is_marker]] = false_discovery_rates(
        study, design, unlabelled, columns[is_marker]
    )
    frequencies = _frequencies(chosen[at], len(study.features))
    table, values = _tables(
        study, scaled, columns, references, frequencies, rates, positive
    )
    panel = None
    if len(fitted):
        panel = recommend_panel(
            curve.index.tolist(), predicted[..., fitted], study.codes, design, bootstrap
        )
    return Signature(table, values, curve, stabilities[at], panel, final.is_own)


def _frequencies(chosen: list[Indices], n_features: int) -> Floats:
    return np.bincount(np.concatenate(chosen), minlength=n_features) / len(chosen)


def stability_index(chosen: list[Indices], n_features: int) -> float:
    """Nogueira's index: 1 for equal lists, 0 for random ones, NaN if all is kept."""
    frequencies = _frequencies(chosen, n_features)
    share = frequencies.sum() / n_features
    if share > 1 - 1e-12:
        return np.nan
    variance = (
        (frequencies * (1 - frequencies)).sum()
        / n_features
        * len(chosen)
        / (len(chosen) - 1)
    )
    return float(1 - variance / (share * (1 - share)))


def _tables(
    study: Study,
    scaled: Floats,
    columns: Indices,
    references: Indices,
    frequencies: Floats,
    rates: Floats,
    positive: int | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each of these columns, most stable first, and their scaled values."""
    filled = np.nan_to_num(scaled)
    codes, effects = _effects(scaled[:, columns], study.codes)
    if len(study.classes) == 2 and positive == 0:
        codes, effects = 1 - codes, -effects
    order = np.lexsort(
        (-np.abs(effects), -frequencies[columns], np.isin(columns, references))
    )
    columns, codes, effects = columns[order], codes[order], effects[order]
    table = pd.DataFrame(
        {
            "feature": study.features[columns].tolist(),
            "direction": np.where(effects > 0, "up", "down"),
            "class": study.classes[codes],
            "effect": effects,
            "frequency": frequencies[columns],
            "substitutes": [
                study.features[f].tolist() for f in _substitutes(filled, columns)
            ],
            "reference": np.isin(columns, references),
            "fdr": rates[columns],
        }
    )
    return table, pd.DataFrame(
        scaled[:, columns], study.samples, study.features[columns]
    )


def _effects(X: Floats, codes: Indices) -> tuple[Indices, Floats]:
    """Each column's most distinct class, and its gap from the others in deviations."""
    seen, members = ~np.isnan(X), np.eye(codes.max() + 1)[codes].T
    counts = members @ seen
    means = members @ np.nan_to_num(X) / np.maximum(counts, 1)
    dof = np.maximum(counts - 1, 0).sum(axis=0)
    variances = np.nansum(np.square(X - means[codes]), axis=0) / np.maximum(dof, 1)
    gaps = (means - means.mean(axis=0)) * len(counts) / (len(counts) - 1)
    gaps /= np.sqrt(np.maximum(variances, 1e-12))
    which = (
        np.abs(gaps).argmax(axis=0) if len(counts) > 2 else np.ones(X.shape[1], np.intp)
    )
    return which, gaps[which, np.arange(X.shape[1])]


def _substitutes(X: Floats, columns: Indices) -> list[Indices]:
    lengths = np.maximum(np.linalg.norm(X, axis=0), 1e-12)
    found = []
    for column in columns:
        strengths = np.abs(X[:, column] @ X) / (lengths * lengths[column])
        strengths[columns] = 0
        close = np.flatnonzero(strengths >= _LEAST_CORRELATION)
        found.append(close[np.argsort(-strengths[close])][:_MOST_SUBSTITUTES])
    return found
