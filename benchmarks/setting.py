"""What every figure is measured with: the data, a folder to work in, and other environments."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

T = TypeVar("T")
Blocks = dict[str, str]  # Markdown, by the name of its place in the docs

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "chart.png"
SIMPLOT = [sys.executable, "-m", "simplot"]

# What pip is told, to make each. The peers need older libraries than Simplot's.
_ENVIRONMENTS = {
    "optimum-onnx": [["install", "optimum-onnx[onnxruntime]==0.1.0", "pillow", "torch==2.13.0"]],
    "openvino": [
        ["install", "optimum-intel[openvino]==2.4.0", "openvino==2026.4.1", "torch==2.13.0"],
        ["uninstall", "-y", "torchvision"],  # it is not used, and fails beside a CPU's torch
    ],
    "server": [["install", "-e", f"{ROOT}[server]"]],
}


class Setting(NamedTuple):
    data: Path
    kept: Path  # for environments and exports, from one run to the next
    work: Path  # empty at first
    is_quick: bool
    lmm: str | None

    def count(self, usual: int) -> int:
        return max(usual // 50, 2) if self.is_quick else usual

    def spread(self, items: Sequence[T], count: int | None = None) -> list[T]:
        count = self.count(count or len(items))
        return list(items[:: max(len(items) // count, 1)][:count])

    def images(self, name: str, count: int | None = None) -> list[Path]:
        return self.spread(sorted((self.data / "charts" / name / "png").iterdir()), count)

    def python(self, name: str) -> Path:
        folder = self.kept / "environments" / name
        if not (folder / "ready").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            for arguments in _ENVIRONMENTS[name]:
                subprocess.run([folder / "bin" / "pip", "-q", *arguments], check=True)
            (folder / "ready").touch()
        return folder / "bin" / "python"


class Cost(NamedTuple):
    seconds: float
    core_seconds: float
    megabytes: float  # at the peak, with its processes


def cost_of(*arguments: object) -> Cost:
    """Of a `simplot` command."""
    started, before, peak = time.perf_counter(), os.times(), 0
    with psutil.Popen([*SIMPLOT, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
            time.sleep(0.03)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1e6)


def grid(columns: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> str:
    """A Markdown table, whose columns after the first `words` are set to the right."""
    header, *body = ("| " + " | ".join(map(str, row)) + " |" for row in [columns, *rows])
    rule = "|" + "---|" * words + "--:|" * (len(columns) - words)
    return "\n".join([header, rule, *body])
