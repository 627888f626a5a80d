"""Whether any feature tells the classes apart, however the features are correlated."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincc, ndtri
from sklearn.utils import check_array, check_random_state

from hdlss._utils.arrays import Floats, Indices, Seed, groups_of
from hdlss._utils.labels import numbered, one_per_sample
from hdlss._utils.seeds import draw_generator
from hdlss._utils.text import counted
from hdlss._utils.threads import split_range
from hdlss._utils.validation import check_count, with_nan_for_missing
from hdlss.stats._folds import groups_by_class
from hdlss.stats._higher_criticism import criticism
from hdlss.stats._permutation import class_contrasts, explained_shares, permutation

MOST_PERMUTATIONS = 1_000_000
_SEARCHED = 0.1
_NUMBERS_AT_ONCE = 2_000_000
_GRID = np.linspace(0, 1, 4001)[:-1]


@dataclass(frozen=True)
class SignalTestResult:
    """What :func:`signal_test` returns.

    Attributes
    ----------
    statistic : float
        Higher Criticism of the features' or blocks' tests.
    pvalue : float
        The share of the labellings, the real one included, that score as high.
    null_statistics : ndarray of shape (n_permutations,)
    """

    statistic: float
    pvalue: float
    null_statistics: Floats


def signal_test(
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    blocks: Any = None,  # noqa: ANN401
    n_permutations: int = 999,
    random_state: Seed = None,
) -> SignalTestResult:
    """Test whether the class means differ in any feature, by Higher Criticism.

    The statistic is set against its values under shuffled labels, so the test holds its
    level on correlated features. It uses each feature's ranks.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        NaN is a missing value. Pass raw counts or intensities through
        :class:`~hdlss.preprocessing.SampleNormalizer` first, or depth counts as signal.
    y : array-like of shape (n_samples,)
    groups : array-like of shape (n_samples,), default=None
        The subject or batch. Groups of one class swap labels whole, and mixed groups
        shuffle their own.
    blocks : array-like or lists, default=None
        Features to test together: a block number for each, negative for none, or lists
        of positions. They must not depend on y; ``BlockStructure().fit(X).labels_``
        will do.
    n_permutations : int, default=999
    random_state : int, RandomState or None, default=None

    Returns
    -------
    SignalTestResult

    Examples
    --------
    >>> from hdlss.datasets import make_sparse_weak
    >>> from hdlss.stats import signal_test
    >>> X, y = make_sparse_weak(strength=2.0, random_state=0)
    >>> signal_test(X, y, random_state=0).pvalue < 0.01
    True
    """
    check_count(n_permutations, "n_permutations", 1, MOST_PERMUTATIONS)
    values = check_array(
        with_nan_for_missing(X),
        ensure_all_finite="allow-nan",
        ensure_min_samples=3,
        input_name="X",
    )
    classes, codes = np.unique(
        one_per_sample(y, "y", X, values.shape), return_inverse=True
    )
    if not 1 < len(classes) < len(codes):
        raise ValueError(
            f"y has {counted(len(classes), 'class', 'classes')} in {len(codes):,} "
            "samples; it needs two, and a repeated one."
        )
    numbers, _ = numbered(groups, "groups", X, values.shape)
    if (
        numbers is not None
        and groups_by_class(codes, numbers).max() == 1 < numbers.max() + 1
    ):
        raise ValueError(
            "Each class is all in one group, so the two are confounded, and "
            "shuffling can show nothing."
        )
    if (
        isinstance(blocks, pd.Series)
        and isinstance(X, pd.DataFrame)
        and blocks.index.isin(X.columns).all()
    ):
        blocks = blocks.reindex(X.columns, fill_value=-1)
    stacks = _whitened(_normal_scores(values), _block_numbers(blocks, values.shape[1]))
    rng = draw_generator(check_random_state(random_state))
    n_tests = sum(stack.shape[1] for stack in stacks)
    searched = max(min(math.ceil(_SEARCHED * n_tests), n_tests - 1), 1)
    distributions = [
        _log_tails(s.shape[2], len(classes) - 1, len(codes)) for s in stacks
    ]
    constant = np.full((len(codes), 1), len(codes) ** -0.5)
    found = []
    step = max(_NUMBERS_AT_ONCE // (max(values.shape) * len(classes)), 1)
    for part in split_range(n_permutations + 1, step):
        labellings = np.array(
            [
                codes[permutation(codes, numbers, rng)] if at else codes
                for at in range(part.start, part.stop)
            ]
        )
        logs = []
        for stack, distribution in zip(stacks, distributions, strict=True):
            traces = explained_shares(
                stack.reshape(len(codes), -1), class_contrasts(labellings), constant
            )
            traces = traces.reshape(-1, *stack.shape[1:]).sum(axis=2)
            traces /= min(stack.shape[2], len(classes) - 1)
            logs.append(np.interp(np.sort(traces)[:, -searched:], _GRID, distribution))
        smallest = np.exp(np.sort(np.hstack(logs))[:, :searched])
        found.append(criticism(smallest, n_tests, detecting=True).max(axis=1))
    observed = found[0][0]
    null = np.concatenate(found)[1:]
    # Equal labellings differ in their last digits.
    reached = np.count_nonzero(null >= observed - 1e-9 * abs(observed))
    return SignalTestResult(
        float(observed), float((reached + 1) / (len(null) + 1)), null
    )


def _normal_scores(values: Floats) -> Floats:
    """Centred, with zero at a missing value."""
    ranks = pd.DataFrame(values).rank().to_numpy()
    seen = ~np.isnan(ranks)
    scores = np.where(seen, ndtri(ranks / (seen.sum(axis=0) + 1)), 0)
    return scores - seen * (scores.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))


def _block_numbers(blocks: Any, n_features: int) -> Indices | None:  # noqa: ANN401
    if blocks is None:
        return None
    refusal = ValueError(
        f"blocks must be {n_features:,} block numbers, one for each feature, or lists "
        "of the features' positions."
    )
    if not np.iterable(blocks):
        raise refusal
    numbers = np.full(n_features, -1)
    blocks = list(blocks)
    if (
        all(isinstance(entry, Integral) for entry in blocks)
        and len(blocks) == n_features
    ):
        numbers[:] = blocks
    else:
        for number, members in reversed(list(enumerate(blocks))):
            if not (
                np.iterable(members) and all(m in range(n_features) for m in members)
            ):
                raise refusal
            numbers[list(members)] = number
    return np.where(numbers < 0, -1 - np.arange(n_features), numbers)


def _whitened(scores: Floats, numbers: Indices | None) -> list[Floats]:
    """Orthonormal columns as [sample, block, k], for each k.

    A block keeps its main axes, up to a third of the samples.
    """
    lengths = np.linalg.norm(scores, axis=0)
    varies = lengths > 1e-8
    if not varies.any():
        raise ValueError(
            "Every feature is constant or missing, so there is nothing to test."
        )
    scores = scores[:, varies] / lengths[varies]
    if numbers is None:
        return [scores[..., None]]
    by_rank: dict[int, list[Floats]] = {}
    for members in groups_of(numbers[varies]):
        axes, sizes, _ = np.linalg.svd(scores[:, members], full_matrices=False)
        rank = min(int((sizes > 1e-6).sum()), max(len(scores) // 3, 1))
        by_rank.setdefault(rank, []).append(axes[:, :rank])
    return [np.stack(found, axis=1) for found in by_rank.values()]


def _log_tails(rank: int, n_contrasts: int, n_samples: int) -> Floats:
    """Log p-values on the grid. Pillai's trace over its bound is beta-distributed."""
    bound = min(rank, n_contrasts)
    spare = max(n_samples - 1 - n_contrasts - rank + bound, 1)
    return np.log(betaincc(rank * n_contrasts / 2, bound * spare / 2, _GRID) + 1e-300)
