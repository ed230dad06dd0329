"""Keeps the engine fed from a lazy stream of images, and hands the results back in order."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from simplot.documents.finder import Found
from simplot.errors import ExtractionError, ExtractionTimeoutError, InputError, NotAChartError
from simplot.futures import settle
from simplot.hints.fitting import fitted
from simplot.images.sources import Document, ImageInput, Page, contents, is_folder
from simplot.names import Names
from simplot.runtime import Runtime
from simplot.settings import TIME_LIMIT
from simplot.table import Table

_OVERTAKING = 8  # windows of finished tables that may wait behind a long one


class _Interrupted(Exception):  # noqa: N818
    """Carries an error of the caller's iterable, or of loading the model, which ends a batch."""


class _NoChartsError(Exception):
    """Follows a document's charts, and is an error only if none of them was one."""


class Pending(NamedTuple):
    table: Future[Table]
    source: str | None
    page: int | None
    is_a_guess: bool = False
    input: int | None = None  # the place of its file among the inputs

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
        self._last_input: int | None = None

    def read(
        self, images: Iterable[ImageInput | Document]
    ) -> Generator[Table | InputError | ExtractionError, None, None]:
        try:
            for pending in self._submit_each(images):
                if pending:
                    self._add(pending)
                while self._due and not self._wait_for_room():
                    yield from self._take()
            while self._due:
                yield from self._take()
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Any thread may call this."""
        self._cancelled = True
        for pending in self._due.copy():
            pending.table.cancel()

    def _submit_each(self, images: Iterable[ImageInput | Document]) -> Iterator[Pending | None]:
        """None after each page, so that what is ready need not wait for a document's end."""
        try:
            for index, image in enumerate(images):
                for found in [image] if isinstance(image, Document) else contents(image):
                    name = found.source or f"images[{index}]"
                    for charts in self._runtime.finder.pages(found, self._timeout or TIME_LIMIT):
                        if self._cancelled:
                            return
                        yield from (self._submit(c, name)._replace(input=index) for c in charts)
                        yield None
                    # Most of a folder's documents have no chart, and that is no error.
                    if isinstance(found, Document) and not is_folder(image):
                        yield Pending(settle(Future(), _NoChartsError()), name, None, input=index)
        except Exception as error:  # raised in its turn, after the tables that came before it
            yield Pending(settle(Future(), _Interrupted(error)), None, None)

    def _submit(self, found: Found, name: str | None) -> Pending:
        if not isinstance(found, Page):
            outcome = fitted(found, self._names) if isinstance(found, Table) else found
            return Pending(settle(Future(), outcome), name, found.page)
        table = self._runtime.submit_to_worker(found, self._names, self._timeout is not None)
        return Pending(table, name, found.number, found.is_a_guess)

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

    def _take(self) -> list[Table | InputError | ExtractionError]:
        first = self._due[0]
        outcome = self._outcome(first)
        if outcome is None or (first.is_a_guess and isinstance(outcome, NotAChartError)):
            return []
        self._last_input = first.input
        if self._raises and isinstance(outcome, Exception):
            raise outcome
        return [outcome]

    def _outcome(self, first: Pending) -> Table | InputError | ExtractionError | None:
        waited, self._waited = self._waited, 0
        try:
            return first.result(self._timeout, waited)
        except (InputError, ExtractionError) as error:
            return error
        except _NoChartsError:
            none = NotAChartError("no chart was found in the document", first.source)
            return None if self._last_input == first.input else none
        except _Interrupted as interrupted:
            raise interrupted.args[0] from interrupted.args[0].__cause__
        finally:
            self._due.popleft()


def _remaining(timeout: float | None, waited: float) -> float | None:
    return timeout and min(max(timeout - waited, 0), threading.TIMEOUT_MAX)


def only_chart(runtime: Runtime, document: Document, names: Names, timeout: float | None) -> Table:
    with closing(Batch(runtime, names, timeout, raises=False).read([document])) as results:
        first, *others = islice(results, 2)
    for outcome in first, *others:
        if isinstance(outcome, InputError):
            raise outcome.at(document.source, outcome.page)
    if others:
        raise InputError("the document has several charts; use extract_many", document.source)
    if not isinstance(first, Table):
        raise first.at(document.source, first.page)
    return first
