"""Stable blocks of dependent features (Tillander 2013, paper II)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from hdlss._utils.arrays import Floats, Indices, Mask, Seed, groups_of, labels_of
from hdlss._utils.text import counted
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import (
    check_auto,
    check_choice,
    check_count,
    check_number,
    refuse_missing,
    validate_features,
    validate_training_set,
)
from hdlss.covariance._empirical import DataCovariance
from hdlss.covariance._solver import MAX_COMPONENT_SIZE
from hdlss.covariance.blocks._cuts import equalised, ordered_blocks
from hdlss.covariance.blocks._groups import (
    group_labels,
    noise_penalty,
    unit_rows,
    with_whole_components,
)
from hdlss.covariance.blocks._merging import (
    merged_blocks,
)
from hdlss.covariance.blocks._skeleton import bootstrap_draws, bootstrap_edges
from hdlss.preprocessing._depth_trend import DepthTrend, detected
from hdlss.preprocessing._squash import fit_squash
from hdlss.preprocessing.normalizing._faults import (
    find_faults,
    refuse_fatal,
    without_lost,
)
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._kinds import choose_kind, stated_kind
from hdlss.stats._separation import class_means

MAX_BLOCK_SIZE = 500
# A resample of 2,000 real genes takes 2 seconds, and one of 7,000 up to 40.
_PUBLISHED_UNGROUPED = 2000


class BlockStructure(BaseEstimator):
    """Partition the features into blocks that are nearly independent within classes.

    The graphical lasso runs on bootstrap resamples of the within-class correlations,
    and the edges that recur form the skeleton (Tillander 2013, paper II). Features are
    then joined along the skeleton's edges, the strongest correlation first, up to the
    size limit. To stay fast, edges are sought only within groups of strongly correlated
    features.

    Parameters
    ----------
    alpha : float in (0, 1] or "auto", default="auto"
        The penalty, on the scale of correlations. "auto" takes the level at which one
        in twenty independent features finds a partner, raised for heavy-tailed data.
    max_block_size : int, default=10
        The largest block, at most 500.
    block_size : int, default=None
        A fixed size for all blocks but the last, in place of ``max_block_size``.
    n_bootstraps : int, default=20
        Resamples, stratified by class. 0 fits the rows once, as they are.
    threshold : float in (0, 1], default=0.7
        The share of resamples in which an edge of the skeleton must occur.
    method : {"merge", "cuthill_mckee"}, default="merge"
        "cuthill_mckee" is the thesis's: a large component is cut along that ordering,
        where the least weight crosses. Its blocks change much with the seed.
    group_size : int, default=100
        The largest group, or twice the block size if that is more. Smaller groups are
        much faster, and give nearly the same blocks but fewer of the edges between
        them.
    ungrouped_size : int, default=0
        A table of up to this many features, or a component of a larger one, is searched
        whole and not in groups. At 2,000 that can take a few seconds a resample.
    normalize : str or None, default="auto"
        The kind of measurement. Raw values are prepared as in ``CorEx``, so that the
        blocks are not the samples' depth. Values of no kind are taken as they are.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=None
        Threads, or joblib's workers. Results do not depend on it.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    blocks_ : list of ndarray
        The columns of each block. Each feature is in exactly one.
    labels_ : ndarray of shape (n_features,)
        Each feature's block.
    order_ : ndarray of shape (n_features,)
        The columns, block after block, in Cuthill-McKee order.
    edge_frequencies_ : scipy.sparse.csr_array of shape (n_features, n_features)
        The share of resamples that had each edge.
    skeleton_ : scipy.sparse.csr_array of bool
        The edges that reach ``threshold``.
    bandwidth_ : int
        The greatest distance in ``order_`` between the ends of a skeleton edge.
    alpha_ : float
        The penalty used.
    n_constant_features_ : int
        Each is a block of its own, and they come last.

    Examples
    --------
    >>> from hdlss.covariance import BlockStructure
    >>> from hdlss.datasets import make_block_gaussian
    >>> X, y = make_block_gaussian(100, 200, shuffle=True, random_state=0)
    >>> structure = BlockStructure().fit(X, y)
    >>> len(structure.blocks_), structure.bandwidth_ < 20
    (20, True)
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        max_block_size: int = 10,
        block_size: int | None = None,
        n_bootstraps: int = 20,
        threshold: float = 0.7,
        method: str = "merge",
        group_size: int = 100,
        ungrouped_size: int = 0,
        normalize: str | None = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.alpha = alpha
        self.max_block_size = max_block_size
        self.block_size = block_size
        self.n_bootstraps = n_bootstraps
        self.threshold = threshold
        self.method = method
        self.group_size = group_size
        self.ungrouped_size = ungrouped_size
        self.normalize = normalize
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def published(cls, **changes: object) -> Self:
        """A structure that follows Tillander (2013). ``changes`` set any parameters."""
        settings = {
            "method": "cuthill_mckee",
            "ungrouped_size": _PUBLISHED_UNGROUPED,
            "normalize": None,
        }
        return cls().set_params(**settings | changes)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the blocks from X less its class means, or its means if y is None."""
        self.__dict__.pop("blocks_", None)
        self._check_parameters()
        if y is None:
            values = validate_features(self, X, reset=True)
            codes = np.zeros(len(values), dtype=np.intp)
        else:
            values, _, codes = validate_training_set(self, X, y, for_classifier=False)
        values = _prepared(values, self.normalize, stated_kind(X))
        refuse_missing(self, values)
        size = self.block_size or self.max_block_size
        show = bool(self.verbose)
        rng = check_random_state(self.random_state)

        with worker_threads(self.n_jobs) as workers:
            features, constant = _residual_rows(values, codes)
            if isinstance(self.alpha, str):
                dof = len(codes) - 1 - int(codes.max())
                self.alpha_ = noise_penalty(features[~constant], dof, rng)
            else:
                self.alpha_ = float(self.alpha)
            groups = self._groups(features, workers) if size > 1 else []
            draws = bootstrap_draws(codes, self.n_bootstraps, rng)
            self.edge_frequencies_, weights = bootstrap_edges(
                features, codes, groups, self.alpha_, draws, workers, show
            )
            self.skeleton_ = self.edge_frequencies_ >= self.threshold
            if self.method == "merge":
                blocks = merged_blocks(self.skeleton_, features, size)
            else:
                blocks = ordered_blocks(weights.multiply(self.skeleton_).tocsr(), size)
            blocks = [block for block in blocks if not constant[block[0]]]
            if self.block_size:
                blocks = equalised(blocks, size)
            blocks += list(np.flatnonzero(constant)[:, None])
        self.n_constant_features_ = int(constant.sum())
        self._describe(blocks)
        return self

    def _groups(self, features: Floats, workers: Workers) -> list[Indices]:
        """The sets of features within which edges are sought."""
        if self.alpha_ >= 1:
            return []
        if len(features) <= self.ungrouped_size:
            return [np.arange(len(features))]
        most = max(self.group_size, 2 * (self.block_size or self.max_block_size))
        labels = group_labels(features, self.alpha_, most, workers, bool(self.verbose))
        groups = groups_of(labels)
        if self.ungrouped_size <= most:
            return groups
        return with_whole_components(
            groups, features, self.alpha_, self.ungrouped_size, workers
        )

    def _check_parameters(self) -> None:
        check_block_parameters(self.alpha, self.max_block_size)
        if self.block_size is not None:
            check_count(self.block_size, "block_size", most=MAX_BLOCK_SIZE)
        check_count(self.n_bootstraps, "n_bootstraps", 0, 10_000)
        check_number(self.threshold, "threshold", 0, 1, closed="right")
        check_choice(self.method, "method", ("merge", "cuthill_mckee"))
        check_count(self.group_size, "group_size", most=MAX_COMPONENT_SIZE)
        check_count(self.ungrouped_size, "ungrouped_size", 0, MAX_COMPONENT_SIZE)

    def _describe(self, blocks: list[Indices]) -> None:
        self.order_ = np.concatenate(blocks)
        places = np.argsort(self.order_)
        self.labels_ = labels_of(blocks, len(places))
        left, right = self.skeleton_.nonzero()
        self.bandwidth_ = int(np.abs(places[left] - places[right]).max(initial=0))
        self.blocks_ = blocks

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "blocks_")


def check_block_parameters(alpha: float | str, max_block_size: int) -> None:
    check_auto(alpha, "alpha", 0, 1, closed="right")
    check_count(max_block_size, "max_block_size", most=MAX_BLOCK_SIZE)


def _prepared(values: Floats, normalize: str | None, stated: str | None) -> Floats:
    """Normalise and scale raw measurements, and impute missing ones with the mean."""
    choice, is_stray = choose_kind(values, normalize, stated)
    if choice.kind is None:
        return values
    raw = values[:, ~is_stray]
    faults = find_faults(raw, range(len(raw)), choice)
    refuse_fatal(faults)
    raw = without_lost(raw, faults)
    normalizer = fit_normalizer(raw, choice.kind)
    assert normalizer is not None
    Z = fit_squash(normalizer.apply(raw), may_be_constant=True)[1]
    if choice.kind == "counts":
        trend = DepthTrend.fit(normalizer, raw, Z)
        Z = (Z if trend is None else trend.remove(normalizer, raw, Z)) * detected(raw)
    prepared = values.copy()
    prepared[:, ~is_stray] = np.nan_to_num(Z)
    return prepared


def _residual_rows(X: Floats, codes: Indices) -> tuple[Floats, Mask]:
    """Within-class residuals as rows of unit length, and the constant features."""
    data = DataCovariance.of(X, assume_centered=False)
    if data.constant.all():
        raise ValueError(
            f"Every feature is constant in the {counted(len(X), 'sample')}."
        )
    rows = data.features
    rows /= np.sqrt(data.variances)[:, None]
    rows -= class_means(rows.T, codes)[0].T.take(codes, axis=1)
    return unit_rows(rows), data.constant
