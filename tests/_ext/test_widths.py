"""Every kernel, through its estimator, at sizes around the vector and word widths.

Each path must agree with the baseline. Under the sanitizers, this is what finds a loop
that runs one step too far.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hdlss import BayesianBlockClassifier, preprocessing
from hdlss._ext import _simd
from hdlss.corex import CorEx
from hdlss.covariance import BlockStructure, graphical_lasso
from hdlss.feature_selection import CIFE

WIDTHS = [w + step for w in (4, 8, 16, 32, 64, 128) for step in (-1, 0, 1)]
SHAPES = [(n + 1, p) for n, p in zip(WIDTHS, WIDTHS[::-1], strict=True)]
SHAPES += [(w, w) for w in WIDTHS[1:]] + [(5, 1), (9, 257), (257, 2)]


def corex(X, y):
    X = np.column_stack([np.where(X > 2, np.nan, X), X[:, 0] > 0])
    kinds = ["gaussian"] * (X.shape[1] - 1) + ["discrete"]
    model = CorEx(3, marginals=kinds, init="random", significance=1, max_iter=2)
    return model.fit(X).total_correlation_history_


def glasso(X, y):
    S = np.atleast_2d(np.corrcoef(X.T))
    return graphical_lasso(S, 0.4, tol=1e-8).precision.toarray()


def blocks(X, y):
    return BlockStructure(0.7, n_bootstraps=0).fit(X, y).skeleton_.toarray()


def bayesian(X, y):
    blocks = np.arange(X.shape[1]) // 9
    model = BayesianBlockClassifier(blocks=blocks, selection="none", calibrate=False)
    gappy = np.where((X > 2) & (np.arange(X.shape[1]) > 0), np.nan, X)
    return np.c_[model.fit(X, y).predict_proba(gappy), model.predict_jointly(gappy)]


def information(X, y):
    return CIFE(1 + (X.shape[1] > 1)).fit(X, y).steps_["relevance"]


def discretizers(X, y):
    kinds = [kind for kind in preprocessing.__all__ if kind.endswith("Discretizer")]
    return [getattr(preprocessing, kind)().fit_transform(X, y) for kind in kinds]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "run", [corex, glasso, blocks, bayesian, information, discretizers]
)
def test_paths_agree_with_the_baseline(simd_path, run):
    for shape in SHAPES:
        rng = np.random.default_rng(shape)
        y = np.arange(shape[0]) % 2
        X = rng.standard_normal(shape) + y[:, None]
        _simd.select_path(simd_path)
        found = run(X, y)
        assert np.isfinite(found).all()
        if simd_path != "baseline":
            _simd.select_path("baseline")
            assert_allclose(found, run(X, y), atol=1e-5, err_msg=str(shape))
