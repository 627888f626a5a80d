"""An outcome that is one of several classes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr, log_softmax, softmax
from sklearn.utils.multiclass import check_classification_targets

from hdlss._core.outcomes.base import Answers, Metric, Outcome
from hdlss._core.outcomes.words import OF_CLASSES, Words
from hdlss._outcome_checks.events import is_survival
from hdlss._soundness.processing import crossed
from hdlss._soundness.targets import ClassTarget, Target, comparable
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.findings import Finding
from hdlss._utils.labels import one_per_sample, positive_code, require_positive
from hdlss._utils.text import listed
from hdlss.stats._calibration import fit_softmax, fit_temperature
from hdlss.stats._folds import class_counts_by_group, independent_counts
from hdlss.stats._moments import moments_by_class

_LEAST_PROBABILITY = np.finfo(np.float64).eps
# The prior SD of the log-odds that one SD of a term, or a level, adds. It is as weak as
# the default of Gelman et al. (2008), which is 1.25 on this scale.
_PRIOR_SD = 1.5


@dataclass(frozen=True)
class Softmax:
    """``softmax(scores / temperature + log(priors) + offsets)`` decides the call.

    The offsets are zero, unless the model was adapted to a laboratory. With ``shares``,
    the probabilities are those of a population with these shares instead.
    """

    temperature: float
    priors: Floats
    offsets: Floats
    shares: Floats | None = None

    @property
    def gain(self) -> float:
        return 1 / self.temperature

    @property
    def prevalences(self) -> Floats:
        return self.priors if self.shares is None else self.shares

    @property
    def bias(self) -> Floats:
        return np.log(self.priors) + self.offsets

    @property
    def lean(self) -> Floats:
        """What the log probabilities have, and the calls have not."""
        return np.log(self.prevalences / self.priors)

    def logits(self, scores: Floats) -> Floats:
        return scores / self.temperature + self.bias

    def answer(self, scores: Floats) -> Floats:
        return log_softmax(self.logits(scores) + self.lean, axis=1)

    def tempered(self, scores: Floats, trust: Floats) -> Floats:
        """The offsets are part of the evidence, so with no trust the priors remain."""
        shift = self.offsets * self.temperature
        return np.where(
            trust[:, None] == 1, scores, (scores + shift) * trust[:, None] - shift
        )

    def describe(
        self, labels: list[Any], cut_off: str | None = None, positive: int | None = None
    ) -> str:
        """State the prevalences that the probabilities assume, and the cut-off.

        That is for the ``positive`` class, if there is one.
        """
        shares = [
            f"{100 * share:.3g}% {label!r}"
            for share, label in zip(self.prevalences, labels, strict=True)
        ]
        text = f"The probabilities assume {listed(shares, 10, str)}."
        if cut_off is not None:
            return f"{text} {cut_off}"
        if len(labels) == 2:
            # Of the class with the lower cut-off, which is as a rule the disease.
            cut_offs = softmax(self.lean).round(6)
            place = int(cut_offs[1] <= cut_offs[0]) if positive is None else positive
            cut_off = f"from a probability of {cut_offs[place]:.3g} up"
            return f"{text} A sample is called {labels[place]!r} {cut_off}."
        how = (
            "is highest"
            if self.shares is None
            else "most exceeds its share, as a ratio"
        )
        return f"{text} A sample is called the class whose probability {how}."


def sample_losses(codes: Indices, probabilities: Floats) -> Floats:
    """Minus the log of the probability that each sample's own class was given."""
    of_true_class = probabilities[np.arange(len(codes)), codes]
    return -np.log(np.clip(of_true_class, _LEAST_PROBABILITY, 1))


def _balanced_accuracy(weights: Floats, truth: "Classes", answers: Answers) -> Floats:
    """The mean, over the classes present, of the share that was called rightly."""
    members = 1.0 * (truth.codes[:, None] == np.unique(truth.codes))
    is_right = (answers.predicted == truth.codes)[:, None]
    return (weights @ (members * is_right) / (weights @ members)).mean(axis=1)


def _accuracy(weights: Floats, truth: "Classes", answers: Answers) -> Floats:
    return weights @ (answers.predicted == truth.codes) / weights.sum(axis=1)


def _mcc(weights: Floats, truth: "Classes", answers: Answers) -> Floats:
    """Matthews' correlation, as Gorodkin (2004) extends it to many classes."""
    if not np.ptp(answers.predicted):
        return np.zeros(len(weights))
    shares = weights / weights.sum(axis=1)[:, None]
    identity = np.eye(len(truth.labels))
    spreads = np.zeros((2, len(weights)))
    by_chance = np.zeros(len(weights))
    for rows in groups_of(truth.cells):
        size = np.maximum(shares[:, rows].sum(axis=1), 1e-300)
        true = shares[:, rows] @ identity[truth.codes[rows]]
        called = shares[:, rows] @ identity[answers.predicted[rows]]
        by_chance += (true * called).sum(axis=1) / size
        spreads += size - np.square([true, called]).sum(axis=2) / size
    scale = np.sqrt(np.maximum(spreads.prod(axis=0), 0))
    gain = _accuracy(weights, truth, answers) - by_chance
    return np.divide(gain, scale, out=np.zeros(len(weights)), where=scale > 1e-12)


def _roc_auc(weights: Floats, truth: "Classes", answers: Answers) -> Floats:
    """The mean over classes, each against the rest.

    Only samples of one fold are compared, as two fits do not share a scale.
    """
    if np.isnan(answers.scores).any():
        return np.full(len(weights), np.nan)
    wins, pairs = np.zeros((2, len(truth.labels), len(weights)))
    by_sample = np.ascontiguousarray(weights.T)
    for rows in groups_of(truth.compared_within(answers.folds)):
        for code, score in enumerate(answers.scores.T):
            members = rows[truth.codes[rows] == code]
            rest = rows[truth.codes[rows] != code]
            rest = rest[np.argsort(score[rest])]
            below = np.zeros((len(rest) + 1, len(weights)))
            np.cumsum(by_sample[rest], axis=0, out=below[1:])
            # A tie counts half.
            beaten = below[np.searchsorted(score[rest], score[members], "left")]
            beaten += below[np.searchsorted(score[rest], score[members], "right")]
            of_members = by_sample[members]
            wins[code] += np.einsum("sd,sd->d", of_members, beaten) / 2
            pairs[code] += of_members.sum(axis=0) * below[-1]
    return (wins / np.where(pairs > 0, pairs, np.nan)).mean(axis=0)


def _log_loss(weights: Floats, truth: "Classes", answers: Answers) -> Floats:
    if not answers.has_probabilities:
        return np.full(len(weights), np.nan)
    return weights @ sample_losses(truth.codes, answers.scores) / weights.sum(axis=1)


def _balanced_accuracy_by_chance(truth: "Classes") -> float:
    """Knowing the study beats guessing, if one has several classes but not all."""
    if not truth.cells.any():
        return 1 / len(truth.labels)
    shares = truth.shares_by_cell()
    shares = shares[:, shares.any(axis=0)]
    return float((shares / shares.sum(axis=0)).max(axis=1).sum() / shares.shape[1])


def _log_loss_by_chance(truth: "Classes") -> float:
    """The entropy of the class, given the study."""
    shares = truth.shares_by_cell()
    return float(entr(shares).sum() - entr(shares.sum(axis=1)).sum())


@dataclass(frozen=True)
class Classes(Outcome):
    """Each sample's class, as its place in the sorted ``labels``.

    ``priors`` are the classes' shares that probabilities are to assume. With
    ``studies``, every metric compares the classes only within each.
    """

    labels: NDArray[Any]
    codes: Indices
    priors: Floats
    studies: Indices | None = field(default=None, kw_only=True)

    name: ClassVar[str] = "class"
    words: ClassVar[Words] = OF_CLASSES
    # Log loss is the one of these that is a proper score.
    added_value: ClassVar[tuple[str, ...]] = (
        "roc_auc",
        "balanced_accuracy",
        "log_loss",
    )
    metrics: ClassVar[dict[str, Metric]] = {
        "balanced_accuracy": Metric(
            "Balanced accuracy",
            _balanced_accuracy,
            _balanced_accuracy_by_chance,
            "balanced share",
        ),
        "accuracy": Metric(
            "Accuracy",
            _accuracy,
            lambda t: t.shares_by_cell().max(axis=1).sum(),
            "share",
        ),
        "mcc": Metric("MCC", _mcc, lambda _: 0.0, "correlation"),
        "roc_auc": Metric("ROC AUC", _roc_auc, lambda _: 0.5, "balanced share"),
        "log_loss": Metric("Log loss", _log_loss, _log_loss_by_chance, "loss"),
    }

    @classmethod
    def read(cls, y: ArrayLike, X: Any, overruled: frozenset[str]) -> "Classes":  # noqa: ANN401
        if is_survival(y):
            raise ValueError("y holds events and times. Pass outcome='survival'.")
        labels = one_per_sample(y, "y", X, X.shape)
        if labels.dtype.kind == "f" and (labels != labels.round()).any():
            raise ValueError("y holds continuous values. Pass outcome='number'.")
        # Its warning of many classes would precede the error that names a small one.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            check_classification_targets(labels)
        classes = _equally_likely(labels)
        if len(classes.labels) == 1:
            raise ValueError(
                f"There is only one class, {classes.labels.tolist()[0]!r}; two are "
                "needed."
            )
        return classes

    def ordered(self, order: Sequence[Any]) -> "Classes":
        # Grades are classes, so their module imports this one.
        from hdlss._core.outcomes.grades import Grades

        return Grades.of(self, order)

    def positive_place(self, positive: object, needed_by: str | None) -> int | None:
        if needed_by:
            require_positive(positive, self.labels, needed_by)
        return positive_code(positive, self.labels)

    def within_sets(self, sets: Indices) -> Self:
        return self

    def scored_in_sets(self, sets: Indices) -> Self:
        """Within each set the classes count equally."""
        return self.within(
            sets if self.studies is None else crossed(sets, self.studies)
        )

    def absent(self) -> list[Finding]:
        if self.shares.all():
            return []
        text = (
            "The cohort has no sample of class "
            f"{listed(self.labels[self.shares == 0].tolist())}, so it cannot show "
            "whether that class is found."
        )
        return [Finding("absent-class", text)]

    def alone(self) -> "Classes":
        return _equally_likely(self.values())

    def class_of(self, row: int) -> object:
        return self.labels[self.codes[row]]

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.codes, minlength=len(self.labels)) / len(self.codes)

    @property
    def display_order(self) -> Indices:
        return np.arange(len(self.labels))

    def values(self) -> NDArray[Any]:
        return self.labels[self.codes]

    def encode(self, predicted: NDArray[Any]) -> Indices:
        codes = pd.Index(self.labels).get_indexer(pd.Index(predicted))
        if (codes < 0).any():
            raise ValueError("it predicted a label that is not in y.")
        return codes

    def decode(self, predicted: Indices) -> NDArray[Any]:
        return self.labels[predicted]

    def strata(self) -> Indices:
        return self.codes

    def fine_strata(self) -> Indices:
        return self.codes

    def rising_order(self, ties: Floats) -> list[Indices]:
        order = np.argsort(ties, kind="stable")
        return [order[self.codes[order] == code] for code in self.display_order]

    def stratum_names(self) -> list[str]:
        return [f"class {label!r}" for label in self.labels.tolist()]

    def targets(self) -> tuple[Floats, Floats]:
        """Centred class indicators, and weights that make the classes count equally."""
        return self._targets

    @cached_property
    def _targets(self) -> tuple[Floats, Floats]:
        n_classes = len(self.labels)
        indicators = np.eye(n_classes)[self.codes]
        return indicators - 1 / n_classes, 1 / (n_classes * self.shares[self.codes])

    def take(self, rows: NDArray[Any]) -> Self:
        studies = None if self.studies is None else self.studies[rows]
        return replace(self, codes=self.codes[rows], studies=studies)

    def within(self, studies: Indices | None) -> Self:
        return self if studies is self.studies else replace(self, studies=studies)

    def target(self) -> Target:
        return ClassTarget(self.codes)

    def contrasts(self, positive: int | None) -> tuple[Floats, Floats]:
        """Each class less the mean of the others; of two, the positive one alone."""
        n_classes = len(self.labels)
        against_others = (n_classes * np.eye(n_classes) - 1) / (n_classes - 1)
        terms = np.eye(n_classes)[self.codes, 1:]
        return terms, against_others[self._contrasted(positive), 1:]

    def contrast_labels(self, positive: int | None) -> NDArray[Any]:
        return self.labels[self._contrasted(positive)]

    def _contrasted(self, positive: int | None) -> Indices:
        if len(self.labels) == 2:
            return np.array([1 if positive is None else positive])
        return np.arange(len(self.labels))

    def effect_unit(self, unit: str) -> str:
        return unit

    def stratum_labels(self) -> list[str]:
        return list(map(str, self.labels.tolist()))

    def fold_strata(self, groups: Indices | None) -> Indices:
        return self.codes

    def fold_stratum_names(self, groups: Indices | None) -> list[str]:
        return self.stratum_names()

    def weights(self) -> Floats:
        """Within a study the classes count equally, and each class keeps its total."""
        if self.studies is None:
            return super().weights()
        weights = comparable(self.codes, self.studies)
        totals = np.bincount(self.codes, weights)[self.codes]
        sizes = np.bincount(self.codes)[self.codes]
        return np.divide(weights * sizes, totals, out=0 * weights, where=totals > 0)

    @cached_property
    def cells(self) -> Indices:
        """The studies, where the ``weights`` do not make them alike; else all zeros.

        That is where one has several classes, but not all.
        """
        if self.studies is not None:
            counts = class_counts_by_group(self.codes, self.studies)
            n_classes = np.count_nonzero(counts, axis=1)
            if ((n_classes > 1) & (n_classes < len(np.unique(self.codes)))).any():
                return self.studies
        return np.zeros_like(self.codes)

    def compared_within(self, folds: Indices) -> Indices:
        """Number the sets of samples whose scores may be ranked together."""
        return folds * (self.cells.max() + 1) + self.cells

    def shares_by_cell(self) -> Floats:
        """The weighted shares of the samples, as [cell, class]."""
        shares = np.zeros((self.cells.max() + 1, len(self.labels)))
        np.add.at(shares, (self.cells, self.codes), self.weights())
        return shares / (shares.sum() or 1.0)

    def marginal_effects(self, X: Floats) -> Floats:
        """A mean of one value would be that sample's own, and is left out."""
        counts, means, _ = moments_by_class(X, self.codes)
        return np.where(counts > 1, means, np.nan)

    def fit_terms(self, scores: Floats, terms: Floats) -> tuple[float, Floats, Floats]:
        """By a logistic regression under normal priors. The classes count equally."""
        n_samples, n_classes = scores.shape
        scores = scores - scores.mean(axis=1, keepdims=True)
        # In these units, the weight is the log-odds that one SD of the score adds.
        scale = np.sqrt(2 * scores.var(axis=0).sum() / (n_classes - 1)) or 1.0
        with_constant = np.column_stack([terms, np.ones(n_samples)])
        by_class = np.kron(with_constant, np.eye(n_classes))
        design = np.column_stack([scores.ravel() / scale, by_class])
        precision = np.repeat(
            [(3 * _PRIOR_SD) ** -2, 2 / _PRIOR_SD**2, 1e-3],
            [1, terms.shape[1] * n_classes, n_classes],
        )
        design = design.reshape(n_samples, n_classes, -1)
        best = fit_softmax(design, self.codes, precision)
        if best[0] < 0:  # The loss is convex, so the bounded optimum has a weight of 0.
            best = np.append(0, fit_softmax(design[..., 1:], self.codes, precision[1:]))
        slopes = best[1:].reshape(-1, n_classes)
        return best[0] / scale, slopes[:-1], slopes[-1]

    def fit_link(self, held_out: Floats | None, groups: Indices | None) -> Softmax:
        """Temperature scaling (Guo et al. 2017); without scores, a temperature of 1."""
        temperature = 1.0
        if held_out is not None:
            n_units = int(independent_counts(self.codes, groups).sum())
            temperature = fit_temperature(held_out, self.codes, self.priors, n_units)
        return Softmax(temperature, self.priors, np.zeros(len(self.labels)))

    def predictions(
        self, scores: Floats, held_out: Floats | None, groups: Indices | None
    ) -> Floats:
        """Class numbers. Under equal priors, no temperature changes them."""
        if np.ptp(self.priors):
            scores = self.fit_link(held_out, groups).logits(scores)
        return scores.argmax(axis=1).astype(np.float64)


def _equally_likely(values: NDArray[Any]) -> Classes:
    labels, codes = np.unique(values, return_inverse=True)
    return Classes(labels, codes, np.full(len(labels), 1 / len(labels)))
