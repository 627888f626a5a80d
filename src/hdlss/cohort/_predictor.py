"""Matches a new cohort's features to a fitted model's, by name."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import is_classifier

from hdlss._core.adaptation import Adaptation, adapt
from hdlss._core.admission import Admitted
from hdlss._core.assays import for_assay
from hdlss._core.engine import is_own_model
from hdlss._core.explanation import Explanation
from hdlss._core.screening import measuring_only, screen_cohort
from hdlss._core.state import (
    AnyModel,
    answer_table,
    assays_of,
    covariates_of,
    feature_weights,
    in_sets,
    outcome_of,
    require_fitted,
    terms_of,
)
from hdlss._utils.above_limit import mark_above_limit, renamed_marks
from hdlss._utils.anndata import from_anndata
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.choices import MIN_COVERAGE, UNLISTED_ATTRIBUTE
from hdlss._utils.estimator import feature_labels
from hdlss._utils.names import match_features, with_wanted_alleles
from hdlss._utils.remarks import about_samples
from hdlss._utils.text import agreeing, display_name, listed
from hdlss._utils.validation import check_flag, check_number, with_nan_for_missing
from hdlss._utils.warnings import warn_of, without_data_warnings
from hdlss.cohort._classes import Reference, Shares, class_shares, known_classes


@dataclass(frozen=True, repr=False, eq=False)
class CohortMatch:
    """How well a cohort fits a model. Print it for a summary.

    Attributes
    ----------
    X : DataFrame
        The cohort in the model's columns, with NaN for a feature that it lacks.
    coverage : float
        The share of the model's weight on values that are present, in the mean sample.
    sample_coverage : Series
        That share for each sample.
    n_used : int
        The features that the model uses.
    missing : list of str
        Those of them that the cohort lacks, by falling weight.
    extra : list of str
        The cohort's features that the model was not trained on.
    warnings : list of str
        Reasons to doubt the predictions.
    adaptation : Adaptation or None
        With ``adapt=True``, what was done, and the adapted model.
    notes, is_called : Series
        Why a sample gets no call, or which of its values were set aside or capped; and
        whether it gets one.
    terms : str
        How to read the answers, such as their prevalences and cut-off.
    """

    X: pd.DataFrame
    coverage: float
    sample_coverage: "pd.Series[float]"
    n_used: int
    missing: list[str]
    extra: list[str]
    warnings: list[str]
    adaptation: Adaptation | None
    notes: "pd.Series[str]"
    is_called: "pd.Series[bool]"
    terms: str

    def describe(self) -> list[str]:
        """The summary's sentences, without the warnings."""
        lines = [
            f"Found {self.n_used - len(self.missing):,} of the model's {self.n_used:,} "
            f"features. The values present cover {self.coverage:.1%} of its weight."
        ]
        if self.missing:
            lines.append(f"Missing, by falling weight: {listed(self.missing)}.")
        if self.extra:
            extra = [display_name(name) for name in self.extra]
            lines.append(f"Ignored, as new to the model: {listed(extra)}.")
        if self.adaptation is not None:
            lines.append(str(self.adaptation))
        return [*lines, self.terms]

    def __repr__(self) -> str:
        warnings = [f"Warning: {text}" for text in self.warnings]
        return "\n".join(self.describe() + warnings)


@dataclass(frozen=True)
class Matched:
    """A match, the model for this cohort, and the samples as that model has read them.

    The model knows what was not measured, and may be adapted.
    """

    match: CohortMatch
    model: AnyModel
    batch: Admitted

    @property
    def inputs(self) -> Any:  # noqa: ANN401
        """What to pass as X. A user's subclass may expect a table."""
        return self.batch if is_own_model(self.model) else self.match.X


class CohortPredictor:
    """Predict from features that are in another order, partly missing or extra.

    Names match exactly or, failing that, in any letter case and Ensembl version. A
    missing feature is a missing value to the model. Without ``adapt``, no sample's
    answer depends on others; but a model of matched sets takes each sample's set as
    ``matched=``, in every way of predicting.

    Parameters
    ----------
    model : estimator
        One of this package's main models, for any outcome, fitted to a DataFrame whose
        column names are text.
    min_coverage : float in [0, 1], default=0.5
        Refuse a cohort whose columns cover less than this share of the model's weight,
        and warn of single samples that do. One under 0.15, or under this, gets no call.
    adapt : bool, default=False
        Whether to remove each cohort's shift, using its unlabelled values. It needs
        eight samples from one laboratory, and leaves an unshifted cohort alone.
    shares : mapping or array-like, default=None
        With ``adapt``, each class's share of the cohort. None estimates them.
    reference : mapping or Series, default=None
        With ``adapt``, the known classes of some of the cohort's samples, by ID.

    Attributes
    ----------
    classes_ : ndarray
        The model's labels; empty for a number or a time.
    weights_ : Series
        Each feature's share of the model's weight: how far the class scores move
        apart when it moves by one standard deviation.

    Examples
    --------
    >>> import pandas as pd
    >>> from hdlss import CohortPredictor, HDLSSClassifier
    >>> from hdlss.datasets import make_latent_classification
    >>> X, y = make_latent_classification(120, 500, random_state=0)
    >>> X = pd.DataFrame(X).add_prefix("gene")
    >>> predictor = CohortPredictor(HDLSSClassifier().fit(X[:80], y[:80]))
    >>> cohort = X[80:].sample(frac=0.8, axis=1, random_state=0)
    >>> len(predictor.match(cohort).missing), predictor.predict(cohort).shape
    (100, (40,))
    """

    def __init__(
        self,
        model: AnyModel,
        *,
        min_coverage: float = MIN_COVERAGE,
        adapt: bool = False,
        shares: Shares = None,
        reference: Reference = None,
    ) -> None:
        require_fitted(model, "CohortPredictor")
        check_number(min_coverage, "min_coverage", 0, 1)
        check_flag(adapt, "adapt")
        if not adapt and not (shares is None and reference is None):
            raise ValueError("`shares=` and `reference=` need `adapt=True`.")
        if not is_classifier(model) and not (shares is None and reference is None):
            raise ValueError("`shares=` and `reference=` are for a model of classes.")
        if adapt and model.matched_:
            raise ValueError(
                "A laboratory's shift cancels within a matched set, so this model "
                "takes no `adapt=True`."
            )
        if not hasattr(model, "feature_names_in_"):
            raise ValueError(
                "The model has no feature names to match. Fit it to a DataFrame whose "
                "column names are text."
            )
        self.model = model
        self.min_coverage = min_coverage
        self.adapt = adapt
        self.shares = shares
        self.reference = reference
        self.classes_ = getattr(model, "classes_", np.arange(0))
        self._shares = class_shares(shares, self.classes_)
        self.weights_ = pd.Series(feature_weights(model), model.feature_names_in_)

    def match(
        self, X: pd.DataFrame, *, matched: ArrayLike | None = None
    ) -> CohortMatch:
        """Align X and describe the fit, without predicting or requiring coverage."""
        return self._matched(X, matched).match

    def adapted(self, X: pd.DataFrame) -> AnyModel:
        """A copy of the model that is adapted to this cohort.

        :func:`hdlss.save` stores it, and it predicts the same laboratory's later
        samples one at a time, with no further adapting.
        """
        adapting = CohortPredictor(
            self.model,
            min_coverage=self.min_coverage,
            adapt=True,
            shares=self.shares,
            reference=self.reference,
        )
        matched = accepted(adapting, X)
        warn_of(matched.match.warnings)
        return matched.model

    def _matched(self, X: pd.DataFrame, sets: ArrayLike | None) -> Matched:
        X = from_anndata(X, self.weights_.index)
        if not isinstance(X, pd.DataFrame):
            raise TypeError(
                f"X must be a DataFrame with named columns, not {type(X).__name__}."
            )
        wanted = self.weights_.index.tolist()
        X = with_wanted_alleles(X, wanted)
        given = list(map(str, X.columns))
        places = match_features(wanted, given)
        # A program that lists only what it detected has measured the other features
        # too.
        assays = assays_of(self.model)
        unlisted = np.full(len(wanted), None)
        for name, members in (assays or {"": np.arange(len(wanted))}).items():
            if (places[members] >= 0).any():
                unlisted[members] = for_assay(
                    X.attrs.get(UNLISTED_ATTRIBUTE), name, None
                )
        is_present = (places >= 0) | unlisted.astype(bool)
        covariates = list(covariates_of(self.model))
        is_present[covariates] = places[covariates] >= 0
        aligned = X.set_axis(range(len(given)), axis=1).reindex(columns=places)
        aligned = aligned.set_axis(wanted, axis=1)
        is_zero = (unlisted == "zero") & is_present & (places < 0)
        if is_zero.any():
            aligned = _with_zeros(aligned, is_zero, list(assays.values()))
        as_in_model = np.array(given, dtype=object)
        as_in_model[places[places >= 0]] = aligned.columns[places >= 0]
        mark_above_limit(renamed_marks(X, X.index, pd.Index(as_in_model)), aligned)
        model = measuring_only(in_sets(self.model, X, sets), is_present)
        adaptation = None
        # A cohort with none of the features is refused for its coverage.
        if self.adapt and aligned.loc[:, model.support_].notna().to_numpy().any():
            known = known_classes(self.reference, X.index, self.classes_)
            adaptation = adapt(model, aligned, known, self._shares)
            model = adaptation.model
        admitted, warnings = screen_cohort(
            model, aligned, self.adapt, self.min_coverage
        )
        # Lacking nothing, it is exactly one.
        shares = np.clip(1 - np.isnan(admitted.rows) @ self.weights_.to_numpy(), 0, 1)
        lacking = self.weights_[~is_present & self.model.support_]
        if adaptation is not None and adaptation.is_undecided:
            warnings.append(
                "The cohort looks like a single class, and its shift hides which, so "
                "the calls are doubtful. Give the classes' "
                "`shares=`, or some samples of known class as a `reference=`."
            )
        thin = X.index[
            (shares < self.min_coverage)
            & ~admitted.is_withheld
            & ~np.isin(np.arange(len(X)), list(admitted.lacks))
        ].tolist()
        if thin:
            warnings.append(
                about_samples(
                    thin, f"cover under {self.min_coverage:.0%} of the model's weight."
                )
            )
        match = CohortMatch(
            aligned,
            float(shares.mean()),
            pd.Series(shares, X.index, name="coverage"),
            int(self.model.support_.sum()),
            lacking.sort_values(ascending=False, kind="stable").index.tolist(),
            [given[i] for i in np.setdiff1d(np.arange(len(given)), places)],
            warnings,
            adaptation,
            pd.Series(admitted.notes(), X.index, object, "note"),
            pd.Series(~admitted.is_withheld, X.index, name="is_called"),
            terms_of(model),
        )
        return Matched(match, model, admitted)

    def predict(
        self, X: pd.DataFrame, *, matched: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Each row's class, number or risk, as the model's ``predict`` gives it."""
        return self._ask("predict", X, matched)

    def predict_proba(
        self, X: pd.DataFrame, *, matched: ArrayLike | None = None
    ) -> Floats:
        """Probabilities, with a column for each of ``classes_``."""
        return self._ask("predict_proba", X, matched)

    def predict_interval(
        self, X: pd.DataFrame, level: float = 0.9, *, matched: ArrayLike | None = None
    ) -> Floats:
        """For a number: each row's interval, as the model gives it."""
        return self._ask("predict_interval", X, matched, level)

    def predict_survival(self, X: pd.DataFrame, times: ArrayLike) -> Floats:
        """For a time to an event: each row's survival, as the model gives it."""
        return self._ask("predict_survival", X, None, times)

    def predict_incidence(self, X: pd.DataFrame, times: ArrayLike) -> Floats:
        """For a time to an event: each row's chance of it, as the model gives it."""
        return self._ask("predict_incidence", X, None, times)

    def predict_frame(
        self,
        X: pd.DataFrame,
        horizon: float | None = None,
        *,
        matched: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """By sample: the ``prediction``, each ``probability_<class>``, and a ``note``.

        In place of the probabilities, a number has the ``low`` and ``high`` of its 90%
        interval. A risk has its ``risk_group``, and the ``survival_<horizon>``; by
        default that is the model's ``horizon_``. With competing events, it has the
        ``incidence_<horizon>`` instead.

        A sample that cannot be called has no prediction, and its note says why. The
        note also names any values that were set aside or capped.
        """
        cohort = accepted(self, X, matched)
        warn_of(cohort.match.warnings)
        return calls_with_notes(cohort, horizon)

    def explain(
        self, X: pd.DataFrame, *, matched: ArrayLike | None = None
    ) -> Explanation:
        """Each feature's contribution to each prediction, in the model's columns."""
        return self._ask("explain", X, matched)

    def _ask(
        self, method: str, X: pd.DataFrame, sets: ArrayLike | None, *more: object
    ) -> Any:  # noqa: ANN401
        matched = accepted(self, X, sets)
        with without_data_warnings():  # the match lists them
            answer = getattr(matched.model, method)(matched.inputs, *more)
        warn_of(matched.match.warnings, depth=2)
        return answer


def accepted(
    predictor: CohortPredictor, X: pd.DataFrame, sets: ArrayLike | None = None
) -> Matched:
    """Match a cohort, and refuse it if its coverage is low."""
    matched = predictor._matched(X, sets)
    match = matched.match
    model = matched.model
    needed = predictor.weights_.index[list(covariates_of(model))]
    absent = [name for name in needed if name in match.missing]
    if absent:
        raise ValueError(
            f"The cohort lacks the {agreeing(len(absent), 'covariate')} "
            f"{listed(absent)}. Add the column, with missing values where it is "
            "unknown."
        )
    # By the columns alone, so that no sample's fate depends on the others' missing
    # values.
    weights = predictor.weights_
    is_missing = weights.index.isin(match.missing)
    is_asked = model.support_.copy()
    for members in assays_of(
        predictor.model
    ).values():  # A cohort may lack a whole assay.
        is_asked[members] &= not (is_missing | ~model.support_)[members].all()
    coverage = 1 - weights[is_missing & is_asked].sum() / (
        weights[is_asked].sum() or 1.0
    )
    if coverage < predictor.min_coverage or len(match.missing) == match.n_used:
        lacking = f" It lacks {listed(match.missing, 3)}." if match.missing else ""
        raise ValueError(
            f"The cohort covers {max(coverage, 0):.1%} of the model's weight, and "
            f"{predictor.min_coverage:.0%} is required.{lacking} Check that both name "
            "features alike (`feature_column=`); fit again on those they share; or "
            "lower `min_coverage=`."
        )
    return matched


def _with_zeros(
    table: pd.DataFrame, is_zero: Mask, assays: list[Indices]
) -> pd.DataFrame:
    """Fill these columns with zeros, except for a sample that lacks their assay."""
    zeros = np.zeros((len(table), len(is_zero)))
    for members in assays:
        zeros[np.ix_(table.iloc[:, members].isna().all(axis=1).to_numpy(), members)] = (
            np.nan
        )
    filled = pd.DataFrame(zeros[:, is_zero], table.index, table.columns[is_zero])
    return pd.concat([table.loc[:, ~is_zero], filled], axis=1)[table.columns]


def calls_with_notes(matched: Matched, horizon: float | None = None) -> pd.DataFrame:
    """The table of ``predict_frame``, from what ``accepted`` gives."""
    match = matched.match
    model = matched.model
    if horizon is not None and outcome_of(model) != "survival":
        raise ValueError("`horizon=` is for a model of survival.")
    table = answer_table(model, matched.batch.reported(), horizon)
    is_withheld = ~match.is_called.to_numpy()
    if is_withheld.any():
        if is_classifier(model):
            table = table.astype({"prediction": object})
        table.loc[is_withheld] = np.nan
    table = table.assign(note=match.notes.to_numpy())
    table.attrs["terms"] = match.terms
    return table


def by_position(model: AnyModel, X: ArrayLike) -> tuple[AnyModel, pd.DataFrame]:
    """A named model and table, where either has no names to match."""
    if isinstance(X, pd.DataFrame) and hasattr(model, "feature_names_in_"):
        return model, X
    if sparse.issparse(X) or np.ndim(X) != 2 or np.shape(X)[1] != model.n_features_in_:
        raise ValueError(
            f"Without names to match, X must be dense, with the model's "
            f"{model.n_features_in_:,} columns; its shape is {np.shape(X)}."
        )
    named = copy(model)
    named.feature_names_in_ = np.array(list(map(str, feature_labels(model))), object)
    return named, pd.DataFrame(with_nan_for_missing(X)).set_axis(
        named.feature_names_in_, axis=1
    )
