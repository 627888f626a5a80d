"""Quotes a model's accuracy from a result, once that is known to be about the model."""

import re
from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.state import (
    AnyModel,
    adaptation_digest_of,
    covariates_of,
    digest_of,
    outcome_of,
    training_size,
)
from hdlss._utils.estimator import feature_labels
from hdlss.evaluation.running._methods import described
from hdlss.evaluation.wording._validation import NAMES

NO_ACCURACY = (
    "This file quotes no accuracy, as none was given when it was made. Do not rely on "
    "the model until it has been evaluated or validated."
)
_QUOTED = (
    *("balanced_accuracy", "roc_auc", "sensitivity", "specificity", "weighted_kappa"),
    *("r2", "mae", "concordance"),
)


def accuracy_of(model: AnyModel, result: dict[str, Any] | None) -> list[str]:
    """Sentences from the ``to_dict()`` of a validation or an evaluation."""
    if result is None:
        return [NO_ACCURACY]
    try:
        if "descriptions" in result:
            return _evaluated(model, result) + _findings(result)
        cohorts = result.get("validations", [result])
        return [
            s
            for cohort in cohorts
            for s in _validated(model, cohort) + _findings(cohort)
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            "`result=` must come from evaluate or validate, in this version of hdlss."
        ) from error


def _validated(model: AnyModel, result: dict[str, Any]) -> list[str]:
    validated = result["model_digest"], result.get("adaptation_digest")
    if validated != (digest_of(model), adaptation_digest_of(model)):
        raise _refusal("it validated another model")
    how = ", after it was adapted to that cohort" * bool(result["adaptation"])
    cohort = f" of {result['cohort']}" if "cohort" in result else ""
    about = "" if result["positive"] is None else f" for {result['positive']!r}"
    return [
        f"Validated on {result['n_samples']:,} samples{cohort}{how}{about}: "
        f"{_scores(result['summary'], result['confidence'])}.",
        result["verdict"],
    ]


def _evaluated(model: AnyModel, result: dict[str, Any]) -> list[str]:
    """The figures of the same method, with as many features, on the same table."""
    _require_same_study(model, result)
    kind = type(model).__name__
    wanted = _settings(described(model))
    size = wanted.pop("max_features", None)
    if any(finding.code == "own-top-features" for finding in model.findings_):
        size = str(np.delete(model.support_, list(covariates_of(model))).sum())
    for method, typed in result["descriptions"].items():
        evaluated = _settings(typed)
        own_size = evaluated.pop("max_features", None)
        is_joint = result["joint_method"] in (None, method)
        if not (typed.startswith(f"{kind}(") and evaluated == wanted and is_joint):
            continue
        if _kinds(result, typed) != {n.kind for n in model.normalizations_.values()}:
            continue
        rows = [row for row in result["summary"] if row["method"] == method]
        if own_size != size:
            rows = _of_panel(result, method, size, rows[0]["metric"])
        _require_same_choice(model, result, method, size)
        at = " These are not at its threshold." * bool(
            getattr(model, "threshold_", None)
        )
        overall = next(row for row in result["summary"] if row["method"] == method)
        doubt = " That does not show it to be better than guessing." * (
            rows[0]["low"] <= overall["chance"]
        )
        return [
            f"Cross-validated on the {result['n_samples']:,} training samples, with "
            "the features chosen afresh in each fold: "
            f"{_scores(rows, result['confidence'])}.{doubt} It may be lower in a new "
            f"study.{at}"
        ]
    raise _refusal(f"it has no {kind} with this model's settings and normalisation")


def _settings(typed: str) -> dict[str, str]:
    """Those of a model, as it would be typed, that the study does not already fix."""
    names = (
        "max_features|powers|squash|sparse|log_scale|priors|blocks|selection|covariance"
        "|weighting"
    )
    return dict(re.findall(rf"\b({names})=([^=]*?)(?:, (?=\w+=)|\)$)", typed))


def _kinds(result: dict[str, Any], typed: str) -> set[str | None]:
    """What a method normalised its assays as: by its own setting, or as the study."""
    stated = re.search(r"\bnormalize=(?:None|'(\w+)')", typed)
    if stated:
        return {stated[1]}
    return {of_assay["kind"] for of_assay in result["normalizations"].values()}


def _require_same_study(model: AnyModel, result: dict[str, Any]) -> None:
    covariates = {str(feature_labels(model)[c]) for c in covariates_of(model)}
    compared = {
        "outcome": (result["outcome"], outcome_of(model)),
        "classes": (
            list(map(str, result.get("classes", ()))),
            list(map(str, getattr(model, "classes_", ()))),
        ),
        "number of samples": (result["n_samples"], training_size(model)),
        "number of features": (
            result["n_features"],
            model.n_features_in_ - len(covariates)
            if model.listed_ is None
            else len(model.listed_),
        ),
        "number of matched sets": (result["n_sets"] or 0, 0),
        "covariates": (sorted(result["covariates"]), sorted(covariates)),
    }
    if hasattr(model, "order") and len(model.classes_) > 2:
        compared["order of grades"] = (
            any(row["metric"] == "weighted_kappa" for row in result["summary"]),
            model.order is not None,
        )
    for what, (theirs, ours) in compared.items():
        if theirs != ours:
            raise _refusal(f"it has {theirs} for the {what}, and the model has {ours}")


def _require_same_choice(
    model: AnyModel, result: dict[str, Any], method: str, size: str | None
) -> None:
    """Another outcome, or another list of features, leads to other features."""
    names = pd.Index(feature_labels(model)).astype(str)
    rows = [row for row in result["panels"] if str(row["size"]) == size]
    if rows and result["signature_method"] == method:
        names = names[model.support_]
    else:
        rows = result["signature"]
    chosen = [str(row["feature"]) for row in rows]
    if 2 * names.isin(chosen).sum() < len(chosen):
        raise _refusal("it chose other features")


def _of_panel(
    result: dict[str, Any], method: str, size: str | None, metric: str
) -> list[dict[str, Any]]:
    is_first = result["signature_method"] == method == result["summary"][0]["method"]
    for row in result["size_curve"] if is_first else ():
        if str(row["size"]) == size:
            return [row | {"metric": metric, "estimate": row[metric]}]
    raise _refusal(
        f"it has no figure for {size or 'all the'} features. Evaluate this method "
        "first, with that `signature_size=`"
    )


def _scores(rows: list[dict[str, Any]], confidence: float) -> str:
    scores = [
        f"{NAMES[row['metric']]} {row['estimate']:.2f} ({row['low']:.2f} to "
        f"{row['high']:.2f})"
        for row in rows
        if row["metric"] in _QUOTED and None not in (row["estimate"], row["low"])
    ]
    return f"{'; '.join(scores)}; with {100 * confidence:g}% intervals"


def _findings(result: dict[str, Any]) -> list[str]:
    """By their codes, since their texts may name samples."""
    codes = ", ".join(dict.fromkeys(row["code"] for row in result["findings"]))
    return [f"Its report has findings ({codes}): read them."] if codes else []


def _refusal(cause: str) -> ValueError:
    return ValueError(f"This result is not about this model: {cause}.")
