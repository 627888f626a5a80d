"""Unsupervised correlation explanation."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from hdlss._core.levels import Marginals
from hdlss._utils.arrays import Floats, Seed
from hdlss._utils.seeds import draw_seeds
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import check_choice, check_count
from hdlss.corex._learner import FactorLearner
from hdlss.corex._output import OUTPUTS, columns_per_factor, represent


class CorEx(ClassNamePrefixFeaturesOutMixin, TransformerMixin, FactorLearner):
    """Find discrete latent factors that explain the dependence among the features.

    Each factor gathers features that move together, and says which of its states a
    sample is in (Verghese 2020, section 2.4.3). It takes raw features, continuous or
    discrete; a missing value drops its term.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of factors. "auto" counts those that hold up on held-out rows, up to
        128 and to half the samples or features. It takes five to eight more fits. A
        factor whose cluster is then empty is dropped, unless it is the only one.
    upper_layers : sequence of int, default=()
        The number of factors in each further layer. A layer explains the states of the
        factors below it.
    output : {"log_odds", "probabilities", "states"}, default="log_odds"
        What ``transform`` gives. With two states, each factor has one column, for state
        1. With more, it has one for each state, except that "states" always gives the
        likeliest state's number.
    n_states : int, default=2
        The states of each factor, at most 20.
    marginals : str, list or mapping, default="auto"
        "gaussian" or "discrete": for all columns, as a list with an entry for each, or
        as a mapping from some columns' names. "auto" makes a DataFrame's categorical,
        boolean and text columns discrete; text that holds over ten different numbers
        counts as numeric. It gives a column that is mostly zero the levels zero, low
        and high, and makes all else Gaussian. A discrete column may have 256 levels;
        one not seen in ``fit`` counts as missing.
    structure : {"overlapping", "tree", "conditional"}, default="overlapping"
        Whether a feature is shared among the factors by what it adds to each, or given
        to the one of highest mutual information. "conditional" is the thesis's
        equation 3.2.
    significance : float in (0, 1], default=0.01
        A feature can join only the factors that it depends on at this level, which
        keeps noise out of them. 1 admits every pair, as in the thesis.
    init : {"greedy", "random"}, default="greedy"
        "greedy" starts the factors on groups of correlated features, and restarts those
        that fall empty or repeat another. "random" is the thesis's start.
    n_init : int, default=1
        Runs, of which the one with the most total correlation is kept. Every second
        run starts at random.
    max_iter : int, default=100
        The most iterations of a run; see ``converged_``.
    tol : float, default=1e-3
        Stop once five iterations raise the total correlation by less than this share,
        or the posteriors stand still. 0 runs every iteration.
    normalize : str or None, default="auto"
        The kind of measurement, as in ``HDLSSClassifier``. Counts also lose their trend
        with the library size, and the features that are zero in four samples of five.
    squash : bool, default=True
        Whether to apply :class:`~hdlss.preprocessing.RobustSquash` to the continuous
        features, or only to standardise them.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=None
        Threads. None is one, -1 is every core. Results do not depend on it.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    n_components_ : int
    alpha_ : ndarray of shape (n_components, n_features)
        The share of what a feature says of a factor that no stronger factor carries.
    mutual_information_ : ndarray of shape (n_components, n_features)
        In nats.
    clusters_ : ndarray of shape (n_features,)
        Each feature's factor, or -1 if chance could explain its tie to it.
    total_correlation_ : ndarray of shape (n_components,)
        What each factor explains, in nats. Factors are in falling order of it, and an
        empty one has zero.
    total_correlation_history_ : ndarray of shape (n_iter,)
        The sum over the factors, after each iteration.
    sizing_scores_ : ndarray of shape (n_folds, n_candidates) or None
        Under "auto", each candidate factor's log-likelihood ratio on held-out rows,
        from the highest. One counts if that passes log 20.
    layers_ : list of CorEx
        One for each of ``upper_layers``, until the factors below are all empty. Its
        ``clusters_`` give each of those factors its parent, or -1.
    normalization_ : Normalization
    n_iter_ : int
    converged_ : bool
        Whether the run settled within ``max_iter``.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> from hdlss.corex import CorEx
    >>> from hdlss.datasets import make_latent_classification
    >>> X, _ = make_latent_classification(90, 500, n_factors=4, random_state=0)
    >>> model = CorEx().fit(X)
    >>> model.transform(X).shape, len(set(model.clusters_[:10]))
    ((90, 4), 1)
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        upper_layers: Sequence[int] = (),
        output: str = "log_odds",
        n_states: int = 2,
        marginals: Marginals = "auto",
        structure: str = "overlapping",
        significance: float = 0.01,
        init: str = "greedy",
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-3,
        normalize: str | None = "auto",
        squash: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.n_components = n_components
        self.upper_layers = upper_layers
        self.output = output
        self.n_states = n_states
        self.marginals = marginals
        self.structure = structure
        self.significance = significance
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.normalize = normalize
        self.squash = squash
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the factors. ``y`` is ignored."""
        self._check_parameters()
        check_choice(self.output, "output", OUTPUTS)
        if np.ndim(self.upper_layers) != 1:
            raise ValueError(
                f"upper_layers must be a list of counts, not {self.upper_layers!r}."
            )
        for size in self.upper_layers:
            check_count(size, "upper_layers")
        encoded, _ = self._encode_training(X, None)
        rng = check_random_state(self.random_state)
        with worker_threads(self.n_jobs) as workers:
            factors = self._learn(
                encoded, self._preparation.varying, None, rng, workers
            )
            self._adopt(factors, encoded, rng, workers)
        self.layers_: list[CorEx] = []
        below = factors.solution.posterior.argmax(axis=0).T
        for size in self.upper_layers:
            if not np.ptp(below, axis=0).any():
                break
            seed = draw_seeds(rng, 1)[0]
            layer = clone(self).set_params(
                n_components=size,
                upper_layers=(),
                marginals="discrete",
                normalize=None,
                random_state=seed,
            )
            self.layers_.append(layer.fit(below))
            below = layer.factor_probabilities(below).argmax(axis=2)
        return self

    def transform_layers(self, X: ArrayLike) -> list[NDArray[Any]]:
        """Each row's factors in every layer, from the lowest, as in ``transform``."""
        check_is_fitted(self, "layers_")
        by_layer = []
        for layer in [self, *self.layers_]:
            logits = layer._logits(X)
            by_layer.append(represent(logits, self.output))
            X = represent(logits, "states")
        return by_layer

    def _logits(self, X: ArrayLike) -> Floats:
        inputs = self._inputs(X)
        return self._factors.solution.model.logits(inputs)

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's factors, in the form that ``output`` names."""
        return represent(self._logits(X), self.output)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The total correlation that the factors explain in these rows, in nats."""
        inputs = self._inputs(X)
        log_normalisers = self._factors.solution.model.log_normalisers(inputs)
        return float(log_normalisers.mean(axis=1).sum())

    @property
    def _n_features_out(self) -> int:
        return self.n_components_ * columns_per_factor(self.output, self.n_states)
