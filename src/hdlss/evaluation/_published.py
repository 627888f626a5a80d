"""Published signatures, as they match a table's features."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.listed import among_the_best, best_first
from hdlss._core.model import Model
from hdlss._core.outcomes.base import Outcome
from hdlss._core.state import fitted_of, in_training
from hdlss._utils.arrays import Floats, Indices, Mask, largest
from hdlss._utils.choices import MIN_COVERAGE
from hdlss._utils.findings import Finding, found
from hdlss._utils.names import match_features
from hdlss._utils.text import listed
from hdlss.cohort._predictor import CohortPredictor, accepted, by_position

Signatures = Mapping[str, Any]
LIST = "list"
WEIGHTS = "weights"
UP_AND_DOWN = "up and down"
MODEL = "model"
CHOSEN_AGAIN = "chosen again"
# Each is compared with every other method.
_MOST_SIGNATURES = 200
# Weights that were fitted to a study show that in the largest of them.
_LARGEST_CHECKED = 50


@dataclass(frozen=True)
class Published:
    """A signature of some ``kind``, whose features are at these ``places`` of a table.

    ``coverage`` is the share of its weight that they hold. A model has ``scores`` for
    the table's rows, as [sample, score], and may know which rows it ``has_seen``.
    """

    name: str
    kind: str
    places: Indices
    weights: Floats
    missing: list[str]
    coverage: float
    scores: Floats | None = None
    has_seen: Mask | None = None

    def score(self, normalized: Floats, standardised: Floats) -> Floats:
        """The fixed score as [sample, 1], from its features' values in both forms."""
        values = standardised if self.kind == UP_AND_DOWN else normalized
        return values @ self.weights[:, None]

    def facts(self) -> dict[str, Any]:
        """Its columns in a result's table."""
        return {
            "kind": self.kind,
            "n_listed": len(self.places) + len(self.missing),
            "n_found": len(self.places),
            "coverage": self.coverage,
        }


def match_signatures(
    signatures: Signatures | None,
    X: Any,
    features: "pd.Index[Any]",
    sets: Indices | None,
) -> tuple[list[Published], list[Finding]]:
    """Find each signature among X's ``features``. Warn of one that is mostly absent."""
    if signatures is None:
        return [], []
    if not isinstance(signatures, Mapping):
        raise TypeError(
            "signatures must be a dict from each one's name to its features."
        )
    if len(signatures) > _MOST_SIGNATURES:
        raise ValueError(
            f"{len(signatures):,} signatures are too many; the most is "
            f"{_MOST_SIGNATURES}. To test gene sets, use `gene_sets=`."
        )
    columns = _Columns(features)
    published = []
    for name, given in signatures.items():
        try:
            if isinstance(given, Model):
                published.append(_of_model(str(name), given, X, columns, sets))
            else:
                published.append(_of_features(str(name), given, columns))
        except ValueError as error:
            raise ValueError(f"The signature {name!r}: {error}") from None
    thin = [signature for signature in published if signature.coverage < MIN_COVERAGE]
    return published, list(map(_thinly_covered, thin))


def without_own_top(
    published: list[Published], prepared: Floats, outcome: Outcome
) -> tuple[list[Published], list[Finding]]:
    """Have each fold choose the features of any signature that came from this study."""
    ranked = best_first(prepared, outcome)
    checked = []
    findings = []
    for signature in published:
        cause = _sign_of_origin(signature, ranked)
        if cause is not None:
            signature = replace(signature, kind=CHOSEN_AGAIN, scores=None)
            text = (
                f"For the signature {signature.name!r}, {cause} Its results are "
                f"therefore those of choosing {len(signature.places):,} features "
                "inside each training fold."
            )
            findings.append(found("own-top-features", text))
        checked.append(signature)
    return checked, findings


def _sign_of_origin(signature: Published, ranked: Indices) -> str | None:
    if signature.has_seen is not None:
        n_seen = signature.has_seen.sum()
        return f"{n_seen:,} of these samples trained the model." if n_seen else None
    places = signature.places
    if signature.kind in (WEIGHTS, MODEL):
        places = places[largest(np.abs(signature.weights), _LARGEST_CHECKED)]
    return among_the_best(ranked, places)


class _Columns:
    """A table's features. Most names match exactly, which is quick."""

    def __init__(self, features: "pd.Index[Any]") -> None:
        self.names = features.to_flat_index().astype(str)

    def find(self, wanted: "pd.Index[str]") -> Indices:
        if self.names.is_unique:
            places = self.names.get_indexer(wanted)
            if (places >= 0).all():
                return places
        return match_features(wanted.tolist(), self.names.tolist())


def _of_features(name: str, given: Any, columns: _Columns) -> Published:
    kind, weights = _weights_of(given)
    places = columns.find(weights.index)
    is_found = places >= 0
    if not is_found.any():
        raise ValueError(
            f"the data have none of its features. Those are like "
            f"{listed(weights.index.tolist(), 3)}, and the data's like "
            f"{listed(columns.names[:4].tolist(), 3)}."
        )
    sizes = weights.abs()
    coverage = float(sizes[is_found].sum() / sizes.sum())
    kept = weights[is_found]
    if kind == UP_AND_DOWN:
        kept = kept / kept.groupby(kept).transform("size")
    missing = weights.index[~is_found].tolist()
    return Published(
        name, kind, places[is_found], np.asarray(kept, np.float64), missing, coverage
    )


def _weights_of(given: Any) -> tuple[str, "pd.Series[float]"]:
    """The signature's kind, and a weight for each distinct feature."""
    is_text = isinstance(given, pd.Series) and given.dtype.kind not in "iuf"
    if isinstance(given, Mapping) and any(map(_is_list, given.values())):
        kind = UP_AND_DOWN
        weights = _signs_of(given)
    elif isinstance(given, Mapping | pd.Series) and not is_text:
        kind = WEIGHTS
        weights = pd.to_numeric(pd.Series(given), errors="coerce")
    elif _is_list(given):
        kind = LIST
        weights = pd.Series(1.0, list(dict.fromkeys(given)))
    else:
        raise ValueError(
            "it must be a list of features, a Series of their weights, a dict of 'up' "
            "and 'down' lists, or a fitted model."
        )
    weights = weights.astype(float).set_axis(weights.index.to_flat_index().astype(str))
    if not np.isfinite(weights).all():
        unweighted = weights.index[~np.isfinite(weights)].tolist()
        raise ValueError(f"the weight of {listed(unweighted)} is not a number.")
    if not weights.index.is_unique:
        repeated = weights.index[weights.index.duplicated()].unique().tolist()
        raise ValueError(f"it gives {listed(repeated)} two weights or directions.")
    if not weights.any():
        raise ValueError("it is empty.")
    return kind, weights[weights != 0]


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | pd.DataFrame)


def _signs_of(sides: Mapping[Any, Any]) -> "pd.Series[float]":
    signs = {"up": 1.0, "down": -1.0}
    parts = []
    for side, features in sides.items():
        if str(side).lower() not in signs or not _is_list(features):
            raise ValueError(f"its lists must be named 'up' and 'down', not {side!r}.")
        parts.append(pd.Series(signs[str(side).lower()], list(dict.fromkeys(features))))
    return pd.concat(parts)


def _of_model(
    name: str, model: Any, X: Any, columns: _Columns, sets: Indices | None
) -> Published:
    """A model's answers see no outcome of these samples, so they are taken once."""
    named, table = by_position(model, X)
    predictor = CohortPredictor(named, min_coverage=0)
    cohort = accepted(predictor, table, sets if model.matched_ else None)
    if cohort.batch.is_withheld.all():
        raise ValueError(" ".join(["it can call no sample.", *cohort.match.warnings]))
    scores = fitted_of(cohort.model).answer(cohort.batch).reshape(len(table), -1)
    if scores.shape[1] > 1:  # The log-odds of each class against the first.
        scores = scores[:, 1:] - scores[:, :1]
    weights = predictor.weights_[model.support_]
    places = (
        columns.find(weights.index)
        if named is model
        else np.flatnonzero(model.support_)
    )
    is_found = (places >= 0) & (places < len(columns.names))
    return Published(
        name,
        MODEL,
        places[is_found],
        weights.to_numpy()[is_found],
        cohort.match.missing,
        cohort.match.coverage,
        scores,
        in_training(named, cohort.batch.values),
    )


def _thinly_covered(signature: Published) -> Finding:
    text = (
        f"The data hold only {signature.coverage:.0%} of the signature "
        f"{signature.name!r}, so its figures understate it. They lack "
        f"{listed(signature.missing)}."
    )
    return Finding("thin-signature", text)


def standardised(values: Floats, by: Floats | None = None) -> Floats:
    """Centre and scale each column, as it is in ``by`` or else in the values."""
    by = values if by is None else by
    sd = by.std(axis=0)
    return (values - by.mean(axis=0)) / np.where(sd > 0, sd, 1)
