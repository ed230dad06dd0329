"""The class that users call."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, cast, overload

from PIL import ImageSequence

from simplot.backends.plans import Plan
from simplot.backends.selection import prepare_model
from simplot.errors import (
    ClosedError,
    ExtractionError,
    ExtractionTimeoutError,
    InputError,
    SimplotError,
    UsageError,
)
from simplot.exporting import export
from simplot.futures import settle
from simplot.images.sources import ImageInput, Page, is_folder, is_single_input, pages
from simplot.runtime import Runtime
from simplot.settings import (
    DEFAULT_MODEL,
    Settings,
    cache_dir_or_default,
    offline_or_default,
    user_path,
)
from simplot.table import Table

Images = ImageInput | Iterable[ImageInput]


class Simplot:
    """Reads charts. Share one client between threads; it also survives a fork or a pickle.

    The model is fetched and loaded on first use. docs/api.md describes each option.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        reader: str = "auto",
        exact: bool = False,
        device: str = "auto",
        backend: str = "auto",
        precision: str = "auto",
        max_patches: int | None = None,
        max_tokens: int = 4096,
        threads: int | None = None,
        slots: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        offline: bool | None = None,
        progress: bool = True,
    ) -> None:
        self.settings = Settings(
            model=model,
            reader=reader,
            exact=exact,
            device=device,
            backend=backend,
            precision=precision,
            max_patches=max_patches,
            max_tokens=max_tokens,
            threads=threads,
            slots=slots,
            cache_dir=cache_dir_or_default(cache_dir),
            offline=offline_or_default(offline),
            progress=progress,
        )
        self._runtimes: dict[int, Runtime] = {}  # by process, because threads do not cross a fork
        self._closed = False

    def extract(self, image: ImageInput, *, timeout: float | None = None) -> Table:
        """Read the chart in a path, bytes, a binary file, a PIL image or an array.

        `timeout` is in seconds, and does not count fetching or loading the model.
        """
        _check_timeout(timeout)
        runtime = self._runtime()
        page = _only_page(image)
        return _wait(_Pending(runtime.submit(page), page.source, page.number), timeout)

    @overload
    def extract_many(
        self, images: Images, *, on_error: Literal["raise"] = ..., timeout: float | None = ...
    ) -> Generator[Table, None, None]: ...

    @overload
    def extract_many(
        self, images: Images, *, on_error: Literal["return"], timeout: float | None = ...
    ) -> Generator[Table | SimplotError, None, None]: ...

    def extract_many(
        self, images: Images, *, on_error: str = "raise", timeout: float | None = None
    ) -> Generator[Table | SimplotError, None, None]:
        """Yield a table for each page of each image or folder, in order, reading a few ahead.

        With `on_error="return"`, a page that fails yields its error, and the rest go on.
        `timeout` is the longest wait for any one result.
        """
        _check_timeout(timeout)
        if on_error not in ("raise", "return"):
            raise UsageError(f'on_error must be "raise" or "return", not {on_error!r}')
        if is_single_input(images):
            images = [cast(ImageInput, images)]
        elif isinstance(images, ImageSequence.Iterator):  # it yields one image, moved each time
            images = [images.im]
        elif not isinstance(images, Iterable):
            raise UsageError(f"expected images or an iterable of them, not {type(images).__name__}")
        return self._extract_many(cast(Iterable[ImageInput], images), on_error, timeout)

    def fetch(self) -> Path:
        """Download and build the model without loading it. Gives its folder in the cache."""
        return prepare_model(self.settings).folder

    def export(
        self, folder: str | os.PathLike[str], *, target: str = "cpu", onnx_only: bool = False
    ) -> Path:
        """Write the model for one runtime to a new or empty folder, for `Simplot(folder)`."""
        path = user_path(folder, "folder")
        export(self.settings, path, target, onnx_only)
        return path

    @property
    def plan(self) -> Plan:
        """The backend, device and precision that were chosen. Loads the model."""
        return self._runtime().load().plan

    def load(self) -> Self:
        """Get the model ready now, so that the first chart does not wait for it."""
        self._runtime().load()
        return self

    def close(self) -> None:
        """Free the model. Calls that are still waiting raise `ClosedError`."""
        self._closed = True
        for runtime in list(self._runtimes.values()):
            runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_runtimes": {}}

    def _runtime(self) -> Runtime:
        if self._closed:
            raise ClosedError
        process = os.getpid()
        if process not in self._runtimes:
            runtime = self._runtimes.setdefault(process, Runtime(self.settings))
            weakref.finalize(self, runtime.close)  # also runs at exit
        return self._runtimes[process]

    def _extract_many(
        self, images: Iterable[ImageInput], on_error: str, timeout: float | None
    ) -> Generator[Table | SimplotError, None, None]:
        with closing(_in_flight(self._runtime(), images)) as ready:
            for pending in ready:
                try:
                    result: Table | SimplotError = _wait(pending, timeout)
                except (InputError, ExtractionError) as error:
                    if on_error == "raise":
                        raise
                    result = error
                yield result


class _Pending(NamedTuple):
    table: Future[Table]
    source: str | None
    page: int | None


def _in_flight(runtime: Runtime, images: Iterable[ImageInput]) -> Generator[_Pending, None, None]:
    """Submit pages ahead of the one handed out, and cancel those that are never asked for."""
    window: deque[_Pending] = deque()
    try:
        try:
            for pending in _submit_each(runtime, images):
                window.append(pending)
                while window and (len(window) >= runtime.window or window[0].table.done()):
                    yield window.popleft()
        except Exception:  # the caller's iterable failed: what came before it is still due
            while window:
                yield window.popleft()
            raise
        while window:
            yield window.popleft()
    finally:
        for pending in window:
            pending.table.cancel()


def _submit_each(runtime: Runtime, images: Iterable[ImageInput]) -> Iterator[_Pending]:
    for index, image in enumerate(images):
        for page in pages(image):
            name = page.source or f"images[{index}]"
            if isinstance(page, InputError):
                yield _Pending(settle(Future(), page), name, page.page)
            else:
                yield _Pending(runtime.submit_to_worker(page), name, page.number)


def _wait(pending: _Pending, timeout: float | None) -> Table:
    try:
        return pending.table.result(timeout and min(timeout, threading.TIMEOUT_MAX))
    except TimeoutError:
        reason = f"no table within {timeout:g} s"
        raise ExtractionTimeoutError(reason, pending.source, pending.page) from None
    except (InputError, ExtractionError) as error:
        error.at(pending.source, pending.page)
        raise
    finally:
        pending.table.cancel()  # frees the slot after a timeout or Ctrl-C


def _only_page(image: ImageInput) -> Page:
    if is_folder(image):
        raise InputError("this is a folder; use extract_many", str(image))
    if isinstance(image, list | tuple):
        raise InputError("extract takes one image; use extract_many")
    found = pages(image)
    page = next(found)
    if isinstance(page, InputError):
        raise page
    if page.number is not None:
        raise InputError("the file has several pages; use extract_many", page.source)
    return page


def _check_timeout(timeout: object) -> None:
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise UsageError(f"timeout must be a positive number of seconds, not {timeout!r}")
