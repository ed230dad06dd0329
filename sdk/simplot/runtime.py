"""What a client holds in one process: the loaded model or the connection, and its threads."""

import os
import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from simplot.errors import ClosedError, InputError
from simplot.forking import lock_that_delays_forks
from simplot.futures import settle, then
from simplot.images.sources import Page
from simplot.pipeline import Pipeline
from simplot.settings import Settings
from simplot.table import Table
from simplot.workers import Workers

if TYPE_CHECKING:
    from simplot.remote.pipeline import RemotePipeline

_LOADING = lock_that_delays_forks()  # a child would wait for ever on half-imported modules


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._pipeline: Pipeline | RemotePipeline | None = None
        self._workers = Workers()
        self._closed = False

    @property
    def window(self) -> int:
        """Pages to keep in flight: one for each slot, and one ready to follow each."""
        return 2 * self._pipeline.slots if self._pipeline else 1

    def load(self) -> "Pipeline | RemotePipeline":
        with self._lock:
            if self._closed:
                raise ClosedError
            if self._pipeline is None:
                with _LOADING:
                    self._pipeline = _open(self._settings)
            return self._pipeline

    def submit(self, page: Page) -> Future[Table]:
        """Decode and prepare the page on this thread."""
        try:
            if self._pipeline is None:  # a bad page never loads the model
                page.load()
            table = self.load().submit(page)
        except InputError as error:
            return settle(Future(), error)
        source, number = page.source, page.number
        return then(table, lambda done: replace(done.result(), source=source, page=number))

    def submit_to_worker(self, page: Page) -> Future[Table]:
        if self._pipeline is None:  # a download belongs on a thread that Ctrl-C can stop
            return self.submit(page)
        return self._workers.start(partial(self.submit, page))

    def close(self) -> None:
        if os.getpid() != self._process:  # a fork copied this object, but none of its threads
            return
        with self._lock:
            self._closed = True
            pipeline, self._pipeline = self._pipeline, None
        if pipeline:
            pipeline.close()


def _open(settings: Settings) -> "Pipeline | RemotePipeline":
    if settings.url is None:
        return Pipeline(settings)
    from simplot.remote.pipeline import RemotePipeline

    return RemotePipeline(settings)
