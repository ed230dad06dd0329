"""The index's file: its tables, its version, and its errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simplot.errors import ChartIndexError
from simplot.settings import user_path

FORMAT = 1
_APPLICATION = int.from_bytes(b"Smpl")
_SCHEMA = f"""
BEGIN;
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL UNIQUE,
    stamp TEXT,  -- changes with the file; null if that, or a folder, could not be opened
    reader TEXT NOT NULL,
    errors TEXT  -- JSON, [[page, cause], ...]
);
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL,  -- of the chart's pixels, or of an Office chart's data
    reader TEXT NOT NULL,
    chart TEXT,  -- a table's JSON; null if the picture is not a chart
    description TEXT,
    UNIQUE (digest, reader)
);
CREATE TABLE charts (
    id INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents,
    position INTEGER NOT NULL,
    reading INTEGER NOT NULL REFERENCES readings,
    page INTEGER,
    box TEXT,
    caption TEXT,
    UNIQUE (document, position)
);
CREATE INDEX charts_of_reading ON charts (reading);
CREATE VIRTUAL TABLE words USING fts5 (  -- its rowid is a chart's id
    heading, labels, name, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TRIGGER forget_charts AFTER DELETE ON documents
    BEGIN DELETE FROM charts WHERE document = old.id; END;
CREATE TRIGGER forget_words AFTER DELETE ON charts
    BEGIN DELETE FROM words WHERE rowid = old.id; END;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_PATIENCE = 30  # seconds to wait for another connection


def index_path(path: str | os.PathLike[str]) -> Path:
    """A folder stands for the index in it."""
    given = user_path(path, "the index")
    is_folder = given.is_dir() or os.fspath(path).endswith(("/", os.sep))
    return (given / "index.sqlite" if is_folder else given).resolve()


@contextmanager
def failing_as(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        causes = {
            "SQLITE_NOTADB": "this is not a Simplot index",
            "SQLITE_FULL": "the disk is full; make room and run again, to go on from here",
            "SQLITE_IOERR_WRITE": "a write failed, as over a quota; run again, to go on from here",
        }
        cause = causes.get(getattr(error, "sqlite_errorname", ""))
        raise ChartIndexError(cause or f"the index cannot be used: {error}", str(path)) from error


def connect(path: Path, create: bool = False) -> sqlite3.Connection:
    if not (create or path.is_file()):
        raise ChartIndexError("there is no such index; `simplot index` makes one", str(path))
    with failing_as(path):
        # Readers share memory through a file beside it, which a read-only folder cannot have.
        is_sealed = not (create or os.access(path.parent, os.W_OK) or os.path.exists(f"{path}-wal"))
        address = path.as_uri() + "?immutable=1" * is_sealed
        connection = sqlite3.connect(address, _PATIENCE, check_same_thread=False, uri=True)
        try:
            _prepare(connection, path, create)
        except BaseException:
            connection.close()
            raise
    return connection


def _prepare(connection: sqlite3.Connection, path: Path, create: bool) -> None:
    def setting(name: str) -> int:
        return int(connection.execute(f"PRAGMA {name}").fetchone()[0])

    if create and not setting("schema_version"):
        connection.executescript(_SCHEMA)
    if setting("application_id") != _APPLICATION:
        raise ChartIndexError("this is not a Simplot index", str(path))
    if setting("user_version") > FORMAT:
        raise ChartIndexError("a newer Simplot made this index; upgrade to use it", str(path))
