import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from joblib import cpu_count
from threadpoolctl import threadpool_info

from hdlss._utils.threads import count_threads, worker_threads


def blas_threads():
    return [p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"]


def test_n_jobs_follows_scikit_learn():
    counts = [count_threads(n_jobs) for n_jobs in (None, 3, -1, -10_000)]
    assert counts == [1, 3, cpu_count(), 1]
    with pytest.raises(ValueError, match="n_jobs"):
        count_threads(0)


def test_overlapping_fits_restore_blas_only_at_the_end():
    before = blas_threads()
    first, second = worker_threads(1), worker_threads(2)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert blas_threads() == [1] * len(before)
    second.__exit__(None, None, None)
    assert blas_threads() == before


def test_blas_is_restored_by_another_thread_than_the_one_that_limited_it():
    before = blas_threads()
    first, second = worker_threads(1), worker_threads(1)
    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(first.__enter__).result()
        second.__enter__()
        elsewhere.submit(first.__exit__, None, None, None).result()
        assert blas_threads() == [1] * len(before)
        second.__exit__(None, None, None)
        assert blas_threads() == before


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pthread_kill.")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_does_not_wait_for_a_task_that_runs_aside(n_jobs):
    release, finished = threading.Event(), threading.Event()

    def long_step(_):
        time.sleep(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(20)
        finished.set()

    with pytest.raises(KeyboardInterrupt), worker_threads(n_jobs) as workers:
        list(workers.map(partial(workers.run_aside, long_step), [0]))
    assert workers.stopping.is_set()
    assert not finished.is_set()
    release.set()
