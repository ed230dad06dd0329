"""The result of reading a chart."""

import json
import os
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from simplot.errors import InputError, MissingDependencyError
from simplot.formats import text, writers

if TYPE_CHECKING:
    import pandas

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    columns: list[str]  # the first names the label column
    rows: list[list[Cell]]  # the label as printed, then a number or None for each series
    title: str | None = None
    unit: str | None = None  # such as "%" or "$", where all values agree
    kind: str | None = None  # the type of chart
    confidence: float = 0.0  # from 0 to 1
    verified: bool = False  # whether the table was checked against the pixels, and agrees
    warnings: list[str] = field(default_factory=list)  # what to distrust, and why
    raw: str | None = None  # the decoder's own text
    source: str | None = None
    page: int | None = None  # counted from 1, in a file of several pages
    box: tuple[float, float, float, float] | None = None  # the chart's place, if not the whole page
    timings: dict[str, float] = field(default_factory=dict, compare=False)  # seconds of each stage

    def to_csv(self) -> str:
        """The columns and rows. Text that a spreadsheet would run gets a leading apostrophe."""
        return text.csv_lines([self.columns, *self.rows])

    def to_markdown(self) -> str:
        return text.markdown(self)

    def to_json(self) -> str:
        """One line, with every field."""
        return json.dumps(asdict(self), allow_nan=False)

    @classmethod
    def from_json(cls, line: str | bytes) -> "Table":
        try:
            table = cls(**json.loads(line))
            return replace(table, box=tuple(table.box) if table.box else None)  # type: ignore[arg-type]
        except (TypeError, ValueError) as error:
            raise InputError(f"this is not a table's JSON: {error}") from error

    def to_pandas(self) -> "pandas.DataFrame":
        """A missing value is NaN. The title, unit, confidence and warnings are in `attrs`."""
        try:
            import pandas
        except ImportError as error:
            raise MissingDependencyError("to_pandas needs pandas: pip install pandas") from error
        frame = pandas.DataFrame(self.rows, columns=range(len(self.columns)))
        for series in frame.columns[1:]:
            frame[series] = pandas.to_numeric(frame[series])
        frame.columns = pandas.Index(self.columns)
        for name in "title", "unit", "confidence", "warnings":
            frame.attrs[name] = getattr(self, name)
        return frame

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names: .csv, .json, .jsonl, .md or .xlsx."""
        writers.save(self, path)

    def __str__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return text.html(self)
