"""Times the finding, indexing and searching of charts."""

import argparse
import io
import itertools
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import pypdfium2

from simplot import Simplot, Table
from simplot.index import Index
from simplot.index.stages import Ending, Reading, Sighting
from simplot.index.store import opened


def indexed(folder: Path, index: Path, *options: str) -> tuple[float, float, float]:
    """The seconds, core-seconds and peak megabytes of the command with its processes."""
    command = [sys.executable, "-m", "simplot", "index", folder, "-o", index, "-q", *options]
    started, before, peak = time.perf_counter(), os.times(), 0
    with psutil.Popen(command) as process:
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.05)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1e6


def write_pages(pages: list[tuple[Path, int]], path: Path) -> None:
    document = pypdfium2.PdfDocument.new()
    for source, group in itertools.groupby(pages, lambda page: page[0]):
        document.import_pages(pypdfium2.PdfDocument(source), [number - 1 for _, number in group])
    document.save(path)


def pages(folder: Path, work: Path, arguments: argparse.Namespace) -> Table:
    """What the folder's PDFs cost, and what their pages without a chart cost."""
    counts = {
        path: len(pypdfium2.PdfDocument(path)) for path in sorted(folder.absolute().glob("*.pdf"))
    }
    every = [(path, number) for path, count in counts.items() for number in range(1, count + 1)]
    rows = []
    for reader in arguments.readers:
        _, cost, _ = indexed(folder, work / f"{reader}.db", "--reader", reader)
        hits = Counter(
            (Path(hit.source), hit.page) for hit in Index(work / f"{reader}.db").search()
        )
        rows.append([f"All, with --reader {reader}", len(every), hits.total(), cost])
    print("Charts:", ", ".join(f"{path.stem} {page} ({n})" for (path, page), n in hits.items()))
    plain = [page for page in every if page not in hits]
    (work / "plain").mkdir()
    write_pages(plain, work / "plain" / "0.pdf")
    copies = -(-arguments.pages // len(plain))
    for copy in range(1, copies):
        os.link(work / "plain" / "0.pdf", work / "plain" / f"{copy}.pdf")
    rows.append(
        ["Those without a chart", copies * len(plain), 0, indexed(work / "plain", work / "p.db")[1]]
    )
    for row in rows:
        count, cost = row[1], row[3]
        row[3:] = round(cost, 1), round(count / cost, 1), round(1e6 * cost / count / 3600, 1)
    return Table(
        ["Pages", "Count", "Charts", "Core-seconds", "Pages a core-second", "Core-hours a million"],
        rows,
    )


def images(folder: Path, work: Path, arguments: argparse.Namespace) -> Table:
    """Each way is timed twice, in turn, on one loaded client."""
    files = sorted(folder.rglob("*.png"))
    files, rows = files[:: len(files) // arguments.images or 1][: arguments.images], []
    for reader in arguments.readers:
        with Simplot(reader=reader).load() as client:
            list(client.extract_many(files[:2], on_error="return"))
            seconds = Counter()
            for turn, way in enumerate(["extract_many", "index", "index", "extract_many"]):
                started = time.perf_counter()
                if way == "index":
                    client.index(files, work / f"{reader}{turn}.db")
                else:
                    list(client.extract_many(files, on_error="return"))
                seconds[way] += time.perf_counter() - started
        rates = [2 * len(files) / seconds[way] for way in ("extract_many", "index")]
        rows.append([reader, *(round(figure, 2) for figure in (*rates, rates[1] / rates[0]))])
    return Table(["Reader", "extract_many, charts a second", "index", "Ratio"], rows)


def scaling(folder: Path, work: Path, arguments: argparse.Namespace) -> Table:
    """Each document is one of the folder's PDFs. One in four has a chart that no other has."""
    plain, rows = sorted(folder.glob("*.pdf")), []
    for count in arguments.documents:
        (pile := work / str(count)).mkdir()
        for number in range(count):
            data = new_chart(number) if number % 4 == 0 else plain[number % len(plain)].read_bytes()
            (pile / f"{number}.pdf").write_bytes(data)
        seconds, _, peak = indexed(pile, index := work / f"{count}.db", "--reader", "geometry")
        again = indexed(pile, index, "--reader", "geometry")[0]
        figures = round(seconds, 1), round(1000 * seconds / count), round(peak), round(again, 1)
        rows.append([count, Index(index).count(), *figures])
    return Table(["Documents", "Charts", "Seconds", "ms each", "Peak MB", "A rerun, seconds"], rows)


def new_chart(seed: int) -> bytes:
    from matplotlib.figure import Figure

    figure, chance = Figure((6, 4)), random.Random(seed)
    figure.add_subplot(title=f"Survey {seed}").bar(list("ABCDEF"), chance.sample(range(9, 99), 6))
    figure.savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()


def search(folder: Path, work: Path, arguments: argparse.Namespace) -> Table:
    """The records are made from the folder's tables, in turn, each with a word of its own."""
    from simplot.scoring import labelled_charts

    tables = [chart.truth for chart in labelled_charts(folder)]
    with opened(path := work / "search.db", "") as store:
        for number, table in zip(range(arguments.records), itertools.cycle(tables)):
            digest, source = number.to_bytes(16), f"/reports/{number}.pdf"
            store.add_reading(Reading(digest, table.to_json(), ""))
            caption = f"Figure {number % 9}. {table.columns[-1]}, survey w{number}"
            store.add_document(
                Ending(source, "", 1, []), [Sighting(source, 0, digest, 1, None, caption)]
            )
    index, rows = Index(path), []
    for query in (
        "w77777",
        "germany",
        "share respondents",
        '"united states"',
        "rev*",
        "figure",
        "figure survey",
    ):
        times = []
        for _ in range(9):
            started = time.perf_counter()
            list(index.search(query, 20))
            times.append(1000 * (time.perf_counter() - started))
        rows.append([query, index.count(query), round(median(times), 1)])
    return Table(["Query", "Matches", "ms for the best 20"], rows, f"{arguments.records:,} records")


def main() -> None:
    measures = {measure.__name__: measure for measure in (pages, images, scaling, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument(
        "folder", type=Path, help="of PDFs; of PNGs for images; labelled for search"
    )
    parser.add_argument("--readers", nargs="+", default=["geometry", "auto"])
    parser.add_argument(
        "--pages", type=int, default=2000, help="the fewest without a chart to time"
    )
    parser.add_argument("--images", type=int, default=40)
    parser.add_argument("--documents", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--records", type=int, default=100_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as work:
        print(measures[arguments.measure](arguments.folder, Path(work), arguments))


if __name__ == "__main__":
    main()
