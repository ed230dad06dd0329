"""The client for asyncio. It only awaits what `Simplot` does."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from simplot.client import Images, Simplot
from simplot.errors import SimplotError
from simplot.futures import then
from simplot.images.sources import ImageInput
from simplot.settings import DEFAULT_MODEL, check_timeout
from simplot.table import Table

T = TypeVar("T")


class AsyncSimplot:
    """Takes the arguments of `Simplot`. Cancelling a call frees its slot, here or on a server."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, **options: Any) -> None:
        self._client = Simplot(model, **options)

    async def extract(self, image: ImageInput, *, timeout: float | None = None) -> Table:
        check_timeout(timeout)
        starting = asyncio.ensure_future(asyncio.to_thread(self._client._start, image, timeout))
        try:
            pending = await asyncio.shield(starting)
        except asyncio.CancelledError:
            # Its thread cannot be stopped, so its chart is dropped later.
            starting.add_done_callback(
                lambda done: done.exception() or done.result().table.cancel()
            )
            raise
        try:
            await asyncio.wait([_finished(pending.table)], timeout=timeout)
            return pending.result(timeout, waited=float("inf"))
        finally:
            pending.table.cancel()

    async def extract_many(
        self,
        images: Images | AsyncIterable[ImageInput],
        *,
        on_error: str = "raise",
        timeout: float | None = None,
    ) -> AsyncGenerator[Table | SimplotError, None]:
        loop = asyncio.get_running_loop()
        if isinstance(images, AsyncIterable):
            images = _from_loop(images, loop)
        batch, results = self._client._batch(images, on_error, timeout)
        thread = ThreadPoolExecutor(1, "simplot-batch")
        try:
            while result := await loop.run_in_executor(thread, next, results, None):
                yield result
        finally:
            batch.cancel()
            thread.submit(results.close)
            thread.shutdown(wait=False)

    async def load(self) -> Self:
        await asyncio.to_thread(self._client.load)
        return self

    async def close(self) -> None:
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _finished(future: Future[T]) -> asyncio.Future[None]:
    return asyncio.wrap_future(then(future, lambda _: None))


def _from_loop(images: AsyncIterable[T], loop: asyncio.AbstractEventLoop) -> Iterator[T]:
    iterator = aiter(images)

    async def following() -> list[T]:
        try:
            return [await anext(iterator)]
        except StopAsyncIteration:
            return []

    while found := asyncio.run_coroutine_threadsafe(following(), loop).result():
        yield from found
