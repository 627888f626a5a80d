"""Linear discriminant analysis with a block-diagonal covariance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.threads import Workers
from hdlss.classification._block_base import BlockClassifier, Stack
from hdlss.classification._given_blocks import GivenBlocks
from hdlss.covariance import BlockStructure


@dataclass(frozen=True)
class LinearRule:
    columns: Indices
    weights: Floats  # [column, class]
    intercept: Floats

    def scores(self, X: Floats, workers: Workers) -> Floats:
        # Zero is the training mean, so a gap takes that.
        return np.nan_to_num(X[:, self.columns]) @ self.weights + self.intercept


class BlockLDA(BlockClassifier):
    """Fisher's linear rule, summed over blocks of dependent features.

    The graphical lasso on the within-class residuals gives the blocks, and Higher
    Criticism keeps those that separate the classes (Tillander 2013, papers II and III).
    It takes raw features; a missing value counts as the training mean.

    Parameters
    ----------
    blocks : BlockStructure, list, mapping or array-like, default=None
        None learns the blocks with :class:`~hdlss.covariance.BlockStructure` on ten
        bootstraps; pass one to set its parameters. Or give the blocks: as lists of
        column positions or names, as a mapping from names such as pathways to those
        lists, or as a block number for each feature, negative for none. A feature stays
        in the first block that lists it, and one in none is a block of its own.
    alpha : float in (0, 1] or "auto", default="auto"
        With ``blocks=None``, the penalty: weaker correlations do not join features.
    max_block_size : int, default=10
        With ``blocks=None``, the largest block. Blocks also stay within a third of the
        residual degrees of freedom. 1 gives diagonal LDA.
    selection : {"higher_criticism", "none"}, default="higher_criticism"
        Which blocks to keep. Higher Criticism also keeps any block that passes
        Bonferroni's bound at 5%.
    shrinkage : float in [0, 1], default=0.2
        How far each block's covariance is shrunk toward its diagonal.
    priors : {"uniform", "empirical"} or array-like, default="uniform"
        The classes' shares among the rows to be predicted. "uniform" serves balanced
        accuracy; "empirical" takes the training shares, and serves plain accuracy.
    squash : bool, default=True
        Whether to apply :class:`~hdlss.preprocessing.RobustSquash`, or only to
        standardise.
    calibrate : bool, default=True
        Whether to temper the probabilities on five inner folds.
    random_state : int, RandomState or None, default=0
        Draws the bootstraps and the inner folds.
    n_jobs : int, default=None
        Threads. None is one, -1 is every core. Results do not depend on it.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.
    blocks_ : list of ndarray
        The columns of each block. Constant features are in none.
    block_pvalues_ : ndarray of shape (n_blocks,)
        Tests of equal class means. They rank the blocks, but run small, if the
        blocks were learnt from the same rows.
    block_support_ : ndarray of bool, shape (n_blocks,)
        The blocks kept.
    support_ : ndarray of bool, shape (n_features,)
        The features in them.
    block_names_ : list
        The key or number of each given block, and None for the others.
    structure_ : BlockStructure or None
        The fitted structure, if the blocks were learnt.
    temperature_ : float
        What the log-likelihoods are divided by; 1 without calibration.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> from hdlss import BlockLDA
    >>> from hdlss.datasets import make_block_gaussian
    >>> X, y = make_block_gaussian(200, 1000, separation=6.0, random_state=0)
    >>> BlockLDA().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.9
    True
    """

    def __init__(
        self,
        *,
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

    def _fit_blocks(self, stacks: list[Stack], codes: Indices) -> LinearRule:
        weights, centres = [], []
        for stack in stacks:
            means = stack.means.transpose(0, 2, 1)
            direction = np.linalg.solve(stack.covariance(self.shrinkage), means)
            weights.append(direction.reshape(-1, means.shape[2]))
            centres.append(means.reshape(-1, means.shape[2]))
        weight, centre = (
            np.concatenate(weights, dtype=np.float64),
            np.concatenate(centres),
        )
        columns = np.concatenate([stack.columns.ravel() for stack in stacks])
        return LinearRule(columns, weight, -0.5 * (weight * centre).sum(axis=0))
