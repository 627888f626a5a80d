"""Declares an evaluation's attributes, for editors and type checkers."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from hdlss.evaluation.measuring._panel import Panel
from hdlss.preprocessing.normalizing._kinds import Normalization


class Attributes:
    """The fields of every section. ``Evaluation`` documents them."""

    # Of every outcome.
    samples: pd.Index
    n_samples: int
    n_features: int
    n_groups: int
    n_cohorts: int
    n_folds: int
    n_repeats: int
    confidence: float
    seed: int
    overruled: list[str]
    normalization: Normalization
    normalizations: dict[str, Normalization]
    normalized_methods: list[str]
    descriptions: dict[str, str]
    fit_seconds: pd.Series
    n_guessed: int
    cohorts: pd.DataFrame
    transfer: pd.DataFrame
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    relatives: pd.DataFrame
    n_sets: int
    lone: pd.DataFrame
    null_scores: pd.DataFrame
    permutation: pd.DataFrame
    added_value: pd.DataFrame
    covariates: list[Any]
    joint_method: str | None
    published: pd.DataFrame
    published_against: str | None
    assays: pd.DataFrame
    assay_method: str | None
    confounders: pd.DataFrame
    confounder_levels: pd.DataFrame
    feature_table: pd.DataFrame
    enrichment: pd.DataFrame
    components: pd.DataFrame
    component_shares: list[float]
    coefficients: pd.DataFrame
    signature: pd.DataFrame
    signature_values: pd.DataFrame
    size_curve: pd.DataFrame
    panels: pd.DataFrame
    stability: float
    panel: Panel | None
    signature_method: str
    learning_curve: pd.DataFrame

    # Of classes.
    ranking_pvalue: float
    positive: Any
    prevalence: float | None
    prevalences: dict[int, float]
    clinical: pd.DataFrame
    requirement: tuple[str, float] | None
    at_threshold: pd.DataFrame
    threshold: float
    feature_groups: pd.DataFrame
    classes: NDArray[Any]
    terms: str
    probabilities: pd.DataFrame
    misclassified: pd.DataFrame
    auc_comparisons: pd.DataFrame

    # Of a continuous outcome.
    intervals: pd.DataFrame

    # Of survival.
    horizon: float
    time_name: str
    time_unit: str | None
    event_name: str | None
    n_events: int
    n_competing: int | None
    risk_groups: pd.DataFrame
