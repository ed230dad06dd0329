"""Throughput through a Triton server beside the in-process engine, and latency against load."""

import argparse
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from cpu_peers import WARM_UP, spread_evenly
from simplot import Simplot, Table

IN_PROCESS = "in process"


def batch_seconds(client: Simplot, charts: list[Path]) -> float:
    started = time.perf_counter()
    list(client.extract_many(charts, on_error="return"))
    return time.perf_counter() - started


def throughput(clients: dict[str, Simplot], charts: list[Path], rounds: int) -> Table:
    """They take turns in a changing order, so that a change in the machine's pace hits all."""
    seconds = dict.fromkeys(clients, 0.0)
    for turn in range(rounds):
        for name in np.roll(list(clients), turn):
            seconds[name] += batch_seconds(clients[name], charts)
    rows = [
        [name, f"{rounds * len(charts) / spent:.3f}", f"{seconds[IN_PROCESS] / spent:.0%}"]
        for name, spent in seconds.items()
    ]
    return Table(["extract_many", "Charts/s", "Of in process"], rows)


def latency(client: Simplot, charts: list[Path], levels: list[int]) -> Table:
    rows = []
    for level in levels:
        work = charts * -(-2 * level // len(charts))
        started = time.perf_counter()
        with ThreadPoolExecutor(level) as callers:
            seconds = list(callers.map(lambda chart: batch_seconds(client, [chart]), work))
        rate = len(work) / (time.perf_counter() - started)
        rows.append([level, f"{rate:.3f}", *(f"{s:.2f}" for s in np.percentile(seconds, [50, 95]))])
    return Table(["Callers over gRPC", "Charts/s", "p50 s", "p95 s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="chart images")
    parser.add_argument("--server-python", required=True, help="a Python with the server extra")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--charts", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--callers", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--reader", default="auto")
    arguments = parser.parse_args()
    charts, port = spread_evenly(arguments.folder, arguments.charts), arguments.port
    with ExitStack() as stack:
        clients = {IN_PROCESS: Simplot(reader=arguments.reader).load()}
        command = [arguments.server_python, "-m", "simplot", "serve", "--port", str(port)]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        for name, url in (
            ("HTTP", f"http://127.0.0.1:{port}"),
            ("gRPC", f"grpc://127.0.0.1:{port + 1}"),
        ):
            clients[name] = Simplot(url=url, reader=arguments.reader, retry_for=600)
        for client in clients.values():
            stack.enter_context(client).extract(WARM_UP)
        print(throughput(clients, charts, arguments.rounds), flush=True)
        print(latency(clients["gRPC"], charts, arguments.callers))


if __name__ == "__main__":
    main()
