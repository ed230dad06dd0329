"""Lists and opens the files to index, on this machine or behind an fsspec URL."""

import os
import re
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple

from natsort import natsorted

from simplot.errors import (
    InputError,
    MissingDependencyError,
    PassingError,
    UsageError,
    missing_extra,
)
from simplot.images.folders import files_below, is_wanted
from simplot.images.sources import read_bytes
from simplot.settings import user_path

_URL = re.compile(r"[A-Za-z][\w+.-]+(://|::)")
# An FTP or SSH password may hold a slash. Over HTTP, a user's name may be a token.
_CREDENTIALS = re.compile(
    r"(?:(?<=http://)|(?<=https://))[^/?]*@|(?<=://)(?<!http://)(?<!https://)[^/@:]*:(?!\d+/).*@(?=[^/@]*/)"
)
_SECRET = re.compile(
    r"(?i)x-(amz|goog)-.*|.*(sig(nature)?|token|credential|secret|password|api.?key)|auth|expires|s[etvp]"
)
# What file systems call the things that change with a file.
_VERSIONS = "size ETag etag md5Hash generation LastModified last_modified Last-Modified mtime"
_VERSIONS += " modify CRC"


class File(NamedTuple):
    source: str  # as it is recorded and shown, without a password or a signature
    address: str
    stamp: str


def root_of(path: str | os.PathLike[str]) -> str:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise UsageError(f"expected a path or a URL, not {path!r}")
    text = os.fspath(path)
    return text if _URL.match(text) else os.path.abspath(user_path(text))


def source_of(address: str) -> str:
    shown = _CREDENTIALS.sub("", address) if _URL.match(address) else address
    if shown.startswith(("http://", "https://")):
        place, _, query = shown.partition("?")
        kept = "&".join(p for p in query.split("&") if not _SECRET.fullmatch(p.partition("=")[0]))
        shown = f"{place}?{kept}" if kept else place
    return os.fsencode(shown).decode(errors="backslashreplace")  # a name need not be UTF-8


def files_at(root: str) -> Iterator[File | InputError]:
    """An error names the folder or the file that could not be listed."""
    if _URL.match(root):
        try:
            yield from _remote_files(root)
        except (MissingDependencyError, PassingError, UsageError):
            raise
        except Exception as error:  # each file system has errors of its own
            yield _unreachable(error, root)
        return
    for path in files_below(user_path(root)) if os.path.isdir(root) else [root]:
        yield path if isinstance(path, InputError) else _local_file(os.fspath(path))


def read(file: File) -> bytes:
    if not _URL.match(file.address):
        try:
            return read_bytes(file.address)
        except InputError as error:
            if isinstance(error.__cause__, OSError):
                raise PassingError(error.reason) from error
            raise
    try:
        system, path = _file_system(file.address)
        with system.open(path, "rb") as opened:
            return read_bytes(opened)
    except InputError:
        raise
    except Exception as error:
        raise _unreachable(error, file.address) from None


def _local_file(path: str) -> File | InputError:
    try:
        status = os.stat(path)
    except OSError as error:
        return InputError(f"the file cannot be read: {error.strerror}", source_of(path))
    if not stat.S_ISREG(status.st_mode):  # a pipe would never end
        return InputError("this is not a regular file", source_of(path))
    return File(source_of(path), path, f"{status.st_size} {status.st_mtime_ns}")


def _remote_files(url: str) -> Iterator[File]:
    system, root = _file_system(url)
    system.invalidate_cache()
    if (details := system.info(root))["type"] != "directory":
        yield File(source_of(url), url, _stamp(details))
        return
    first, chained, rest = url.partition("::")
    for folder, folders, files in system.walk(root, detail=True, on_error="raise"):
        for name in [name for name in folders if name.startswith(".")]:
            del folders[name]
        for name in filter(is_wanted, natsorted(files)):
            below = f"{folder}/{name}".removeprefix(root).lstrip("/")
            address = f"{first if first.endswith('/') else first + '/'}{below}{chained}{rest}"
            yield File(source_of(address), address, _stamp(files[name]))
        system.invalidate_cache()  # which would come to hold every listing


def _file_system(url: str) -> tuple[Any, str]:
    try:
        from fsspec import url_to_fs
    except ImportError as error:
        raise MissingDependencyError(missing_extra("reading a URL", "index")) from error
    try:
        system, path = url_to_fs(url)
    except ImportError as error:  # it names the package for this kind of URL
        raise MissingDependencyError(str(error)) from error
    return system, path


def _stamp(details: dict[str, Any]) -> str:
    return " ".join(str(details[key]) for key in _VERSIONS.split() if key in details)


def _unreachable(error: Exception, url: str) -> InputError:
    cause = "it was not found" if isinstance(error, FileNotFoundError) else str(error)
    shown = " ".join(source_of(word) for word in cause.replace(url, source_of(url)).split())
    return PassingError(f"the URL cannot be read: {shown}", source_of(url))
