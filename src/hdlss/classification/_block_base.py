"""Learning and selecting blocks, the first half of both block classifiers."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from hdlss._base import Rule, TemperedClassifier, Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.threads import Workers
from hdlss._utils.validation import check_choice, check_number
from hdlss.classification._given_blocks import GivenBlocks, resolve_blocks
from hdlss.covariance._block_structure import BlockStructure, check_block_parameters
from hdlss.stats._higher_criticism import higher_criticism_threshold
from hdlss.stats._separation import block_pvalues, class_means

# Added to each standardised variance, for features that are constant within classes.
_VARIANCE_RIDGE = 1e-3
_FAMILY_ERROR = 0.05
# Half of BlockStructure's own default: a classifier is fitted once in every fold.
_N_BOOTSTRAPS = 10


@dataclass(frozen=True)
class Stack:
    """Blocks of one size k, stacked so that NumPy handles them together."""

    columns: Indices  # [block, k]
    means: Floats  # [block, class, k]
    residuals: Floats  # [block, k, sample]
    scatter: Floats  # [block, k, k], pooled over the classes

    def take(self, chosen: Mask) -> "Stack":
        return Stack(
            self.columns[chosen],
            self.means[chosen],
            self.residuals[chosen],
            self.scatter[chosen],
        )

    def covariance(self, shrinkage: float) -> Floats:
        """The pooled covariance, shrunk toward its diagonal."""
        identity = np.eye(self.columns.shape[1])
        dof = self.residuals.shape[2] - self.means.shape[1]
        kept = (1 - shrinkage) + shrinkage * identity
        return self.scatter * (kept / dof) + _VARIANCE_RIDGE * identity


@dataclass(frozen=True)
class SelectedRule:
    """Every block's test, and the rule fitted to the blocks that were kept."""

    pvalues: Floats
    selected: Mask
    rule: Rule

    def scores(self, X: Floats, workers: Workers) -> Floats:
        return self.rule.scores(X, workers)


class BlockClassifier(TemperedClassifier[SelectedRule]):
    blocks: BlockStructure | GivenBlocks | None
    alpha: float | str
    max_block_size: int
    selection: str
    shrinkage: float

    @abstractmethod
    def _fit_blocks(self, stacks: list[Stack], codes: Indices) -> Rule:
        """The rule on the selected blocks."""

    def _check_parameters(self) -> None:
        check_block_parameters(self.alpha, self.max_block_size)
        check_choice(self.selection, "selection", ("higher_criticism", "none"))
        check_number(self.shrinkage, "shrinkage", 0, 1)

    def _rule_fitter(
        self, training: Training
    ) -> Callable[[Floats, Indices], SelectedRule]:
        blocks, names = self._find_blocks(training)
        varies = np.zeros(self.n_features_in_, dtype=bool)
        varies[training.varying] = True
        kept = [number for number, block in enumerate(blocks) if varies[block].any()]
        self.blocks_ = [blocks[number][varies[blocks[number]]] for number in kept]
        self.block_names_ = [names[number] for number in kept]

        sizes = np.array([len(block) for block in self.blocks_])
        positions = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        columns = [np.array([self.blocks_[i] for i in same]) for same in positions]
        return lambda X, codes: self._select_and_fit(X, codes, columns, positions)

    def _find_blocks(self, training: Training) -> tuple[list[Indices], list[Any]]:
        self.structure_: BlockStructure | None = None
        if isinstance(self.blocks, BlockStructure):
            structure = clone(self.blocks)
        elif self.blocks is None:
            # Hotelling's test needs spare degrees of freedom, in the inner folds too.
            dof = len(training.codes) - len(self.classes_)
            structure = BlockStructure(
                self.alpha,
                max_block_size=min(self.max_block_size, max(dof // 3, 1)),
                n_bootstraps=_N_BOOTSTRAPS,
                random_state=training.rng.randint(2**31 - 1),
                n_jobs=self.n_jobs,
                verbose=self.verbose,
            )
        else:
            names = getattr(self, "feature_names_in_", None)
            return resolve_blocks(self.blocks, self.n_features_in_, names)
        self.structure_ = structure.fit(np.nan_to_num(training.X), training.codes)
        return structure.blocks_, [None] * len(structure.blocks_)

    def _select_and_fit(
        self,
        X: Floats,
        codes: Indices,
        columns: list[Indices],
        positions: list[Indices],
    ) -> SelectedRule:
        stacks = stack_blocks(X, codes, columns)
        pvalues = np.empty(len(self.blocks_))
        for stack, same in zip(stacks, positions, strict=True):
            pvalues[same] = block_pvalues(
                stack.scatter, stack.means, np.bincount(codes)
            )
        threshold = 1.0
        if self.selection == "higher_criticism":
            # Higher Criticism assumes a sparse signal and keeps a tenth at most. Where
            # more blocks pass even Bonferroni's bound, they are kept too.
            threshold = max(
                higher_criticism_threshold(pvalues), _FAMILY_ERROR / len(pvalues)
            )
        selected = pvalues <= threshold
        kept = [
            stack.take(selected[same])
            for stack, same in zip(stacks, positions, strict=True)
            if selected[same].any()
        ]
        return SelectedRule(pvalues, selected, self._fit_blocks(kept, codes))

    def _describe(self, rule: SelectedRule, training: Training) -> None:
        self.block_pvalues_ = rule.pvalues
        self.block_support_ = rule.selected
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        for block in np.flatnonzero(rule.selected):
            self.support_[self.blocks_[block]] = True


def stack_blocks(X: Floats, codes: Indices, columns: list[Indices]) -> list[Stack]:
    """Summarise each [block, k] array of columns."""
    means, residuals = _means_and_residuals(X, codes)
    by_feature = np.ascontiguousarray(residuals.T)
    stacks = []
    for same in columns:
        rows = by_feature[same]
        scatter = rows @ rows.transpose(0, 2, 1)
        stacks.append(Stack(same, means.T[same].transpose(0, 2, 1), rows, scatter))
    return stacks


def _means_and_residuals(X: Floats, codes: Indices) -> tuple[Floats, Floats]:
    # A gap takes the overall mean: a class mean would exaggerate the separation.
    filled = np.where(np.isnan(X), 0.0, X)
    means, _ = class_means(filled, codes)
    filled -= means[codes]
    return means, filled
