"""Times each interface on small and large inputs, and each feature warm and from cold."""

import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from drawn import bar_chart
from server_load import GRPC, HTTP, served
from setting import ROOT, SIMPLOT, Blocks, Setting, cost_of, grid
from simplot import Simplot

SINGLES = {
    "3 rows": {"rows": 3},
    "100 rows": {"rows": 100},
    "0.1 MP": {"width": 400},
    "24 MP": {"width": 6000},
}


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def sizes(setting: Setting) -> Blocks:
    work, numbers, batch = setting.work, count(), setting.count(1000)
    singles = [bar_chart(work / f"{n}.png", **shape) for n, shape in enumerate(SINGLES.values())]
    (many := work / "many").mkdir()
    for seed in range(batch):
        bar_chart(many / f"{seed}.png", seed=seed)

    def read(client: Simplot, path: Path) -> object:
        return list(client.extract_many(path)) if path.is_dir() else client.extract(path)

    with ExitStack() as stack:
        stack.enter_context(served(setting))
        ways = {
            "The SDK": partial(read, stack.enter_context(Simplot().load())),
            "Triton, over HTTP": partial(read, stack.enter_context(Simplot(url=HTTP).load())),
            "Triton, over gRPC": partial(read, stack.enter_context(Simplot(url=GRPC).load())),
            "`simplot extract`": lambda path: cost_of("extract", path, "-q"),
            "`simplot index`": lambda path: cost_of(
                "index", path, "-q", "-o", work / f"{next(numbers)}.db"
            ),
            "The page": (upload := stack.enter_context(browser())),
        }
        rows = [
            [
                title,
                *(f"{seconds(partial(way, path)):.2f}" for path in singles),
                "" if way is upload else f"{seconds(partial(way, many), 1):.0f}",
            ]
            for title, way in ways.items()
        ]
    return {"interfaces": grid(["Seconds", *SINGLES, f"{batch:,} charts"], rows)}


@contextmanager
def browser() -> Iterator[Callable[[Path], None]]:
    """Gives a function that uploads a chart to `simplot ui`, and waits for its table."""
    command = [*SIMPLOT, "ui", "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui,
        sync_playwright() as run,
    ):
        try:
            page = run.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(ui.stdout.readline().split()[3])
            page.wait_for_function("window.did_handshake")

            def upload(path: Path) -> None:
                before = page.locator(".ag-root").count()
                page.set_input_files("input[type=file]", path)
                shown = page.locator(".ag-root:has(.ag-cell)").nth(before)
                shown.wait_for(state="attached", timeout=600_000)

            yield upload
        finally:
            ui.terminate()


def features(setting: Setting) -> Blocks:
    work, client = setting.work, Simplot().load()
    chart, report = bar_chart(work / "chart.png"), bar_chart(work / "report.pdf")
    surface, model = ROOT / "docs" / "wireframe.png", Simplot(reader="model").load()
    others = (bar_chart(work / f"{seed}.png", seed=seed) for seed in range(1, 4))
    unseen = iter(list(others))  # a client remembers the tables that it has described
    calls = {
        "`--help`": (None, ["--help"]),
        "A chart": (lambda: client.extract(chart), ["extract", chart]),
        "With names": (
            lambda: client.extract(chart, ["Branch 2"]),
            ["extract", chart, "--rows", "Branch 2"],
        ),
        "With its overlay": (
            lambda: client.extract(chart).overlay().save(work / "overlay.png"),
            ["extract", chart, "--overlay", work],
        ),
        "By the model": (lambda: model.extract(chart), ["extract", chart, "--reader", "model"]),
        "In a PDF": (lambda: client.extract(report), ["extract", report]),
        "Its description": (lambda: client.describe(next(unseen)), ["describe", chart]),
        "A surface plot": (lambda: client.extract_surface(surface), ["surface", surface]),
    }
    rows = [
        [
            title,
            f"{seconds(call):.2f}" if call else "",
            f"{seconds(partial(cost_of, *command)):.2f}",
        ]
        for title, (call, command) in calls.items()
    ]
    return {"features": grid(["Seconds", "A loaded client", "The command, from cold"], rows)}
