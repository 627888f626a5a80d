"""Classification from CorEx-C's latent factors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from hdlss._base import TemperedClassifier, Training
from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.threads import Workers
from hdlss._utils.validation import check_count, check_number
from hdlss.corex._solver import Iteration, solve
from hdlss.stats._separation import class_means, explained_share

MAX_COMPONENTS = 2_000
_SHRINKAGE = 0.3


@dataclass(frozen=True)
class FactorRule:
    """A linear discriminant on the evidence that the features give each factor."""

    columns: Indices
    model: Iteration
    n_iter: int
    weights: Floats  # [factor, class]
    intercept: Floats

    def scores(self, X: Floats, workers: Workers) -> Floats:
        return self.model.evidence(X[:, self.columns]) @ self.weights + self.intercept


class CorExClassifier(TemperedClassifier[FactorRule]):
    """Classify from binary latent factors that explain the features and the label.

    CorEx-C (Verghese 2020) finds factors that account for the dependence among the
    features, with the label as one more input. Here it runs on the features most tied
    to the label, with a factor for each class started from the label and anchored to
    it. A shrunken linear discriminant on the factors' log-odds, computed without the
    label, gives the class. It takes raw features; a missing value drops its term.

    Parameters
    ----------
    n_components : int, default=20
        The number of factors, at most 2,000. It is raised, if need be, to give each
        class its factor; two classes share one.
    max_features : int or None, default=1000
        How many features to keep, by F score. None keeps all.
    max_iter : int, default=100
        The most iterations. Reaching it is no error: the objective is not monotone.
    tol : float, default=1e-3
        Stop once five iterations raise the total correlation by less than this share.
    priors : {"uniform", "empirical"} or array-like, default="uniform"
        The classes' shares among the rows to be predicted. "uniform" serves balanced
        accuracy; "empirical" takes the training shares, and serves plain accuracy.
    squash : bool, default=True
        Whether to apply :class:`~hdlss.preprocessing.RobustSquash`, or only to
        standardise.
    calibrate : bool, default=True
        Whether to temper the probabilities on five inner folds.
    random_state : int, RandomState or None, default=0
        Draws the starting posteriors and the inner folds.
    n_jobs : int, default=None
        Threads. None is one, -1 is every core. Results do not depend on it.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.
    alpha_ : ndarray of shape (n_components, n_features)
        The share of each feature's information that each factor carries.
    label_alpha_ : ndarray of shape (n_components,)
        The same for the label. It is 1 for the factors anchored to a class.
    total_correlation_ : ndarray of shape (n_components,)
        What each factor explains, in nats. Factors are in falling order of it.
    support_ : ndarray of bool, shape (n_features,)
        The features kept.
    n_iter_ : int
        The iterations run.
    temperature_ : float
        What the log-likelihoods are divided by; 1 without calibration.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> from hdlss import CorExClassifier
    >>> from hdlss.datasets import make_latent_classification
    >>> X, y = make_latent_classification(160, random_state=0)
    >>> model = CorExClassifier().fit(X[:80], y[:80])
    >>> model.alpha_.shape, model.score(X[80:], y[80:]) > 0.8
    ((20, 100), True)
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        max_features: int | None = 1000,
        max_iter: int = 100,
        tol: float = 1e-3,
        priors: str | ArrayLike = "uniform",
        squash: bool = True,
        calibrate: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.n_components = n_components
        self.max_features = max_features
        self.max_iter = max_iter
        self.tol = tol
        self.priors = priors
        self.squash = squash
        self.calibrate = calibrate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_count(self.n_components, "n_components", most=MAX_COMPONENTS)
        if self.max_features is not None:
            check_count(self.max_features, "max_features")
        check_count(self.max_iter, "max_iter")
        check_number(self.tol, "tol", 0, closed="left")

    def _rule_fitter(
        self, training: Training
    ) -> Callable[[Floats, Indices], FactorRule]:
        return partial(self._fit_rule, training=training)

    def _fit_rule(self, X: Floats, codes: Indices, training: Training) -> FactorRule:
        share = explained_share(np.where(np.isnan(X), 0.0, X), codes)[training.varying]
        best = np.argsort(-share, kind="stable")[: self.max_features]
        columns = training.varying[np.sort(best)]
        kept = X[:, columns]

        n_classes = codes.max() + 1
        anchors = np.arange(1 if n_classes == 2 else 0, n_classes)
        n_factors = max(self.n_components, len(anchors))
        posterior = training.rng.uniform(size=(n_factors, len(X)))
        posterior[: len(anchors)] = codes == anchors[:, None]
        model, n_iter = solve(
            np.ascontiguousarray(kept.T),
            codes.astype(np.int32),
            posterior,
            (np.arange(n_factors) < len(anchors)).astype(np.float64),
            max_iter=self.max_iter,
            tol=self.tol,
            workers=training.workers,
            verbose=bool(self.verbose),
        )
        weights, intercept = _discriminant(model.evidence(kept), codes)
        return FactorRule(columns, model, n_iter, weights, intercept)

    def _describe(self, rule: FactorRule) -> None:
        order = np.argsort(-rule.model.total_correlation, kind="stable")
        self.total_correlation_ = rule.model.total_correlation[order]
        self.label_alpha_ = rule.model.label_alpha[order]
        self.alpha_ = np.zeros((len(order), self.n_features_in_))
        self.alpha_[:, rule.columns] = rule.model.alpha(len(rule.columns)).toarray()[
            order
        ]
        self.support_ = np.isin(np.arange(self.n_features_in_), rule.columns)
        self.n_iter_ = rule.n_iter


def _discriminant(evidence: Floats, codes: Indices) -> tuple[Floats, Floats]:
    """LDA's weights and intercepts, with the covariance shrunk toward its diagonal."""
    means, _ = class_means(evidence, codes)
    residuals = evidence - means[codes]
    covariance = residuals.T @ residuals / (len(codes) - len(means))
    # Evidence is in nats, so the floor has a meaning: it silences empty factors.
    variances = covariance.diagonal() + 1e-3
    covariance *= 1 - _SHRINKAGE
    np.fill_diagonal(covariance, variances)
    centre = evidence.mean(axis=0)
    weights = np.linalg.solve(covariance, (means - centre).T)
    return weights, -0.5 * (weights * (means + centre).T).sum(axis=0)
