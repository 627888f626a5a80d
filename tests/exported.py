"""Small models of each kind that can be exported, with new samples for each."""

import os
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

from hdlss import (
    BlockLDA,
    CohortPredictor,
    HDLSSClassifier,
    HDLSSRegressor,
    HDLSSSurvival,
)
from hdlss.datasets import make_block_gaussian, make_studies
from measurements import KINDS

_MODELS = {
    "class": HDLSSClassifier,
    "number": HDLSSRegressor,
    "survival": HDLSSSurvival,
}
_TRAIN = 90


def _named(X, prefix="g"):
    return pd.DataFrame(X).add_prefix(prefix).rename(index="s{}".format)


def _outcome(name, y):
    rng = np.random.default_rng(0)
    if name == "survival":
        times = rng.exponential(np.exp(-2.0 * y))
        return np.rec.fromarrays([rng.random(len(y)) < 0.8, times], names="event,time")
    if name == "number":
        return np.exp(y + rng.normal(0, 0.3, len(y)))
    return np.array(["ill", "well", "other"])[y]


def _spoilt(X):
    """Add rows with each fault that a model guards against."""
    rng, is_number = (
        np.random.default_rng(1),
        X.dtypes.map(pd.api.types.is_numeric_dtype),
    )
    own = X.loc[:, is_number].astype(float)
    rows = own.to_numpy()[:12].copy()
    draws = rng.random(rows.shape)
    rows[0, draws[0] < 0.3] = np.nan
    rows[1, draws[1] < 0.93] = np.nan
    rows[2, draws[2] < 0.2] *= -1
    rows[3] = np.log2(np.abs(rows[3]) + 1)
    rows[4] = 0
    rows[5] = np.round(rows[5] / 300)
    rows[6, draws[6] < 0.2] *= 1e4
    rows[7] *= 1000
    rows[8, draws[8] < 0.3] = 0
    rows[9] = rng.permutation(rows[9])
    rows[10] += 2 * own.std().to_numpy()
    rows[11, : rows.shape[1] // 2] = np.nan
    spoilt = X[:12].rename(index="spoilt {}".format)
    spoilt[own.columns] = rows
    return pd.concat([X, spoilt])


def _fitted(model, X, y, **more):
    return model.fit(X[:_TRAIN], y[:_TRAIN], **more), X[_TRAIN:]


def _of_kind(kind, outcome):
    if kind == "logs":
        X, y = KINDS["intensities"]()
        X = np.log2(X)
    else:
        X, y = (
            make_block_gaussian(120, 100, random_state=0)
            if kind == "plain"
            else KINDS[kind]()
        )
    normalize = "spectra" if kind == "spectra" else "auto"
    model = _MODELS[outcome](max_features=30, normalize=normalize)
    return _fitted(model, _named(X), _outcome(outcome, y))


def _with_covariates(outcome):
    rng, (X, y) = np.random.default_rng(0), KINDS["counts"]()
    X = _named(X).assign(
        age=rng.normal(60 + 6 * y, 8).round(),
        sex=rng.choice(["f", "m"], 120),
        stage=np.array(["I", "II", "III"])[y + rng.integers(0, 2, 120)],
    )
    # Six rare sites are pooled, and a seventh is new.
    X["site"] = rng.choice(["north", "south"], 120)
    X.iloc[[*range(6), 105, 106], -1] = [*"abcdef", "a", "g"]
    X.loc[["s100", "s101"], "age"] = np.nan, -5
    X.loc["s107", "age"] = 0.6
    X.loc[["s102", "s103"], "stage"] = np.nan, "IV"
    X.loc["s104", "sex"] = np.nan
    model = _MODELS[outcome](
        max_features=20, covariates=["age", "sex", "stage", "site"]
    )
    return _fitted(model, X, _outcome(outcome, y))


def _of_studies(size=30):
    X, y, studies = make_studies([(15, 15, 15)] * 2 + [(10,) * 3], 150, random_state=0)
    model = HDLSSClassifier(max_features=size)
    return _fitted(model, _named(X), _outcome("class", y), cohorts=studies[:_TRAIN])


def _adapted():
    model, X = _of_studies()
    return CohortPredictor(model).adapted(X), X


def wide(kind):
    """A model of 4,000 features, too many for the calculator, and spoilt samples."""
    X, y = KINDS[kind]()
    X = np.tile(X, 40)[:, :4000]
    X = np.round(X * np.random.default_rng(0).lognormal(0, 0.3, X.shape))
    model, new = _fitted(HDLSSRegressor(), _named(X), _outcome("number", y))
    return model, _spoilt(new[:12])


def _of_assays(size):
    (counts, y), (amounts, own) = KINDS["counts"](), KINDS["intensities"]()
    amounts = amounts[np.argsort(own)][np.argsort(np.argsort(y))]
    tables = {"rna": _named(counts[:, :90]), "protein": _named(amounts[:, :90], "p")}
    X = pd.concat(tables.values(), axis=1)
    X.loc["s110", tables["protein"].columns] = np.nan
    assays = {name: own.columns.tolist() for name, own in tables.items()}
    return _fitted(HDLSSClassifier(assays=assays, max_features=size), X, y)


def _with_threshold():
    model, X = _of_kind("counts", "class")
    return model.with_threshold(sensitivity=0.97, positive="ill"), X


def _of_blocks(n_classes=2, **options):
    X, y = make_block_gaussian(120, 60, n_classes=n_classes, random_state=0)
    return _fitted(BlockLDA(**options), _named(X), y)


def _blocks_of_counts():
    X, y = KINDS["counts"]()
    return _fitted(BlockLDA(), _named(X[:, :150]), y)


def _grades():
    X, y = make_block_gaussian(120, 60, n_classes=3, random_state=0)
    return _fitted(HDLSSClassifier(order=[2, 0, 1], priors="uniform"), _named(X), y)


def _of_few_features(log_scale, floor=-np.inf):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 150))
    z = np.maximum(X[:, :3].sum(axis=1) + rng.normal(0, 0.3, 120), floor)
    y = np.exp(z) if log_scale else z
    return _fitted(HDLSSRegressor(log_scale=log_scale), _named(X), y)


def _with_competing(name):
    """A survival model with a second kind of event."""
    rng, (X, y) = np.random.default_rng(0), KINDS["counts"]()
    X = _named(X[:, :150]).assign(age=rng.normal(60, 8, 120).round())
    times = rng.exponential(np.exp([-2.0 * y, (60 - X["age"]) / 8 - y]))
    outcome = pd.DataFrame(
        {"relapse": times[0] < times[1], "years": times.min(axis=0)}, X.index
    )
    outcome["competing"] = ~outcome["relapse"] & (rng.random(120) < 0.8)
    options = {"max_features": 20}
    if name == "assays":
        options = {
            "assays": {"a": X.columns[:75].tolist(), "b": X.columns[75:150].tolist()}
        }
    return _fitted(HDLSSSurvival(covariates=["age"], **options), X, outcome)


CASES = {
    "competing panel": (_with_competing, "panel"),
    "competing assays": (_with_competing, "assays"),
    "sparse number": (_of_few_features, False),
    "logged number": (_of_few_features, True),
    "logged number with a floor": (_of_few_features, True, 0),
    **{
        f"{kind} {outcome}": (_of_kind, kind, outcome)
        for kind in [*KINDS, "logs", "plain"]
        for outcome in _MODELS
    },
    **{f"covariates {outcome}": (_with_covariates, outcome) for outcome in _MODELS},
    "studies": (_of_studies,),
    "whole studies": (_of_studies, None),
    "adapted": (_adapted,),
    "assays": (_of_assays, None),
    "panel of assays": (_of_assays, 20),
    "threshold": (_with_threshold,),
    "grades": (_grades,),
    "blocks": (_of_blocks,),
    "blocks of three classes": (_of_blocks, 3),
    "sparse precision": (lambda: _of_blocks(covariance="graphical_lasso"),),
    "blocks of counts": (_blocks_of_counts,),
}


@cache
def case(name):
    """The model, and new samples of which the last twelve are spoilt."""
    make, *arguments = CASES[name]
    model, X = make(*arguments)
    return model, _spoilt(X)


def installed(what, *names):
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    if os.environ.get("HDLSS_SKIP_NOTHING"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed, so the exports were not run in it")
