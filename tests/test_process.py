"""What every estimator owes the process around it: threads, forks, Ctrl-C, import."""

import _thread
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_info

from discovery import ESTIMATORS, answer, name, ready
from hdlss import BlockLDA, CorExClassifier, HDLSSClassifier
from hdlss.corex import CorEx
from hdlss.covariance import GraphicalLassoCV
from hdlss.datasets import make_block_gaussian

X, y = make_block_gaussian(40, 60, random_state=0)
X *= 1000
pytestmark = pytest.mark.filterwarnings("ignore:The best penalty")

STATE = """
import locale, logging, os, random, signal, sys, threading, warnings
import numpy, pandas, scipy.stats, sklearn.impute, sklearn.svm, threadpoolctl, tqdm

def state():
    return {
        "environment": dict(os.environ),
        "errors": numpy.geterr(),
        "printing": numpy.get_printoptions(),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist()),
        "subnormals": sys.float_info.min / 4 * 2 > 0,
        "BLAS": [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        "threads": threading.active_count(),
        "warnings": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "signals": signal.getsignal(signal.SIGINT),
        "scikit-learn": sklearn.get_config(),
        "locale": locale.setlocale(locale.LC_ALL),
        "extras": {"matplotlib", "jinja2", "anndata", "python_calamine", "rdata"} &
        set(sys.modules),
    }

before = state()
import hdlss, hdlss.cli
print([key for key, value in state().items() if value != before[key]])
"""


def fitted_answer(estimator):
    model = ready(estimator)
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=2)
    return answer(model.fit(X, y), X)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
def test_fits_in_parallel_threads(estimator):
    expected, limits = fitted_answer(estimator), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(fitted_answer, [estimator] * 3):
            assert_array_equal(found, expected)
    assert threadpool_info() == limits


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks safely.")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fits_after_a_fork():
    expected = list(map(fitted_answer, ESTIMATORS))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.map_async(fitted_answer, ESTIMATORS).get(timeout=300)
    for child, parent in zip(found, expected, strict=True):
        assert_array_equal(child, parent)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "model",
    [CorEx(50), CorExClassifier(), BlockLDA(), GraphicalLassoCV(), HDLSSClassifier()],
    ids=name,
)
def test_ctrl_c_stops_a_fit_and_leaves_nothing_behind(model, n_jobs):
    data = make_block_gaussian(200, 4000, random_state=0)
    model = clone(model).set_params(n_jobs=n_jobs)
    threads, limits = set(threading.enumerate()), threadpool_info()
    timer = threading.Timer(0.2, _thread.interrupt_main)

    def fit_until_interrupted():
        timer.start()
        while timer.is_alive():
            model.fit(*data)

    with pytest.raises(KeyboardInterrupt):
        fit_until_interrupted()
    timer.join()
    started = set(threading.enumerate()) - threads
    assert not [t for t in started if t.name.startswith("ThreadPoolExecutor")]
    assert threadpool_info() == limits
    assert_array_equal(answer(model.fit(X, y), X), answer(clone(model).fit(X, y), X))


def test_importing_changes_no_global_state():
    changed = subprocess.check_output([sys.executable, "-c", STATE], text=True)
    assert changed.strip() == "[]"
