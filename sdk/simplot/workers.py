"""Threads that get pages ready while the model runs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from simplot.futures import then

T = TypeVar("T")

_MOST_WORKERS = 8  # each holds a decoded image, and Pillow frees the GIL for only part of its work


@cache
def cores() -> int:
    """The physical ones that this process may use, within a container's quota and the affinity."""
    from loky import cpu_count

    return int(cpu_count(only_physical_cores=True))


class Workers:
    def __init__(self) -> None:
        count = min(cores(), _MOST_WORKERS)
        self._threads = ThreadPoolExecutor(count, "simplot-preprocess")
        self._room = threading.Semaphore(2 * count)

    def start(self, submit: Callable[[], Future[T]]) -> Future[T]:
        """Waits while all are busy, since a page in the queue holds its whole file."""
        self._room.acquire()
        submitted = self._threads.submit(submit)
        submitted.add_done_callback(lambda _: self._room.release())
        return then(submitted, Future.result)
