"""The class that users call."""

import os
import weakref
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast, overload

from PIL import ImageSequence

from simplot.backends.plans import Plan
from simplot.backends.selection import prepare_model
from simplot.batch import Batch, Pending
from simplot.errors import (
    ClosedError,
    InputError,
    SimplotError,
    UsageError,
)
from simplot.exporting import export, export_repository
from simplot.images.sources import ImageInput, Page, is_folder, is_single_input, pages
from simplot.runtime import Runtime
from simplot.settings import (
    DEFAULT_MODEL,
    Settings,
    check_timeout,
    user_path,
)
from simplot.table import Table

T = TypeVar("T")
Images = ImageInput | Iterable[ImageInput]


class Simplot:
    """Reads charts. Share one client between threads; it also survives a fork or a pickle.

    The model is loaded, or the server reached, on first use. docs/api.md describes each option.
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
        max_tokens: int | None = None,
        threads: int | None = None,
        slots: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        offline: bool | None = None,
        progress: bool = True,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        retry_for: float | None = None,
    ) -> None:
        self.settings = Settings.of(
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
            cache_dir=cache_dir,
            offline=offline,
            progress=progress,
            url=url,
            headers=headers or None,
            ca_file=ca_file and str(user_path(ca_file, "ca_file")),
            retry_for=retry_for,
        )
        self._runtimes: dict[int, Runtime] = {}  # by process, because threads do not cross a fork
        self._closed = False

    def extract(self, image: ImageInput, *, timeout: float | None = None) -> Table:
        """Read the chart in a path, bytes, a binary file, a PIL image or an array.

        `timeout` is in seconds, and does not count fetching or loading the model.
        """
        check_timeout(timeout)
        return self._start(image, timeout).result(timeout)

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
        return self._batch(images, on_error, timeout)[1]

    def fetch(self) -> Path:
        """Download and build the model without loading it. Gives its folder in the cache."""
        return prepare_model(self.settings.local("fetch")).folder

    def export(
        self,
        folder: str | os.PathLike[str],
        *,
        target: str = "cpu",
        onnx_only: bool = False,
        triton: bool = False,
    ) -> Path:
        """Write the model for one runtime to a new or empty folder, for `Simplot(folder)`.

        With `triton`, the folder is a model repository for Triton.
        """
        path = user_path(folder, "folder")
        (export_repository if triton else export)(
            self.settings.local("export"), path, target, onnx_only
        )
        return path

    @property
    def plan(self) -> Plan:
        """The backend, device and precision that were chosen. Loads the model."""
        return self._runtime().plan

    def load(self) -> Self:
        """Get the model ready now, so that the first chart does not wait for it."""
        _ = self.plan  # which a server must be asked for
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

    def _start(self, image: ImageInput, timeout: float | None) -> Pending:
        runtime, page = self._runtime(), _only_page(image)
        table = runtime.submit_to_worker(page, timed=True) if timeout else runtime.submit(page)
        return Pending(table, page.source, page.number)

    def _batch(
        self, images: Images, on_error: str, timeout: float | None
    ) -> tuple[Batch, Generator[Table | SimplotError, None, None]]:
        check_timeout(timeout)
        if on_error not in ("raise", "return"):
            raise UsageError(f'on_error must be "raise" or "return", not {on_error!r}')
        if is_single_input(images):
            images = [cast(ImageInput, images)]
        elif isinstance(images, ImageSequence.Iterator):  # it yields one image, moved each time
            images = [images.im]
        elif not isinstance(images, Iterable):
            raise UsageError(f"expected images or an iterable of them, not {type(images).__name__}")
        batch = Batch(self._runtime(), timeout, raises=on_error == "raise")
        return batch, _holding(self, batch.read(cast(Iterable[ImageInput], images)))

    def _runtime(self) -> Runtime:
        if self._closed:
            raise ClosedError
        process = os.getpid()
        if process not in self._runtimes:
            runtime = self._runtimes.setdefault(process, Runtime(self.settings))
            weakref.finalize(self, runtime.close)  # also runs at exit
        return self._runtimes[process]


def _holding(client: Simplot, results: Generator[T, None, None]) -> Generator[T, None, None]:
    """A client that nothing refers to is closed, so a batch must refer to its own."""
    yield from results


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
