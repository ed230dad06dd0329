"""Times Simplot beside transformers and optimum-onnx on the same charts, one at a time."""

import argparse
import json
import subprocess
import sys
from contextlib import ExitStack
from itertools import compress
from pathlib import Path

import numpy as np
from tqdm import tqdm

from contenders import PEER_MAX_TOKENS, STAGES, Reading
from simplot import Simplot, Table

HERE = Path(__file__).parent
WARM_UP = HERE.parent / "examples" / "chart.png"
NAMES = ["auto", "model", "exact", "optimum-onnx", "transformers"]
PEER = "optimum-onnx"


def spread_evenly(folder: Path, count: int) -> list[Path]:
    charts = sorted(path for path in folder.rglob("*") if path.suffix in (".png", ".jpg"))
    if not charts:
        sys.exit(f"{folder} holds no charts")
    return charts[:: max(len(charts) // count, 1)][:count]


def race(
    charts: list[Path], names: list[str], optimum_python: str, export: Path
) -> dict[str, list[Reading]]:
    """The readers take turns on each chart, so that a change in the machine's pace hits all."""
    script = HERE / "contenders.py"
    if not (export / "config.json").exists():
        subprocess.run([optimum_python, script, "export", export], check=True)
    for exact in False, True:
        Simplot(exact=exact, device="cpu").fetch()
    readings: dict[str, list[Reading]] = {name: [] for name in names}
    with ExitStack() as stack:
        workers = {}
        for name in names:
            command = [optimum_python if name == PEER else sys.executable, script]
            workers[name] = stack.enter_context(
                subprocess.Popen(
                    [*command, name, export],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
        for chart in tqdm([WARM_UP, *charts], disable=None):
            for name, worker in workers.items():
                print(chart, file=worker.stdin, flush=True)
                if not (line := worker.stdout.readline()):
                    sys.exit(f"{name} stopped at {chart}")
                readings[name].append(json.loads(line) | {"chart": chart.name})
    return {name: found[1:] for name, found in readings.items()}


def agrees(reading: Reading, reference: Reading) -> bool:
    return reading["text"] == reference["text"]


def finished(readings: dict[str, list[Reading]]) -> dict[str, list[Reading]]:
    """Without the charts on which the peers ran to their limit, where Simplot does other work."""
    keep = [len(reading["tokens"]) < PEER_MAX_TOKENS for reading in readings[PEER]]
    return {name: list(compress(found, keep)) for name, found in readings.items()}


def summarise(readings: dict[str, list[Reading]]) -> Table:
    peer = np.mean([reading["seconds"] for reading in readings[PEER]])
    rows = []
    for name, found in readings.items():
        seconds = [reading["seconds"] for reading in found]
        stages = [
            np.mean([reading["stages"].get(stage, 0) for reading in found]) for stage in STAGES
        ]
        same = sum(map(agrees, found, readings[PEER]))
        times = [np.mean(seconds), *np.percentile(seconds, [50, 95]), *stages]
        rows.append(
            [
                name,
                f"{peer / np.mean(seconds):.2f}x",
                *(f"{time:.2f}" for time in times),
                round(found[-1]["megabytes"]),
                f"{same}/{len(found)}",
            ]
        )
    columns = ["Reader", "Speed", "Mean s", "p50", "p95", *map(str.title, STAGES)]
    return Table([*columns, "Peak MB", "Same text"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="chart images")
    parser.add_argument("--optimum-python", required=True, help="a Python that has optimum-onnx")
    parser.add_argument("--charts", type=int, default=20)
    others = [name for name in NAMES if name != PEER]
    parser.add_argument("--readers", nargs="+", choices=others, default=others)
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    charts = spread_evenly(arguments.folder, arguments.charts)
    readings = race(
        charts, [*arguments.readers, PEER], arguments.optimum_python, arguments.output / "optimum"
    )
    (arguments.output / "cpu_peers.json").write_text(json.dumps(readings, indent=1))
    lengths = [len(reading["tokens"]) for reading in readings[PEER]]
    print(summarise(readings))
    print(
        f"{len(charts)} charts of {np.mean(lengths):.0f} tokens on average; "
        f"{lengths.count(PEER_MAX_TOKENS)} reached the peers' limit of {PEER_MAX_TOKENS}."
    )
    if verified := [r["seconds"] for r in readings.get("auto", []) if r["verified"]]:
        print(f"{len(verified)} were verified, in {np.mean(verified):.2f} s on average.")
    if 0 < lengths.count(PEER_MAX_TOKENS) < len(lengths):
        print(f"\nWithout those:\n\n{summarise(finished(readings))}")


if __name__ == "__main__":
    main()
