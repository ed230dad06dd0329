"""Times what a user waits for before the first chart, each in a new process, with a warm cache."""

import statistics
import subprocess
import sys
import time

from simplot import Simplot, Table

RUNS = 5
LOAD = "from simplot import Simplot; Simplot({}).load()"
COMMANDS = {
    "simplot --help": ["-m", "simplot", "--help"],
    "Simplot().load()": ["-c", LOAD.format("")],
    "Simplot(exact=True).load()": ["-c", LOAD.format("exact=True")],
}


def seconds(arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


if __name__ == "__main__":
    for exact in False, True:
        Simplot(exact=exact).fetch()
    rows = [
        [name, f"{statistics.median(seconds(arguments) for _ in range(RUNS)):.2f}"]
        for name, arguments in COMMANDS.items()
    ]
    print(Table(["From start to exit", f"Median s of {RUNS}"], rows))
