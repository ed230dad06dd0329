"""Times Simplot beside its peers on the same charts, one at a time."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from itertools import compress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from contenders import PEER_MAX_TOKENS, STAGES, Reading
from setting import EXAMPLE, ROOT, Blocks, Setting, grid
from simplot import Simplot

Race = dict[str, list[Reading]]

PEERS = {"openvino": "OpenVINO", "optimum-onnx": "optimum-onnx"}
TITLES = {
    "auto": "The default",
    "model": '`reader="model"`',
    "exact": "`exact=True`",
    "openvino-plain": "OpenVINO, with its defaults",
} | PEERS
ENVIRONMENTS = {"openvino-plain": "openvino"} | {peer: peer for peer in PEERS}


def model(setting: Setting) -> Blocks:
    names = ["model", "exact", "openvino", "openvino-plain", "optimum-onnx"]
    readings = race(setting, setting.images("chartqa-unlabelled", 20), names)
    same = [
        sum(a["text"] == b["text"] for a, b in zip(found, readings["optimum-onnx"], strict=True))
        for found in readings.values()
    ]
    table = summary(readings, {"Same text as optimum-onnx": same})
    return {"model": f"{table}\n\n{lengths(readings, 'model')}"}


def default(setting: Setting) -> Blocks:
    charts = setting.images("chartqa-unlabelled", 100)
    readings = race(setting, charts, ["auto", "model", "openvino"])
    verified = [reading["seconds"] for reading in readings["auto"] if reading["verified"]]
    share = f"{len(verified)} were verified, in {np.mean(verified):.2f} s each."
    titles = {
        "auto": "Simplot",
        "model": "Simplot's model alone",
        "openvino": "DePlot on OpenVINO, int8",
    }
    rows = [
        [title, f"{mean(found):.1f}", f"{speed(readings, name, 'openvino'):.1f}x", f"{peak:.1f} GB"]
        for (name, title), found in zip(titles.items(), readings.values(), strict=True)
        for peak in [found[-1]["megabytes"] / 1000]
    ]
    if not setting.is_quick:
        plot({title: readings[name] for name, title in titles.items()}, ROOT / "docs" / "speed.png")
    return {
        "default": f"{summary(readings, {})}\n\n{lengths(readings, 'auto')} {share}",
        "headline-speed": grid(["", "Seconds a chart", "Speed", "Peak memory"], rows),
    }


def race(setting: Setting, charts: list[Path], names: list[str]) -> Race:
    """The readers take turns on each chart, so that a change in the machine's pace hits all."""
    for exact in False, True:
        Simplot(exact=exact, device="cpu").fetch()
    readings: Race = {name: [] for name in names}
    with ExitStack() as stack:
        workers = {name: stack.enter_context(contender(setting, name)) for name in names}
        for chart in tqdm([EXAMPLE, *charts], disable=None):
            for name, worker in workers.items():
                print(chart, file=worker.stdin, flush=True)
                if not (line := worker.stdout.readline()):
                    sys.exit(f"{name} stopped at {chart}")
                readings[name].append(json.loads(line) | {"chart": chart.name})
    (setting.kept / f"{'+'.join(names)}.json").write_text(json.dumps(readings, indent=1))
    return {name: found[1:] for name, found in readings.items()}


def contender(setting: Setting, name: str) -> subprocess.Popen:
    python = setting.python(ENVIRONMENTS[name]) if name in ENVIRONMENTS else sys.executable
    return subprocess.Popen(
        [python, Path(__file__).with_name("contenders.py"), name, setting.kept / "exports" / name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"CI": "true"},  # which turns off OpenVINO's telemetry
    )


def mean(found: list[Reading]) -> float:
    return float(np.mean([reading["seconds"] for reading in found]))


def speed(readings: Race, name: str, peer: str) -> float:
    return mean(readings[peer]) / mean(readings[name])


def summary(readings: Race, further: dict[str, list]) -> str:
    peers, rows = [peer for peer in PEERS if peer in readings], []
    stages = [
        stage
        for stage in STAGES
        if any(r["stages"].get(stage) for found in readings.values() for r in found)
    ]
    for number, (name, found) in enumerate(readings.items()):
        times = [mean(found), *np.percentile([reading["seconds"] for reading in found], [50, 95])]
        times += [np.mean([r["stages"].get(stage, 0) for r in found]) for stage in stages]
        rows.append(
            [
                TITLES[name],
                *(f"{speed(readings, name, peer):.2f}x" for peer in peers),
                *(f"{time:.2f}" if time else "" for time in times),
                f"{found[-1]['megabytes']:,.0f}",
                *(column[number] for column in further.values()),
            ]
        )
    speeds = [f"Times {PEERS[peer]}" for peer in peers]
    columns = ["Reader", *speeds, "Mean", "p50", "p95", *map(str.title, stages), "Peak MB"]
    return grid([*columns, *further], rows)


def lengths(readings: Race, ours: str) -> str:
    """Where a peer runs to its limit, Simplot does other work: it stops a loop, or goes on."""
    tokens = [len(reading["tokens"]) for reading in readings["openvino"]]
    text = f"The {len(tokens)} charts have {np.mean(tokens):.0f} tokens on average."
    has_ended = [length < PEER_MAX_TOKENS for length in tokens]
    if all(has_ended) or not any(has_ended):
        return text
    ended = {name: list(compress(found, has_ended)) for name, found in readings.items()}
    return (
        f"{text} Without the {has_ended.count(False)} on which OpenVINO ran to its limit,\n"
        f"the first row is {speed(ended, ours, 'openvino'):.2f}x OpenVINO."
    )


def plot(readings: Race, path: Path) -> None:
    figure = Figure((7, 1.9), dpi=110, layout="constrained")
    axes = figure.add_subplot(xlabel="Seconds a chart, on two CPU cores")
    colours = ["#1f6feb", "#8fb8f5", "#b0b0b0"]
    bars = axes.barh(list(readings), [mean(found) for found in readings.values()], color=colours)
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
