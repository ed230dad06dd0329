"""The cells behind one list of a chart's labels or values."""

import io
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import openpyxl
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, to_excel

from simplot.documents.office.hidden import hidden_points
from simplot.documents.office.package import name_of, setting
from simplot.errors import InputError

_MOST_POINTS = 1_048_576  # a worksheet's rows
_RANGE = re.compile(r"(?:'((?:[^']|'')+)'|([^'!,()\[\]]+))!(\$?[A-Z]+\$?\d+(?::\$?[A-Z]+\$?\d+)?)")
_LITERAL = re.compile(r'"[^"]*"|\\.|_.|\[[^$\]]*\]')  # in a number format; it changes no value


class Cells(NamedTuple):
    levels: list[list[Any]]  # labels may be grouped, and then the groups come first
    format: str = ""
    epoch: datetime = WINDOWS_EPOCH
    is_whole: bool = True  # no formula lacks its value

    @property
    def values(self) -> list[Any]:
        return self.levels[-1] if self.levels else []

    @property
    def is_percent(self) -> bool:
        return "%" in _LITERAL.sub("", self.format)

    @property
    def unit(self) -> str | None:
        shown = re.sub(r"[_*].|\[\$-[^]]*]", "", self.format)  # without padding, or a locale
        sign = re.search("[%$€£¥]", shown.replace("[$", "["))
        return sign[0] if sign else None

    def without(self, points: set[int]) -> "Cells":
        levels = [[c for n, c in enumerate(level) if n not in points] for level in self.levels]
        return self._replace(levels=levels)

    def labels(self) -> list[str]:
        """A group is named only at its first member."""
        columns, groups = [], self.levels[:-1]
        for level in groups:
            named: list[Any] = []
            for cell in level:
                named.append(named[-1] if cell is None and named else cell)
            columns.append(named)
        rows = zip(*columns, self.values, strict=False)
        return [" ".join(filter(None, map(self._label, row))) for row in rows]

    def numbers(self) -> list[int | float | None]:
        """A time is in days, as the chart has it."""
        times = date, time, timedelta
        cells = (to_excel(c, self.epoch) if isinstance(c, times) else c for c in self.values)
        return [_number(cell, 100 if self.is_percent else 1) for cell in cells]

    def _label(self, cell: Any) -> str:
        if isinstance(cell, int | float) and is_date_format(self.format):
            with suppress(OverflowError, ValueError):
                cell = from_excel(cell, self.epoch)
        if isinstance(cell, datetime):
            return cell.date().isoformat() if cell.time() == time() else cell.isoformat(" ")
        if isinstance(cell, int | float):
            return f"{_number(cell, 100)}%" if self.is_percent else str(_number(cell, 1))
        return "" if cell is None else " ".join(str(cell).split())


class Book:
    """A chart has a copy of its cells, unless a library wrote it. Then its workbook is opened."""

    def __init__(
        self,
        data: bytes | None,
        is_uncalculated: bool = False,
        sheet: Callable[[str], bytes] | None = None,
    ) -> None:
        """A library that cannot work formulas out gives them 0, and asks Office to do it."""
        self._data, self._is_uncalculated = data, is_uncalculated
        self._sheet = sheet and lru_cache(1)(sheet)

    def hidden(self, holder: Element | None) -> set[int]:
        """The points that Office will drop from such a library's chart."""
        if holder is None or not (self._is_uncalculated and self._sheet):
            return set()
        ranges = _ranges(holder.findtext(".//{*}f") or "")
        flags = (flag for name, cells in ranges for flag in hidden_points(self._sheet(name), cells))
        return {index for index, is_hidden in enumerate(flags) if is_hidden}

    def cells(self, holder: Element | None, is_1904: bool = False) -> Cells:
        if holder is None:
            return Cells([])
        cells = _cached(holder, MAC_EPOCH if is_1904 else WINDOWS_EPOCH)
        is_doubtful = self._is_uncalculated and any(cell in (0, "0") for cell in cells.values)
        if self._data and (is_doubtful or all(cell is None for cell in cells.values)):
            return self._looked_up(holder.findtext(".//{*}f") or "") or cells
        return cells

    @cached_property
    def _books(self) -> list[Any]:
        """With values, and with formulas."""
        files = ((io.BytesIO(self._data or b""), values) for values in (True, False))
        return [openpyxl.load_workbook(f, read_only=True, data_only=values) for f, values in files]

    def _looked_up(self, formula: str) -> Cells | None:
        if formula and (name := self._books[0].defined_names.get(formula)):
            formula = name.attr_text  # as Excel's newer kinds of chart have it
        if not _RANGE.search(formula) or "[" in formula:  # or it is in another workbook
            return None
        values, formulas = (_levels(book, formula) for book in self._books)
        if not values:
            return None
        levels, is_whole = [[cell.value for cell in level] for level in values], True
        for index, source in enumerate(formulas[-1]):
            value = levels[-1][index]
            if source.data_type == "f" and (value is None or (self._is_uncalculated and not value)):
                levels[-1][index], is_whole = None, False
        formats = (cell.number_format for cell in values[-1] if cell.value is not None)
        return Cells(levels, next(formats, ""), self._books[0].epoch, is_whole)


def _ranges(formula: str) -> list[tuple[str, str]]:
    """Each sheet's name, and its cells."""
    found = _RANGE.findall(formula)
    return [(quoted.replace("''", "'") or bare, reference) for quoted, bare, reference in found]


def _levels(book: Any, formula: str) -> list[list[Any]]:
    """A range is a row or a column, or for grouped labels several."""
    points: list[Any] = []
    for sheet, reference in _ranges(formula):
        if sheet in book:
            left, top, right, bottom = range_boundaries(reference)
            rows = [*book[sheet].iter_rows(top, bottom, left, right)]
            points += rows if bottom - top >= right - left else zip(*rows, strict=True)
    return list(map(list, zip(*points, strict=False)))


def _cached(holder: Element, epoch: datetime) -> Cells:
    levels = holder.findall(".//{*}lvl")[::-1] or [holder]
    form = holder.findtext(".//{*}formatCode") or levels[-1].get("formatCode", "")
    is_numeric = any(name_of(part).startswith("num") for part in holder.iter())
    counts = (setting(part, "ptCount") or part.get("ptCount") or 0 for part in holder.iter())
    places = (int(point.attrib["idx"]) + 1 for point in holder.iterfind(".//{*}pt"))
    if (count := max(*map(int, counts), *places, 0)) > _MOST_POINTS:
        raise InputError(f"a series has over {_MOST_POINTS:,} points")
    found: list[list[Any]] = [[None] * count for _ in levels]
    for cells, level in zip(found, levels, strict=True):
        for point in level.iterfind(".//{*}pt"):
            text = point.findtext("{*}v") or point.text
            number = _number(text, 1) if is_numeric else None
            cells[int(point.attrib["idx"])] = text if number is None else number
    return Cells(found, form, epoch)


def _number(cell: Any, factor: int) -> int | float | None:
    """To a spreadsheet's 15 digits. An error such as #N/A is no number."""
    try:
        value = float(f"{float(cell) * factor:.15g}")
    except (TypeError, ValueError):
        return None
    return (int(value) if value.is_integer() else value) if math.isfinite(value) else None
