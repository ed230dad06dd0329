"""Gives the charts of any input, and keeps the processes that look for them in documents."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from simplot.documents.found import Cutting
from simplot.documents.worker import OUT_OF_TIME
from simplot.errors import ClosedError, InputError, NotInstalledError, missing_extra
from simplot.images import formats
from simplot.images.sources import Document, Page
from simplot.settings import TIME_LIMIT
from simplot.table import Table

Found = Page | Table | InputError  # a table is a chart that came with its data

_NEEDS = {"pdf": "pypdfium2", "office": "openpyxl"}
_ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")


class Finder:
    """Any number of threads may use it, and each gets a process."""

    def __init__(self) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: set[subprocess.Popen[bytes]] = set()

    def charts(
        self, document: Document, seconds: float = TIME_LIMIT, only: int | None = None
    ) -> Iterator[Found]:
        """Of the whole document, or `only` of one page. Some may prove not to be charts."""
        source = document.source
        if not find_spec(_NEEDS[document.kind]):
            yield NotInstalledError(missing_extra("reading documents", "index"), source)
            return
        for found in self._replies((document.kind, document.data, only, seconds), seconds):
            if isinstance(found, Cutting):
                data, number, *place = found
                decode = partial(formats.open_image, data)
                yield Page(source, number, decode, data, None, *place, is_a_guess=True)  # type: ignore[arg-type,misc]
            elif isinstance(found, Table):
                yield replace(found, source=source)
            else:
                yield found.at(source, found.page)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            busy, idle = self._all - {*self._idle}, self._idle.copy()
        for process in busy:
            process.kill()  # its own thread ends it
        for process in idle:
            self._end(process)

    def _replies(self, request: tuple[object, ...], seconds: float) -> Iterator[Any]:
        process, is_free = self._take(), False
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            while (reply := pickle.load(process.stdout)) is not None:
                yield reply
            is_free = True
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            if self._closed:
                raise ClosedError from None
            if process.wait() == OUT_OF_TIME:
                yield InputError(
                    f"the document took over the limit of {seconds:g} s, plus 1 s a page"
                )
            else:
                yield InputError("the document crashed its reader, or needs too much memory")
        finally:
            with self._lock:
                if is_free := is_free and not self._closed:
                    self._idle.append(process)
            if not is_free:
                self._end(process)

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise ClosedError
            while self._idle:
                if (process := self._idle.pop()).poll() is None:
                    return process
            # It imports what this process does, and nothing from the folder that it is run in.
            paths = os.pathsep.join(filter(None, sys.path))
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "simplot.documents.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": paths},
            )
            self._all.add(process)
            return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            self._all.discard(process)
        with suppress(BrokenPipeError), process:
            process.kill()
