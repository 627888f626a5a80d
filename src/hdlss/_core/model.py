"""What every model is: a preparation, a rule and a link, fitted in one way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from hdlss._core.admission import (
    LEAST_COVERAGE,
    Admitted,
)
from hdlss._core.assays import (
    Assays,
    Normalize,
    assay_names,
)
from hdlss._core.expectation import Expectation
from hdlss._core.explanation import Explanation
from hdlss._core.fingerprints import (
    Fingerprints,
    TableDigest,
    digest_table,
    fit_fingerprints,
)
from hdlss._core.fitted import Fit, Fitted, FittedRule
from hdlss._core.impossible import check_values
from hdlss._core.levels import Levels, as_frame, numbered_levels
from hdlss._core.listed import chosen_again, own_top, places_of
from hdlss._core.marginals import Marginals, leading_markers
from hdlss._core.matching import in_informative_sets, read_sets
from hdlss._core.measurements import Measurements
from hdlss._core.outcomes.base import Link, Outcome
from hdlss._core.panel import references_to_add
from hdlss._core.preparation import Preparation
from hdlss._core.rule import Rule
from hdlss._core.samples import Samples
from hdlss._core.study import Study
from hdlss._core.threshold import InnerAnswers
from hdlss._core.training import Training
from hdlss._soundness.sheet import sheet_of
from hdlss._utils.above_limit import cells_above_limit
from hdlss._utils.anndata import from_anndata, from_obs, sheet_from
from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.estimator import feature_labels
from hdlss._utils.findings import (
    Finding,
    Findings,
    Overrule,
    overruled,
    refusal,
    warnings_among,
)
from hdlss._utils.notebook import html_table
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import check_flag, with_nan_for_missing
from hdlss._utils.warnings import warn_of
from hdlss.preprocessing.normalizing._faults import sample_names
from hdlss.preprocessing.normalizing._kinds import (
    Normalization,
)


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
    findings_: Findings
    listed_: Indices | None

    # The name of its kind of outcome.
    _outcome: ClassVar[str]
    # Whether its rule can keep a given number of features.
    _has_panels: ClassVar[bool] = False
    # From this many features, its rule is fitted in single precision.
    _single_from: ClassVar[float] = np.inf
    _covariates_alone: CovariatesAlone | None = None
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
        self, X: ArrayLike, y: ArrayLike, may_stay_single: bool
    ) -> tuple[Floats, Outcome]:
        """Check X and y. A large table in single precision may be left so."""

    @abstractmethod
    def _train(self, training: Training) -> Fit[FittedRule]:
        """Fit the rule."""

    def _fit_panels(
        self, training: Training, sizes: Sequence[int]
    ) -> list[Fit[FittedRule]]:
        """What ``_train(training).panels(sizes)`` gives, without the first rule."""
        raise NotImplementedError

    def _weighed(self, outcome: Outcome) -> Outcome:
        """A training set's outcome under this model's parameters, such as priors."""
        return outcome

    def _describe(self, rule: FittedRule, training: Training) -> None:
        """Set the public attributes that describe the rule, and predict nothing."""

    def _squashes(self) -> bool:
        check_flag(self.squash, "squash")
        return bool(self.squash)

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
        matched: ArrayLike | None = None,
    ) -> Self:
        """Fit to raw features X, which may hold NaN, and the outcome y.

        The study is first checked. All that is found is in ``findings_``.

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
        matched : array-like of shape (n_samples,), default=None
            The matched set of each row, such as the patient who gave a tumour and a
            normal sample. The model learns the differences within the sets, and so
            needs whole sets, and their ``matched``, to predict. A number is predicted
            as its difference from its set's mean. Sets of one outcome are left out.
        """
        with worker_threads(self.n_jobs) as workers:
            study, training = self._open(
                X, y, groups, cohorts, sample_info, features, workers, matched
            )
            fit = self._fit_to(training)
            self._document(fit, study.measurements.raw)
        return self

    def _measure(
        self, X: ArrayLike, y: ArrayLike, is_one_study: bool
    ) -> tuple[Measurements, Outcome]:
        """Check the parameters, X and y, and say how X is to be prepared."""
        self._check_parameters()
        squash = self._squashes()
        skipped = overruled(self.overrule)
        # A fit that fails must not leave the last rule beside new feature names.
        self.__dict__.pop("_rule", None)
        levels, covariates = self._declare(X)
        has_single = bool(np.isfinite(self._single_from))
        may_stay_single = has_single and is_one_study and not (levels or covariates)
        raw, outcome = self._read(numbered_levels(levels, X), y, may_stay_single)
        measurements = Measurements.of(
            X,
            raw,
            getattr(self, "feature_names_in_", None),
            levels=levels,
            covariates=covariates,
            assays=self.assays,
            normalize=self.normalize,
            squash=squash,
            overruled=skipped,
        )
        self.listed_ = None
        return replace(measurements, single=raw.shape[1] >= self._single_from), outcome

    def _open(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        cohorts: ArrayLike | None,
        sample_info: pd.DataFrame | None,
        features: Sequence[Any] | None,
        workers: Workers,
        matched: ArrayLike | None = None,
    ) -> tuple[Study, Training]:
        """Check the study, warn of what is found, and prepare all its rows."""
        y, groups, cohorts, matched = (
            from_obs(X, given) for given in (y, groups, cohorts, matched)
        )
        sample_info = sheet_from(X, sample_info)
        X = self._table(X)
        sets = None
        left_out = list[Finding]()
        if matched is not None:
            given, sets, left_out = in_informative_sets(
                X, y, matched, groups, cohorts, sample_info
            )
            X, y, groups, cohorts, sample_info = given
        is_one_study = cohorts is None and sample_info is None
        measurements, outcome = self._measure(X, y, is_one_study)
        raw = measurements.raw
        samples = Samples.read(X, raw.shape, outcome, groups, cohorts).in_sets(sets)
        if features is not None:
            listed = places_of(features, pd.Index(feature_labels(self)))
            measurements = replace(measurements, listed=listed)
        covariates = measurements.declared.covariates
        facts = as_frame(X if len(covariates) else raw[:, :0]).iloc[:, covariates]
        facts = sheet_of(X, facts, sample_info, [y, groups, cohorts, matched])
        rng = check_random_state(self.random_state)
        opened = Study.open(measurements, samples, facts, rng, workers)
        warn_of(warnings_among(opened.findings), depth=2)
        self.findings_ = Findings(left_out + opened.findings)
        self.cohorts_ = samples.study_names
        self.n_constant_features_ = int(opened.training.preparation.constant.sum())
        self._preparation = opened.training.preparation
        if measurements.listed is None:
            return opened.study, opened.training
        return opened.study, self._on_listed(opened.training, measurements.listed)

    def _table(self, X: ArrayLike) -> ArrayLike:
        """X; or an AnnData's table, with the covariates from its ``obs``."""
        return from_anndata(X, getattr(self, "covariates", None))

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
            self.findings_.append(chosen_again(cause, len(listed)))
            warn_of(self.findings_[-1:], depth=3)
            return replace(training, most_features=len(listed))
        self.listed_ = listed
        markers = np.intersect1d(listed, whole.varying)
        references = references_to_add(training, markers)
        return training.narrowed(np.concatenate([markers, references]))

    def _adopted(self, training: Training) -> Training:
        """A training set that other methods may share, under this one's parameters."""
        outcome = self._weighed(training.samples.outcome)
        samples = replace(training.samples, outcome=outcome)
        if self.listed_ is None:
            self._preparation = training.preparation
        return replace(training, samples=samples, verbose=bool(self.verbose))

    def _fit_to(self, training: Training) -> Fit[FittedRule]:
        """Fit all that a prediction needs."""
        fit = self._train(self._adopted(training))
        self._keep(fit)
        return fit

    def _keep(self, fit: Fit[FittedRule]) -> None:
        """Fit the link, and keep of the preparation what the rule needs."""
        whole = self._preparation
        samples = fit.training.samples
        self.matched_ = samples.matched is not None
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[fit.rule.columns] = True
        self.references_ = np.sort(fit.references)
        if self.listed_ is not None:
            asked_for = np.append(self.listed_, whole.covariates)
            unlisted = np.setdiff1d(fit.rule.columns, asked_for)
            self.references_ = np.union1d(fit.references, unlisted)
        is_panel = not self.support_[whole.varying].all()
        self._record = PrivateRecord(whole_table=whole if is_panel else None)
        self._preparation = fit.training.preparation
        if is_panel:
            self._preparation = self._preparation.subset(np.flatnonzero(self.support_))
        is_calibrated = fit.held_out is not None
        self._expectation = Expectation.fit(fit.training, self.support_, is_calibrated)
        self._stratum_counts: Indices = np.bincount(samples.strata)
        scores = None if fit.held_out is None else fit.held_out[-1]
        self._link: Link = samples.outcome.fit_link(scores, samples.groups)
        self._rule = fit.rule

    def _document(self, fit: Fit[FittedRule], raw: Floats) -> None:
        """Describe the model, and record what a later validation needs."""
        self._describe(fit.rule, fit.training)
        whole = self._record.whole_table or self._preparation
        samples = fit.training.samples
        others = np.append(self.references_, whole.covariates)
        markers = leading_markers(fit.rule, others)
        prepared = fit.training.columns(markers)
        self._marginals = Marginals.fit(markers, prepared, samples.outcome)
        self._table_digest: TableDigest | None = None
        if "training-overlap" in overruled(self.overrule):
            return
        # A later cohort will have the features in use, so those are sketched if enough.
        used = whole.varying[self.support_[whole.varying]]
        main = max(whole.mains, key=lambda assay: self.support_[assay.columns].sum())
        fingerprints = fit_fingerprints(raw, used, main, samples)
        if fingerprints is None:
            fingerprints = fit_fingerprints(raw, whole.varying, main, samples)
        self._record = replace(self._record, fingerprints=fingerprints)
        choices = [
            columns[whole.n_levels[columns] == 0] for columns in (used, whole.varying)
        ]
        self._table_digest = digest_table(raw, choices)

    def _shareable(self) -> Self:
        """A copy that holds nothing of a single sample, or of a feature not in use."""
        shared = copy(self)
        shared._record = PrivateRecord()
        shared.findings_ = Findings(map(Finding.without_names, self.findings_))
        if not self.support_[self._preparation.varying].all():
            used = np.flatnonzero(self.support_)
            shared._preparation = self._preparation.subset(used)
        return shared

    def _repr_html_(self) -> str:
        """For a notebook: a short table of what was fitted."""
        if not self.__sklearn_is_fitted__():
            return str(estimator_html_repr(self))
        rows = [
            ["Model", " ".join(repr(self).split())],
            ["Samples", f"{self._stratum_counts.sum():,}"],
            ["Features used", f"{self.support_.sum():,} of {self.n_features_in_:,}"],
            ["Preparation", " ".join(self._preparation.describe())],
            ["Predictions", self._terms()],
            *([finding.level.capitalize(), finding] for finding in self.findings_),
        ]
        return html_table(rows)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def normalization_(self) -> Normalization:
        return self._preparation.normalization

    @property
    def normalizations_(self) -> dict[str, Normalization]:
        return {main.name: main.normalization for main in self._preparation.mains}

    def prepare(self, X: ArrayLike, *, matched: ArrayLike | None = None) -> Floats:
        """The matrix that the rule sees, with all of X's columns.

        ``coef_`` applies to it. So with ``squash=False`` it holds the raw values,
        normalised only if a kind was named; ``coef_`` includes the standardisation.
        A missing value stays NaN, unless it counts as low. If the model was loaded
        without its private file, the columns that it does not use are zero.
        """
        check_is_fitted(self)
        X = self._table(X)
        model = self._in_sets(X, matched)
        of_model = model._preparation
        whole = model._record.whole_table
        is_raw = of_model.assays[0].squash.linear
        values = of_model.read(self, X)
        ids = sample_names(X, len(values))
        checked = check_values(
            of_model, self._expectation, values, ids, cells_above_limit(X)
        )
        warn_of(checked.fault_messages)
        prepared = checked.normalized if is_raw else of_model.scale(checked.normalized)
        steps = Preparation.normalize if is_raw else Preparation.apply
        others = 0.0 if whole is None else steps(whole, whole.read(self, X))
        return np.where(self.support_ | of_model.is_covered, prepared, others)

    def _for_prepared(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Turn the rule's terms, as [score, column], into those for ``prepare``."""
        squash = self._preparation.squash
        if not squash.linear:
            return coef, intercept
        centre, sd = squash.linear_map()
        is_discrete = self._preparation.n_levels > 0
        coef = coef / np.where(is_discrete, 1, sd)
        return coef, intercept - coef @ np.where(is_discrete, 0, centre)

    def trust(self, X: ArrayLike, *, matched: ArrayLike | None = None) -> Floats:
        """The factor on each row's evidence, before the priors are added.

        It is 1 for a usual sample, less for one that lies farther out than nearly all
        in training, and 0 for one that gets no call.
        """
        return self._admit(X, matched).trust

    def _answers(self, admitted: Admitted, horizon: float | None) -> pd.DataFrame:
        """The ``prediction`` for each row, and what goes with it."""
        raise NotImplementedError

    def _terms(self, positive: int | None = None) -> str:
        """How to read its answers, as sentences."""
        raise NotImplementedError

    def _explanation(
        self,
        batch: Admitted,
        shares: Floats,
        base: Floats,
        classes: NDArray[Any] | None,
    ) -> Explanation:
        """From the contributions of the rule's columns, as [sample, column, ...]."""
        X = batch.given
        values = np.zeros((len(shares), self.n_features_in_, *shares.shape[2:]))
        values[:, self._rule.columns] = shares
        names = getattr(self, "feature_names_in_", None)
        return Explanation(
            values,
            base,
            np.array(with_nan_for_missing(X), object)
            if self._preparation.levels
            else batch.values.copy(),
            [f"x{i}" for i in range(values.shape[1])] if names is None else list(names),
            X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(values)),
            classes,
            self.support_,
            assay_names(assays, len(self.support_))
            if (assays := self._preparation.by_assay)
            else None,
        )

    @property
    def _fitted(self) -> Fitted:
        names = feature_labels(self)
        return Fitted(
            self._preparation, self._expectation, self._rule, self._link, names
        )

    def _in_sets(self, X: ArrayLike, matched: ArrayLike | None) -> Self:
        """The model for one batch of samples, which may be in matched sets."""
        if matched is None:
            if self.matched_ and self._preparation.sets is None:
                raise ValueError(
                    "This model compares the samples of a matched set, and cannot "
                    "judge a lone sample. Give whole sets, and name each sample's set "
                    "with `matched=`; or fit a model without it."
                )
            return self
        if not self.matched_:
            raise ValueError("`matched=` is for a model that was fitted with it.")
        sets = read_sets(matched, X, np.shape(X)[0])
        model = copy(self)
        model._preparation = self._preparation.within(sets)
        whole = self._record.whole_table
        model._record = replace(self._record, whole_table=whole and whole.within(sets))
        return model

    def _admit(
        self,
        X: ArrayLike | Admitted,
        matched: ArrayLike | None = None,
        least_coverage: float = LEAST_COVERAGE,
    ) -> Admitted:
        """Read and check new samples, unless that has been done."""
        check_is_fitted(self)
        if isinstance(X, Admitted):
            return X
        X = self._table(X)
        values = self._preparation.read(self, X)
        return self._in_sets(X, matched)._fitted.admit(X, values, least_coverage)

    def _admit_to_call(
        self, X: ArrayLike, matched: ArrayLike | None = None
    ) -> Admitted:
        """As ``_admit``, but raise for a sample of which nothing can be said."""
        batch = self._admit(X, matched)
        if "no-call" not in overruled(self.overrule):
            batch.require_answers()
        return batch

    def _scores(self, batch: Admitted) -> Floats:
        """The rule's scores, as far as they can be trusted."""
        warn_of(batch.warnings(), depth=2)
        with worker_threads(self.n_jobs) as workers:
            return self._fitted.scores(batch, workers)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_rule")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
