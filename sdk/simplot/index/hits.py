"""What a search gives."""

from dataclasses import dataclass
from typing import NamedTuple

from simplot.table import Table


@dataclass(frozen=True)
class Hit(Table):
    """A table, with what the index adds to it."""

    description: str | None = None
    reader: str | None = None  # the version and the options that read it
    digest: str | None = None  # the same for identical charts


class Failure(NamedTuple):
    source: str
    page: int | None
    cause: str
