"""AnnData as X, and results in a notebook."""

import importlib
import inspect

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import BaseEstimator, clone

import hdlss
from hdlss.datasets import make_latent_classification

QUICK = {"n_repeats": 1, "verbose": False, "signature_size": 5}
PACKAGES = (
    "classification corex covariance decomposition feature_selection modules "
    "preprocessing stack"
)
ESTIMATORS = {
    kind
    for package in PACKAGES.split()
    for name, kind in vars(importlib.import_module(f"hdlss.{package}")).items()
    if inspect.isclass(kind) and issubclass(kind, BaseEstimator) and name[0] != "_"
}


def study(seed=0, n=50):
    values, y = make_latent_classification(2 * n, 24, random_state=0)
    rows = slice(seed * n, (seed + 1) * n)
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(values[rows], [f"s{seed}_{row}" for row in range(n)]).add_prefix(
        "g"
    )
    obs = {
        "state": pd.Categorical(np.where(y[rows], "<ill>", "well")),
        "age": rng.normal(50, 9, n),
        "patient": [f"p{seed}_{row}" for row in range(n)],
        "days": rng.exponential(100, n) * (2 - y[rows]),
        "dead": rng.random(n) < 0.8,
    }
    obs = pd.DataFrame(obs, X.index)
    return anndata.AnnData(sparse.csr_matrix(X), obs, pd.DataFrame(index=X.columns)), X


@pytest.mark.parametrize(
    "kind", sorted(ESTIMATORS, key=str), ids=lambda kind: kind.__name__
)
@pytest.mark.filterwarnings("ignore")
def test_every_estimator_takes_it_as_it_takes_the_frame(kind):
    adata, X = study()
    columns = {hdlss.HDLSSRegressor: "age", hdlss.HDLSSSurvival: ["dead", "days"]}
    y = adata.obs[columns.get(kind, "state")]
    model = kind()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    ours, theirs = clone(model).fit(adata, y), model.fit(X, y)
    assert ours.feature_names_in_.tolist() == X.columns.tolist()
    for method in "predict", "transform", "mahalanobis":
        if hasattr(model, method):
            np.testing.assert_array_equal(
                getattr(ours, method)(adata), getattr(theirs, method)(X)
            )


def test_evaluate_and_validate_take_names_from_obs():
    (adata, X), (new, _) = study(), study(1)
    result = hdlss.evaluate(
        adata, "state", groups="patient", covariates=["age"], **QUICK
    )
    obs = adata.obs
    expected = hdlss.evaluate(
        X.join(obs["age"]),
        obs["state"],
        groups=obs["patient"],
        covariates=["age"],
        sample_info=obs,
        **QUICK,
    )
    assert result.summary.equals(expected.summary)
    model = hdlss.HDLSSClassifier(covariates=["age"]).fit(adata, "state")
    assert_allclose(
        model.predict_proba(new),
        hdlss.CohortPredictor(model).predict_proba(new[:, ::-1]),
    )
    tested = hdlss.validate(model, new, "state", groups="patient")
    assert tested.predictions["prediction"].tolist() == model.predict(new).tolist()
    with pytest.raises(ValueError, match="obs has no column 'stage'"):
        hdlss.evaluate(adata, "stage")


def test_survival_is_two_names():
    y = ["dead", "days"]
    adata, _ = study()
    model = hdlss.HDLSSSurvival().fit(adata, y)
    assert hdlss.evaluate(adata, y, **QUICK).headline == "concordance"
    assert len(hdlss.validate(model, study(1)[0], y, covariates=["age"]).cox) > 2


def test_a_notebook_shows_a_short_table_of_text():
    adata, _ = study()
    model = hdlss.HDLSSClassifier()
    assert "Features used" not in model._repr_html_()
    page = model.fit(adata, "state")._repr_mimebundle_()["text/html"]
    assert "24 of 24" in page
    assert "&lt;ill&gt;" in page
    tested = hdlss.validate(model, study(1)[0], "state")
    results = (
        hdlss.evaluate(adata, "state", **QUICK),
        tested,
        hdlss.evaluation.Validations(one=tested),
    )
    for result in results:
        assert "ROC AUC</t" in result._repr_html_()
        assert "<ill>" not in result._repr_html_()
