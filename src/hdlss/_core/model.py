"""What every model is: a preparation, a rule and a link, fitted in one way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from hdlss._core.admission import (
    LEAST_COVERAGE,
    Admitted,
    Weighing,
    admit,
)
from hdlss._core.assays import (
    Assays,
    Normalize,
    assay_columns,
    assay_names,
    check_kinds,
)
from hdlss._core.expectation import Expectation
from hdlss._core.explanation import Explanation
from hdlss._core.fingerprints import (
    Fingerprints,
    TableDigest,
    digest_table,
    fit_fingerprints,
)
from hdlss._core.impossible import Checked, check_values
from hdlss._core.levels import Levels, as_frame, numbered_levels
from hdlss._core.listed import chosen_again, own_top, places_of
from hdlss._core.marginals import Marginals, leading_markers
from hdlss._core.outcomes.base import Link, Outcome
from hdlss._core.panel import references_to_add
from hdlss._core.preparation import Preparation
from hdlss._core.preparing import Request, declare_assays
from hdlss._core.rule import Rule
from hdlss._core.samples import Samples
from hdlss._core.study import look_at_study
from hdlss._core.threshold import InnerAnswers
from hdlss._core.training import Training
from hdlss._soundness.sheet import sheet_of
from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.estimator import feature_labels
from hdlss._utils.findings import Finding, Overrule, overruled, refusal
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import check_flag, plain_gaps
from hdlss._utils.warnings import warn_of
from hdlss.preprocessing.normalizing._faults import sample_names
from hdlss.preprocessing.normalizing._kinds import (
    Normalization,
    stated_kinds,
)

FittedRule = TypeVar("FittedRule", bound=Rule)


@dataclass(frozen=True)
class Fit(Generic[FittedRule]):
    """A rule, the training set as it expects it, and its inner folds' scores.

    ``references`` are the rule's columns that are there to size a sample. The scores
    are [version, sample, target].
    """

    rule: FittedRule
    training: Training
    references: Indices
    held_out: Floats | None = None


@dataclass(frozen=True)
class CovariatesAlone:
    """The model that the training set gives without features, for a comparison."""

    rule: Rule
    link: Link


@dataclass(frozen=True)
class PrivateRecord:
    """What a model knows of single samples, and of the features that it does not use.

    No prediction needs it, and it stays out of the file that is shared.
    """

    fingerprints: Fingerprints | None = None
    inner_answers: InnerAnswers | None = None
    whole_table: Preparation | None = None


class Model(BaseEstimator, ABC, Generic[FittedRule]):
    """A subclass supplies an outcome and a rule; this prepares and links them."""

    squash: Any
    normalize: Normalize
    assays: Assays
    overrule: Overrule
    random_state: Seed
    n_jobs: int | None
    verbose: bool | int
    findings_: list[Finding]
    listed_: Indices | None

    # The private state, which a model file knows by these names without the underscore.
    _state: ClassVar[tuple[str, ...]] = (
        "preparation",
        "rule",
        "link",
        "record",
        "expectation",
        "covariates_alone",
        "marginals",
        "table_digest",
    )
    # The name of its kind of outcome.
    _outcome: ClassVar[str]
    # Whether its rule can keep a given number of features.
    _has_panels: ClassVar[bool] = False
    _least_coverage = LEAST_COVERAGE
    _covariates_alone: CovariatesAlone | None = None
    _last_admitted: tuple[object, Admitted] | None = None
    # Groups that are routed to a splitter must be respected by the inner folds too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {
        "groups": True,
        "cohorts": True,
    }

    def __init_subclass__(cls, **options: object) -> None:
        if "fit" in vars(cls):
            requests = {n: has_fit_parameter(cls, n) for n in ("groups", "cohorts")}
            setattr(cls, f"_{cls.__name__}__metadata_request__fit", requests)
        super().__init_subclass__(**options)

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise if one of the subclass's own parameters is invalid."""

    @abstractmethod
    def _read(
        self, X: ArrayLike, y: ArrayLike, is_plain: bool
    ) -> tuple[Floats, Outcome]:
        """Check X and y. ``is_plain`` says that X is one assay, of one study."""

    @abstractmethod
    def _train(self, training: Training) -> Fit[FittedRule]:
        """Fit the rule, and set the attributes that describe it."""

    def _squashes(self) -> bool:
        check_flag(self.squash, "squash")
        return bool(self.squash)

    def _stratum_counts(self) -> Indices:
        """The training rows in each stratum of the outcome."""
        return np.asarray(self.stratum_counts_)

    def _declare(self, X: ArrayLike) -> tuple[Levels, list[int]]:
        """The discrete columns' levels, and the covariates' positions."""
        return {}, []

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
        sample_info: pd.DataFrame | None = None,
        features: Sequence[Any] | None = None,
    ) -> Self:
        """Fit to raw features X, which may hold NaN, and the outcome y.

        The study is first checked. What is found is in ``findings_``, and is warned of.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), default=None
            The subject of each row. Its rows stay in one inner fold, so that replicates
            do not make the model overconfident. Each class needs two groups.
        cohorts : array-like of shape (n_samples,), default=None
            The study or laboratory of each row. The studies are aligned, and left out
            in turn to calibrate the model for a new one.
        sample_info : DataFrame, default=None
            Other facts, with a row for each sample, among which to look for the subject
            and the batch.
        features : list of column names, default=None
            Use only these, with any references that they need to be normalised as in
            the whole table. If they are mostly this study's own best, as many are
            chosen afresh instead, so that the model is not too sure.
        """
        with worker_threads(self.n_jobs) as workers:
            training, raw = self._training(
                X, y, groups, cohorts, sample_info, workers, features
            )
            self._keep(self._train(training), raw)
        return self

    def _on_listed(self, training: Training, listed: Indices) -> Training:
        """Narrow the training set to a user's features, unless they saw its outcome."""
        whole = training.preparation
        listed = np.setdiff1d(listed, whole.covariates)
        if not np.isin(listed, whole.varying).any():
            raise ValueError("None of the listed features varies in these samples.")
        cause = None
        if "own-top-features" not in overruled(self.overrule):
            columns = np.setdiff1d(np.arange(whole.n_features), whole.covariates)
            places = np.searchsorted(columns, listed)
            cause = own_top(training.X[:, columns], training.samples.outcome, places)
        if cause is not None and not self._has_panels:
            raise refusal(
                "own-top-features",
                f"{cause} This method cannot choose as many afresh, and would be too "
                "sure. Use the default model.",
            )
        if cause is not None:
            self.findings_ = [*self.findings_, chosen_again(cause, len(listed))]
            warn_of(self.findings_[-1:], depth=3)
            return replace(training, most_features=len(listed))
        self.listed_ = listed
        markers = np.intersect1d(listed, whole.varying)
        references = references_to_add(training, markers)
        return training.narrowed(np.concatenate([markers, references]))

    def _training(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        cohorts: ArrayLike | None,
        sample_info: pd.DataFrame | None,
        workers: Workers,
        features: Sequence[Any] | None = None,
    ) -> tuple[Training, Floats]:
        """Check and prepare the training set. Also return X as plain numbers."""
        self._check_parameters()
        squash = self._squashes()
        skipped = overruled(self.overrule)
        # A fit that fails must not leave the last rule beside new feature names.
        for name in self._state:
            self.__dict__.pop(f"_{name}", None)
        levels, covariates = self._declare(X)
        is_plain = (
            cohorts is None and sample_info is None and not (levels or covariates)
        )
        raw, outcome = self._read(numbered_levels(levels, X), y, is_plain)
        named = assay_columns(X, self.assays, covariates)
        check_kinds(self.normalize, named)
        samples = Samples.read(X, raw.shape, outcome, groups, cohorts)
        rng, names = (
            check_random_state(self.random_state),
            getattr(self, "feature_names_in_", None),
        )
        facts = as_frame(X if covariates else raw[:, :0]).iloc[:, covariates]
        listed = None
        if features is not None:
            listed = places_of(features, pd.Index(feature_labels(self)))
        study = look_at_study(
            declare_assays(raw.shape[1], levels, covariates, named, squash=squash),
            Request(raw, names, self.normalize, stated_kinds(X), skipped, listed),
            samples,
            sheet_of(X, facts, sample_info, [y, groups, cohorts]),
            rng,
            workers,
        )
        warn_of(study.findings, depth=2)
        self._preparation, self.findings_ = study.preparation, study.findings
        self.cohorts_ = samples.study_names
        self.listed_ = None
        self.n_constant_features_ = int(study.preparation.constant.sum())
        prepared = study.preparation, study.values, study.versions, study.samples
        training = Training(*prepared, rng, workers, bool(self.verbose))
        return training if listed is None else self._on_listed(training, listed), raw

    def _keep(self, fit: Fit[FittedRule], raw: Floats) -> None:
        """Fit the link, and keep of the preparation what the rule needs."""
        whole, samples = self._preparation, fit.training.samples
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[fit.rule.columns] = True
        self.references_ = np.sort(fit.references)
        if self.listed_ is not None:
            unlisted = np.setdiff1d(
                fit.rule.columns, [*self.listed_, *whole.covariates]
            )
            self.references_ = np.union1d(fit.references, unlisted)
        # A later cohort will have the features in use, so those are sketched if enough.
        used = whole.varying[self.support_[whole.varying]]
        sketches = None
        main = max(whole.mains, key=lambda assay: self.support_[assay.columns].sum())
        for columns in (
            ()
            if "training-overlap" in overruled(self.overrule)
            else (used, whole.varying)
        ):
            sketches = sketches or fit_fingerprints(raw, columns, main, samples)
        self._table_digest: TableDigest | None = None
        if "training-overlap" not in overruled(self.overrule):
            choices = [own[whole.n_levels[own] == 0] for own in (used, whole.varying)]
            self._table_digest = digest_table(raw, choices)
        markers = leading_markers(
            fit.rule, np.append(self.references_, whole.covariates)
        )
        self._marginals: Marginals | None = Marginals.fit(
            markers, fit.training.columns(markers), samples.outcome
        )
        is_panel = len(used) < len(whole.varying)
        self._record = PrivateRecord(sketches, None, whole if is_panel else None)
        self._preparation = fit.training.preparation
        if is_panel:
            self._preparation = self._preparation.subset(np.flatnonzero(self.support_))
        self._expectation: Expectation | None = Expectation.fit(
            fit.training, self.support_, fit.held_out is not None
        )
        scores = None if fit.held_out is None else fit.held_out[-1]
        self._link: Link = samples.outcome.fit_link(scores, samples.groups)
        self._rule = fit.rule

    def _shareable(self) -> Self:
        """A copy that holds nothing of a single sample, or of a feature not in use."""
        shared = copy(self)
        shared._record = PrivateRecord()
        shared.findings_ = [Finding(own.code, own.anonymous) for own in self.findings_]
        if not self.support_[self._preparation.varying].all():
            used = np.flatnonzero(self.support_)
            shared._preparation = self._preparation.subset(used)
        return shared

    @property
    def normalization_(self) -> Normalization:
        return self._preparation.normalization

    @property
    def normalizations_(self) -> dict[str, Normalization]:
        return {main.name: main.normalization for main in self._preparation.mains}

    def prepare(self, X: ArrayLike) -> Floats:
        """The matrix that the rule sees, with all of X's columns.

        ``coef_`` applies to it. So with ``squash=False`` it holds the raw values,
        normalised only if a kind was named; ``coef_`` includes the standardisation.
        A missing value stays NaN, unless it counts as low. If the model was loaded
        without its private file, the columns that it does not use are zero.
        """
        check_is_fitted(self)
        own, whole = self._preparation, self._record.whole_table
        is_raw = own.assays[0].squash.linear
        checked = self._check(X)
        warn_of(checked.fault_messages)
        prepared = checked.normalized if is_raw else own.scale(checked.normalized)
        steps = Preparation.normalize if is_raw else Preparation.apply
        others = 0.0 if whole is None else steps(whole, whole.read(self, X))
        return np.where(self.support_ | own.is_covered, prepared, others)

    def trust(self, X: ArrayLike) -> Floats:
        """The factor on each row's evidence, before the priors are added.

        It is 1 for a usual sample, less for one that lies farther out than nearly all
        in training, and 0 for one that gets no call.
        """
        return self._admit(X).trust

    def _answers(self, admitted: Admitted, horizon: float | None) -> pd.DataFrame:
        """The ``prediction`` for each row, and what goes with it."""
        raise NotImplementedError

    def _terms(self) -> str:
        """How to read its answers, as sentences."""
        raise NotImplementedError

    def _explanation(
        self, X: ArrayLike, shares: Floats, base: Floats, classes: NDArray[Any] | None
    ) -> Explanation:
        """From the contributions of the rule's columns, as [sample, column, ...]."""
        values = np.zeros((len(shares), self.n_features_in_, *shares.shape[2:]))
        values[:, self._rule.columns] = shares
        names = getattr(self, "feature_names_in_", None)
        return Explanation(
            values,
            base,
            np.array(plain_gaps(X), object)
            if self._preparation.levels
            else self._preparation.read(self, X).copy(),
            [f"x{i}" for i in range(values.shape[1])] if names is None else list(names),
            X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(values)),
            classes,
            self.support_,
            assay_names(assays, len(self.support_))
            if (assays := self._preparation.by_assay)
            else None,
        )

    def _expecting(self) -> Expectation:
        n_strata = len(self._stratum_counts())
        return self._expectation or Expectation.guessed(
            self._preparation, self.support_, n_strata
        )

    def _check(self, X: ArrayLike) -> Checked:
        values = self._preparation.read(self, X)
        return check_values(
            self._preparation, self._expecting(), values, sample_names(X, len(values))
        )

    def _admit(self, X: ArrayLike) -> Admitted:
        """Prepare new samples, and settle how far each can be trusted."""
        check_is_fitted(self)
        if self._last_admitted and self._last_admitted[0] is X:
            return self._last_admitted[1]
        return admit(
            self._preparation,
            self._expecting(),
            self._check(X),
            X,
            Weighing(
                self._rule,
                getattr(self, "temperature_", 1.0),
                self._least_coverage,
                feature_labels(self),
            ),
        )

    def _scores(self, admitted: Admitted) -> Floats:
        """The rule's scores, as far as they can be trusted."""
        warn_of(admitted.warnings(), depth=2)
        with worker_threads(self.n_jobs) as workers:
            scores = self._rule.scores(admitted.rows, workers)
        return self._link.tempered(scores, admitted.trust)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_rule")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
