"""The tables of a validation, for each kind of outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.admission import Admitted
from hdlss._core.marginals import Marginals
from hdlss._core.outcomes.base import Answers, Outcome
from hdlss._core.outcomes.classes import Classes
from hdlss._core.outcomes.grades import Grades
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.outcomes.survival import Survival
from hdlss._core.samples import Samples
from hdlss._core.state import (
    answer_table,
    answers_without_features,
    fitted_of,
    marginals_of,
)
from hdlss._core.threshold import log_odds
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.findings import Finding
from hdlss._utils.labels import positive_code
from hdlss._utils.text import listed
from hdlss.evaluation._design import one_test
from hdlss.evaluation.measuring._clinical import calibration_bins
from hdlss.evaluation.measuring._curves import risk_group_table, survival_calibration
from hdlss.evaluation.measuring._errors import interval_table
from hdlss.evaluation.measuring._intervals import for_subjects
from hdlss.evaluation.measuring._uncertainty import ENDS, Bootstrap
from hdlss.evaluation.measuring._validation import Answered, effect_table
from hdlss.evaluation.running._answers import scores_of


@dataclass(frozen=True)
class Cohort:
    """The rows that are scored, their outcome, and their subjects and batches."""

    model: Any
    batch: Admitted
    outcome: Outcome
    samples: Samples
    weights: "pd.Series[float]"
    confidence: float

    def bootstrap(self) -> Bootstrap:
        design = one_test(self.outcome, self.samples.groups, self.samples.studies)
        return Bootstrap(
            design, np.zeros((1, len(self.batch.rows)), np.intp), self.confidence
        )

    def markers(self) -> tuple[Marginals, pd.DataFrame]:
        """The leading markers' effects in training; and their names and weights."""
        marginals = marginals_of(self.model)
        weights = self.weights.iloc[marginals.columns]
        table = {"feature": weights.index, "weight": weights.to_numpy()}
        return marginals, pd.DataFrame(table)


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
    alone = answers_without_features(model, cohort.batch)
    if alone is None:
        return {}
    bootstrap, batches = cohort.bootstrap(), cohort.samples.studies
    metric = outcome.words.ranking
    fields: dict[str, Any] = {}
    if isinstance(outcome, Classes):
        # The AUC compares the samples of one fold, so a batch stands for a fold.
        within = bootstrap.folds[0] if batches is None else batches
        logs = fitted_of(model).answer(cohort.batch), alone
        both = [Answers(within, log_odds(own), within, False) for own in logs]
        fields["covariate_log_odds"] = both[1].scores
    else:
        values = answer_table(model, cohort.batch)["prediction"].to_numpy(), alone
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
    log_probabilities = fitted_of(model).answer(cohort.batch)
    predictions = answer_table(model, cohort.batch)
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
    """Set each leading marker's effect here beside the same contrast in training.

    The contrast is of one class with the rest, in this cohort's mix of the rest.
    """
    model, (marginals, table) = cohort.model, cohort.markers()
    prepared = cohort.batch.rows[:, marginals.columns]
    is_member = np.eye(len(model.classes_))[codes]
    # As [class, marker]. A class that the cohort lacks counts only if all others do.
    counts = is_member.T @ ~np.isnan(prepared) + 1e-9
    means = marginals.effects
    others = 1 - np.eye(len(means))
    n_others = others @ (counts * ~np.isnan(means))
    rest = (
        others @ (counts * np.nan_to_num(means)) / np.where(n_others, n_others, np.nan)
    )
    contrasts = means - rest
    if positive is not None:
        which = np.full(len(table), positive)
    elif len(means) == 2:
        which = np.ones(len(table), dtype=np.intp)
    else:
        which = np.abs(np.nan_to_num(contrasts)).argmax(axis=0)
    table["direction"] = _directions(contrasts[which, np.arange(len(table))])
    table["class"] = model.classes_[which]
    return _with_effects(
        table, effect_table(prepared, codes[:, None] == which, confidence)
    )


def _directions(effects: Floats) -> NDArray[Any]:
    """Up or down; None where the effect is unknown."""
    directions = np.where(effects > 0, "up", "down").astype(object)
    directions[np.isnan(effects)] = None
    return directions


def _with_effects(table: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    kept = ((effects["effect"] > 0) == (table["direction"] == "up")).astype("boolean")
    is_unknown = effects["effect"].isna() | table["direction"].isna()
    return table.join(effects).assign(kept=kept.mask(is_unknown))


def score_tables(cohort: Cohort) -> dict[str, Any]:
    """The same, for a number or for survival."""
    model, outcome, bootstrap = cohort.model, cohort.outcome, cohort.bootstrap()
    horizon = outcome.horizon if isinstance(outcome, Survival) else None
    predictions = answer_table(model, cohort.batch, horizon)
    predicted = predictions["prediction"].to_numpy()
    scores = scores_of(model, cohort.batch, predicted, outcome)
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
        tables["only_ranks"] = fitted_of(model).link.is_flat
        tables["risk_groups"] = risk_group_table(
            outcome.within(cohort.samples.studies), repeats, bootstrap
        )
        tables["calibration"] = survival_calibration(outcome, repeats, bootstrap)
    return tables


def _score_directions(cohort: Cohort) -> pd.DataFrame:
    """Set each leading marker's own effect here beside its own effect in training."""
    marginals, table = cohort.markers()
    table["direction"] = _directions(marginals.effects[0])
    values = pd.DataFrame(cohort.batch.rows[:, marginals.columns])
    values = (values - values.mean()) / values.std()
    level = for_subjects(cohort.confidence, len(values) / cohort.samples.n_units)
    outcome = cohort.outcome.within(cohort.samples.studies)
    ends: Floats = outcome.effects(values.fillna(0).to_numpy(), level)
    effects = pd.DataFrame(ends, columns=["effect", "low", "high"])
    return _with_effects(table, effects.where(values.notna().any(), axis=0))
