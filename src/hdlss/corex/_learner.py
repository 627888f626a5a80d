"""What the CorEx estimators share: their parameters, the fit and its description."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdlss._core.assays import Normalize, check_kinds
from hdlss._core.levels import Marginals, find_levels, kinds_of, numbered_levels
from hdlss._core.measurements import Measurements
from hdlss._core.unlabelled import Unlabelled
from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.estimator import feature_labels
from hdlss._utils.threads import Workers
from hdlss._utils.validation import (
    check_choice,
    check_count,
    check_flag,
    check_number,
    validate_features,
)
from hdlss._utils.warnings import warn_of
from hdlss.corex._clusters import assign_clusters, state_means
from hdlss.corex._inputs import Inputs, Label
from hdlss.corex._iteration import Structure, mutual_information
from hdlss.corex._sizing import LAST_SIZE, choose_n_factors
from hdlss.corex._solver import DUPLICATE, SPARSE_DUPLICATE, Settings, Solution, solve
from hdlss.corex._zeros import ZeroLevels
from hdlss.preprocessing.normalizing._kinds import Normalization

MAX_STATES = 20
MAX_FACTOR_STATES = 4_000
# Entries of alpha_, and of the posterior: 2 GB and 0.8 GB, each held a few times.
MAX_ALPHA_ENTRIES = 250_000_000
MAX_POSTERIOR_ENTRIES = 100_000_000
_PUBLISHED = {
    "significance": 1,
    "init": "random",
    "squash": False,
    "marginals": "gaussian",
    "output": "states",
    "label_weight": 1,
    "anchor": False,
    "rule": "thesis",
    "max_features": None,
    "normalize": None,
    "calibrate": False,
    "priors": "uniform",  # Her equation 3.14 already holds the class shares.
}


@dataclass(frozen=True)
class FittedFactors:
    """A solution on some of the encoded columns.

    If the number of factors was chosen, it has the scores behind that, and the clusters
    by which the empty ones were dropped.
    """

    columns: Indices
    n_levels: NDArray[np.int32]
    solution: Solution
    sizing_scores: Floats | None = None
    clusters: Indices | None = None

    def inputs(self, X: Floats) -> Inputs:
        return Inputs.of(X, self.n_levels, self.columns)


class FactorLearner(BaseEstimator):
    n_components: int | str
    n_states: int
    marginals: Marginals
    structure: str
    significance: float
    init: str
    n_init: int
    max_iter: int
    tol: float
    normalize: Normalize
    squash: bool
    random_state: Seed
    n_jobs: int | None
    verbose: bool | int
    _published_structure: ClassVar[str] = "conditional"
    # The classifier has none: it normalises counts, and reads each term's slope.
    _zeros: ZeroLevels | None = None
    _unlabelled: Unlabelled | None = None

    @classmethod
    def published(cls, n_components: int, **changes: object) -> Self:
        """An estimator that follows Verghese (2020), with the added options off.

        ``changes`` set any other parameters.
        """
        model = cls()
        settings = {k: v for k, v in _PUBLISHED.items() if k in model.get_params()}
        settings["structure"] = cls._published_structure
        return model.set_params(n_components=n_components, **settings | changes)

    @property
    def normalization_(self) -> Normalization:
        return self._preparation.normalization

    def factor_probabilities(self, X: ArrayLike) -> Floats:
        """Each factor's posterior, as [sample, factor, state]. No label is used."""
        inputs = self._inputs(X)
        return self._factors.solution.model.posterior(inputs).transpose(2, 1, 0)

    def factor_table(self, n_features: int | None = 10) -> pd.DataFrame:
        """A row for each of the strongest ``n_features`` in each factor's cluster.

        An anchored factor lists the features that carry it, at a false discovery rate
        of 2%, though they may be in another factor's cluster. ``direction`` is 1 if the
        feature's mean is higher in the factor's last state than in its first, and -1
        otherwise; discrete levels count in sorted order. ``highest_state`` is where
        that mean is highest. With a label, ``class`` is the one most over-represented
        in the last state, so that a direction of 1 means "higher in this class".
        """
        check_is_fitted(self)
        if n_features is not None:
            check_count(n_features, "n_features")
        factors, features, means = self._members()
        names = feature_labels(self)
        table = pd.DataFrame(
            {
                "factor": factors,
                "feature": names[features],
                "direction": np.where(means[:, -1] > means[:, 0], 1, -1),
                "highest_state": means.argmax(axis=1),
                "alpha": self.alpha_[factors, features],
                "mutual_information": self.mutual_information_[factors, features],
                "total_correlation": self.total_correlation_[factors],
                **{
                    name: by_factor[factors] for name, by_factor in self._ties().items()
                },
            }
        )
        strength = table["alpha"] * table["mutual_information"]
        table = table.iloc[np.lexsort((-strength, factors))]
        most = n_features or len(table)
        return table.groupby("factor").head(most).reset_index(drop=True)

    def _members(self) -> tuple[Indices, Indices, Floats]:
        """The table's pairs of a factor and a feature, and their state means."""
        features = np.flatnonzero(self.clusters_ >= 0)
        return self.clusters_[features], features, self._state_means[features]

    def _ties(self) -> dict[str, NDArray[Any]]:
        """The table's columns on each factor's tie to the label."""
        return {}

    def _check_parameters(self) -> None:
        check_count(self.n_states, "n_states", 2, MAX_STATES)
        if isinstance(self.n_components, str):
            check_choice(self.n_components, "n_components", ("auto",))
        else:
            check_count(self.n_components, "n_components")
        check_choice(
            self.structure, "structure", ("overlapping", "tree", "conditional")
        )
        check_number(self.significance, "significance", 0, 1, closed="right")
        check_choice(self.init, "init", ("greedy", "random"))
        check_count(self.n_init, "n_init")
        check_count(self.max_iter, "max_iter")
        check_number(self.tol, "tol", 0, 1)
        check_flag(self.squash, "squash")

    def _settings(self) -> Settings:
        is_sparse = self._zeros and 2 * len(self._zeros.columns) > len(
            self._preparation.varying
        )
        return Settings(
            self.n_states,
            Structure(
                self.structure == "tree",
                self.significance,
                self.structure == "conditional",
            ),
            self.init == "greedy",
            self.n_init,
            self.max_iter,
            self.tol,
            bool(self.verbose),
            SPARSE_DUPLICATE if is_sparse else DUPLICATE,
        )

    def _encode_training(
        self, X: ArrayLike, y: ArrayLike | None
    ) -> tuple[Floats, Indices]:
        """Fit the encoding; return X under it, and the class numbers, if any."""
        # A fit that fails must not leave the last factors beside new feature names.
        self.__dict__.pop("_factors", None)
        levels = find_levels(X, self.marginals)
        values, codes = self._validate(numbered_levels(levels, X), y)
        check_kinds(self.normalize, None)
        measurements = Measurements.of(
            X,
            values,
            getattr(self, "feature_names_in_", None),
            levels=levels,
            normalize=self.normalize,
            squash=self.squash,
        )
        self._unlabelled, prepared, findings = Unlabelled.fit(X, measurements)
        warn_of(findings, depth=2)
        self._preparation = self._unlabelled.preparation
        self.n_constant_features_ = int(self._preparation.constant.sum())
        names = X.columns if isinstance(X, pd.DataFrame) else range(values.shape[1])
        is_auto = np.array(kinds_of(list(names), self.marginals)) == "auto"
        allowed = is_auto & self._preparation.is_measured & ~self._preparation.constant
        for main in self._preparation.mains:  # A count's zeros mostly tell the depth.
            allowed[main.columns] &= main.normalization.kind != "counts"
        self._zeros = ZeroLevels.fit(values, prepared, allowed)
        return self._zeros.code(prepared), codes

    def _validate(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Indices]:
        return validate_features(self, X, reset=True), np.arange(0)

    def _inputs(self, X: ArrayLike) -> Inputs:
        check_is_fitted(self)
        values = self._preparation.read(self, X)
        prepared = (self._unlabelled or self._preparation).apply(values)
        return self._factors.inputs(
            self._zeros.code(prepared) if self._zeros else prepared
        )

    def _learn(
        self,
        X: Floats,
        columns: Indices,
        label: Label | None,
        rng: np.random.RandomState,
        workers: Workers,
        is_rough: bool = False,
    ) -> FittedFactors:
        n_anchors = 0 if label is None else len(label.anchors)
        n_levels = self._preparation.n_levels
        if self._zeros is not None:
            n_levels = self._zeros.counted_in(n_levels)
            columns = columns[np.argsort(n_levels[columns] > 0, kind="stable")]
        inputs = Inputs.of(X, n_levels, columns)
        settings = self._settings().rough() if is_rough else self._settings()
        if not isinstance(self.n_components, str):
            n_factors = max(self.n_components, n_anchors)
            self._check_size(n_factors, X)
            solution = solve(inputs, label, n_factors, settings, rng, workers)
            return FittedFactors(columns, n_levels, solution)
        self._check_size(min(LAST_SIZE, len(columns)) + n_anchors, X)
        n_factors, scores = choose_n_factors(inputs, label, settings, rng, workers)
        solution = solve(inputs, label, n_factors, settings, rng, workers)
        clusters = self._clusters(solution, inputs, rng, workers)
        is_kept = solution.model.anchored | np.isin(np.arange(n_factors), clusters)
        is_kept[0] |= not is_kept.any()
        clusters = np.where(clusters < 0, -1, is_kept.cumsum()[clusters] - 1)
        solution = solution.take(np.flatnonzero(is_kept))
        return FittedFactors(columns, n_levels, solution, scores, clusters)

    def _clusters(
        self,
        solution: Solution,
        inputs: Inputs,
        rng: np.random.RandomState,
        workers: Workers,
    ) -> Indices:
        model = solution.model
        n_searched = len(self._preparation.varying)
        information = mutual_information(inputs, solution.posterior, workers, model)
        return assign_clusters(
            model, inputs, information, n_searched, self._settings(), rng, workers
        )

    def _check_size(self, n_factors: int, X: Floats) -> None:
        for size, limit, what in [
            (self.n_states, MAX_FACTOR_STATES, "n_states"),
            (X.shape[1], MAX_ALPHA_ENTRIES, "features"),
            (self.n_states * len(X), MAX_POSTERIOR_ENTRIES, "n_states times samples"),
        ]:
            if int(n_factors) * int(size) > limit:
                raise ValueError(
                    f"{n_factors:,} factors times {what} is {int(n_factors) * size:,}, "
                    f"and the limit is {limit:,}. Set n_components to at most "
                    f"{limit // size:,}."
                )

    def _adopt(
        self,
        factors: FittedFactors,
        X: Floats,
        rng: np.random.RandomState,
        workers: Workers,
    ) -> None:
        """Keep these factors, fitted to X, and set the public attributes."""
        solution = factors.solution
        columns = factors.columns
        inputs = factors.inputs(X)
        model = solution.model
        information = mutual_information(inputs, solution.posterior, workers)
        clusters = factors.clusters
        if clusters is None:
            clusters = self._clusters(solution, inputs, rng, workers)
        self.sizing_scores_ = factors.sizing_scores
        self.n_components_ = len(model.total_correlation)
        self.alpha_, self.mutual_information_ = np.zeros(
            (2, self.n_components_, X.shape[1])
        )
        self.alpha_[model.factors, columns[model.inputs]] = model.alpha
        self.mutual_information_[:, columns] = information.T
        self.clusters_ = np.full(X.shape[1], -1)
        self.clusters_[columns] = clusters
        self.total_correlation_ = model.total_correlation
        self.total_correlation_history_ = np.array(solution.history)
        self.n_iter_ = len(solution.history)
        self.converged_ = solution.converged
        self._state_means = np.zeros((X.shape[1], self.n_states))
        self._state_means[columns] = state_means(
            inputs.values, solution.posterior, clusters
        )
        self._factors = factors

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_factors")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
