"""Writes a description as one table: the equation, its constants and an example."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hdlss._utils.tables import csv_text
from hdlss.exporting._description import Description

# The section, the input if it is about one, the quantity, and a number or text.
Row: TypeAlias = tuple[str, str, str, Any]

_NORMALIZATIONS = {
    "none": "v = x",
    "counts": "v = ln(1 + x / size / pseudo_count), where size = sum(weights * x) / "
    "sum(weights * profile) over the used inputs that are present; with fewer than two "
    "used inputs, size = 1. Where drops_out is 1, a zero is missing",
    "intensities": "v = max(ln(x) - size, limit), where size = sum(precision * (ln(x) "
    "- profile)) / sum(precision) over the used inputs that are above zero; with fewer "
    "than two used inputs, size = 0. A zero has v = floor. So has a missing value "
    "whose low_rate exceeds both rarely and the share of the reliable inputs that the "
    "sample lacks",
    "logs": "v = x - size, where size = sum(precision * (x - profile)) / "
    "sum(precision) over the used inputs that are present",
    "spectra": "v = P(profile) + r * sqrt(sum((profile - P(profile))^2 + variance) / "
    "sum(r^2)), where r = x - P(x), and P is the least-squares polynomial in the "
    "positions. Its degree is floor(n / channels_per_term) - 1, from 0 up to degree, "
    "for the n used inputs that are present; with fewer than least_channels used "
    "inputs, v = x",
}
_STUDIES = (
    "v loses D a, where D has the study_directions, W the squared study_weights, and "
    "a = solve(I + D' W D, D' W (v - study_centre))"
)
_RULES = (
    "The equation is for a usual sample with every value. The rules for any other are "
    "below, and the R script that hdlss exports carries them out.",
    "A missing value adds nothing: its z is the rule's centre. A sample that lacks an "
    "assay takes the first rule that does not use it.",
    "A v beyond cap_low or cap_high is capped. One that is not normalised counts as "
    "missing beyond far_low or far_high, unless it is an amount from 0 to "
    "most_possible. A covariate under far_low, or a negative amount, counts as "
    "missing.",
    "The scores are multiplied by a trust of 1 / max(m / usual_square, 1), where m is "
    "the mean of the features' min(z^2, largest_square). It falls further if their "
    "mean z lies outside usual_levels, where those are listed, or if a covariate is "
    "missing.",
    "There is no answer if most features are beyond their far ends, if the values look "
    "like logs, or if those present hold under least_coverage of the sensitivity.",
)
_OF_BLOCKS = (
    "If a block has a missing value, its other features get new slopes: weights * "
    "solve(covariance, means), over those that are present."
)
# Excel cuts a cell off at 32,767 characters.
_LONGEST_CELL = 32_000
_RULE_NAMES = {"rules": "rule", "competing_rules": "competing rule"}
_NOT_CONSTANTS = "name", "short_name", "members", "input"


def equation_table(description: Description) -> str:
    """A CSV file with one number, or one sentence, in each row."""
    about = [description.title, description.origin, description.terms]
    rows = [
        *(("about", "", "", text) for text in about),
        *(("accuracy", "", "", text) for text in description.accuracy),
        *_steps(description.constants),
        *_equation(description),
        *_example(description),
        *(("limit", "", "", text) for text in description.limits),
        *(("rule", "", "", text) for text in _rules(description)),
        *_constants(description.constants),
    ]
    table = pd.DataFrame(rows, columns=["section", "input", "quantity", "text"])
    is_text = table["text"].map(lambda cell: isinstance(cell, str))
    table.insert(3, "value", table["text"].mask(is_text).astype(float))
    return csv_text(table.assign(text=table["text"].where(is_text, "")))


def _rules(description: Description) -> list[str]:
    of_blocks = [_OF_BLOCKS] if description.constants["blocks"] else []
    return [*_RULES, *of_blocks, *description.link.rules]


def _steps(constants: dict[str, Any]) -> Iterator[Row]:
    for assay in constants["steps"]["assays"]:
        yield "step", "", assay["name"], _NORMALIZATIONS[assay["method"]]
        if "study_directions" in assay:
            yield "step", "", assay["name"], _STUDIES
        if "gain" in assay:
            yield "step", "", assay["name"], "v becomes v * gain + offset"
    scaled = "(v - median) / spread"
    scaled = scaled if constants["steps"]["is_linear"] else f"asinh({scaled})"
    yield "step", "", "each number", f"z = ({scaled} - mean) / sd"


def _equation(description: Description) -> Iterator[Row]:
    """Each linear predictor as a formula, and then term by term."""
    link = description.link
    constants = description.constants
    terms = {kind: _terms(constants, kind) for kind in _RULE_NAMES if kind in constants}
    predictors = link.predictors(terms)
    for name, predictor in predictors.items():
        sums = [f"{predictor.iloc[0]:.6g}"] + [
            f"{'-' if value < 0 else '+'} {abs(value):.6g} * {term}"
            for term, value in zip(predictor.index[1:], predictor.iloc[1:], strict=True)
        ]
        formula = " ".join(sums)
        if len(formula) > _LONGEST_CELL:
            formula = "the sum of each coefficient below, times its input"
        yield "equation", "", name, f"{name} = {formula}"
    yield "equation", "", "answer", link.answer()
    for name, value in link.baseline().items():
        yield "baseline", "", name, value
    for name, predictor in predictors.items():
        yield from (
            ("coefficient", str(t), name, value) for t, value in predictor.items()
        )


def _terms(constants: dict[str, Any], kind: str) -> pd.DataFrame:
    """The intercept, and each term's slope, with a column for each score."""
    inputs = constants["inputs"]
    rule = constants[kind][0]
    slopes = np.array(rule["slopes"])
    tables = {t["input"] - 1: t for t in rule["tables"]}
    terms = [("(intercept)", rule["intercept"] - np.array(rule["centre"]) @ slopes)]
    for place in np.flatnonzero(rule["uses"]):
        name = inputs["name"][place]
        levels = inputs["levels"][place]
        if place in tables:
            pairs = zip(levels, tables[place]["scores"], strict=True)
            terms += [(f"[{name} is {level}]", scores) for level, scores in pairs]
        else:
            term = f"[{name} is {levels[-1]}]" if levels else f"z[{name}]"
            terms.append((term, slopes[place]))
    names, values = zip(*terms, strict=True)
    return pd.DataFrame(np.array(values), list(names))


def _example(description: Description) -> Iterator[Row]:
    yield "example", "", "", "This sample is made up."
    levels = description.constants["inputs"]["levels"]
    rows = description.example.inputs.to_dict("records")
    for row, of_row in zip(rows, levels, strict=True):
        yield "example", row["name"], "x", str(row["value"]) if of_row else row["value"]
        if not of_row:
            yield "example", row["name"], "z", row["prepared"]
    for name, value in description.example.answer.items():
        yield "example", "", name, value
    for row in rows:
        if np.isfinite(row["low"]):
            yield from (
                ("training range", row["name"], e, row[e]) for e in ("low", "high")
            )


def _constants(constants: dict[str, Any]) -> Iterator[Row]:
    """Every number of the description, under its name there."""
    names = constants["inputs"]["name"]
    steps = dict(constants["steps"])
    for assay in steps.pop("assays"):
        members = [names[number - 1] for number in assay["members"]]
        yield from _listed(f"preparation of {assay['name']}", assay, members)
    by_input = constants["inputs"] | {"sensitivity": constants["sensitivity"]}
    yield from _listed("input", by_input, names)
    rules = {
        f"{title} {number}": rule
        for kind, title in _RULE_NAMES.items()
        for number, rule in enumerate(constants.get(kind, ()), 1)
    }
    for section, rule in rules.items():
        of_rule = {name: rule[name] for name in ("uses", "centre", "slopes")}
        yield from _listed(section, of_rule, names)
        yield from _listed(section, {"intercept": rule["intercept"]})
        for table in rule["tables"]:
            of_levels = {"level scores": [table["scores"]]}
            yield from _listed(section, of_levels, [names[table["input"] - 1]])
    for number, block in enumerate(constants["blocks"], 1):
        members = [names[place - 1] for place in block["members"]]
        yield from _listed(f"block {number}", block, members)
    yield from _listed("link", constants["link"])
    yield from _listed("checks", steps | constants["limits"])


def _listed(
    section: str, constants: dict[str, Any], inputs: list[str] | None = None
) -> Iterator[Row]:
    """With ``inputs``, each list is by input."""
    for quantity, values in constants.items():
        if quantity in _NOT_CONSTANTS:
            continue
        if inputs is None or not isinstance(values, list):
            yield from _numbered(section, "", quantity, values)
            continue
        for name, value in zip(inputs, values, strict=True):
            yield from _numbered(section, name, quantity, value)


def _numbered(section: str, name: str, quantity: str, value: Any) -> Iterator[Row]:
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _numbered(section, name, f"{quantity} {number}", item)
    elif value != "" and not pd.isna(value):
        yield section, name, quantity, value
