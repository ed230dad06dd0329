"""Drives a pipeline as clients would, each sending its next chart when its last returns."""

import itertools
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

from simplot.bench.workload import Job
from simplot.engine.sequence import Generation
from simplot.errors import ExtractionError
from simplot.futures import then
from simplot.pipeline import Pipeline
from simplot.workers import Workers


class Sample(NamedTuple):
    started: float
    finished: float
    generation: Generation


def samples(pipeline: Pipeline, jobs: Sequence[Job], in_flight: int, count: int) -> list[Sample]:
    """The first `count` to finish. The load stays on to the end, so no tail is measured."""
    done: SimpleQueue[Future[Sample]] = SimpleQueue()
    pending: set[Future[Sample]] = set()
    found: list[Sample] = []
    workers, queued = Workers(), itertools.cycle(jobs)
    try:
        while len(found) < count:
            while len(pending) < in_flight:
                future = workers.start(partial(_run, pipeline, next(queued), time.perf_counter()))
                pending.add(future)
                future.add_done_callback(done.put)
            pending.remove(future := done.get())
            found.append(future.result())
    finally:
        for future in pending:
            future.cancel()
    return found


def _run(pipeline: Pipeline, job: Job, started: float) -> Future[Sample]:
    def finish(done: Future[Generation]) -> Sample:
        generation = done.result()
        if not job.length:
            with suppress(ExtractionError):  # a picture that holds no table takes its time too
                pipeline.parse(generation)
        return Sample(started, time.perf_counter(), generation)

    return then(pipeline.generate(job.page.load(), length=job.length), finish)
