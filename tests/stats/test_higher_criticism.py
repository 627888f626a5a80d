import numpy as np

from hdlss.stats._higher_criticism import higher_criticism_threshold


def test_threshold_is_the_last_planted_pvalue():
    planted = np.arange(1, 21) * 1e-6
    pvalues = np.concatenate([np.linspace(0.03, 1, 980), planted])
    assert higher_criticism_threshold(pvalues) == planted[-1]


def test_at_most_a_tenth_is_kept():
    pvalues = np.linspace(1e-9, 1e-6, 200)
    assert (pvalues <= higher_criticism_threshold(pvalues)).sum() == 20


def test_few_pvalues_keep_the_smallest():
    assert higher_criticism_threshold(np.array([0.9, 0.4, 0.6])) == 0.4
