"""The Bayesian block-diagonal predictive classifier."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from hdlss._core.assays import Assays, Normalize
from hdlss._core.fitted import Fit
from hdlss._core.outcomes.priors import Priors, prevalences, resolve_priors
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask, Seed
from hdlss._utils.findings import Overrule
from hdlss._utils.labels import one_per_sample
from hdlss._utils.threads import worker_threads
from hdlss._utils.validation import check_auto, check_choice, check_flag
from hdlss._utils.warnings import warn_of
from hdlss.classification.blocks._base import BlockClassifier, SelectedRule
from hdlss.classification.blocks._evidence import (
    BlockData,
    likeliest_strength,
    weigh_evidence,
)
from hdlss.classification.blocks._joint import JointSearch
from hdlss.classification.blocks._posterior import BayesianRule, ClassMoments
from hdlss.covariance import BlockStructure
from hdlss.covariance.blocks._given import GivenBlocks
from hdlss.covariance.blocks._partition import Partition
from hdlss.covariance.blocks._stacks import VARIANCE_RIDGE, BlockStack
from hdlss.stats._calibration import tempered_losses
from hdlss.stats._selection import RULES

# Beyond this the Student distribution is Gaussian to within the precision of its
# logarithm.
_MAX_STRENGTH = 1e6
_STRENGTHS = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_VAGUE = 0.01
_MEAN_STRENGTHS = (1.0, 10.0, 30.0, 100.0)
# Of the likeliest block's chance of differing.
_LEAST_CHANCE = 0.1
# Standard errors by which the evidence must beat the means' shorter list of blocks. At
# 0.5 it won by chance on the weak real sets, and lost 0.013 of mean accuracy there.
_CLEARLY = 2.0


class BayesianBlockClassifier(BlockClassifier[BayesianRule]):
    """Classify by posterior-predictive density, a product of Student t over blocks.

    Each class has its own mean and covariance in each block, under a
    normal-inverse-Wishart prior (Tillander 2013, paper IV). Blocks are learnt as in
    :class:`BlockLDA`. It takes raw features. A missing value counts
    as the training mean in ``fit``, and is marginalised out exactly in prediction.

    Parameters
    ----------
    covariance : {"separate", "shared"}, default="separate"
        Whether each class has its own covariance.
    prior_strength : float in (0, 1e6] or "auto", default="auto"
        How many rows the prior covariance is worth. Small values give a quadratic rule,
        large ones a nearly linear one. "auto" takes the value from 3 to 1,000 that has
        the most evidence.
    mean_strength : float in (0, 1e6] or "auto", default="auto"
        How many rows the prior mean is worth. More moves a small class further than a
        large one. "auto" is 0.01, unless blocks are selected by evidence.
    selection : str, default="auto"
        "evidence" weights each block by its posterior probability of differing between
        the classes in any way: mean, spread or correlation. The rules of
        :class:`BlockLDA` see the means alone. "auto" is that of :class:`BlockLDA`,
        unless "evidence" beats it on the inner folds by two standard errors.
    prior_mean, prior_variance : float or array-like, default=None
        A prior that does not depend on the data, in each feature's own units; it needs
        ``squash=False``. None takes the overall mean, and the pooled covariance after
        ``shrinkage``.
    blocks, alpha, max_block_size, level, k, share, weighting, shrinkage, ridge
        As in :class:`BlockLDA`.
    priors, assays, normalize, squash, calibrate
        As in :class:`BlockLDA`.
    overrule, random_state, n_jobs, verbose
        As in :class:`BlockLDA`. ``calibrate=False`` gives the exact posterior.

    Attributes
    ----------
    selection_ : str
        The rule that selected the blocks; "higher_criticism" for ``BlockLDA``'s "auto".
    prior_strength_ : float
    log_evidence_ : float
        The log marginal likelihood of the selected blocks' scaled values, given the
        labels. Compare it only between models of the same features.

    The others are as in :class:`BlockLDA`, without ``coef_`` and ``intercept_``.

    Examples
    --------
    >>> from hdlss import BayesianBlockClassifier
    >>> from hdlss.datasets import make_block_gaussian
    >>> X, y = make_block_gaussian(90, 500, n_classes=3, random_state=0)
    >>> model = BayesianBlockClassifier().fit(X[:60], y[:60])
    >>> model.predict_proba(X[60:]).shape, model.predict_jointly(X[60:]).shape
    ((30, 3), (30,))
    """

    _selections: ClassVar[tuple[str, ...]] = ("auto", "evidence", *RULES)
    _published: ClassVar[dict[str, object]] = {"selection": "none", "shrinkage": 0.2}

    def __init__(
        self,
        *,
        covariance: str = "separate",
        prior_strength: float | str = "auto",
        mean_strength: float | str = "auto",
        prior_mean: ArrayLike | None = None,
        prior_variance: ArrayLike | None = None,
        blocks: BlockStructure | GivenBlocks | None = None,
        alpha: float | str = "auto",
        max_block_size: int = 10,
        selection: str = "auto",
        level: float | None = None,
        k: int = 10,
        share: float = 0.1,
        weighting: str = "auto",
        shrinkage: float = 0.3,
        ridge: float = VARIANCE_RIDGE,
        priors: Priors = "auto",
        assays: Assays = None,
        normalize: Normalize = "auto",
        squash: bool = True,
        calibrate: bool = True,
        overrule: Overrule = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.covariance = covariance
        self.prior_strength = prior_strength
        self.mean_strength = mean_strength
        self.prior_mean = prior_mean
        self.prior_variance = prior_variance
        self.blocks = blocks
        self.alpha = alpha
        self.max_block_size = max_block_size
        self.selection = selection
        self.level = level
        self.k = k
        self.share = share
        self.weighting = weighting
        self.shrinkage = shrinkage
        self.ridge = ridge
        self.priors = priors
        self.assays = assays
        self.normalize = normalize
        self.squash = squash
        self.calibrate = calibrate
        self.overrule = overrule
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None
    ) -> Self:
        """Update the posterior with more rows.

        The first call is ``fit``, and needs two rows of every class. It fixes the
        scaling, the prior, the blocks, their weights and the temperature, and so also
        which features count as constant and what fills a missing value. From then on,
        the result is that of one fit to all the rows with those held the same.
        """
        if self.__sklearn_is_fitted__():
            scaled, codes = self._labelled(X, y)
            rule = self._rule.rule
            rule = rule.updated(
                [
                    ClassMoments.of(scaled, codes, posterior.columns)
                    for posterior in rule.posteriors
                ]
            )
            self._rule = replace(self._rule, rule=rule)
            self.log_evidence_ = rule.log_evidence
            counts = self.class_counts_ + np.bincount(
                codes, minlength=len(self.classes_)
            )
            self.class_counts_ = counts
            self._stratum_counts = counts
            priors = resolve_priors(self.priors, self.classes_, counts)
            shares = prevalences(self.priors, counts)
            self._link = replace(self._link, priors=priors, shares=shares)
            return self
        if classes is not None and (absent := np.setdiff1d(classes, y)).size:
            raise ValueError(
                f"The first batch has no row of class {absent.tolist()[0]!r}; it needs "
                "two of every class."
            )
        return self.fit(X, y)

    def predict_jointly(
        self, X: ArrayLike, *, matched: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Label all the rows together, so that each informs the others' classes.

        This simultaneous rule maximises the labels' prior times the evidence of the
        training rows and these. It is exact for up to 256 labellings. Beyond that it
        changes one label at a time, from those of ``predict``, while that helps.
        """
        admitted = self._admit_to_call(X, matched)
        if self.threshold_ is not None:
            raise ValueError("A threshold is for single samples. Use predict.")
        warn_of(admitted.warnings())
        scaled = admitted.rows
        rule = self._rule.rule
        weights = self._rule.weights / self.temperature_
        log_priors = self._link.bias
        with worker_threads(self.n_jobs) as workers:
            terms = rule.terms(scaled, workers) * weights[:, None]
        # A block with a missing value cannot update the posterior, so it keeps its
        # marginal term.
        incomplete = np.hstack(
            [
                np.isnan(scaled[:, posterior.columns]).any(axis=2)
                for posterior in rule.posteriors
            ]
        )
        fixed = log_priors + terms.sum(axis=1, where=incomplete[..., None])
        start = (log_priors + terms.sum(axis=1)).argmax(axis=1)
        return self.classes_[
            JointSearch(rule.posteriors, weights, scaled, fixed).solve(start)
        ]

    def leave_one_out_proba(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """For rows that were fitted, the probabilities with each row left out in turn.

        They come in closed form, with the prior, the blocks and their weights held
        fixed. Those have seen the row, so use this to find doubtful samples, and not
        to report an accuracy. The model keeps no rows, so it cannot check that these
        are its own; for others the result is meaningless.
        """
        scaled, codes = self._labelled(X, y)
        rule = self._rule.rule
        pairs = zip(rule.posteriors, rule.by_block(scaled), strict=True)
        terms = np.hstack(
            [posterior.leave_one_out(values, codes) for posterior, values in pairs]
        )
        scores = self._rule.weights @ terms / self.temperature_
        return softmax(scores + np.log(self.priors_), axis=1)

    def _labelled(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Indices]:
        check_is_fitted(self)
        if self.matched_:
            raise ValueError(
                "A model of matched sets cannot add or leave out single rows. Fit it "
                "again."
            )
        admitted = self._admit_to_call(X)
        warn_of(admitted.warnings(), depth=2)
        scaled = admitted.rows
        labels = one_per_sample(y, "y", X, scaled.shape).tolist()
        numbers = {name: number for number, name in enumerate(self.classes_.tolist())}
        unknown = set(labels) - numbers.keys()
        if unknown:
            raise ValueError(
                f"y holds {unknown.pop()!r}, which is not one of classes_."
            )
        return scaled, np.array([numbers[label] for label in labels])

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.covariance, "covariance", ("separate", "shared"))
        check_auto(self.prior_strength, "prior_strength", 0, _MAX_STRENGTH, "right")
        check_auto(self.mean_strength, "mean_strength", 0, _MAX_STRENGTH, "right")
        if self.squash and not (
            self.prior_mean is None and self.prior_variance is None
        ):
            raise ValueError("prior_mean and prior_variance need squash=False.")

    def _train(self, training: Training) -> Fit[SelectedRule[BayesianRule]]:
        check_flag(self.calibrate, "calibrate")
        if self.selection != "auto" or not self.calibrate:
            self.selection_ = self.selection.replace("auto", "higher_criticism")
            return super()._train(training)
        partition_for = self._partitions(training)
        folds = training.samples.inner_folds(training.rng)

        def fit_rule(
            name: str, part: Training, rows: Mask
        ) -> Fit[SelectedRule[BayesianRule]]:
            fit = self._by_evidence if name == "evidence" else self._select_and_fit
            return fit(rows, partition_for(part, rows), part)

        def held_out(name: str, tested: Mask) -> Floats:
            return self._held_out_scores(
                partial(fit_rule, name), training, np.where(tested, folds, -1)
            )

        codes = training.strata
        by_means = held_out("higher_criticism", folds >= 0)
        by_evidence = np.empty_like(by_means)
        # The evidence scores every block, so it is dropped as soon as it trails.
        for fold in range(folds.max() + 1):
            tested = folds == fold
            by_evidence[:, tested] = held_out("evidence", tested)[:, tested]
            done = folds <= fold
            lead = self._lead(by_evidence[-1, done], by_means[-1, done], codes[done])
            if lead < 0:
                break
        self.selection_ = "evidence" if lead > _CLEARLY else "higher_criticism"
        scores = by_evidence if lead > _CLEARLY else by_means
        final = fit_rule(self.selection_, training, np.ones(len(codes), dtype=bool))
        return replace(final, held_out=scores)

    def _lead(self, first: Floats, second: Floats, codes: Indices) -> float:
        """In standard errors, by how much the first scores have the lesser log loss."""
        if len(np.unique(codes)) < len(self.classes_):
            return 0.0
        priors = resolve_priors(self.priors, self.classes_, self.class_counts_)
        gains = np.subtract(
            *(tempered_losses(s, codes, priors) for s in (second, first))
        )
        return float(gains.sum() / (gains.std() * np.sqrt(len(gains)) + 1e-9))

    def _select_and_fit(
        self, rows: Mask, partition: Partition, training: Training
    ) -> Fit[SelectedRule[BayesianRule]]:
        if self.selection == "evidence":
            return self._by_evidence(rows, partition, training)
        return super()._select_and_fit(rows, partition, training)

    def _by_evidence(
        self, rows: Mask, partition: Partition, training: Training
    ) -> Fit[SelectedRule[BayesianRule]]:
        stacks, pvalues = partition.test(training.X, training.strata_of(rows))
        found, strengths = weigh_evidence(
            self._data(stacks),
            self._groups(),
            _choices(self.mean_strength, _MEAN_STRENGTHS),
            _choices(self.prior_strength, _STRENGTHS),
        )
        chances = np.empty(len(pvalues))
        chances[np.concatenate([stack.numbers for stack in stacks])] = np.concatenate(
            found
        )
        selected = chances >= _LEAST_CHANCE * chances.max()
        kept, training, references = self._kept(
            selected, stacks, pvalues, rows, partition, training
        )
        numbers = np.concatenate([stack.numbers for stack in kept])
        weights = (
            np.ones(len(numbers)) if self.weighting == "equal" else chances[numbers]
        )
        rule = self._posterior(self._data(kept), strengths)
        return Fit(SelectedRule(pvalues, numbers, weights, rule), training, references)

    def _fit_blocks(self, stacks: list[BlockStack], training: Training) -> BayesianRule:
        data = self._data(stacks)
        (kappa,) = _choices(self.mean_strength, [_VAGUE])
        strengths = _choices(self.prior_strength, _STRENGTHS)
        strength = likeliest_strength(data, self._groups(), kappa, strengths)
        return self._posterior(data, (kappa, strength))

    def _posterior(
        self, blocks: list[BlockData], strengths: tuple[float, float]
    ) -> BayesianRule:
        posteriors = [data.prior(self._groups(), strengths) for data in blocks]
        prior = BayesianRule(posteriors, strengths[1], 0.0)
        return prior.updated([data.moments for data in blocks])

    def _groups(self) -> Indices:
        return np.arange(len(self.classes_)) * (self.covariance == "separate")

    def _data(self, stacks: list[BlockStack]) -> list[BlockData]:
        return [
            BlockData(
                stack.columns,
                ClassMoments.of(stack.X, stack.codes, stack.columns),
                *self._expected(stack),
            )
            for stack in stacks
        ]

    def _expected(self, stack: BlockStack) -> tuple[Floats, Floats]:
        """The prior's mean and covariance for these blocks, standardised."""
        mean = np.zeros(stack.columns.shape)
        covariance = stack.covariance(self.shrinkage, self.ridge)
        if self.prior_mean is None and self.prior_variance is None:
            return mean, covariance
        centre, sd = self._preparation.squash.linear_map()
        if self.prior_mean is not None:
            mean = ((self._per_feature("prior_mean", -np.inf) - centre) / sd)[
                stack.columns
            ]
        if self.prior_variance is not None:
            variance = (self._per_feature("prior_variance", 0) / sd**2)[stack.columns]
            covariance = variance[..., None] * np.eye(stack.columns.shape[1])
        return mean, covariance

    def _per_feature(self, name: str, above: float) -> Floats:
        values = np.asarray(getattr(self, name), dtype=np.float64)
        if values.shape not in [(), (self.n_features_in_,)] or not np.all(
            (values > above) & (values < np.inf)
        ):
            raise ValueError(
                f"{name} must be one finite number above {above}, or one for each of "
                f"the {self.n_features_in_} features."
            )
        return values

    def _describe(self, rule: SelectedRule[BayesianRule], training: Training) -> None:
        super()._describe(rule, training)
        self.prior_strength_ = rule.rule.prior_strength
        self.log_evidence_ = rule.rule.log_evidence


def _choices(given: float | str, automatic: Sequence[float]) -> Sequence[float]:
    return automatic if isinstance(given, str) else [given]
