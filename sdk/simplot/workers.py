"""Threads that get pages ready while the model runs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import TypeVar

from loky import cpu_count

from simplot.futures import deferred

T = TypeVar("T")

_MOST_WORKERS = 8  # each holds a decoded image, and Pillow frees the GIL for only part of its work


@cache
def cores() -> int:
    """The physical ones that this process may use, within a container's quota and the affinity."""
    return int(cpu_count(only_physical_cores=True))


def worker_count() -> int:
    return min(cores(), _MOST_WORKERS)


class Workers:
    """Not a pool: the standard one queues without bound, and stops when the main thread ends."""

    def __init__(self) -> None:
        self._free = threading.Semaphore(worker_count())

    def start(self, submit: Callable[[], Future[T]], is_timed: bool = False) -> Future[T]:
        """Call `submit` on a thread of its own, once fewer than the limit are running.

        The caller waits for that, unless it has a clock to start.
        """
        result, work = deferred(submit)

        def run() -> None:
            if is_timed:
                self._free.acquire()
            try:
                work()
            finally:
                self._free.release()

        if not is_timed:
            self._free.acquire()
        threading.Thread(target=run, name="simplot-preprocess").start()
        return result
