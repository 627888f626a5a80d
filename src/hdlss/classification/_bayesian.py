"""The Bayesian block-diagonal predictive classifier."""

import numpy as np
from numpy.typing import ArrayLike

from hdlss._utils.arrays import Indices, Seed
from hdlss._utils.validation import check_number
from hdlss.classification._block_base import BlockClassifier, Stack
from hdlss.classification._given_blocks import GivenBlocks
from hdlss.classification._predictive import (
    PredictiveRule,
    StudentBlocks,
    posterior_predictive,
)
from hdlss.covariance import BlockStructure

# The class means are left to the data: shrinking them would move a small class further
# than a large one.
_MEAN_STRENGTH = 0.01
# Beyond this the Student law is Gaussian to within the precision of its logarithm.
_MAX_PRIOR_STRENGTH = 1e6


class BayesianBlockClassifier(BlockClassifier):
    """Classify by posterior-predictive density, a product of Student t over blocks.

    Each class has its own mean and covariance in each block, under a
    normal-inverse-Wishart prior centred on the pooled covariance (Tillander 2013, paper
    IV). Blocks are learnt and selected as in :class:`BlockLDA`. It takes raw features.
    A missing value counts as the training mean in ``fit``, and is marginalised out
    exactly in prediction.

    Parameters
    ----------
    prior_strength : float in (0, 1e6], default=100
        How many rows the pooled covariance is worth to each class. Small values give a
        quadratic rule, large values a nearly linear one.
    blocks, alpha, max_block_size, selection, shrinkage, priors, squash, calibrate
        As in :class:`BlockLDA`. ``shrinkage`` applies to the pooled covariance, and
        ``calibrate=False`` gives the exact posterior.
    random_state, n_jobs, verbose
        As in :class:`BlockLDA`.

    Attributes
    ----------
    classes_, priors_, blocks_, block_pvalues_, block_support_, support_
        As in :class:`BlockLDA`.
    block_names_, structure_, temperature_, n_constant_features_
        As in :class:`BlockLDA`.

    Examples
    --------
    >>> from hdlss import BayesianBlockClassifier
    >>> from hdlss.datasets import make_block_gaussian
    >>> X, y = make_block_gaussian(90, 500, n_classes=3, random_state=0)
    >>> BayesianBlockClassifier().fit(X[:60], y[:60]).predict_proba(X[60:]).shape
    (30, 3)
    """

    def __init__(
        self,
        *,
        prior_strength: float = 100.0,
        blocks: BlockStructure | GivenBlocks | None = None,
        alpha: float | str = "auto",
        max_block_size: int = 10,
        selection: str = "higher_criticism",
        shrinkage: float = 0.2,
        priors: str | ArrayLike = "uniform",
        squash: bool = True,
        calibrate: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.prior_strength = prior_strength
        self.blocks = blocks
        self.alpha = alpha
        self.max_block_size = max_block_size
        self.selection = selection
        self.shrinkage = shrinkage
        self.priors = priors
        self.squash = squash
        self.calibrate = calibrate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number(
            self.prior_strength, "prior_strength", 0, _MAX_PRIOR_STRENGTH, "right"
        )

    def _fit_blocks(self, stacks: list[Stack], codes: Indices) -> PredictiveRule:
        return PredictiveRule([self._predictive(stack, codes) for stack in stacks])

    def _predictive(self, stack: Stack, codes: Indices) -> StudentBlocks:
        counts = np.bincount(codes)
        by_class = (stack.residuals[..., codes == c] for c in range(len(counts)))
        scatters = np.stack([r @ r.transpose(0, 2, 1) for r in by_class], axis=1)
        return posterior_predictive(
            stack.columns,
            counts,
            stack.means,
            scatters,
            stack.covariance(self.shrinkage),
            self.prior_strength,
            _MEAN_STRENGTH,
        )
