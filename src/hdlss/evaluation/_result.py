"""The results' tables, joined with their wording."""

from typing import Any

import pandas as pd

from hdlss._utils.notebook import html_table
from hdlss._utils.text import printable
from hdlss.evaluation.measuring._across import Studies
from hdlss.evaluation.measuring._assays import AssayValue
from hdlss.evaluation.measuring._by_study import StudyScores
from hdlss.evaluation.measuring._calls import Calls
from hdlss.evaluation.measuring._clinical import Clinical
from hdlss.evaluation.measuring._components import Components
from hdlss.evaluation.measuring._confounders import ClassConfounders, Confounders
from hdlss.evaluation.measuring._curves import Curves
from hdlss.evaluation.measuring._errors import Intervals
from hdlss.evaluation.measuring._features import Features
from hdlss.evaluation.measuring._matched import Matching
from hdlss.evaluation.measuring._published import PublishedScores
from hdlss.evaluation.measuring._relatives import Relatives
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._run import Section
from hdlss.evaluation.measuring._scores import (
    AddedValue,
    FeatureGroups,
    LearningCurve,
    Permutations,
    Scores,
    Setup,
)
from hdlss.evaluation.measuring._signature import Signature
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._paragraph import methods_paragraph, validation_paragraph
from hdlss.evaluation.wording._references import cited_in
from hdlss.evaluation.wording._text import describe, score_cells
from hdlss.evaluation.wording._validation import (
    cohort_cells,
    cohorts_verdict,
    describe_cohorts,
    describe_validation,
    measure_cells,
    validation_verdict,
)
from hdlss.evaluation.wording._verdict import verdict

# What is measured for each kind of outcome, in the order in which it is printed.
_OF_ONE_SCORE = (
    Setup,
    StudyScores,
    Scores,
    Relatives,
    Matching,
    Permutations,
    AddedValue,
    PublishedScores,
    AssayValue,
)
SECTIONS: dict[str, list[type[Section]]] = {
    "class": [
        *(
            Setup,
            Studies,
            Scores,
            Relatives,
            Matching,
            Permutations,
            AddedValue,
            PublishedScores,
            AssayValue,
        ),
        *(
            Clinical,
            ClassConfounders,
            Features,
            Components,
            Signature,
            FeatureGroups,
            LearningCurve,
            Calls,
        ),
    ],
    "number": [
        *_OF_ONE_SCORE,
        Intervals,
        Confounders,
        Features,
        Components,
        Signature,
        LearningCurve,
    ],
    "survival": [
        *_OF_ONE_SCORE,
        Curves,
        Confounders,
        Features,
        Components,
        Signature,
        LearningCurve,
    ],
}


class Evaluation(Results):
    """The result of :func:`evaluate`. Print it, or take its tables.

    For a number, ``r2`` takes the place of the balanced accuracy in every table, and
    for survival ``concordance`` does. Those lack what is about classes or calls.

    Attributes
    ----------
    summary : DataFrame
        Indexed by method and metric: ``estimate``, ``low``, ``high`` and ``chance``.
    comparisons : DataFrame
        For each ``method`` and one it is set ``against``: the ``difference`` in
        balanced accuracy, ``low``, ``high``, ``pvalue`` and Holm's ``adjusted_pvalue``.
    permutation : DataFrame
        Indexed by method: ``balanced_accuracy``, its ``null_mean`` under shuffled
        labels, and the ``pvalue``. Empty without permutations.
    null_scores : DataFrame
        Each permutation's balanced accuracy, with a column for each method.
    signature : DataFrame
        The features of largest coefficient in ``signature_method``, fitted to all the
        data. Each ``feature`` is "up" or "down" (``direction``) in ``class``, by the
        ``effect`` that ``feature_table`` has. ``fdr`` is its false discovery rate:
        trust those up to 0.1. ``frequency`` is the share of training folds that chose
        it; ``substitutes`` correlate with it by at least 0.7. A ``reference`` is no
        marker, but gives each sample's size.
    signature_method : str
        The first method; or "HDLSSClassifier", if that has no weight for each feature.
    signature_values : DataFrame
        Each sample's normalised and arcsinh-scaled values of those features.
    feature_groups : DataFrame
        For each ``method`` with factors or blocks, fitted to all the data: the
        ``kind``, ``number``, ``size`` and first ``features`` of the ten leading ones.
    stability : float
        Nogueira's index of the folds' signatures: 1 if all agree, 0 if random. The
        folds share rows, so pure noise scores 0.2 to 0.4.
    size_curve : DataFrame
        Indexed by signature size: ``balanced_accuracy``, ``low``, ``high`` and
        ``stability``.
    panels : DataFrame
        For each of those sizes, each ``feature`` that is chosen on all the data, and
        whether it is a ``reference``.
    panel : Panel or None
        The recommended size, of up to 50, with an accuracy that allows for choosing it,
        and its cost against a longer list.
    feature_table : DataFrame
        By feature: its own ``effect`` in the stated ``unit``, with ``low`` and
        ``high``; and its ``statistic``, ``p_value`` and ``fdr``. They allow for the
        covariates, batches and subjects. With classes, ``class`` is the effect's.
    enrichment : DataFrame
        With ``gene_sets``, best first: each ``set``, its ``size``, ``direction``, mean
        ``correlation``, ``p_value``, ``fdr`` and leading ``genes``.
    components, component_shares, coefficients
        The samples' first two principal components, and their shares of the variance.
        For spectra, the first method's weights along the channels.
    relatives : DataFrame
        If many samples that are alike differ in outcome: the headline on ``strangers``,
        as in ``summary``, and on ``relatives`` of the training samples.
    n_sets : int
        The matched sets, or 0.
    lone : DataFrame
        With those: the first method's headline, were it fitted to and asked about each
        sample by itself.
    published : DataFrame
        By name of each of the ``signatures``: its ``kind``, ``n_listed``, ``n_found``
        and ``coverage``; and its ``estimate`` of the ROC AUC, R squared or concordance.
        ``difference`` is the method ``published_against`` less the signature, and
        ``added`` is both together less the signature. Each has its interval and
        p-value.
    auc_comparisons : DataFrame
        As ``comparisons``, for the ROC AUC.
    added_value : DataFrame
        With ``covariates``, indexed by metric: the ``estimate``, ``low``, ``high`` and
        ``pvalue`` of ``joint_method``'s score, less that of the covariates alone.
    assays : DataFrame
        With several, indexed by ``model`` ("all", "alone" or "without") and ``assay``.
        On the ``n`` samples concerned: the ``roc_auc`` of ``assay_method`` with its
        ``low`` and ``high``; its paired ``difference`` from all the assays, with
        ``difference_low``, ``difference_high`` and ``pvalue``; and the
        ``balanced_accuracy``. The signature then has an ``assay`` column.
    confounders : DataFrame
        Indexed by ``column``: ``pvalue``, Holm's ``adjusted_pvalue``, ``strength`` as
        Cramer's V, and whether it is associated (``follows``). Then the ``n_mixed``
        samples in levels of several classes, and the ``balanced_accuracy`` within
        those.
    confounder_levels : DataFrame
        The size, mix and accuracy of each level of the columns that are associated with
        the outcome.
    clinical : DataFrame
        For the ``positive`` class, or else each, by metric: ``sensitivity``,
        ``specificity``, ``ppv``, ``npv`` and ``calibration_slope``, with intervals.
    at_threshold : DataFrame
        The first four under the threshold that meets the ``requirement``, if any.
    threshold : float
        The folds' median cut-off on the positive class's probability, or NaN.
    learning_curve : DataFrame
        If asked for, indexed by ``n_training``: ``balanced_accuracy``, ``low`` and
        ``high``; and the ``gain`` from there to whole folds, with its ``pvalue``.
    prevalence : float or None
        The positive class's share that the predictive values and curves assume.
    probabilities : DataFrame
        Held-out class probabilities by method and sample, averaged over the repeats.
        They are NaN for a method that gives none.
    misclassified : DataFrame
        The samples that a method got wrong in every repeat, clearest first.
        ``prediction`` is the commonest, and ``probability`` is that of the ``label``.
    terms : str
        The prevalences that the first method's probabilities assume, and its cut-off.
    n_guessed : int
        The samples to which it would give no call. They are scored as guesses.
    fit_seconds : Series
        Each method's time for one fit.
    descriptions : dict
        Each method as it would be typed.
    findings, warnings, notes : Findings
        All that the checks found; what you must act on; and the rest.
    normalization : Normalization
        The kind of measurement, and why it was chosen. ``normalizations`` has each
        assay's.
    normalized_methods : list of str
        The methods that normalise so, within each fold.
    intervals : DataFrame
        For a number: the ``coverage`` of the first method's 90% intervals, and their
        mean ``width``.
    risk_groups : DataFrame
        For survival, by ``risk_group`` and ``time``: the Kaplan-Meier ``survival``,
        ``low`` and ``high``, and the numbers ``at_risk``, with ``events`` and
        ``censored``. There is a row for each such time, for 0 and for the horizon.
        With ``competing`` events, the ``incidence`` takes the survival's place.
    horizon, time_name, time_unit, event_name, n_events, n_competing
        For survival: the time of the AUC and the Brier score; the heading of y's times;
        any names for their unit and for the event; and the events of each kind. The
        last is None if y marks no competing events.
    outcome : {"class", "number", "survival"}
    cohorts : DataFrame
        With ``cohorts``, indexed by method, ``cohort`` and whether the model was
        ``adapted``: ``n``; ``balanced_accuracy`` and ``roc_auc``, each with its
        ``_low`` and ``_high``; and ``log_loss``.
    transfer : DataFrame
        With ``cohorts``, indexed by the one study that the first method was
        ``trained_on`` and the one that it was ``tested_on``: ``roc_auc``,
        ``balanced_accuracy`` and ``adapted_balanced_accuracy``.
    ranking_pvalue : float
        For the first method's ranking of the samples within each fold, against chance.
    classes, samples : ndarray, Index
        The sorted labels, and X's index or row numbers.
    n_features, n_groups, n_cohorts, n_folds, n_repeats, confidence, seed
        The design as it was run. Without groups or studies, their count is 0.
    """

    @property
    def verdict(self) -> str:
        """What the first method's figures show, in plain words."""
        return printable(str(verdict(self)))

    @property
    def methods_paragraph(self) -> str:
        """What was run, for a paper's methods section, with versions and citations."""
        return printable(methods_paragraph(self))

    @property
    def references(self) -> list[str]:
        """The works that ``methods_paragraph`` cites."""
        return cited_in(methods_paragraph(self))

    def to_dict(self) -> dict[str, Any]:
        """The design, warnings and tables as plain values that ``json`` can write."""
        return super().to_dict() | {
            "methods_paragraph": self.methods_paragraph,
            "references": self.references,
        }

    def __repr__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        return html_table(score_cells(self), [self.verdict, *self.warnings])


class Validation(ValidationResults):
    """The result of :func:`validate`. Print it, or take its tables.

    Attributes
    ----------
    summary : DataFrame
        ``estimate``, ``low`` and ``high`` of ``roc_auc``, ``balanced_accuracy``,
        ``accuracy`` and ``log_loss``; then the ``positive`` class's rows of
        ``by_class``.
    by_class : DataFrame
        For each class against the rest: ``sensitivity``, ``specificity``, the
        predictive values ``ppv`` and ``npv``, ``calibration_intercept`` and
        ``calibration_slope``. The predictive values and the intercept depend on the
        cohort's class shares.
    signature : DataFrame
        A panel's markers, up to 100, or else the 20 of largest coefficient. Taken
        alone, each ``feature`` went in a ``direction`` in ``class`` in training.
        ``effect``, ``low`` and ``high`` are its own effect here, and ``kept`` says
        whether the two agree in sign. A model of formats 1 to 3 has neither direction
        nor verdict.
    predictions : DataFrame
        By sample: its ``label``, the ``prediction`` and each ``probability_<class>``,
        for those scored. ``match.notes`` say why any other got no call.
    added_value : DataFrame
        With ``covariates``: the ROC AUC, R squared or concordance ``with_features`` and
        of the ``covariates_alone``, and the ``estimate``, ``low``, ``high`` and
        ``pvalue`` of their paired difference. A model of format 2 has none.
    published : DataFrame
        With ``signatures``, as in :class:`Evaluation`. For it, the model and each
        signature are both calibrated to this cohort.
    match : CohortMatch
        The features found and, with ``adapt``, the adaptation.
    in_training : list
        The samples, or subjects' samples, that were in training. They are not scored.
    checked_overlap : bool
        Whether it could tell. A saved model needs its private file for that.
    overruled : list of str
        The checks that were turned off.
    findings, warnings, notes : Findings
        All that the checks found; what you must act on; and the rest.
    outcome, horizon, time_name, intervals, risk_groups
        As in :class:`Evaluation`. For a number or survival, ``summary`` has that
        class's measures, ``calibration()`` is of the survival at the horizon, and what
        is about classes is empty.
    time_unit, event_name, n_events, n_competing
        As in :class:`Evaluation`.
    cox : DataFrame
        For survival, by ``term``: the ``hazard_ratio``, ``low``, ``high`` and
        ``p_value``; the Cox ``model`` that it is from; and that model's ``n`` samples
        and ``n_events``. A score counts by its standard deviation in this cohort.
    log_rank : Series or None
        The test that the risk groups fare alike: ``statistic``, ``df`` and ``pvalue``.
    proportional_hazards : DataFrame
        By ``term``, the test that its hazard ratio holds at all times: ``statistic``,
        ``df`` and ``p_value``.
    decision_curve : DataFrame
        By ``threshold`` of the risk at the horizon: the ``net_benefit`` of treating by
        the model, and that of ``treat_all``.
    only_ranks : bool
        Whether a survival model gives everyone nearly the same curve.
    method, model_digest, covariates, classes, positive, confidence
        The model's name, identifier, covariates and labels, and the choices made.
    """

    @property
    def verdict(self) -> str:
        """What the figures show, in plain words."""
        return str(validation_verdict(self))

    @property
    def methods_paragraph(self) -> str:
        """What was done, as prose for a paper."""
        return validation_paragraph(self)

    @property
    def references(self) -> list[str]:
        """The works that the methods paragraph cites."""
        return cited_in(self.methods_paragraph)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain values that ``json`` can write."""
        return super().to_dict() | {"verdict": self.verdict}

    def __repr__(self) -> str:
        return describe_validation(self)

    def _repr_html_(self) -> str:
        return html_table(measure_cells(self), [self.verdict, *self.warnings])


class Validations(dict[str, Validation]):
    """One model's validations, by the name of the cohort. Print it, or report it.

    Build it as a dict. The cohorts are not pooled, since that could hide one in which
    the model fails.
    """

    @property
    def summary(self) -> pd.DataFrame:
        """Each one's ``summary``, indexed by cohort and metric."""
        tables = {name: validation.summary for name, validation in self.items()}
        return pd.concat(tables, names=["cohort"])

    def to_dict(self) -> dict[str, Any]:
        """Each one's ``to_dict()`` and its ``cohort``, under "validations"."""
        return {
            "validations": [
                {"cohort": name} | validation.to_dict()
                for name, validation in self.items()
            ]
        }

    def __repr__(self) -> str:
        return describe_cohorts(self)

    def _repr_html_(self) -> str:
        return html_table(cohort_cells(self), [str(cohorts_verdict(self))])
