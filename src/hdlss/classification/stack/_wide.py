"""Every fold's ridges on thousands of features, from one table and its Gram matrices.

No fold copies its rows. A Gram matrix covers all the rows, and a fold's centring and
class weights are applied to that small matrix.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.chunks import column_chunks
from hdlss._utils.threads import Workers
from hdlss.classification.stack._problem import (
    class_targets,
    emphasis_of,
    moderated_f_scores,
    penalty_of,
    root_weights,
)
from hdlss.stats._span import solve_dual

# Sums of Gram matrices are split into this many, whatever the number of threads.
_N_SUMS = 4
# The square of such an emphasis adds nothing, and may be a slow subnormal number.
_NEGLIGIBLE = 1e-10


class WideProblems:
    """Each of ``masks`` marks the rows of one fit; X's other columns are left out."""

    def __init__(
        self, X: Floats, columns: Indices, codes: Indices, masks: Mask, workers: Workers
    ) -> None:
        self._X, self._columns, self._codes = X, columns, codes
        self._masks, self._workers = masks, workers
        self._has_gaps = bool(np.isnan(X.sum()))
        members = masks[:, None] & (codes == np.arange(codes.max() + 1)[:, None])
        counts = members.sum(axis=2)
        shares = members / counts[..., None]
        self._centring = shares.mean(axis=1)

        def summarise(part: slice) -> Floats:
            chunk = self._chunk(columns[part])
            means = (shares.reshape(-1, len(X)) @ chunk).reshape(*counts.shape, -1)
            scatter = (1.0 * masks) @ np.square(chunk)
            scatter -= np.einsum("fc,fcj,fcj->fj", counts, means, means)
            centre = means.mean(axis=1)
            spread = np.square(means - centre[:, None]).sum(axis=1)
            return np.array([centre, spread, np.maximum(scatter, 0)])

        parts = workers.map(summarise, column_chunks(len(X), len(columns)))
        self.centres, spreads, scatters = np.concatenate(list(parts), axis=2)
        self.f_scores = [
            moderated_f_scores(*found)
            for found in zip(spreads, scatters, counts, strict=True)
        ]

    def fit(self, powers: Sequence[float]) -> tuple[list[Floats], Floats]:
        """Each fit's scores of the rows that it left out, as [member, row, class]; and
        the last fit's slopes, as [member, column, class]."""
        emphases = {
            (fit * bool(power), power): emphasis_of(scores, power)
            for fit, scores in enumerate(self.f_scores)
            for power in powers
        }
        found = self._grams(list(emphases.values()))
        grams, held_out = dict(zip(emphases, found, strict=True)), []
        for fit, mask in enumerate(self._masks):
            own = np.array([grams[fit * bool(power), power] for power in powers])
            duals = np.array(
                [self._dual(g, fit, p) for g, p in zip(own, powers, strict=True)]
            )
            scores = own @ duals
            held_out.append(scores[:, ~mask] - (self._centring[fit] @ scores)[:, None])
        last = np.array([emphases[fit * bool(power), power] for power in powers])
        slopes = self._through(np.hstack(list(duals)))
        slopes = slopes.reshape(len(slopes), len(powers), -1).swapaxes(0, 1)
        return held_out, slopes * np.square(last)[..., None]

    def _chunk(self, columns: Indices, dtype: type = np.float64) -> Floats:
        """With zero for a gap. It may be a view of X."""
        if columns[-1] - columns[0] + 1 == len(columns):
            chunk = self._X[:, columns[0] : columns[-1] + 1]
        else:
            chunk = self._X.take(columns, axis=1)
        chunk = chunk.astype(dtype, copy=False)
        return np.nan_to_num(chunk) if self._has_gaps else chunk

    def _grams(self, emphases: list[Floats]) -> Floats:
        """Each chunk's products are in single precision, at twice the speed. The
        penalty is thousands of times their rounding error."""
        n, parts = len(self._X), column_chunks(len(self._X), len(self._columns))
        singles = [(e * (e > _NEGLIGIBLE)).astype(np.float32) for e in emphases]

        def add_up(first: int) -> Floats:
            grams = np.zeros((len(emphases), n, n))
            for part in parts[first::_N_SUMS]:
                if self._workers.stopping.is_set():
                    break
                chunk = self._chunk(self._columns[part], np.float32)
                scaled = np.empty_like(chunk)
                for gram, emphasis in zip(grams, singles, strict=True):
                    np.multiply(chunk, emphasis[part], out=scaled)
                    gram += scaled @ scaled.T
            return grams

        return reduce(
            np.add, self._workers.map(add_up, range(min(_N_SUMS, len(parts))))
        )

    def _through(self, duals: Floats) -> Floats:
        parts = column_chunks(len(self._X), len(self._columns))
        return np.vstack(
            list(
                self._workers.map(
                    lambda part: self._chunk(self._columns[part]).T @ duals, parts
                )
            )
        )

    def _dual(self, gram: Floats, fit: int, power: float) -> Floats:
        """The rows' weights in the slopes, as [row, class]."""
        mask, centring = self._masks[fit], self._centring[fit]
        weights, along = root_weights(self._codes[mask]), gram @ centring
        centred = (
            gram[mask][:, mask]
            - along[mask]
            - (along[mask] - centring @ along)[:, None]
        )
        targets = class_targets(self._codes[mask]) * weights
        found = weights * solve_dual(
            centred * weights * weights.T, targets, penalty_of(power, len(targets))
        )
        duals = -np.outer(centring, found.sum(axis=0))
        duals[mask] += found
        return duals
