"""Futures that pass results forward and cancellation back."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def settle(future: Future[A], outcome: A | BaseException) -> Future[A]:
    """Give the future its result or its error, unless it has been cancelled or settled."""
    with suppress(InvalidStateError):
        if isinstance(outcome, BaseException):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
    return future


def then(first: Future[A], finish: Callable[[Future[A]], B | Future[B]]) -> Future[B]:
    """The outcome of `finish(first)`, called once `first` is done. A future from it is awaited."""
    second: Future[B] = Future()

    def follow(earlier: Future[A] | Future[B], call: Callable[..., B | Future[B]]) -> None:
        def forward(_: object) -> None:
            try:
                outcome = call(earlier)
            except Exception as error:
                settle(second, error)
            else:
                if isinstance(outcome, Future):
                    follow(outcome, Future.result)
                else:
                    settle(second, outcome)

        second.add_done_callback(lambda _: earlier.cancel())
        earlier.add_done_callback(forward)

    follow(first, finish)
    return second


def deferred(submit: Callable[[], Future[A]]) -> tuple[Future[A], Callable[[], None]]:
    """A future for the outcome of `submit`'s future, and the work that another thread must call."""
    submitted: Future[Future[A]] = Future()
    result: Future[A] = then(submitted, Future.result)

    def work() -> None:
        if result.done():
            return
        try:
            queued = submit()
        except Exception as error:
            settle(submitted, error)
        else:
            settle(submitted, queued)
            result.add_done_callback(lambda _: queued.cancel())  # it may have ended meanwhile

    return result, work
