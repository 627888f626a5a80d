"""The constants with which an export turns a prepared sample into an answer."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from hdlss._core.outcomes.numbers import USUAL_LEVEL, RisingLine
from hdlss._core.outcomes.survival import RISK_GROUPS, Cox
from hdlss._core.state import AnyModel, fitted_of
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss.classification.blocks._base import SelectedRule
from hdlss.classification.blocks._linear import LinearRule
from hdlss.stack._rule import RidgeRule


def rule_constants(model: AnyModel, columns: Indices) -> dict[str, Any]:
    """The main rule, then any for a sample that lacks an assay; and any blocks."""
    rule = fitted_of(model).rule
    constants = {"sensitivity": _by_input(rule.sensitivity(), rule.columns, columns)}
    if isinstance(rule, RidgeRule):
        rules = [_ridge(own, columns) for own in (rule, *rule.fallbacks)]
        return constants | {"rules": rules, "blocks": []}
    return constants | _discriminant(rule, columns)


def _by_input(values: Floats, own: Indices, columns: Indices) -> Floats:
    """Spread a rule's rows over all the inputs, with zeros for those that it lacks."""
    spread = np.zeros((len(columns), *values.shape[1:]))
    spread[np.searchsorted(columns, own)] = values
    return spread


def _ridge(rule: RidgeRule, columns: Indices) -> dict[str, Any]:
    places = np.searchsorted(columns, rule.columns)
    return {
        "uses": np.isin(columns, rule.columns),
        "centre": _by_input(rule.centre, rule.columns, columns),
        "slopes": _by_input(rule.slopes, rule.columns, columns),
        "intercept": rule.intercept,
        "tables": [
            {"input": places[table.place] + 1, "scores": table.scores}
            for table in rule.tables
        ],
    }


def _discriminant(
    selected: SelectedRule[LinearRule], columns: Indices
) -> dict[str, Any]:
    """As a ridge's; and the blocks, whose slopes are solved again around a gap."""
    rule, centre = selected.rule, selected.reference()
    slopes, intercept = rule.coefficients(selected.weights)
    plain = RidgeRule(rule.columns, centre, slopes, intercept + centre @ slopes)
    covariance, weights = rule.dense_covariance(), rule.by_feature(selected.weights)
    numbers = connected_components(covariance != 0, directed=False)[1]
    blocks = [
        {
            "members": np.searchsorted(columns, rule.columns[own]) + 1,
            "weights": weights[own, 0],
            "means": rule.means[own],
            "covariance": covariance[np.ix_(own, own)],
        }
        for own in groups_of(numbers)
    ]
    return {"rules": [_ridge(plain, columns)], "blocks": blocks}


def link_constants(model: AnyModel) -> dict[str, Any]:
    """The map from the scores to probabilities, a number or a survival curve."""
    link = fitted_of(model).link
    if isinstance(link, RisingLine):
        usual, unexplained = link.half_widths(USUAL_LEVEL)
        own = _fields(link, "slope", "intercept", "knots", "bends")
        own |= {"level": USUAL_LEVEL, "half_width": usual, "widest": unexplained}
    elif isinstance(link, Cox):
        own = _fields(link, "slope", "intercept", "times", "hazards", "cuts", "horizon")
        own["groups"] = RISK_GROUPS
    else:
        own = _fields(link, "temperature", "bias", "offsets", "lean")
        own["classes"] = list(map(str, pd.Index(model.classes_)))
        if (threshold := model.threshold_) is not None:
            own["positive"] = threshold.positive + 1
            own["least_log_odds"] = threshold.log_odds
    return {"link": {"temperature": 1.0} | own}


def _fields(link: object, *names: str) -> dict[str, Any]:
    return {name: getattr(link, name) for name in names}
