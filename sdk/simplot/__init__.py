"""Turns a chart image into its data table."""

from typing import TYPE_CHECKING, Any

from simplot.errors import (
    ClosedError,
    DeviceError,
    ExtractionError,
    ExtractionTimeoutError,
    InputError,
    MissingDependencyError,
    ModelError,
    OutputError,
    SimplotError,
    UsageError,
)
from simplot.table import Table

if TYPE_CHECKING:
    from simplot.client import Simplot

__version__ = "0.1.0"
__all__ = [
    "ClosedError",
    "DeviceError",
    "ExtractionError",
    "ExtractionTimeoutError",
    "InputError",
    "MissingDependencyError",
    "ModelError",
    "OutputError",
    "Simplot",
    "SimplotError",
    "Table",
    "UsageError",
]


def __getattr__(name: str) -> Any:
    """The client brings in NumPy and Pillow, which `simplot --help` should not wait for."""
    if name != "Simplot":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from simplot.client import Simplot

    return Simplot


def __dir__() -> list[str]:
    return __all__
