"""Modules of features that move together."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from hdlss._core.assays import (
    Assays,
    Normalize,
    assay_columns,
    assay_names,
    lacking,
)
from hdlss._core.unlabelled import Unlabelled
from hdlss._utils.arrays import Floats, Indices, Seed, group_means, groups_of
from hdlss._utils.estimator import feature_labels
from hdlss._utils.findings import Findings, Overrule, warnings_among
from hdlss._utils.names import match_features
from hdlss._utils.seeds import draw_generator
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import check_count, check_sample_limit, validate_features
from hdlss._utils.warnings import warn_of
from hdlss.modules._design import CHECKS, open_study, settled_design
from hdlss.modules._graph import unit_profiles
from hdlss.modules._links import direct_links
from hdlss.modules._membership import summarise
from hdlss.modules._preservation import preservation
from hdlss.modules._search import SampleLayout, search
from hdlss.preprocessing.normalizing._kinds import Normalization

# Every pair of samples is compared.
_MOST_SAMPLES = 20_000
# Of a module's weight, as for a cohort's prediction.
_LEAST_COVERAGE = 0.5


class Modules(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Find groups of features that rise and fall together, with no tuning.

    Each feature is linked to its nearest neighbours, as far as shuffled features would
    not be, and the communities of that graph are the modules. A feature that is loosely
    tied is in none. It takes raw values, and leaves out the features that are zero or
    missing in four samples of five.

    Parameters
    ----------
    min_size : int, default=5
        The fewest features in a module.
    assays, normalize, overrule
        As in :class:`~hdlss.classification.HDLSSClassifier`. A module may span assays.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=None
        Threads. Results do not depend on it.

    Attributes
    ----------
    n_modules_ : int
    labels_ : ndarray of shape (n_features,)
        Each feature's module, or -1. The largest is 0.
    loadings_ : ndarray of shape (n_features,)
        Each member's correlation with its module's score; negative if it moves against
        most of them. The hubs are those where it is largest.
    stability_ : ndarray of shape (n_modules,)
        The mean Jaccard index with the most like it of the modules that are found in
        half of the subjects. From 0.5, it would be found again in a study of that size.
    background_ : ndarray of bool, of shape (n_features,)
        The features that could have been in a module.
    n_constant_features_ : int
        The others, which are constant or hardly detected.
    threshold_ : float
        The least correlation that made a link; 1 if chance explained them all.
    normalizations_ : dict
        Each assay's kind of measurement.
    findings_ : Findings

    Examples
    --------
    >>> from hdlss import Modules
    >>> from hdlss.datasets import make_latent_classification
    >>> X, _ = make_latent_classification(90, 500, n_factors=4, random_state=0)
    >>> modules = Modules().fit(X)
    >>> modules.n_modules_, modules.transform(X[:3]).shape
    (4, (3, 4))
    """

    def __init__(
        self,
        *,
        min_size: int = 5,
        assays: Assays = None,
        normalize: Normalize = "auto",
        overrule: Overrule = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.min_size = min_size
        self.assays = assays
        self.normalize = normalize
        self.overrule = overrule
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
        sample_info: pd.DataFrame | None = None,
    ) -> Self:
        """Find the modules. ``y`` is ignored.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : None
        groups : array-like of shape (n_samples,), default=None
            Each row's subject, whose rows count as one against chance.
        cohorts : array-like of shape (n_samples,), default=None
            Each row's study or batch. Features are compared only within those.
        sample_info : DataFrame, default=None
            Other facts, with a row for each sample, among which to look for the subject
            and for batches that show in the features.
        """
        self.fit_transform(X, groups=groups, cohorts=cohorts, sample_info=sample_info)
        return self

    def fit_transform(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
        sample_info: pd.DataFrame | None = None,
    ) -> Floats:
        """Find the modules as ``fit`` does, and return these rows' scores."""
        self.__dict__.pop("labels_", None)
        check_count(self.min_size, "min_size", 3)
        rng = draw_generator(check_random_state(self.random_state))
        with worker_threads(self.n_jobs) as workers:
            prepared, rows = self._prepare(X, groups, cohorts, sample_info)
            columns = np.flatnonzero(self.background_)
            profiles = unit_profiles(prepared, rows.studies)[columns]
            found, self.stability_, self.threshold_ = search(
                profiles, rows, self.min_size, rng, workers
            )
            self.loadings_ = np.zeros(self.n_features_in_)
            self.loadings_[columns] = summarise(profiles, found).loadings
        self.n_modules_ = len(self.stability_)
        self.labels_ = np.full(self.n_features_in_, -1)
        self.labels_[columns] = found
        self.score_scales_ = np.ones(self.n_modules_)
        scores = self._scores(prepared)
        self.score_scales_ = np.maximum(np.nanstd(scores, axis=0), 1e-9)
        return scores / self.score_scales_

    def _prepare(
        self,
        X: ArrayLike,
        groups: ArrayLike | None,
        cohorts: ArrayLike | None,
        sample_info: pd.DataFrame | None,
    ) -> tuple[Floats, SampleLayout]:
        """Fit the preparation, and find who is who among the rows."""
        raw = validate_features(self, X, reset=True)
        check_sample_limit(len(raw), _MOST_SAMPLES, "Modules")
        opened = open_study(self, X, raw, groups, cohorts, sample_info)
        training = opened.training
        samples = opened.study.samples
        self._unlabelled, prepared = Unlabelled.of(
            training.preparation,
            training.values,
            training.X,
            samples.studies,
            keeps_rare=False,
        )
        constant = self._unlabelled.preparation.constant
        self.background_ = ~constant
        self.n_constant_features_ = int(constant.sum())
        self.findings_ = Findings(opened.findings)
        warn_of(warnings_among(self.findings_), depth=2)
        assays = assay_columns(X, self.assays, [])
        studies = (
            np.zeros(len(raw), np.intp) if samples.studies is None else samples.studies
        )
        # Samples that lack the same assays would else seem to share a pattern.
        patterns = np.column_stack([studies, lacking(raw, assays)])
        cells = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
        subjects = np.arange(len(raw)) if samples.groups is None else samples.groups
        return prepared, SampleLayout(subjects, studies, cells)

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's score on each module, in the training set's standard deviations.

        It is the mean of the members' prepared values, weighted by their loadings; and
        NaN where under half of that weight has a value.
        """
        return self._scores(self.prepare(X))

    def prepare(self, X: ArrayLike) -> Floats:
        """X as the modules were found in it: normalised, scaled and standardised."""
        check_is_fitted(self)
        return self._unlabelled.apply(validate_features(self, X, reset=False))

    def _scores(self, prepared: Floats) -> Floats:
        scores = np.empty((len(prepared), self.n_modules_))
        for module, members in enumerate(self._members()):
            values = prepared[:, members]
            loadings = self.loadings_[members]
            weight = ~np.isnan(values) @ loadings**2
            weight[weight < _LEAST_COVERAGE * (loadings @ loadings)] = np.nan
            scores[:, module] = np.nan_to_num(values) @ loadings / weight
        return scores / self.score_scales_

    def _members(self) -> list[Indices]:
        """Each module's features, the hubs first."""
        placed = np.flatnonzero(self.labels_ >= 0)
        placed = placed[np.argsort(-np.abs(self.loadings_[placed]), kind="stable")]
        return [
            placed[members]
            for members in groups_of(self.labels_[placed])
            if len(members)
        ]

    @property
    def normalizations_(self) -> dict[str, Normalization]:
        return {m.name: m.normalization for m in self._unlabelled.preparation.mains}

    def describe(self) -> list[str]:
        """What is done to the values, as sentences."""
        check_is_fitted(self)
        return self._unlabelled.describe()

    def membership(self) -> pd.DataFrame:
        """A row for each ``feature`` in a ``module``, with its ``loading``; hubs first.

        With several assays it has the ``assay`` too.
        """
        check_is_fitted(self)
        members = np.concatenate([np.arange(0), *self._members()])
        table = {
            "feature": feature_labels(self)[members],
            "module": self.labels_[members],
            "loading": self.loadings_[members],
        }
        assays = self._unlabelled.preparation.by_assay
        if assays:
            table["assay"] = assay_names(assays, self.n_features_in_)[members]
        return pd.DataFrame(table)

    def summary(self, n_hubs: int = 10) -> pd.DataFrame:
        """By ``module``: its ``size``, ``stability`` and ``hubs``.

        ``explained`` is the share of the members' variance that its score has. A module
        is ``barely_expressed`` if most members are in the faintest quarter of an assay
        of amounts, where an array's probes show only its background.
        """
        check_is_fitted(self)
        check_count(n_hubs, "n_hubs")
        names = feature_labels(self)
        modules = self._members()
        is_faint = self._unlabelled.is_faint()
        table = {
            "size": [len(members) for members in modules],
            "stability": self.stability_,
            "explained": [np.mean(self.loadings_[members] ** 2) for members in modules],
            "hubs": [names[members[:n_hubs]].tolist() for members in modules],
            "barely_expressed": [is_faint[members].mean() > 0.5 for members in modules],
        }
        return pd.DataFrame(table).rename_axis("module")

    def preservation(
        self, X: ArrayLike, *, cohorts: ArrayLike | None = None
    ) -> pd.DataFrame:
        """Tell which modules hold together in another study.

        The study is prepared by itself, so it may come from another platform. Its
        features are matched by name, and some may be absent.

        Returns
        -------
        DataFrame
            By ``module``: the members ``found``; their ``density``, or mean correlation
            in the directions of training; its ``z`` against 200 random sets of as many
            features; and whether it is ``preserved``, which is to pass all of those.
            Langfelder et al. (2011) call a z over 10 strong.
        """
        check_is_fitted(self)
        places = np.arange(self.n_features_in_)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            places = match_features(
                self.feature_names_in_.tolist(), list(map(str, X.columns))
            )
            if (places < 0).all():
                raise ValueError("The study has none of the features; name them alike.")
        else:
            validate_features(self, X, reset=False)
        labels = (
            X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(places))
        )
        assays = {
            name: labels[np.unique(places[columns][places[columns] >= 0])]
            for name, columns in self._unlabelled.preparation.by_assay.items()
            if (places[columns] >= 0).any()
        }
        other = Modules(assays=assays or None, overrule=sorted(CHECKS))
        with worker_threads(self.n_jobs):
            prepared, rows = other._prepare(X, None, cohorts, None)
            shared = np.flatnonzero(
                (places >= 0) & other.background_[places] & self.background_
            )
            profiles = unit_profiles(prepared, rows.studies)[places[shared]]
            signs = np.sign(self.loadings_[shared])
            return preservation(profiles, self.labels_[shared], signs, self.n_modules_)

    def direct_links(
        self,
        X: ArrayLike,
        module: int = 0,
        *,
        n_features: int = 30,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Find which of a module's hubs are tied directly, by the graphical lasso.

        A subject's samples are averaged, and count once. ``groups`` and ``cohorts`` are
        as in :meth:`fit`.

        Returns
        -------
        DataFrame
            For each ``feature`` and ``partner`` among the first ``n_features`` hubs,
            the ``partial_correlation`` given the other hubs, and its ``fdr``, which is
            at most 0.1; the strongest first.
        """
        prepared = self.prepare(X)
        if not self.n_modules_:
            raise ValueError("No module was found, so there are no links.")
        check_count(module, "module", 0, self.n_modules_ - 1)
        check_count(n_features, "n_features", 2, 500)
        hubs = self._members()[module][:n_features]
        subjects, studies = settled_design(self, X, groups, cohorts, None)
        profiles = unit_profiles(prepared[:, hubs], studies)
        if subjects is not None:
            by_subject, _ = group_means(profiles.T.astype(np.float64), subjects)
            profiles = unit_profiles(by_subject)
        return direct_links(profiles, feature_labels(self)[hubs])

    @property
    def _n_features_out(self) -> int:
        return self.n_modules_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
