"""The tables of a validation, for each kind of outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.outcomes.base import Answers, Outcome
from hdlss._core.outcomes.classes import Classes
from hdlss._core.outcomes.grades import Grades
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.outcomes.survival import Survival
from hdlss._core.samples import Samples
from hdlss._core.state import (
    admitted_by,
    answer_table,
    answers_without_features,
    covariates_of,
    get_state,
    training_gaps,
)
from hdlss._core.threshold import log_odds
from hdlss._soundness.findings import Finding
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.labels import positive_code
from hdlss._utils.text import listed
from hdlss.evaluation._design import one_test
from hdlss.evaluation.measuring._assays import ranking_metric
from hdlss.evaluation.measuring._clinical import calibration_bins
from hdlss.evaluation.measuring._curves import risk_group_table, survival_calibration
from hdlss.evaluation.measuring._errors import interval_table
from hdlss.evaluation.measuring._intervals import for_subjects
from hdlss.evaluation.measuring._uncertainty import ENDS, Bootstrap
from hdlss.evaluation.measuring._validation import Answered, effect_table
from hdlss.evaluation.running._answers import scores_of

_LONGEST_PANEL, _HEAVIEST = 100, 20


@dataclass(frozen=True)
class Cohort:
    """The rows that are scored, their outcome, and their subjects and batches."""

    model: Any
    rows: pd.DataFrame
    outcome: Outcome
    samples: Samples
    weights: "pd.Series[float]"
    confidence: float

    def bootstrap(self) -> Bootstrap:
        design = one_test(self.outcome, self.samples.groups, self.samples.studies)
        return Bootstrap(
            design, np.zeros((1, len(self.rows)), np.intp), self.confidence
        )

    def markers(self) -> tuple[Indices, pd.DataFrame]:
        """A panel's markers, or else the heaviest; and their names and weights."""
        model, weights = self.model, self.weights.to_numpy()
        others = [*model.references_, *covariates_of(model)]
        markers = np.setdiff1d(np.flatnonzero(model.support_), others)
        columns = markers[np.argsort(-weights[markers], kind="stable")]
        columns = columns if len(columns) <= _LONGEST_PANEL else columns[:_HEAVIEST]
        table = {"feature": self.weights.index[columns], "weight": weights[columns]}
        return columns, pd.DataFrame(table)


def absent_classes(outcome: Outcome) -> list[Finding]:
    if not isinstance(outcome, Classes) or outcome.shares.all():
        return []
    text = (
        "The cohort has no sample of class "
        f"{listed(outcome.labels[outcome.shares == 0].tolist())}, so it cannot show "
        "whether that class is found."
    )
    return [Finding("absent-class", text)]


def against_covariates(cohort: Cohort) -> dict[str, Any]:
    """The fields that set the model's ranking beside that of its covariates alone."""
    model, outcome = cohort.model, cohort.outcome
    admitted = admitted_by(model, cohort.rows)
    if (alone := answers_without_features(model, admitted)) is None:
        return {}
    bootstrap, batches = cohort.bootstrap(), cohort.samples.studies
    metric = ranking_metric(outcome.name, bootstrap.headline_name)
    fields: dict[str, Any] = {}
    if isinstance(outcome, Classes):
        # The AUC compares the samples of one fold, so a batch stands for a fold.
        within = bootstrap.folds[0] if batches is None else batches
        logs = model.predict_log_proba(cohort.rows), alone
        both = [Answers(within, log_odds(own), within, False) for own in logs]
        fields["covariate_log_odds"] = both[1].scores
    else:
        values = answer_table(model, cohort.rows)["prediction"].to_numpy(), alone
        both = [Answers(own, np.empty(0), bootstrap.folds[0], False) for own in values]
    whole, part = (bootstrap.metric_draws(metric, [own]) for own in both)
    if np.isnan(whole[0, 0]):  # The cohort lacks a class.
        return {}
    row = *bootstrap.difference(whole, part), whole[0, 0], part[0, 0]
    columns = [*ENDS, "pvalue", "with_features", "covariates_alone"]
    table = pd.DataFrame([row], pd.Index([metric], name="metric"), columns)
    return fields | {"added_value": table}


def class_tables(cohort: Cohort, positive: object) -> dict[str, Any]:
    """The fields of a ``Validation`` that depend on the outcome, for classes."""
    model, outcome = cohort.model, cohort.outcome
    assert isinstance(outcome, Classes)
    codes, labels = outcome.codes, outcome.labels.tolist()
    chosen = positive_code(positive, outcome.labels)
    if positive is None and model.threshold_ is not None:
        chosen = model.threshold_.positive
    log_probabilities = model.predict_log_proba(cohort.rows)
    predictions = answer_table(model, cohort.rows)
    called = outcome.encode(predictions["prediction"].to_numpy())
    predictions.insert(0, "label", outcome.values())
    level = for_subjects(cohort.confidence, len(codes) / cohort.samples.n_units)
    answered = Answered(codes, called, log_probabilities, cohort.samples.studies, level)
    summary, order = answered.overall(), None
    if isinstance(outcome, Grades):
        order = tuple(outcome.labels[outcome.display_order].tolist())
        summary.loc["weighted_kappa"] = (
            _kappa(cohort, called) if np.ptp(codes) else np.nan
        )
    by_class = list(map(answered.of_class, range(len(labels))))
    shown = list(range(len(labels))) if chosen is None else [chosen]
    return {
        "summary": summary
        if chosen is None
        else pd.concat([summary, by_class[chosen]]),
        "by_class": pd.concat(by_class, keys=labels, names=["class"]),
        "calibration": calibration_bins(codes, np.exp(log_probabilities), shown, level),
        "signature": _class_directions(cohort, codes, chosen, level),
        "predictions": predictions,
        "classes": outcome.labels,
        "positive": None if chosen is None else labels[chosen],
        "order": order,
    }


def _kappa(cohort: Cohort, called: Indices) -> tuple[float, ...]:
    answers = Answers(called, np.empty(0), 0 * called, has_probabilities=False)
    return cohort.bootstrap().measure("weighted_kappa", [answers])


def _class_directions(
    cohort: Cohort, codes: Indices, positive: int | None, confidence: float
) -> pd.DataFrame:
    """The heaviest markers' directions in training, and their effects here."""
    model, (columns, table) = cohort.model, cohort.markers()
    gaps = training_gaps(model, columns)
    farthest = np.abs(gaps).argmax(axis=0)
    which = farthest if positive is None else np.full(len(columns), positive)
    table["direction"] = np.where(
        gaps[which, np.arange(len(columns))] > 0, "up", "down"
    )
    table["class"] = model.classes_[which]
    prepared = model.prepare(cohort.rows)[:, columns]
    return _with_effects(
        table, effect_table(prepared, codes[:, None] == which, confidence)
    )


def _with_effects(table: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    kept = ((effects["effect"] > 0) == (table["direction"] == "up")).astype("boolean")
    return table.join(effects).assign(kept=kept.mask(effects["effect"].isna()))


def score_tables(cohort: Cohort) -> dict[str, Any]:
    """The same, for a number or for survival."""
    model, outcome, bootstrap = cohort.model, cohort.outcome, cohort.bootstrap()
    horizon = outcome.horizon if isinstance(outcome, Survival) else None
    predictions = answer_table(model, cohort.rows, horizon)
    predicted = predictions["prediction"].to_numpy()
    scores = scores_of(model, cohort.rows, predicted, outcome)
    repeats = [Answers(predicted, scores, bootstrap.folds[0], has_probabilities=False)]
    truth = pd.DataFrame(outcome.columns(), predictions.index)
    tables: dict[str, Any] = {
        "summary": bootstrap.summary(bootstrap.draws(repeats)).rename_axis("metric"),
        "by_class": pd.DataFrame(),
        "calibration": pd.DataFrame(),
        "signature": _score_directions(cohort),
        "predictions": pd.concat([truth, predictions], axis=1),
        "classes": np.arange(0),
        "positive": None,
        "horizon": horizon,
    }
    if isinstance(outcome, Numbers):
        tables["intervals"] = interval_table(outcome, repeats, bootstrap)
    if isinstance(outcome, Survival):
        tables["time_name"] = outcome.time_name
        tables["only_ranks"] = get_state(model, "link").is_flat
        tables["risk_groups"] = risk_group_table(
            outcome.within(cohort.samples.studies), repeats, bootstrap
        )
        tables["calibration"] = survival_calibration(outcome, repeats, bootstrap)
    return tables


def _score_directions(cohort: Cohort) -> pd.DataFrame:
    """The signs of the heaviest markers' weights, and their effects here."""
    columns, table = cohort.markers()
    table["direction"] = np.where(
        cohort.model.feature_importances_[columns] > 0, "up", "down"
    )
    values = pd.DataFrame(cohort.model.prepare(cohort.rows)[:, columns])
    values = (values - values.mean()) / values.std()
    level = for_subjects(cohort.confidence, len(values) / cohort.samples.n_units)
    outcome = cohort.outcome.within(cohort.samples.studies)
    ends: Floats = outcome.effects(values.fillna(0).to_numpy(), level)
    effects = pd.DataFrame(ends, columns=["effect", "low", "high"])
    return _with_effects(table, effects.where(values.notna().any(), axis=0))
