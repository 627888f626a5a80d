"""Searches a grid of penalties, from the largest down, with warm starts."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from hdlss._utils.arrays import Floats
from hdlss._utils.threads import Workers
from hdlss.covariance._checks import as_penalty
from hdlss.covariance._empirical import DataCovariance
from hdlss.covariance._estimator import log_likelihood, squared_mahalanobis
from hdlss.covariance._solver import GraphicalLassoResult, Solver


@dataclass(frozen=True)
class Split:
    """Rows to fit and rows to score, and what each edge costs the score."""

    training: DataCovariance
    scored: Floats
    edge_cost: float = 0.0

    def fit_and_score(
        self,
        solver: Solver,
        alpha: float,
        warm: sparse.csr_array | None,
        workers: Workers | None,
    ) -> tuple[GraphicalLassoResult, float]:
        size = self.scored.shape[1]
        penalty = as_penalty(alpha, size)
        result = solver.solve(self.training, penalty, workers or Workers(), warm)
        # A feature that the training rows leave constant has no scale to judge by.
        centred = (self.scored - self.training.location) * ~self.training.constant
        distances = squared_mahalanobis(result.precision, centred)
        score = log_likelihood(distances, result.log_determinant, size)
        return result, score - self.edge_cost * result.n_edges


@dataclass(frozen=True)
class Trial:
    results: list[GraphicalLassoResult]
    scores: Floats

    @property
    def converged(self) -> bool:
        return all(result.converged for result in self.results)

    @property
    def merit(self) -> float:
        return float(self.scores.mean()) if self.converged else -np.inf


@dataclass
class Search:
    splits: list[Split]
    solver: Solver
    workers: Workers
    trials: dict[float, Trial] = field(default_factory=dict)

    @property
    def alphas(self) -> list[float]:
        return sorted(self.trials, reverse=True)

    @property
    def best(self) -> float:
        """Of equals, the largest."""
        return max(self.alphas, key=lambda alpha: self.trials[alpha].merit)

    def attempt(self, alpha: float) -> None:
        if alpha in self.trials:
            return
        larger = min((tried for tried in self.trials if tried > alpha), default=None)
        warm = [
            None if larger is None else self.trials[larger].results[number].precision
            for number in range(len(self.splits))
        ]
        if len(self.splits) == 1:
            done = [
                self.splits[0].fit_and_score(self.solver, alpha, warm[0], self.workers)
            ]
        else:
            done = Parallel(self.workers.count, prefer="threads")(
                delayed(split.fit_and_score)(self.solver, alpha, start, None)
                for split, start in zip(self.splits, warm, strict=True)
            )
        results, scores = zip(*done, strict=True)
        self.trials[alpha] = Trial(list(results), np.array(scores))

    def is_past_the_peak(self, n_falls: int) -> bool:
        """Whether each of the last ``n_falls`` steps down has lowered the merit."""
        merits = [self.trials[alpha].merit for alpha in self.alphas][-n_falls - 1 :]
        steps = pairwise(merits)
        return sum(new < old or new == -np.inf for old, new in steps) == n_falls

    def refine(self) -> None:
        """Halve the gaps on both sides of the best penalty."""
        alphas, best = self.alphas, self.best
        place = alphas.index(best)
        for neighbour in alphas[max(place - 1, 0) : place + 2]:
            if neighbour != best:
                self.attempt(float(np.sqrt(neighbour) * np.sqrt(best)))
