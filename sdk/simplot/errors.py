"""Everything that Simplot raises on purpose derives from `SimplotError`."""


class SimplotError(Exception):
    """`source` and `page` name the input at fault, where there is one."""

    def __init__(self, reason: str, source: str | None = None, page: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.source = source
        self.page = page

    def __str__(self) -> str:
        if self.source is None:
            return self.reason
        page = "" if self.page is None else f", page {self.page}"
        return f"{self.source}{page}: {self.reason}"


class UsageError(SimplotError, ValueError):
    """An argument is wrong, or the client has been closed."""


class InputError(SimplotError):
    """An input is missing, unreadable, blank or over a limit."""


class OutputError(SimplotError):
    """A result could not be written."""


class ModelError(SimplotError):
    """The model could not be fetched, built or loaded."""


class MissingDependencyError(SimplotError, ImportError):
    """An optional package is needed. The message says how to install it."""


class ExtractionError(SimplotError):
    """The model ran on an image, and no table came of it."""


class ExtractionTimeoutError(ExtractionError):
    """The table was not ready within `timeout`."""
