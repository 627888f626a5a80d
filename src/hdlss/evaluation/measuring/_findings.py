"""What an evaluation found, as tables."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix

from hdlss._utils.tables import as_records
from hdlss._utils.validation import check_count
from hdlss.evaluation._design import Design, each_fold
from hdlss.evaluation.measuring._clinical import (
    benefit_table,
    calibration_bins,
    precision_table,
    roc_table,
)
from hdlss.evaluation.measuring._confounders import impersonal_levels
from hdlss.evaluation.measuring._held_out import HeldOut
from hdlss.evaluation.measuring._metrics import balanced_accuracy, sample_losses
from hdlss.evaluation.measuring._panel import Panel
from hdlss.evaluation.measuring._uncertainty import Bootstrap
from hdlss.preprocessing.normalizing._kinds import Normalization

_TABLES = (
    "summary",
    "comparisons",
    "permutation",
    "folds",
    "predictions",
    "probabilities",
    "misclassified",
    "signature",
    "size_curve",
    "cohorts",
    "transfer",
    "auc_comparisons",
    "added_value",
    "confounders",
    "confounder_levels",
    "clinical",
    "at_threshold",
    "learning_curve",
)


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """The fields and tables that ``Evaluation`` documents."""

    summary: pd.DataFrame
    comparisons: pd.DataFrame
    null_scores: pd.DataFrame
    signature: pd.DataFrame
    signature_values: pd.DataFrame
    stability: float
    size_curve: pd.DataFrame
    warnings: list[str]
    classes: NDArray[Any]
    samples: pd.Index
    n_features: int
    n_groups: int
    n_folds: int
    n_repeats: int
    confidence: float
    seed: int
    _held_out: dict[str, HeldOut]
    normalization: Normalization
    normalized_methods: list[str]
    cohorts: pd.DataFrame
    transfer: pd.DataFrame
    ranking_pvalue: float
    auc_comparisons: pd.DataFrame
    added_value: pd.DataFrame
    covariates: list[Any]
    joint_method: str | None
    confounders: pd.DataFrame
    confounder_levels: pd.DataFrame
    positive: Any
    clinical: pd.DataFrame
    requirement: tuple[str, float] | None
    at_threshold: pd.DataFrame
    threshold: float
    learning_curve: pd.DataFrame
    panel: Panel | None
    signature_method: str
    descriptions: dict[str, str]
    _prevalences: dict[int, float]
    _design: Design

    @property
    def prevalence(self) -> float | None:
        """The positive class's share that the predictive values and curves assume."""
        return None if self.positive is None else next(iter(self._prevalences.values()))

    @property
    def methods(self) -> list[str]:
        """The methods' names, in the order given."""
        return list(self._held_out)

    @property
    def n_cohorts(self) -> int:
        """The studies left out in turn; 0 without ``cohorts``."""
        return self.n_folds if len(self.cohorts) else 0

    @property
    def labels(self) -> pd.Series:
        """Each sample's true class."""
        return pd.Series(
            self.classes[self.held_out().codes], self.samples, name="label"
        )

    @property
    def fit_seconds(self) -> pd.Series:
        """Each method's mean time for one fit."""
        return pd.Series({name: h.fit_seconds for name, h in self._held_out.items()})

    @cached_property
    def permutation(self) -> pd.DataFrame:
        null = self.null_scores
        observed = self.summary["estimate"].xs("balanced_accuracy", level="metric")
        # Equal scores differ in their last digits, as they are summed in other orders.
        reached = (null >= observed - 1e-12).sum()
        table = pd.DataFrame(
            {
                "balanced_accuracy": observed,
                "null_mean": null.mean(),
                "pvalue": (reached + 1) / (len(null) + 1),
            }
        )
        return table.rename_axis("method").dropna()

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The balanced accuracy and log loss of each method, repeat and fold."""
        rows = []
        for name, found in self._held_out.items():
            for repeat, fold in each_fold(found.folds):
                test = found.folds[repeat] == fold
                codes, loss = found.codes[test], np.nan
                if found.has_probabilities:
                    loss = sample_losses(codes, found.scores[repeat, test]).mean()
                accuracy = balanced_accuracy(codes, found.predicted[repeat, test])
                rows.append((name, repeat, fold, accuracy, loss))
        columns = ["method", "repeat", "fold", "balanced_accuracy", "log_loss"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each held-out ``prediction`` and its ``label``, by method and repeat."""
        return pd.concat(
            [
                pd.DataFrame(
                    {
                        "method": name,
                        "repeat": repeat,
                        "fold": found.folds[repeat],
                        "sample": self.samples.tolist(),
                        "label": self.classes[found.codes],
                        "prediction": self.classes[predicted],
                    }
                )
                for name, found in self._held_out.items()
                for repeat, predicted in enumerate(found.predicted)
            ],
            ignore_index=True,
        )

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Held-out class probabilities by method and sample, averaged over the repeats.

        They are NaN for a method that gives none.
        """
        samples = self.samples.to_flat_index()
        tables = {
            name: pd.DataFrame(
                found.scores.mean(axis=0) if found.has_probabilities else np.nan,
                samples,
                self.classes,
            )
            for name, found in self._held_out.items()
        }
        return pd.concat(tables, names=["method", "sample"])

    @cached_property
    def misclassified(self) -> pd.DataFrame:
        """The samples that a method got wrong in every repeat, clearest first.

        ``prediction`` is the commonest, and ``probability`` is that of the ``label``.
        """
        rows, samples, classes = [], self.samples.tolist(), self.classes.tolist()
        for name, found in self._held_out.items():
            wrong = np.flatnonzero((found.predicted != found.codes).all(axis=0))
            own = self.probabilities.loc[name].to_numpy()[wrong, found.codes[wrong]]
            for rank in np.argsort(own, kind="stable"):
                row = wrong[rank]
                usual = classes[np.bincount(found.predicted[:, row]).argmax()]
                label = classes[found.codes[row]]
                rows.append((name, samples[row], label, usual, own[rank]))
        columns = ["method", "sample", "label", "prediction", "probability"]
        return pd.DataFrame(rows, columns=columns)

    def confusion(self, method: str | None = None) -> pd.DataFrame:
        """Counts by true class (rows) and prediction, averaged over the repeats."""
        predicted = self.held_out(method).predicted
        counts = confusion_matrix(
            np.tile(self.held_out().codes, len(predicted)), predicted.ravel()
        )
        table = pd.DataFrame(counts / len(predicted), self.classes, self.classes)
        return table.rename_axis(index="label", columns="prediction")

    def roc(self, method: str | None = None) -> pd.DataFrame:
        """By ``class`` and ``false_positive_rate``: ``sensitivity``, ``low``, ``high``.

        The curve is the mean over the folds, and the band holds point by point.
        """
        found = self._scored(method)
        bootstrap = self._bootstrap()
        return self._by_class(lambda code, _: roc_table(found, code, bootstrap))

    def precision_recall(self, method: str | None = None) -> pd.DataFrame:
        """By ``class``: the ``precision`` at each ``recall``, at the prevalence."""
        return self._by_class(partial(precision_table, self._scored(method)))

    def net_benefit(self, method: str | None = None) -> pd.DataFrame:
        """By ``class`` and risk ``threshold``: ``net_benefit``, and ``treat_all``'s."""
        if not (found := self.held_out(method)).has_probabilities:
            raise ValueError("This method gives no probabilities.")
        return self._by_class(partial(benefit_table, found))

    def calibration(self, method: str | None = None, n_bins: int = 5) -> pd.DataFrame:
        """By bin of ``predicted`` probability: ``observed``, ``low`` and ``high``."""
        check_count(n_bins, "n_bins", 1, 100)
        if not (found := self.held_out(method)).has_probabilities:
            raise ValueError("This method gives no probabilities to calibrate.")
        code = None if self.positive is None else next(iter(self._prevalences))
        return calibration_bins(found, code, n_bins, self._bootstrap())

    def _bootstrap(self) -> Bootstrap:
        found = self.held_out()
        return Bootstrap(self._design, found.codes, found.folds, self.confidence)

    def _scored(self, method: str | None) -> HeldOut:
        if np.isnan((found := self.held_out(method)).scores).any():
            raise ValueError(
                "This method gives neither probabilities nor decision values."
            )
        return found

    def _by_class(self, table: Callable[[int, float], pd.DataFrame]) -> pd.DataFrame:
        names = self.classes.tolist()
        tables = {names[c]: table(c, share) for c, share in self._prevalences.items()}
        return (
            pd.concat(tables, names=["class"])
            .reset_index("class")
            .reset_index(drop=True)
        )

    def to_frame(self) -> pd.DataFrame:
        """``summary`` as a flat table, with a row for each method and metric."""
        return self.summary.reset_index()

    def to_frames(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its attribute."""
        return {name: getattr(self, name) for name in _TABLES}

    def to_dict(self) -> dict[str, Any]:
        """The design, warnings and tables as plain values that ``json`` can write."""
        design = [
            "n_features",
            "n_groups",
            "n_cohorts",
            "n_folds",
            "n_repeats",
            "confidence",
            "seed",
        ]
        plain = {name: getattr(self, name) for name in design} | {
            "n_samples": len(self.samples),
            "classes": self.classes.tolist(),
            "normalization": asdict(self.normalization),
            "normalized_methods": self.normalized_methods,
            "warnings": self.warnings,
            "stability": None if np.isnan(self.stability) else self.stability,
            "covariates": list(map(str, self.covariates)),
            "positive": self.positive,
            "prevalence": self.prevalence,
            "threshold": None if np.isnan(self.threshold) else self.threshold,
            "panel": self.panel and asdict(self.panel),
            "signature_method": self.signature_method,
        }
        tables = self.to_frames()
        # A class may itself be called "method" or "sample".
        tables["probabilities"] = self.probabilities.add_prefix("probability_")
        tables["confounder_levels"] = impersonal_levels(
            self.confounder_levels, self.covariates
        )
        return plain | {name: as_records(table) for name, table in tables.items()}

    def held_out(self, method: str | None = None) -> HeldOut:
        """The named method's answers as arrays, or the first's."""
        if method is not None and method not in self._held_out:
            raise ValueError(f"method must be one of {self.methods}, not {method!r}.")
        return self._held_out[self.methods[0] if method is None else method]
