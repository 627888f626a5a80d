"""Fits one model to many training sets, for the packages that cross-validate.

The model reads and checks X once. Each fold then costs its preparation and its rule.
"""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from hdlss._core.admission import Admitted
from hdlss._core.fitted import Fit
from hdlss._core.model import Model
from hdlss._core.samples import Samples
from hdlss._core.study import Study
from hdlss._core.training import Training
from hdlss._outcome_checks.validation import VALUE_CHECKS
from hdlss._utils.arrays import Indices
from hdlss._utils.findings import overruled
from hdlss._utils.threads import worker_threads


def is_own_model(estimator: object) -> bool:
    """A user's subclass is not, since it may fit or predict in a way of its own."""
    is_ours = type(estimator).__module__.partition(".")[0] == "hdlss"
    return is_ours and isinstance(estimator, Model)


@dataclass(frozen=True)
class Learnt:
    """A model that can predict, and the ``fit`` that it came from."""

    model: Model[Any]
    fit: Fit[Any]

    def admit(self, X: ArrayLike, sets: Indices | None) -> Admitted:
        """Read new samples, for a caller that counts those which get no call."""
        return self.model._admit(X, sets).reported()

    def described(self) -> Model[Any]:
        """The model, with the attributes that describe its factors or blocks."""
        with worker_threads(self.model.n_jobs) as workers:
            training = replace(self.fit.training, workers=workers)
            self.model._describe(self.fit.rule, training)
        return self.model


@dataclass(frozen=True)
class Learner:
    """An unfitted model that knows a table's columns."""

    template: Model[Any]

    @classmethod
    def read(cls, model: Model[Any], X: Any, samples: Samples) -> tuple[Self, Study]:  # noqa: ANN401
        """Check the model's parameters against X, whose samples have been settled."""
        template = clone(model)
        # What looks odd in a fold's few outcomes has been judged on all of them.
        template.overrule = sorted(overruled(model.overrule) | VALUE_CHECKS)
        y = samples.outcome.values()
        measurements, _ = template._measure(X, y, samples.studies is None)
        return cls(template), Study.settled(measurements, samples)

    def recipe(self, study: Study) -> str:
        """Equal for the learners of one table that would prepare a fold alike."""
        asked = replace(study.measurements, raw=np.empty(0), names=None)
        return str(joblib.hash((asked, self.template.random_state)))

    def rng(self) -> np.random.RandomState:
        """The generator with which a fit starts."""
        return check_random_state(deepcopy(self.template.random_state))

    def learn(self, training: Training) -> Learnt:
        """Fit a copy, as its ``fit`` would, without the records that no fold needs."""
        model = copy(self.template)
        with worker_threads(model.n_jobs) as workers:
            fit = model._fit_to(replace(training, workers=workers))
        return Learnt(model, fit)

    def fit_rule(self, training: Training) -> Fit[Any]:
        """Fit the rule alone, which is enough to score rows that are prepared."""
        model = copy(self.template)
        return model._train(model._adopted(training))

    def fit_panels(self, training: Training, sizes: Sequence[int]) -> list[Fit[Any]]:
        """Fit only the rules on so many features, for a model that has ``panels``."""
        model = copy(self.template)
        return model._fit_panels(model._adopted(training), sizes)
