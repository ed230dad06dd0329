"""A Triton server's latency against its load."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from setting import EXAMPLE, Blocks, Setting, grid
from simplot import Simplot

PORT = 28000
HTTP, GRPC = f"http://127.0.0.1:{PORT}", f"grpc://127.0.0.1:{PORT + 1}"


@contextmanager
def served(setting: Setting) -> Iterator[None]:
    command = [setting.python("server"), "-m", "simplot", "serve", "--port", str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            Simplot(url=GRPC, retry_for=600).extract(EXAMPLE)
            yield
        finally:
            server.terminate()


def load(setting: Setting) -> Blocks:
    charts, rows = setting.images("chartqa-unlabelled", 16), []
    with served(setting), Simplot(url=GRPC, reader="model") as client:

        def seconds_for(chart: object) -> float:
            started = time.perf_counter()
            client.extract(chart)
            return time.perf_counter() - started

        for level in 1, 2, 4, 8:
            started = time.perf_counter()
            with ThreadPoolExecutor(level) as callers:
                seconds = list(callers.map(seconds_for, charts))
            rate = len(charts) / (time.perf_counter() - started)
            rows.append([level, *(f"{x:.2f}" for x in (rate, *np.percentile(seconds, [50, 95])))])
    return {"load": grid(["Callers at once", "Charts/s", "p50 s", "p95 s"], rows)}
