"""The shortest list of features that does about as well as the best."""

from dataclasses import dataclass

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.evaluation._design import Design
from hdlss.evaluation.measuring._uncertainty import Bootstrap

_DRAWS = 300
# Standard errors of the difference by which a size may fall short of the best.
_ALLOWED = 1.0


@dataclass(frozen=True)
class Panel:
    """The recommended number of features.

    Attributes
    ----------
    size : int
    balanced_accuracy, low, high : float
        What choosing the size in this way is expected to give, and its interval.
    """

    size: int
    balanced_accuracy: float
    low: float
    high: float


def recommend_panel(
    sizes: list[int], predicted: Indices, design: Design, bootstrap: Bootstrap
) -> Panel:
    """Choose the least size that is within a standard error of the best.

    The calls are [repeat, sample, size].
    The accuracy is corrected as by Tsamardinos et al. (2018): the choice is made again
    on bootstrap samples, and scored on the samples that each leaves out.
    """
    codes, groups = design.samples.strata, design.samples.groups
    right = (predicted == codes[:, None]).mean(axis=0)
    units = np.arange(len(codes)) if groups is None else groups
    n_units, members = units.max() + 1, np.eye(codes.max() + 1)[codes]
    importance = design.weights(design.samples.outcome)

    def balanced(counts: Floats) -> Floats:
        own = counts * importance
        return own / (own @ members)[codes] / members.shape[1]

    def choice(counts: Floats) -> int:
        weights = balanced(counts)
        best = right[:, [(weights @ right).argmax()]]
        gaps = weights @ (best - right)
        spread = np.zeros((n_units, len(sizes)))
        influence = (weights / np.sqrt(np.maximum(counts, 1)))[:, None]
        np.add.at(spread, units, (best - right - gaps) * influence)
        # One sample's worth of doubt, for sizes that agree on nearly every one.
        errors = np.hypot(np.linalg.norm(spread, axis=0), 1 / n_units)
        return int((gaps <= _ALLOWED * errors).argmax())

    chosen = choice(np.ones(len(codes)))
    rng, scores = np.random.default_rng([design.seed, 0, 0, 2]), []
    for drawn in rng.multinomial(n_units, np.full(n_units, 1 / n_units), _DRAWS):
        inside, outside = 1.0 * drawn[units], 1.0 * (drawn[units] == 0)
        if (np.array([inside, outside]) * importance @ members).all():
            scores.append(balanced(outside) @ right[:, choice(inside)])
    naive, low, high = bootstrap.headline(predicted[..., chosen])
    bias = max(naive - np.mean(scores), 0) if scores else 0
    return Panel(sizes[chosen], *(max(float(x - bias), 0) for x in (naive, low, high)))
