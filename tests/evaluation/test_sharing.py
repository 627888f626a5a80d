"""Block classifiers that share their blocks answer as each does alone."""

from pandas.testing import assert_frame_equal

from hdlss import BayesianBlockClassifier, BlockLDA, HDLSSClassifier, evaluate
from hdlss.covariance.blocks import _partition
from hdlss.datasets import make_block_gaussian


def test_shared_blocks_change_no_answer(monkeypatch):
    X, y = make_block_gaussian(45, 100, random_state=0)
    methods = {
        "linear": BlockLDA(),
        "stack": HDLSSClassifier(),
        "Bayesian": BayesianBlockClassifier(),
        "smaller": BlockLDA(max_block_size=3),
    }
    options = {"n_folds": 3, "n_repeats": 1, "signature_size": None, "verbose": False}
    learnt, effects = [], _partition._effects_of_learning
    monkeypatch.setattr(
        _partition, "_effects_of_learning", lambda *a: learnt.append(1) or effects(*a)
    )
    together = evaluate(X, y, methods, **options).summary
    assert len(learnt) == 3 + 2 + 2
    assert together.index.unique(0).tolist() == list(methods)
    for name, method in methods.items():
        alone = evaluate(X, y, {name: method}, **options).summary
        assert_frame_equal(together.loc[name], alone.loc[name])
