import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import hdlss
from hdlss import CohortPredictor, DataWarning, HDLSSClassifier
from hdlss.datasets import make_counts

NAMES = ["age", "sex", "site"]


def patients(n=300, n_classes=2, seed=0):
    """Counts without signal, and three covariates that have some."""
    rng = np.random.default_rng(seed)
    counts, _ = make_counts(n, 300, n_informative=0, random_state=seed)
    age, sex, site = (
        rng.normal(size=n),
        rng.integers(2, size=n),
        rng.integers(3, size=n),
    )
    odds = 2 * age + sex + 2 * (site == 1) - 1.2
    y = rng.binomial(n_classes - 1, expit(odds))
    X = pd.DataFrame(counts).add_prefix("g")
    X.insert(3, "age", np.where(rng.random(n) < 0.05, np.nan, 60 + 10 * age))
    X["sex"] = np.array(["f", "m"])[sex]
    X["site"] = np.where(rng.random(n) < 0.05, None, np.array(list("abc"))[site])
    return X, y, odds


def test_covariates_are_not_drowned_normalised_or_counted():
    X, y, odds = patients(500)
    model = HDLSSClassifier(covariates=NAMES, max_features=5).fit(X[:150], y[:150])
    assert model.normalization_.kind == "counts"
    assert model.support_.sum() == 8
    found = roc_auc_score(y[150:], model.decision_function(X[150:]))
    assert found > roc_auc_score(y[150:], odds[150:]) - 0.04
    deeper = X.copy()
    deeper[X.columns.difference(NAMES)] *= 7
    places = X.columns.get_indexer(NAMES)
    assert_array_equal(model.prepare(deeper)[:, places], model.prepare(X)[:, places])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("cohorts", [None, np.arange(120) % 3])
def test_it_explains_itself_and_is_saved(tmp_path, n_classes, cohorts):
    X, y, _ = patients(120, n_classes)
    model = HDLSSClassifier(covariates=NAMES).fit(X, y, cohorts=cohorts)
    found = model.explain(X)
    total = found.values.sum(axis=1) + found.base_values
    assert_allclose(total, model.decision_function(X), atol=1e-9)
    hdlss.save(model, tmp_path / "m.hdlss")
    loaded = CohortPredictor(hdlss.load(tmp_path / "m.hdlss"), min_coverage=0)
    assert_allclose(loaded.predict_proba(X.iloc[:, ::-1]), model.predict_proba(X))


@pytest.mark.parametrize("squash", [True, False])
def test_coef_applies_to_the_prepared_values(squash):
    X, y, _ = patients(80)
    X = X.drop(columns="site").fillna(60)
    model = HDLSSClassifier(covariates=NAMES[:2], squash=squash).fit(X, y)
    odds = model.prepare(X) @ model.coef_[0] + model.intercept_
    assert_allclose(odds * model.trust(X), model.decision_function(X), atol=1e-8)


def test_an_unseen_level_is_missing_and_an_absent_column_is_named():
    X, y, _ = patients(80)
    model = HDLSSClassifier(covariates=NAMES).fit(X, y)
    with pytest.warns(DataWarning, match="training rules out.*'site'"):
        unseen = CohortPredictor(model).predict_proba(X.assign(site="moon"))
    assert_allclose(unseen, model.predict_proba(X.assign(site=None)))
    with pytest.raises(ValueError, match=r"lacks the covariate.*'sex'"):
        CohortPredictor(model).predict(X.drop(columns="sex"))
    with pytest.raises(ValueError, match=r"'bmi', and X has no column"):
        HDLSSClassifier(covariates=["bmi"]).fit(X, y)


def test_a_panel_passes_over_features_that_only_mirror_age():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = rng.normal(size=(120, 400))
    X[:, 0] += 2 * y
    X[:, 1:41] = X[:, [0]] + 0.5 * X[:, 1:41]
    X[:, 41:46] += 1.1 * y[:, None]
    chosen = HDLSSClassifier(covariates=[0], max_features=5).fit(X, y).support_
    assert chosen[41:46].sum() >= 4
