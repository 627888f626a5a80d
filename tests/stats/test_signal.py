import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hdlss.stats import higher_criticism, signal_test

QUICK = {"n_permutations": 99, "random_state": 0}


def correlated(n, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 3)) @ rng.normal(size=(3, 200)) + rng.normal(
        size=(n, 200)
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_statistic_is_the_criticism_of_f_tests_on_normal_scores(n_classes):
    X, y = correlated(40, 0), np.arange(40) % n_classes
    scores = stats.norm.ppf(stats.rankdata(X, axis=0) / 41)
    pvalues = stats.f_oneway(*(scores[y == c] for c in range(n_classes))).pvalue
    expected = higher_criticism(pvalues, purpose="detection", n_resamples=0).statistic
    assert signal_test(X, y, **QUICK).statistic == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("blocks", [None, np.arange(200) // 7, [range(40), [50, 51]]])
def test_it_holds_its_level_on_correlated_replicates(blocks):
    groups = np.arange(48) // 3
    pvalues = []
    for seed in range(60):
        X = correlated(16, seed)[groups] + 0.1 * correlated(48, seed + 100)
        X[0, :9] = np.nan
        pvalues.append(
            signal_test(X, groups % 2, groups=groups, blocks=blocks, **QUICK).pvalue
        )
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01
    assert np.mean(np.array(pvalues) <= 0.05) < 0.12


def test_blocks_find_a_contrast_that_single_features_hide():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 100)).repeat(2, axis=1) + 0.1 * rng.normal(size=(60, 200))
    X[:, 0] += 0.3 * y
    assert signal_test(X, y, **QUICK).pvalue > 0.05
    assert signal_test(X, y, blocks=np.arange(200) // 2, **QUICK).pvalue == 0.01


def test_bad_input_is_named():
    X, y = correlated(10, 0), np.arange(10) % 2
    for arguments, options, message in [
        ((X, 0 * y), {}, "1 class"),
        ((0 * X, y), {}, "constant"),
        ((X, y), {"blocks": [[200]]}, "blocks must"),
        ((X, y), {"groups": y}, "confounded"),
        ((X, y[:5]), {}, "10 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            signal_test(*arguments, **options)


def test_a_series_of_blocks_goes_by_the_features_names():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X = pd.DataFrame(rng.standard_normal((30, 60))).add_prefix("g")
    blocks = pd.Series(np.arange(60) // 3, X.columns)
    in_order, shuffled = (
        signal_test(X, y, blocks=given).statistic
        for given in (blocks.to_numpy(), blocks.sample(frac=1, random_state=0))
    )
    assert shuffled == in_order
