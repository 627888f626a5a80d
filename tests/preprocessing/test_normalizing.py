"""Recognising a kind of measurement, and each kind's normaliser."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import DataWarning
from hdlss.datasets import make_counts, make_intensities
from hdlss.preprocessing import SampleNormalizer
from hdlss.preprocessing.normalizing._recognition import recognise
from measurements import KINDS, make_spectra

rng = np.random.default_rng(0)
counts = make_counts(40, 600, depth=1e5, random_state=0)[0]
shares = counts / counts.sum(axis=1, keepdims=True)
peaks = make_intensities(40, 600, random_state=0)[0]
split_reads = rng.random(counts.shape) * (counts > 0) * (rng.random(600) < 0.6)
TABLES = {
    "counts": {
        "reads": counts,
        "sparse": make_counts(40, 600, depth=300, random_state=0)[0],
        "with fractions": counts + split_reads,
        "sorted by abundance": counts[:, counts.mean(axis=0).argsort()],
        "deep and even": rng.poisson(
            np.outer(rng.uniform(1, 4, 40), rng.gamma(9, 20, 300))
        ),
    },
    "proportions": {"shares": shares, "per cent": 100 * shares, "TPM": 1e6 * shares},
    "intensities": {
        "gaps": peaks,
        "zeros": np.nan_to_num(peaks),
        "rounded": np.rint(peaks),
        "tiny units": peaks * 1e-12,
    },
    "spectra": {"curves": make_spectra()[0], "centred": make_spectra()[0] - 3},
    None: {
        "log counts": np.log2(counts + 1),
        "log intensities": np.log2(peaks),
        "log ratios": rng.normal(size=(40, 300)),
        "genotypes": rng.binomial(2, rng.uniform(0.02, 0.5, 300), (40, 300)),
        "dosages": rng.beta(0.3, 1, (40, 300)) * 2,
        "flags": rng.random((40, 300)) < 0.05,
        "beta values": rng.beta(0.4, 0.4, (40, 300)),
        "mixed units": rng.lognormal(size=(40, 300)) * 10 ** rng.uniform(-4, 6, 300),
        "clinical units": rng.normal(10, 1, (40, 80)) * 10 ** rng.uniform(-1, 2, 80),
        "a handful": counts[:, :12],
    },
}


@pytest.mark.parametrize(("kind", "name"), [(k, n) for k in TABLES for n in TABLES[k]])
def test_auto_recognises_the_kind(kind, name):
    X = TABLES[kind][name]
    normalizer = SampleNormalizer().fit(X)
    assert normalizer.normalization_.kind == kind
    assert normalizer.normalization_.reason in str(normalizer.normalization_)
    if kind is None:
        assert_array_equal(normalizer.transform(X), X)


@pytest.mark.parametrize("kind", KINDS)
@given(factor=st.floats(0.2, 1e4), row=st.integers(0, 19))
@settings(max_examples=5, deadline=None, derandomize=True)
def test_a_samples_size_and_company_change_nothing(kind, factor, row):
    X = KINDS[kind]()[0]
    normalizer = SampleNormalizer(kind).fit(X[20:])
    alone = normalizer.transform(factor * X[[row]])
    assert_allclose(alone[0], normalizer.transform(X[:20])[row], atol=1e-8)


@pytest.mark.parametrize("make", [make_counts, make_intensities])
def test_the_planted_sizes_and_fold_changes_are_recovered(make):
    X, y, truth = make(200, 1000, return_truth=True, random_state=1)
    logs = SampleNormalizer().fit_transform(X)
    bright = np.argsort(-np.nan_to_num(X).mean(axis=0))[:200]
    sizes = np.nanmedian(np.log(X[:, bright]) - logs[:, bright], axis=1)
    assert (
        np.std(sizes - np.log(truth.sizes)) < 0.1 * np.std(np.log(truth.sizes)) + 0.05
    )
    changes = pd.DataFrame(logs).groupby(y).mean().diff().to_numpy()[1]
    assert_allclose(changes[bright], truth.log_fold_changes[bright], atol=0.3)


def test_spectra_match_detrending_and_scaling_by_polyfit():
    X = make_spectra()[0]
    at = np.arange(X.shape[1])
    curves = np.array([x - np.polynomial.Polynomial.fit(at, x, 4)(at) for x in X])
    found = SampleNormalizer().fit_transform(X)
    assert_allclose(found, curves / curves.std(axis=1, keepdims=True), atol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_a_part_of_a_sample_is_normalised_like_the_whole(kind):
    X = KINDS[kind]()[0]
    normalizer = SampleNormalizer().fit(X)
    whole, kept = normalizer.transform(X), np.arange(X.shape[1]) % 3 > 0
    error = normalizer.transform(np.where(kept, X, np.nan)) - whole
    assert np.nanmedian(np.abs(error[:, kept])) < 0.2 * np.nanmedian(
        np.nanstd(whole[:, ~np.isnan(X).any(axis=0)], axis=0)
    )


def test_gaps_are_low_only_where_they_mean_undetected():
    X, _, truth = make_intensities(
        100, 800, lost=0.02, return_truth=True, random_state=0
    )
    logs = SampleNormalizer().fit_transform(X)
    is_low = np.isnan(X) & ~np.isnan(logs)
    varies = (~np.isnan(X)).sum(axis=0) > 1
    assert is_low[truth.undetected & varies].mean() > 0.95
    assert (
        is_low[:, ~truth.undetected.any(axis=0)].sum()
        < 0.1 * np.isnan(X[:, ~truth.undetected.any(axis=0)]).sum()
    )
    assert (
        np.where(is_low, logs, -np.inf).max(axis=0)
        < np.where(np.isnan(X), np.inf, logs).min(axis=0)
    ).all()

    X = make_intensities(100, 800, undetected=0, lost=0.2, random_state=0)[0]
    assert_array_equal(np.isnan(SampleNormalizer().fit_transform(X)), np.isnan(X))


def test_samples_that_cannot_be_counts_are_named():
    table = pd.DataFrame(counts, [f"S{i}" for i in range(40)], dtype=float)
    negative, empty = table.copy(), table.copy()
    negative.iloc[3, 5], empty.iloc[7] = -1, 0
    with pytest.raises(ValueError, match=r"'S3'.*negative"):
        SampleNormalizer("counts").fit(negative)
    with pytest.raises(ValueError, match=r"'S7'.*no reads"):
        SampleNormalizer("counts").fit(empty)
    with pytest.warns(DataWarning, match=r"'S7'.*no reads"):
        found = SampleNormalizer().fit_transform(empty)
    assert_array_equal(np.isnan(found).all(axis=1), table.index == "S7")
    for logs in np.log2(table + 1), np.log2((table + 0.5) / 10):
        with pytest.raises(ValueError, match=r"40 sample.*'S0'.*log values"):
            SampleNormalizer().fit(table).transform(logs)


def test_shallow_samples_and_shares_are_not_taken_for_logs():
    normalizer = SampleNormalizer("counts").fit(counts)
    for X in rng.binomial(counts, 0.003), shares:
        assert np.isfinite(normalizer.transform(X)).all()


@pytest.mark.parametrize("decimals", [1, 2, 15])
def test_the_log2_of_sparse_counts_is_no_table_of_counts(decimals):
    X, _ = make_counts(40, 600, depth=3e3, random_state=0)
    assert recognise(np.log2(X + 1).round(decimals)).is_logged
    # Some reads are split between two genes, as Salmon does.
    assert recognise(X + 0.5 * (X > 0) * (np.arange(600) % 2)).kind == "counts"


@pytest.mark.parametrize("depth", [3e3, 3e5])
def test_a_few_small_fractions_leave_counts_as_counts(depth):
    X = make_counts(40, 600, depth=depth, random_state=0)[0].astype(float)
    with_share = np.column_stack([np.linspace(0.005, 0.045, 40), X])
    assert recognise(with_share).kind == "counts"
    X[0, 0] = 1.6
    assert recognise(X).kind == "counts"
