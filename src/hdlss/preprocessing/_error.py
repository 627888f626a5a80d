"""Discretisation of all the features together, for the least classification error."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, log_softmax

from hdlss._ext._naive_bayes import CellTable
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.validation import check_auto, check_choice, check_count
from hdlss.preprocessing._discretizer import Discretizer
from hdlss.preprocessing._ranks import SortedFeatures, even_ranks, sorted_chunks

_LEVELS: Floats = np.array([10.0**-power for power in range(9)])
# Rounding error must not decide between equal choices.
_DIGITS = 8


class ErrorDiscretizer(Discretizer):
    """Cut every feature at the same ranks, chosen for the least naive Bayes error.

    This is a reconstruction of Tillander's (2013) paper I. Its summary says only that
    the features are treated together, with misclassification as the criterion. Here
    ranks are added or removed one at a time, while that lowers the held-out
    error, averaged over the classes, of a categorical naive Bayes on all the features.
    Equal errors go by log loss, then by fewer bins. Among tied values a cut moves to
    the nearest rank at which the value rises.

    Parameters
    ----------
    direction : {"top_down", "bottom_up"}, default="top_down"
        Start from no cut and add, or from every candidate and remove.
    n_candidates : int, default=9
        The evenly spaced ranks to choose from, at most 255. Time grows with up to the
        square of this.
    significance : float in (0, 1] or "auto", default="auto"
        A feature whose bins fail a G test against the class at this level keeps one
        bin. ``"auto"`` chooses a power of ten by the same error. One sample of each
        class is held out at a time, and each test is repeated without them. 1 cuts
        every feature, and holds out single samples.

    Attributes
    ----------
    ranks_ : ndarray
        The shared cuts, as the number of training rows below each.
    significance_ : float
    error_ : float
        The least error found. Having been minimised, it is optimistic.
    n_bins_, cut_points_, n_constant_features_
        As in :class:`MDLDiscretizer`.

    Examples
    --------
    >>> from hdlss.preprocessing import ErrorDiscretizer
    >>> X, y = [[value, -value] for value in range(10)], list("aaaaabbbbb")
    >>> ErrorDiscretizer().fit(X, y).ranks_.tolist()
    [5]
    """

    def __init__(
        self,
        direction: Literal["top_down", "bottom_up"] = "top_down",
        *,
        n_candidates: int = 9,
        significance: float | Literal["auto"] = "auto",
    ) -> None:
        self.direction = direction
        self.n_candidates = n_candidates
        self.significance = significance

    @classmethod
    def published(cls, **changes: object) -> Self:
        """An estimator that cuts every feature, as Tillander (2013) does.

        ``changes`` set any other parameters.
        """
        return cls(significance=1).set_params(**changes)

    def _cut(self, X: Floats, codes: Indices) -> Iterator[tuple[SortedFeatures, Mask]]:
        check_choice(self.direction, "direction", ("top_down", "bottom_up"))
        check_count(self.n_candidates, "n_candidates", most=255)
        check_auto(self.significance, "significance", low=0, high=1, closed="right")
        ranks = even_ranks(len(X), self.n_candidates + 1)
        parts = [(part, part.nearest_cuts(ranks)) for part in sorted_chunks(X)]
        cells = np.concatenate([part.cells(cut_ranks) for part, cut_ranks in parts])
        auto = self.significance == "auto"
        levels: Floats = _LEVELS if auto else np.array([self.significance], dtype=float)
        is_seen = ~np.isnan(X.T.copy())
        if self.significance == 1:
            held_out = np.arange(len(X))[:, None]
        else:
            held_out = _one_of_each_class(codes, cells, is_seen)
        table = CellTable(cells, codes, is_seen)
        search = _CutSearch(table, codes, held_out, len(ranks), levels)
        best = search.run(self.direction)
        self.ranks_ = ranks[best.used]
        self.error_ = best.error
        self.significance_ = best.significance
        start = 0
        for part, cut_ranks in parts:
            kept = best.kept[start : start + len(cut_ranks), None]
            start += len(cut_ranks)
            yield part, part.cuts_at(cut_ranks[:, best.used]) & kept


def _one_of_each_class(
    codes: Indices, cells: NDArray[np.uint8], is_seen: Mask
) -> Indices:
    """The samples to hold out together, as [round, class]. A small class starts over.

    A lone sample would betray its class, which is then one short. All features have the
    same bin sizes, so thousands would cross a G test's threshold in the same direction,
    and noise would seem to have no error. Samples are sorted by their values, so
    that the order of the rows does not matter, and that of the columns only for ties.
    """
    profiles = np.where(is_seen, cells, np.int32(-1))
    order = np.lexsort(
        (*profiles, np.square(profiles).sum(axis=0), profiles.sum(axis=0))
    )
    members = [order[codes[order] == code] for code in range(codes.max() + 1)]
    n_rounds = max(map(len, members))
    return np.column_stack([np.resize(rows, n_rounds) for rows in members])


@dataclass(frozen=True, order=True)
class _Choice:
    error: float
    log_loss: float
    n_cuts: int
    used: Mask = field(compare=False)
    significance: float = field(compare=False)
    kept: Mask = field(compare=False)


class _CutSearch:
    def __init__(
        self,
        table: CellTable,
        codes: Indices,
        held_out: Indices,
        n_ranks: int,
        levels: Floats,
    ) -> None:
        self.table = table
        self.held_out = held_out
        self.codes = codes[held_out].ravel()
        self.n_ranks = n_ranks
        self.levels = levels
        counts = np.bincount(codes)
        left = counts - np.eye(len(counts))[codes[held_out]].sum(axis=1, keepdims=True)
        self.log_priors = np.log(left)
        self.weights = 1 / (len(counts) * np.bincount(self.codes)[self.codes])
        dof = np.maximum(np.arange(n_ranks + 2) - 1, 1) * (len(counts) - 1)
        self.thresholds = np.where(levels < 1, chdtri(dof[:, None], levels), -np.inf)

    def run(self, direction: str) -> _Choice:
        adding = direction == "top_down"
        used = np.full(self.n_ranks, not adding)
        best = None if adding else self.judge(used)
        while True:
            trials = (used ^ np.eye(self.n_ranks, dtype=bool))[used != adding]
            rival = min((self.judge(t) for t in trials if t.any()), default=None)
            if best is not None and (rival is None or not rival < best):
                return best
            assert rival is not None
            best = rival
            used = rival.used

    def judge(self, used: Mask) -> _Choice:
        bin_of = np.append(0, used.cumsum()).astype(np.uint8)
        by_grade, grades = self.table.evidence(bin_of, self.thresholds, self.held_out)
        scores = by_grade[:0:-1].cumsum(axis=0)[::-1] + self.log_priors
        scores = scores.reshape(len(self.levels), len(self.codes), -1)
        scores = log_softmax(scores, axis=2).round(_DIGITS)
        of_true_class = scores[:, np.arange(len(self.codes)), self.codes]
        errors = ((scores.argmax(axis=2) != self.codes) @ self.weights).round(_DIGITS)
        losses = (-of_true_class @ self.weights).round(_DIGITS - 2)
        level = np.lexsort((losses, errors))[0]
        return _Choice(
            float(errors[level]),
            float(losses[level]),
            int(used.sum()),
            used,
            float(self.levels[level]),
            grades > level,
        )
