"""A chart's XML as a table."""

from collections import Counter
from typing import NamedTuple
from xml.etree.ElementTree import Element

from simplot.documents.office.cells import Book, Cells
from simplot.documents.office.package import name_of, setting, text_of
from simplot.errors import InputError
from simplot.parsing.layout import LABEL, series_placeholder
from simplot.table import Cell, Table

_KINDS = {"doughnut": "pie", "ofPie": "pie", "bubble": "scatter", "clusteredColumn": "histogram"}
_YES = "1", "true"
_MOST_CELLS = 5_000_000
_MISSING = "Some values are not in the file; save it from a program that works them out."


class _Series(NamedTuple):
    kind: str
    name: str
    labels: Cells
    values: Cells


def table_of(chart: Element, book: Book) -> Table:
    series = _classic_series(chart, book) or _newer_series(chart, book)
    filled = [one for one in series if any(v is not None for v in one.values.numbers())]
    if not filled:
        raise InputError("the chart's values are not in the file; save it from Office, and retry")
    kinds = sorted({one.kind for one in series})
    is_scatter = kinds == ["scatter"]
    # A lone series that is not named takes its axis' title, as it does in a picture.
    heading, quantity = _axis_titles(chart, is_scatter)
    names = [
        one.name or (not series[1:] and quantity) or series_placeholder(number, len(series))
        for number, one in enumerate(series, 1)
    ]
    is_whole = all(
        one.values.is_whole and one.labels.is_whole and one.values.values for one in series
    )
    units = {one.values.unit for one in filled}
    return Table(
        [heading or ("x" if is_scatter else LABEL), *names],
        _rows(series, is_scatter),
        text_of(chart.find("{*}chart/{*}title/{*}tx")) or None,
        units.pop() if len(units) == 1 else None,
        " and ".join(kinds),
        confidence=1.0 if is_whole else 0.9,
        verified=is_whole,
        warnings=[] if is_whole else [_MISSING],
    )


def _classic_series(chart: Element, book: Book) -> list[_Series]:
    found, is_1904 = [], setting(chart, "date1904") in _YES
    for group in chart.iterfind("{*}chart/{*}plotArea/*"):
        kind = name_of(group).removesuffix("Chart").removesuffix("3D")
        for series in sorted(group.iterfind("{*}ser"), key=lambda s: int(setting(s, "order") or 0)):
            parts = {name_of(part): part for part in series}
            name = _name(parts.get("tx"), book)
            holder = parts.get("val", parts.get("yVal"))
            hidden = book.hidden(holder) if setting(chart, "chart/plotVisOnly") in _YES else set()
            labels = book.cells(parts.get("cat", parts.get("xVal")), is_1904).without(hidden)
            values = book.cells(holder).without(hidden)
            if hidden and not values.values:
                continue
            if values.format in ("", "General"):
                values = values._replace(format=_axis_format(chart, group))
            found.append(_Series(_KINDS.get(kind, kind), name, labels, values))
            if "bubbleSize" in parts:
                sizes = book.cells(parts["bubbleSize"]).without(hidden)
                found.append(found[-1]._replace(name=f"{name} size".strip(), values=sizes))
    return found


def _axis_format(chart: Element, group: Element) -> str:
    """An axis that is drawn to 100% says nothing of the values."""
    if setting(group, "grouping") == "percentStacked":
        return ""
    ids = [axis.get("val") for axis in group.iterfind("{*}axId")]
    for axis in chart.iterfind("{*}chart/{*}plotArea/{*}valAx"):
        form = axis.find("{*}numFmt")
        if setting(axis, "axId") in ids[1:2] and form is not None:
            return form.get("formatCode", "")
    return ""


def _newer_series(chart: Element, book: Book) -> list[_Series]:
    """Waterfalls, funnels, tree maps and the like keep their data apart from their series."""
    data = {part.get("id"): part for part in chart.iterfind("{*}chartData/{*}data")}
    found = []
    for series in chart.iterfind(".//{*}series"):
        own = data.get(setting(series, "dataId"))
        if own is not None and series.get("hidden") not in _YES:
            kind, name = series.get("layoutId", "chart"), _name(series.find("{*}tx"), book)
            labels, values = (book.cells(own.find(f"{{*}}{side}Dim")) for side in ("str", "num"))
            found.append(_Series(_KINDS.get(kind, kind), name, labels, values))
    return found


def _name(title: Element | None, book: Book) -> str:
    return text_of(title) or " ".join(book.cells(title).labels())


def _axis_titles(chart: Element, is_scatter: bool) -> tuple[str, str]:
    """Of the labels, and of the values."""
    axes = [
        axis for axis in chart.iterfind("{*}chart/{*}plotArea/*") if name_of(axis).endswith("Ax")
    ]
    axes.sort(
        key=lambda a: setting(a, "axPos") not in ("b", "t") if is_scatter else name_of(a) == "valAx"
    )
    first, second, *_ = *(text_of(axis.find("{*}title/{*}tx")) for axis in axes), "", ""
    return first, second


def _rows(series: list[_Series], is_scatter: bool) -> list[list[Cell]]:
    """Series share the rows of the labels that they have in common."""
    rows: dict[tuple[Cell, int], list[Cell]] = {}
    shared = next((one.labels for one in series if one.labels.values), Cells([]))
    for column, one in enumerate(series, 1):
        values, seen = one.values.numbers(), Counter[Cell]()
        cells = one.labels if one.labels.values or is_scatter else shared
        labels = _labels(cells, len(values), is_scatter)
        for label, value in zip(labels, values + [None] * len(labels), strict=False):
            seen[label] += 1
            if value is not None or (label != "" and not is_scatter):
                row = rows.setdefault((label, seen[label]), [label, *[None] * len(series)])
                row[column] = value
            if len(rows) * len(series) > _MOST_CELLS:
                raise InputError(f"the chart has over {_MOST_CELLS:,} cells")
    return list(rows.values())


def _labels(cells: Cells, count: int, is_scatter: bool) -> list[Cell]:
    """Office numbers the points where it has no labels, or a scatter plot's are not numbers."""
    if is_scatter:
        xs = cells.numbers()
        if any(x is not None for x in xs):
            return [*xs, *[None] * (count - len(xs))]
    if not any(labels := cells.labels()):
        return [n if is_scatter else str(n) for n in range(1, count + 1)]
    return [*labels, *[""] * (count - len(labels))]
