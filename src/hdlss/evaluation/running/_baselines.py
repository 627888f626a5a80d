"""The usual classifiers, to set beside this package's."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hdlss._utils.arrays import Floats, Indices, Mask, Seed
from hdlss._utils.validation import check_choice
from hdlss.preprocessing import SampleNormalizer
from hdlss.stats._folds import inner_folds, out_of_fold
from hdlss.stats._separation import explained_share

_SCREENED = 1000
_PATH = np.geomspace(0.03, 10, 6)


def baseline(name: str) -> Pipeline:
    """A conventional classifier, behind normalising, imputing and standardising.

    Parameters
    ----------
    name : {"svm", "elastic-net", "random-forest"}
        The elastic net is a logistic regression, half lasso and half ridge, on the
        1,000 features with the best F scores; inner folds choose its penalty. The
        forest has 300 trees. Both weight the classes equally.
    """
    kinds = {
        "svm": SVC(kernel="linear"),
        "elastic-net": ScreenedElasticNet(),
        "random-forest": RandomForestClassifier(300, class_weight="balanced_subsample"),
    }
    check_choice(name, "name", tuple(kinds))
    return make_pipeline(
        SampleNormalizer(),
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        kinds[name],
    )


class ScreenedElasticNet(ClassifierMixin, BaseEstimator):
    """scikit-learn's only solver for it takes minutes on all of 20,000 features."""

    def __init__(self, random_state: Seed = None) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values = np.asarray(X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        folds = inner_folds(codes, np.random.RandomState(0))

        def along_path(test: Mask) -> Floats:
            columns, model = self._start(values[~test], codes[~test])
            train, new = values[~test][:, columns], values[test][:, columns]
            fits = (model.set_params(C=C).fit(train, codes[~test]) for C in _PATH)
            return np.array([fit.predict_proba(new) for fit in fits])

        held_out = out_of_fold(folds, along_path)
        weights = 1 / np.bincount(codes)[codes]
        losses = [log_loss(codes, own, sample_weight=weights) for own in held_out]
        self._columns, self._model = self._start(values, codes)
        for C in _PATH[: np.argmin(losses) + 1]:
            self._model.set_params(C=C).fit(values[:, self._columns], codes)
        self.coef_ = np.zeros((len(self._model.coef_), values.shape[1]))
        self.coef_[:, self._columns] = self._model.coef_
        self.priors_ = np.full(len(self.classes_), 1 / len(self.classes_))
        return self

    def _start(self, X: Floats, codes: Indices) -> tuple[Indices, LogisticRegression]:
        model = LogisticRegression(
            solver="saga",
            l1_ratio=0.5,
            class_weight="balanced",
            tol=1e-2,
            max_iter=5000,
            warm_start=True,
            random_state=self.random_state,
        )
        if getattr(model, "penalty", None) == "l2":  # before scikit-learn 1.8
            model.set_params(penalty="elasticnet")
        return np.argsort(-explained_share(X, codes))[:_SCREENED], model

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._model.predict_proba(np.asarray(X)[:, self._columns])

    def predict(self, X: ArrayLike) -> NDArray[np.generic]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
