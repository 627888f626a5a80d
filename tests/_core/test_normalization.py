"""Normalisation inside the main classifiers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import log_loss

import hdlss
from hdlss import BlockLDA, CohortPredictor, CorExClassifier, HDLSSClassifier
from hdlss.datasets import make_counts, make_intensities
from measurements import KINDS

MODELS = [
    HDLSSClassifier(),
    HDLSSClassifier(max_features=12),
    CorExClassifier(5, max_features=40),
    BlockLDA(),
    hdlss.BayesianBlockClassifier(),
]


def named(X):
    return pd.DataFrame(X).add_prefix("f")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_model_of_raw_values_keeps_every_promise(model, kind, tmp_path):
    X, y = KINDS[kind]()
    model, new = clone(model).fit(X[:60], y[:60]), X[60:]
    assert model.normalization_.kind == kind
    assert model.score(new, y[60:]) > 0.85
    odds = model.decision_function(new)
    assert_allclose(model.decision_function(7 * new), odds, atol=1e-6)
    assert_allclose(model.decision_function(new[:1]), odds[:1], atol=1e-9)
    for outside in np.nan, 0, -5:
        changed = np.where(model.support_, new, outside)
        assert_allclose(model.decision_function(changed), odds, atol=1e-9)
    assert model.support_[model.references_].all()
    why = model.explain(new)
    assert_allclose(why.values.sum(axis=1) + why.base_values, odds, atol=1e-6)
    if hasattr(model, "coef_"):
        linear = model.prepare(new)[:, model.support_] @ model.coef_[0, model.support_]
        whole = ~np.isnan(linear)
        assert_allclose(
            ((linear + model.intercept_) * model.trust(new))[whole],
            odds[whole],
            atol=1e-8,
        )
    hdlss.save(model, tmp_path / "model")
    loaded = hdlss.load(tmp_path / "model")
    assert_array_equal(loaded.decision_function(new), odds)
    assert loaded.normalization_ == model.normalization_


def test_without_the_squash_only_a_named_kind_normalises():
    X, y = make_counts(60, 300, depth=1e5, depth_spread=0.1, random_state=0)
    raw = HDLSSClassifier(squash=False).fit(X, y)
    assert raw.normalization_.kind is None
    assert_allclose(
        (X @ raw.coef_[0] + raw.intercept_) * raw.trust(X), raw.decision_function(X)
    )
    logs = HDLSSClassifier(squash=False, normalize="counts").fit(X, y)
    prepared = logs.prepare(X)
    assert_allclose(prepared, hdlss.preprocessing.SampleNormalizer().fit_transform(X))
    assert_allclose(
        (prepared @ logs.coef_[0] + logs.intercept_) * logs.trust(X),
        logs.decision_function(X),
    )


@pytest.mark.parametrize(
    "model",
    [HDLSSClassifier(max_features=6), BlockLDA(selection="top_k", k=6)],
    ids=repr,
)
def test_markers_that_all_rise_get_references(model):
    X, y = make_counts(260, 400, n_informative=0, depth_spread=1, random_state=0)
    markers = np.argsort(-X.mean(axis=0))[50:62]
    X[np.ix_(y == 1, markers)] *= 3
    model.fit(X[:60], y[:60])
    assert getattr(model, "block_support_", model.support_).sum() == 6
    assert len(model.references_)
    assert not np.isin(model.references_, markers).any()
    # Three of each could reach 0.93; six markers alone would be at chance.
    assert model.score(X[60:], y[60:]) > 0.85


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_the_smallest_panels_fit(kind, size):
    X, y = KINDS[kind]()
    model = HDLSSClassifier(max_features=size).fit(X[:60], y[:60])
    assert model.support_.sum() == size
    # So few features may say little, but must say no more than they know.
    assert log_loss(y[60:], model.predict_proba(X[60:])) < 0.75
    if size > 1 and kind in ("counts", "proportions"):
        assert model.score(X[60:], y[60:]) > 0.7


@pytest.mark.parametrize("kind", ["counts", "proportions", "intensities"])
def test_depth_is_not_learnt_as_biology(kind):
    scores = []
    for seed in range(6):
        if kind == "intensities":
            X, y = make_intensities(
                260, 600, n_informative=0, loading_ratio=0.2, random_state=seed
            )
        else:
            X, y = make_counts(
                260,
                600,
                n_informative=0,
                depth=1e4,
                depth_ratio=0.2,
                depth_spread=0.3,
                random_state=seed,
            )
        if kind == "proportions":
            X = X / X.sum(axis=1, keepdims=True)
        models = [
            HDLSSClassifier(normalize=n).fit(X[:60], y[:60]) for n in ("auto", None)
        ]
        assert models[0].normalization_.evened
        scores.append([model.score(X[60:], y[60:]) for model in models])
    normalised, raw = np.mean(scores, axis=0)
    assert normalised < 0.6 < 0.8 < raw


def test_signal_survives_uneven_depth():
    X, y = make_counts(260, 600, depth=1e5, depth_ratio=0.2, random_state=0)
    assert HDLSSClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9


def test_a_feature_that_a_cohort_lacks_is_never_low():
    X, y = KINDS["intensities"]()
    X = named(X)
    predictor = CohortPredictor(HDLSSClassifier().fit(X, y), min_coverage=0)
    faint = (X.isna().mean() > 0.3).to_numpy()
    assert (
        np.abs(
            predictor.explain(X).values[:, faint][X.isna().to_numpy()[:, faint]]
        ).max()
        > 0
    )
    assert not predictor.explain(X.loc[:, ~faint]).values[:, faint].any()
    assert (
        predictor.match(X).coverage > 0.95 > predictor.match(X.loc[:, ~faint]).coverage
    )


def test_a_deeper_cohort_is_no_other_scale_but_logs_are():
    X, y = KINDS["counts"]()
    predictor = CohortPredictor(HDLSSClassifier().fit(named(X), y))
    assert not predictor.match(named(30 * X)).warnings
    assert "log values" in predictor.match(named(np.log2(X + 1))).warnings[0]
    with pytest.raises(ValueError, match="log values"):
        predictor.predict(named(np.log2(X + 1)))


def test_discrete_columns_stay_out_of_the_normalisation():
    X, y = KINDS["counts"]()
    table = named(X).assign(sex=np.where(y, "f", "m"))
    model = CorExClassifier(3, max_features=20, overrule="leak").fit(table, y)
    assert model.normalization_.kind == "counts"
    assert_array_equal(model.prepare(table)[:, -1], 1 - y)
