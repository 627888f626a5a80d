import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate

from hdlss import BlockLDA
from hdlss.datasets import make_block_gaussian
from hdlss.evaluation._comparison import cross_validate_methods, usable_folds


def test_agrees_with_scikit_learn():
    X, y = make_block_gaussian(45, 40, separation=2.0, weights=[2, 1], random_state=0)
    folds = cross_validate_methods({"lda": BlockLDA()}, X, y)
    expected = cross_validate(
        BlockLDA(),
        X,
        y,
        cv=RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0),
        scoring=["balanced_accuracy", "neg_log_loss"],
    )
    assert_allclose(folds["balanced_accuracy"], expected["test_balanced_accuracy"])
    assert_allclose(folds["log_loss"], -expected["test_neg_log_loss"])


@pytest.mark.parametrize(
    ("smallest", "asked", "used"), [(9, 5, 5), (4, 5, 4), (4, 2, 2), (3, 2, 3)]
)
def test_folds_fit_the_smallest_class(smallest, asked, used):
    assert usable_folds(np.repeat(["a", "b"], [20, smallest]), asked) == used
