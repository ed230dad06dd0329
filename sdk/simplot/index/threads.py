"""Runs the stages on this machine: threads find charts while the readers read earlier ones."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from queue import SimpleQueue

from simplot.documents.finder import Finder
from simplot.futures import settle
from simplot.images.sources import Page
from simplot.index.ledger import Ledger
from simplot.index.listing import File
from simplot.index.stages import Ending, Step, reading_of, sightings
from simplot.names import NO_NAMES
from simplot.runtime import Runtime
from simplot.table import Table
from simplot.workers import cores

_AHEAD = 2  # charts that each finder may have waiting for the readers


def run(files: Iterator[File], ledger: Ledger, runtime: Runtime, seconds: float) -> None:
    with closing(_Run(ledger, runtime, seconds)) as work:
        work.through(files)


class _Run:
    """Only the calling thread touches the ledger, so it is also the one that Ctrl-C stops."""

    def __init__(self, ledger: Ledger, runtime: Runtime, seconds: float) -> None:
        self._ledger, self._runtime, self._seconds = ledger, runtime, seconds
        self._finder, self._finders = Finder(), cores() + 1  # one is usually waiting for its file
        self._events: SimpleQueue[Step | Future[Table] | BaseException] = SimpleQueue()
        self._room, self._closed = threading.Semaphore(_AHEAD * self._finders), False
        self._finding = 0
        self._waiting: deque[tuple[bytes, Page]] = deque()
        self._reading: dict[Future[Table], bytes] = {}

    def through(self, files: Iterator[File]) -> None:
        while True:
            while self._finding < self._finders and (file := next(files, None)):
                self._finding += 1
                threading.Thread(
                    target=self._find, args=[file], name="simplot-find", daemon=True
                ).start()
            if self._waiting and len(self._reading) < self._runtime.window and self._events.empty():
                self._submit(*self._waiting.popleft())
            elif self._finding or self._reading:
                self._handle(self._events.get())
            else:
                return

    def close(self) -> None:
        self._closed = True
        self._room.release(self._finders)
        self._finder.close()
        for table in self._reading:
            table.cancel()

    def _find(self, file: File) -> None:
        try:
            for step in sightings(self._finder, file, self._seconds):
                if not isinstance(step, Ending):
                    self._room.acquire()
                if self._closed:
                    return
                self._events.put(step)
        except BaseException as error:
            self._events.put(error)

    def _submit(self, digest: bytes, page: Page) -> None:
        table = self._runtime.submit_to_worker(page, NO_NAMES)
        self._room.release()
        self._reading[table] = digest
        table.add_done_callback(self._events.put)

    def _handle(self, event: Step | Future[Table] | BaseException) -> None:
        if isinstance(event, BaseException):
            raise event
        if isinstance(event, Future):
            return self._ledger.read(reading_of(self._reading.pop(event), event))
        if isinstance(event, Ending):
            self._finding -= 1
            return self._ledger.ended(event)
        sighting, chart = event
        is_new = self._ledger.sighted(sighting)
        if is_new and isinstance(chart, Page):
            return self._waiting.append((sighting.digest, chart))
        if is_new and isinstance(chart, Table):
            self._ledger.read(reading_of(sighting.digest, settle(Future(), chart)))
        self._room.release()
