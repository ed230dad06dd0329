"""What a client holds in one process: its readers or its connection, and its threads."""

import os
import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from simplot.backends.plans import Plan
from simplot.errors import ClosedError, ExtractionError, InputError
from simplot.futures import settle, then
from simplot.images.backdrops import Backdrop
from simplot.images.sources import Page
from simplot.readers import LOADING, Readers
from simplot.settings import Settings
from simplot.table import Table
from simplot.workers import Workers

if TYPE_CHECKING:
    from simplot.remote.pipeline import RemotePipeline


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._readers: Readers | RemotePipeline | None = None
        self._workers = Workers()
        self._has_read = self._closed = False

    @property
    def plan(self) -> Plan:
        return self._open().plan

    @property
    def window(self) -> int:
        """Pages to keep in flight: one for each slot, and one ready to follow each."""
        return 2 * self._readers.slots if self._readers and self._has_read else 1

    def submit(self, page: Page) -> Future[Table]:
        """Decode, measure and prepare the page on this thread."""
        try:
            backdrop = Backdrop.of(page)
            table = self._open().submit(page)
        except (InputError, ExtractionError) as error:
            return settle(Future(), error)
        self._has_read = True
        origin = {"source": page.source, "page": page.number, "backdrop": backdrop}
        return then(table, lambda done: replace(done.result(), **origin))  # type: ignore[arg-type]

    def submit_to_worker(self, page: Page, timed: bool = False) -> Future[Table]:
        """A download belongs on a thread that Ctrl-C can stop, so workers get loaded readers.

        The first page is read here unless it is `timed`: it may be the only one, and need no model.
        """
        if not self._has_read and not (timed and self._settings.measures):
            return self.submit(page)
        if isinstance(readers := self._open(), Readers):
            _ = readers.plan
            self._has_read = True
        return self._workers.start(partial(self.submit, page))

    def close(self) -> None:
        if os.getpid() != self._process:  # a fork copied this object, but none of its threads
            return
        with self._lock:
            self._closed = True
            readers, self._readers = self._readers, None
        if readers:
            readers.close()

    def _open(self) -> "Readers | RemotePipeline":
        with self._lock:
            if self._closed:
                raise ClosedError
            if self._readers is None and self._settings.url is None:
                self._readers = Readers(self._settings)
            elif self._readers is None:
                with LOADING:
                    from simplot.remote.pipeline import RemotePipeline

                    self._readers = RemotePipeline(self._settings)
            return self._readers
