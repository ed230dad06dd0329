"""A table as it is talked about: series of labelled values, in order where they have one."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from simplot.describing.times import is_a_day, time_order
from simplot.errors import UsageError
from simplot.formats.text import plain
from simplot.parsing.layout import is_placeholder
from simplot.parsing.numbers import parse_number
from simplot.table import Table

_DRAWN_IN_ORDER = ("line", "bar and line")


class Point(NamedTuple):
    row: int
    label: str
    value: Decimal  # so that 0.3 less 0.1 is 0.2


class Series(NamedTuple):
    name: str | None
    points: list[Point]  # never empty


@dataclass(frozen=True)
class View:
    series: list[Series]
    labels: list[str]  # of the rows
    kind: str | None
    unit: str | None
    is_ordered: bool = False
    at: str = "for"  # the word before a label: in 2020, on Monday, at 5, for France

    @classmethod
    def of(cls, table: Table) -> "View":
        labels = [plain(row[0]) for row in table.rows]
        runs_across = len(table.columns) > 3 and time_order(table.columns[1:])
        if runs_across and table.kind in (None, "line") and not time_order(labels):
            return cls.of(table.transposed())  # the model writes a row for each line
        order, at = _order(labels, table.kind)
        rows = [table.rows[place] for place in order] if order else table.rows
        series = []
        for column, name in enumerate(table.columns[1:], 1):
            points = [
                Point(index, plain(row[0]), Decimal(str(value)))
                for index, row in enumerate(rows)
                if isinstance(value := row[column], int | float) and math.isfinite(value)
            ]
            is_unnamed = len(table.columns) == 2 and (is_placeholder(name) or name == table.title)
            series += [Series(None if is_unnamed else name, points)] if points else []
        if not series:
            raise UsageError("the table has no values to describe")
        return cls(series, [plain(row[0]) for row in rows], table.kind, table.unit, bool(order), at)

    @property
    def shares_a_scale(self) -> bool:
        """Bars and a line may each have an axis of their own."""
        return self.kind != "bar and line" or self.unit is not None

    def within(self, rows: set[int]) -> "View":
        kept = [Series(s.name, [p for p in s.points if p.row in rows]) for s in self.series]
        return replace(self, series=[series for series in kept if series.points])

    def across(self, row: int) -> "View":
        """One row, whose series take the place of labels."""
        found = [(s.name or "", p.value) for s in self.series for p in s.points if p.row == row]
        points = [Point(index, name, value) for index, (name, value) in enumerate(found)]
        return View([Series(self.labels[row], points)], [n for n, _ in found], None, self.unit)


def _order(labels: list[str], kind: str | None) -> tuple[list[int] | None, str]:
    places = list(range(len(labels)))
    if kind != "scatter" and (order := time_order(labels)):
        order_matters = kind != "pie" and len(set(labels)) == len(labels)
        return order if order_matters else None, "on" if is_a_day(labels[0]) else "in"
    numbers = [number.value for label in labels if (number := parse_number(label))]
    if len(numbers) == len(labels) and kind in ("scatter", *_DRAWN_IN_ORDER):
        return sorted(places, key=numbers.__getitem__), "at"
    return places if kind in _DRAWN_IN_ORDER else None, "for"
