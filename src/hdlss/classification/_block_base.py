"""Learning, selecting and weighting blocks: what both block classifiers share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from hdlss._base import RefittedClassifier, Training
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.seeds import draw_seeds
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import check_choice, check_count, check_number
from hdlss.classification._weights import stacked_weights
from hdlss.covariance._block_structure import BlockStructure, check_block_parameters
from hdlss.covariance._given_blocks import GivenBlocks
from hdlss.feature_selection._partition import Partition, find_partition
from hdlss.feature_selection._stacks import Stack
from hdlss.stats._selection import RULES, select

# Half of BlockStructure's own default: a classifier is fitted once in every fold.
_N_BOOTSTRAPS = 10


class AdditiveRule(Protocol):
    """Its blocks are in the order of the stacks that it was fitted to."""

    def terms(self, X: Floats, workers: Workers) -> Floats:
        """Log-likelihoods as [sample, block, class], up to a constant over classes."""

    def scores(self, X: Floats, weights: Floats, workers: Workers) -> Floats:
        """The terms' weighted sum over the blocks."""


Additive = TypeVar("Additive", bound=AdditiveRule)


@dataclass(frozen=True)
class SelectedRule(Generic[Additive]):
    """Every block's test, and the rule on the blocks kept, which ``numbers`` lists."""

    pvalues: Floats
    numbers: Indices
    weights: Floats
    rule: Additive

    def scores(self, X: Floats, workers: Workers) -> Floats:
        return self.rule.scores(X, self.weights, workers)


class BlockClassifier(RefittedClassifier[SelectedRule[Additive]]):
    blocks: BlockStructure | GivenBlocks | None
    alpha: float | str
    max_block_size: int
    selection: str
    level: float | None
    k: int
    weighting: str
    shrinkage: float

    def block_contributions(self, X: ArrayLike) -> Floats:
        """What each of ``blocks_`` adds to each row's prediction; zero if not selected.

        For two classes it is [sample, block], and sums to ``decision_function`` less
        the priors' log-odds. For more it is [sample, block, class], centred over them.
        """
        check_is_fitted(self)
        selected, scaled = self._rule, self._scale(X)
        with worker_threads(self.n_jobs) as workers:
            terms = selected.rule.terms(scaled, workers)
        terms *= selected.weights[:, None] / self.temperature_
        shares = np.zeros((len(scaled), len(self.blocks_), len(self.classes_)))
        shares[:, selected.numbers] = terms - terms.mean(axis=2, keepdims=True)
        return 2 * shares[..., 1] if len(self.classes_) == 2 else shares

    @abstractmethod
    def _fit_blocks(
        self, stacks: list[Stack], codes: Indices, training: Training
    ) -> Additive:
        """The rule on the selected blocks."""

    def _check_parameters(self) -> None:
        check_block_parameters(self.alpha, self.max_block_size)
        check_choice(self.selection, "selection", RULES)
        if self.level is not None:
            check_number(self.level, "level", 0, 1, closed="right")
        check_count(self.k, "k")
        check_choice(self.weighting, "weighting", ("auto", "stacked", "equal"))
        check_number(self.shrinkage, "shrinkage", 0, 1)

    def _blocks_to_use(self, training: Training) -> BlockStructure | GivenBlocks:
        if self.blocks is not None:
            return self.blocks
        # Hotelling's test needs spare degrees of freedom, in the inner folds too.
        dof = len(training.codes) - len(self.classes_)
        return BlockStructure(
            self.alpha,
            max_block_size=min(self.max_block_size, max(dof // 3, 1)),
            n_bootstraps=_N_BOOTSTRAPS,
            random_state=draw_seeds(training.rng, 1)[0],
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _is_stacked(self) -> bool:
        return self.weighting == "stacked" or (
            self.weighting == "auto" and self.calibrate
        )

    def _rule_fitter(
        self, training: Training
    ) -> Callable[[Floats, Indices], SelectedRule[Additive]]:
        partition = find_partition(
            self._blocks_to_use(training),
            training.X,
            training.codes,
            training.varying,
            getattr(self, "feature_names_in_", None),
            training.rng,
        )
        self.blocks_, self.block_names_ = partition.blocks, partition.names
        self.structure_ = partition.structure
        self.block_strengths_ = partition.strengths(training.X, training.codes)
        return partial(self._select_and_fit, partition=partition, training=training)

    def _select_and_fit(
        self, X: Floats, codes: Indices, partition: Partition, training: Training
    ) -> SelectedRule[Additive]:
        stacks, pvalues = partition.test(X, codes)
        selected = select(pvalues, self.selection, self.level, self.k)
        kept = [
            s.take(selected[s.numbers]) for s in stacks if selected[s.numbers].any()
        ]
        numbers = np.concatenate([stack.numbers for stack in kept])
        rule, weights = self._fit_blocks(kept, codes, training), np.ones(len(numbers))
        if self._is_stacked():
            terms = rule.terms(X, training.workers)
            weights = stacked_weights(terms, codes, pvalues[numbers])
        return SelectedRule(pvalues, numbers, weights, rule)

    def _describe(self, rule: SelectedRule[Additive], training: Training) -> None:
        self.block_pvalues_ = rule.pvalues
        self.block_support_ = np.isin(np.arange(len(self.blocks_)), rule.numbers)
        self.block_weights_ = np.zeros(len(self.blocks_))
        self.block_weights_[rule.numbers] = rule.weights
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[np.concatenate([self.blocks_[i] for i in rule.numbers])] = True
