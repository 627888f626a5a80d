"""Threads for the kernels.

A pool lives for one call, because a module-level pool hangs after a fork. BLAS keeps
to one thread meanwhile, so that results do not depend on ``n_jobs``.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Maps a function over items, in order, on ``count`` threads.

    ``stopping`` is set when the caller leaves, as on Ctrl-C. Long tasks watch it.
    """

    def __init__(self, count: int = 1, pool: ThreadPoolExecutor | None = None) -> None:
        self.count = count
        self.stopping = threading.Event()
        self._pool = pool

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """In another process, the work is done without threads."""
        return Workers, ()

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        if self._pool is None:
            return map(function, items)
        return self._pool.map(function, items)

    def run_aside(self, function: Callable[[Item], Result], item: Item) -> Result:
        """For a task with compiled steps so long that Ctrl-C should not wait for one.

        If abandoned, it runs on until it next looks at ``stopping``.
        """
        aside = ThreadPoolExecutor(1)
        try:
            task = aside.submit(function, item)
            while not wait([task], timeout=0.1).done:
                if self.stopping.is_set():
                    raise CancelledError
        except KeyboardInterrupt:
            self.stopping.set()
            raise
        finally:
            aside.shutdown(wait=False)
        return task.result()


# For work that is too small to share out, or is already on a thread of its own.
SERIAL = Workers()


def count_threads(n_jobs: int | None) -> int:
    """The threads that ``n_jobs`` asks for: None is one, and -1 is every core."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(cpu_count() + 1 + int(n_jobs), 1)


@contextmanager
def worker_threads(n_jobs: int | None) -> Iterator[Workers]:
    count = count_threads(n_jobs)
    with _BLAS_LIMIT:
        pool = ThreadPoolExecutor(count) if count > 1 else None
        workers = Workers(count, pool)
        try:
            yield workers
        finally:
            workers.stopping.set()
            if pool is not None:
                pool.shutdown(cancel_futures=True)


def split_range(size: int, step: int) -> list[slice]:
    """Chunks that depend on the data alone, so that ordered sums are reproducible."""
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


@cache
def _controller() -> ThreadpoolController:
    # Finding the loaded libraries takes milliseconds, too long for every predict.
    return ThreadpoolController()


class _SharedBlasLimit:
    """The limit is process-wide, so only the last of concurrent fits may lift it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._limit = _controller().limit(limits=1, user_api="blas")
                self._give_up_control()
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()
                self._give_up_control()

    @staticmethod
    def _give_up_control() -> None:
        # Once a thread has set a limit, threadpoolctl 3.8 ignores all others until
        # that thread leaves a `with` block. Ours may be lifted by another thread.
        with _controller().limit():
            pass


_BLAS_LIMIT = _SharedBlasLimit()
