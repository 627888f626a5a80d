"""What every estimator owes scikit-learn, and the docstrings' examples."""

import doctest
import pkgutil
from importlib import resources

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import hdlss
from discovery import ESTIMATORS, PUBLIC

EXAMPLES = [
    example
    for name, public in PUBLIC.items()
    for example in doctest.DocTestFinder().find(public, name, globs={})
    if example.examples
]


def test_discovery_finds_the_main_classifiers():
    main = {"CorExClassifier", "BlockLDA", "BayesianBlockClassifier"}
    assert main <= {type(estimator).__name__ for estimator in ESTIMATORS}
    assert main <= {example.name for example in EXAMPLES}


@pytest.mark.filterwarnings("ignore:The best penalty")  # the checks' data are noise
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_docstring_example(example):
    assert doctest.DocTestRunner().run(example).failed == 0


def test_type_information_is_installed():
    package = resources.files("hdlss")
    assert (package / "py.typed").is_file()
    for kernel in pkgutil.iter_modules(hdlss._ext.__path__):
        assert (package / "_ext" / f"{kernel.name}.pyi").is_file()
