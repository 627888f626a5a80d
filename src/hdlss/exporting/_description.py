"""The one description of a model from which every export is written.

``predict.R`` and ``predict.js`` read its constants, and follow ``hdlss._core`` step by
step. The tests hold all three to the same answers.
"""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hdlss._core.levels import POOLED, has_pool
from hdlss._core.preparation import Preparation
from hdlss._core.state import (
    AnyModel,
    digest_of,
    fitted_of,
    outcome_of,
    shareable,
    terms_of,
    training_size,
)
from hdlss._utils.arrays import Indices
from hdlss._utils.text import name_key
from hdlss.classification import BlockLDA
from hdlss.exporting._accuracy import accuracy_of
from hdlss.exporting._example import Example, worked_example
from hdlss.exporting._links import ExportedLink, exported_link
from hdlss.exporting._preparation import LIMITS, input_constants, step_constants
from hdlss.exporting._scoring import rule_constants
from hdlss.stack._base import StackedRidges

# A whole spectrum has up to this many channels.
MOST_FEATURES = 5000


@dataclass(frozen=True)
class Description:
    """What a reader is told, and the ``constants`` that give the answers.

    The constants are lists, numbers and text. Under ``inputs``, and wherever else a
    list is by input, the inputs come in the order of the training table.
    """

    title: str
    origin: str
    terms: str
    accuracy: list[str]
    steps: list[str]
    limits: list[str]
    example: Example
    constants: dict[str, Any]
    link: ExportedLink
    horizon: float | None


def describe(
    model: AnyModel,
    result: dict[str, Any] | None,
    title: str | None,
    most_features: int,
) -> Description:
    """Describe a small linear model, and refuse any other."""
    _require_linear(model, most_features)
    model = shareable(model)
    columns = _needed(model, most_features)
    preparation: Preparation = fitted_of(model).preparation.subset(columns)
    inputs = input_constants(model, preparation, columns)
    link = exported_link(model)
    constants = {
        "outcome": outcome_of(model),
        "inputs": inputs,
        "steps": step_constants(model, preparation, columns),
        **rule_constants(model, columns),
        "link": link.constants(),
        "limits": LIMITS,
        "pooled_level": POOLED,
        "missing_codes": _missing_codes(model),
    }
    size = training_size(model)
    return Description(
        title or link.title(),
        f"It was fitted{f' to {size:,} samples' if size else ''} with hdlss, and "
        f"exported by version {version('hdlss')}. Its identifier is "
        f"{digest_of(model)}.",
        terms_of(model),
        accuracy_of(model, result),
        _steps(preparation),
        _limits(model, preparation),
        worked_example(model, preparation, columns),
        _plain(constants),
        link,
        _horizon(model, result),
    )


def _missing_codes(model: AnyModel) -> list[str]:
    """The user's own words for a missing value, that hold for every assay."""
    reading = getattr(model, "reading_", {})
    readings = reading.get("assays", {"": reading}).values()
    codes = [set(map(name_key, one.get("missing", ()))) for one in readings]
    return sorted(set.intersection(*codes))


def _horizon(model: AnyModel, result: dict[str, Any] | None) -> float | None:
    """The time that the quoted accuracy is about, or else the model's own."""
    if not hasattr(model, "horizon_"):
        return None
    quoted = result or {}
    horizon = quoted.get("validations", [quoted])[0].get("horizon")
    is_usable = isinstance(horizon, int | float) and 0 < horizon <= model.follow_up_
    return float(horizon if is_usable else model.horizon_)


def _require_linear(model: object, most_features: int) -> None:
    if not isinstance(model, StackedRidges | BlockLDA):
        raise ValueError(
            f"A {type(model).__name__} has no equation to export. Fit the default "
            f"model with `max_features=` of {most_features:,} or fewer."
        )
    check_is_fitted(model)
    if model.matched_:
        raise ValueError(
            "This model compares the samples of a matched set, and an export answers "
            "for one sample at a time. Fit a model without `matched=`."
        )


def _needed(model: AnyModel, most_features: int) -> Indices:
    """The columns in use, and those that have a say in their prepared values."""
    preparation = fitted_of(model).preparation
    is_needed = model.support_.copy()
    for assay in preparation.assays:
        is_needed[assay.columns[assay.shared]] = True
    columns = np.flatnonzero(is_needed)
    n_features = len(np.setdiff1d(columns, preparation.covariates))
    if n_features > most_features:
        other_forms = " The R script and the equation take that many." * (
            n_features <= MOST_FEATURES
        )
        raise ValueError(
            f"This model needs {n_features:,} features, and this export takes up to "
            f"{most_features:,}. Fit the default model with `max_features=` of that "
            f"many or fewer; an evaluation shows what each size costs.{other_forms}"
        )
    return columns


def _steps(preparation: Preparation) -> list[str]:
    steps = [
        f"{assay.name}: " * bool(preparation.by_assay) + step
        for assay in preparation.mains
        if len(assay.columns)
        for step in assay.describe()
    ]
    is_linear = preparation.squash.linear
    return [
        *steps,
        f"Each number is {'arcsinh-scaled and ' * (not is_linear)}standardised.",
    ]


def _limits(model: AnyModel, preparation: Preparation) -> list[str]:
    limits = [
        "It is for research, and is no approved medical device.",
        "It holds for people like those in training, measured in the same way and in "
        "the same units. Another laboratory's values may all be off one way, which one "
        "sample cannot show: validate the model there first.",
        "An impossible value counts as missing, and an extreme one is capped. An "
        "unusual sample gets a more cautious answer. A sample on another scale, or "
        f"with under {LIMITS['least_coverage']:.0%} of the model's weight, gets none.",
    ]
    if any(assay.normalizer for assay in preparation.assays):
        limits.append(
            "Enter raw values. Each sample is sized from the inputs here, so a change "
            "in one of them moves the others' contributions."
        )
    if any(map(has_pool, preparation.levels.values())):
        limits.append(f"The level {POOLED} stands for any that is not named here.")
    return limits + [f"In training: {finding}" for finding in model.findings_]


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {name: _plain(column.to_numpy()) for name, column in value.items()}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
