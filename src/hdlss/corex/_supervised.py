"""What the CorEx estimators that see a label share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.estimator import NeedsLabels
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import check_flag, check_number, validate_training_set
from hdlss.corex._inputs import Label
from hdlss.corex._iteration import label_information
from hdlss.corex._learner import FactorLearner, FittedFactors
from hdlss.stats._separation import class_means

_MAX_LABEL_WEIGHT = 1e6


class SupervisedLearner(FactorLearner, NeedsLabels):
    label_weight: float
    anchor: bool

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number(self.label_weight, "label_weight", 0, _MAX_LABEL_WEIGHT)
        check_flag(self.anchor, "anchor")

    def _validate(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Indices]:
        values, self.classes_, codes = validate_training_set(self, X, y)
        return values, codes

    def _label(self, codes: Indices) -> Label:
        n_classes = len(self.classes_)
        # Two classes share one anchor.
        anchors = np.arange(1 if n_classes == 2 else 0, n_classes if self.anchor else 0)
        return Label(codes, n_classes, self.label_weight, anchors)

    def _fit_all_features(self, X: ArrayLike, y: ArrayLike) -> None:
        self._check_parameters()
        encoded, codes = self._encode_training(X, y)
        label, rng = self._label(codes), check_random_state(self.random_state)
        with worker_threads(self.n_jobs) as workers:
            factors = self._learn(
                encoded, self._preparation.varying, label, rng, workers
            )
            self._adopt_with_label(factors, encoded, label, rng, workers)

    def _adopt_with_label(
        self,
        factors: FittedFactors,
        X: Floats,
        label: Label,
        rng: np.random.RandomState,
        workers: Workers,
    ) -> None:
        self._adopt(factors, X, rng, workers)
        posterior = factors.solution.posterior
        self.label_alpha_ = factors.solution.model.label_alpha
        self.label_mutual_information_ = label_information(label, posterior)
        in_last_state, _ = class_means(posterior[-1].T, label.codes)
        self._favoured_classes = in_last_state.argmax(axis=0)

    def _label_factors(self) -> Indices:
        """The factor most tied to the label; with anchors, one for each."""
        order = np.lexsort((-self.label_mutual_information_, -self.label_alpha_))
        anchors = order[self._factors.solution.model.anchored[order]]
        return anchors if len(anchors) else order[:1]

    def _ties(self) -> dict[str, NDArray[Any]]:
        return {
            "class": self.classes_[self._favoured_classes],
            "label_alpha": self.label_alpha_,
            "label_mutual_information": self.label_mutual_information_,
        }
