"""Keeps the engine fed from a lazy stream of images, and hands the results back in order."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from simplot.errors import ExtractionError, ExtractionTimeoutError, InputError
from simplot.futures import settle
from simplot.images.sources import ImageInput, pages
from simplot.names import Names
from simplot.runtime import Runtime
from simplot.table import Table

_OVERTAKING = 8  # windows of finished tables that may wait behind a long one


class _Interrupted(Exception):  # noqa: N818
    """Carries an error of the caller's iterable, or of loading the model, which ends a batch."""


class Pending(NamedTuple):
    table: Future[Table]
    source: str | None
    page: int | None

    def result(self, timeout: float | None, waited: float = 0) -> Table:
        try:
            return self.table.result(_remaining(timeout, waited))
        except TimeoutError:
            reason = f"no table within {timeout:g} s"
            raise ExtractionTimeoutError(reason, self.source, self.page) from None
        except (InputError, ExtractionError) as error:
            error.at(self.source, self.page)
            raise
        finally:
            self.table.cancel()  # frees the slot after a timeout or Ctrl-C


class Batch:
    def __init__(self, runtime: Runtime, names: Names, timeout: float | None, raises: bool) -> None:
        self._runtime, self._timeout, self._raises = runtime, timeout, raises
        self._names = names
        self._due: deque[Pending] = deque()
        self._unfinished = 0
        self._cancelled = False
        self._changed = threading.Condition()
        self._waited = 0.0  # for the first that is due

    def read(
        self, images: Iterable[ImageInput]
    ) -> Generator[Table | InputError | ExtractionError, None, None]:
        try:
            for pending in self._submit_each(images):
                self._add(pending)
                while self._due and not self._wait_for_room():
                    yield self._take()
            while self._due:
                yield self._take()
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Any thread may call this."""
        self._cancelled = True
        for pending in self._due.copy():
            pending.table.cancel()

    def _submit_each(self, images: Iterable[ImageInput]) -> Iterator[Pending]:
        try:
            for index, image in enumerate(images):
                for page in pages(image):
                    name = page.source or f"images[{index}]"
                    if isinstance(page, InputError):
                        yield Pending(settle(Future(), page), name, page.page)
                    else:
                        yield Pending(
                            self._runtime.submit_to_worker(
                                page, self._names, self._timeout is not None
                            ),
                            name,
                            page.number,
                        )
        except Exception as error:  # raised in its turn, after the tables that came before it
            yield Pending(settle(Future(), _Interrupted(error)), None, None)

    def _add(self, pending: Pending) -> None:
        self._due.append(pending)
        if self._cancelled:
            pending.table.cancel()
        self._count(1)
        pending.table.add_done_callback(lambda _: self._count(-1))

    def _count(self, change: int) -> None:
        with self._changed:
            self._unfinished += change
            self._changed.notify()

    def _wait_for_room(self) -> bool:
        """True to submit another page, and False to hand out the first."""
        window, first, started = self._runtime.window, self._due[0].table, time.monotonic()
        if len(self._due) >= _OVERTAKING * window:
            return False
        with self._changed:
            in_time = self._changed.wait_for(
                lambda: first.done() or self._unfinished < window,
                _remaining(self._timeout, self._waited),
            )
        self._waited += time.monotonic() - started
        return in_time and not first.done()

    def _take(self) -> Table | InputError | ExtractionError:
        waited, self._waited = self._waited, 0
        try:
            return self._due[0].result(self._timeout, waited)
        except (InputError, ExtractionError) as error:
            if self._raises:
                raise
            return error
        except _Interrupted as interrupted:
            raise interrupted.args[0] from interrupted.args[0].__cause__
        finally:
            self._due.popleft()


def _remaining(timeout: float | None, waited: float) -> float | None:
    return timeout and min(max(timeout - waited, 0), threading.TIMEOUT_MAX)
