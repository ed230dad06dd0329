"""Keeps the tables of the last few charts, so that a further question reads none again."""

import hashlib
import threading
from collections.abc import Callable
from copy import deepcopy

from cachetools import LRUCache, cached
from PIL import Image

from simplot.table import Table

_CHARTS = 64


class RecentTables:
    """A chart is known by its pixels, so a file that has changed is another chart."""

    def __init__(self) -> None:
        tables: LRUCache[object, Table] = LRUCache(_CHARTS)
        turn = threading.Condition()
        # With a condition, threads that ask about one chart wait for the first to read it.
        self._shared = cached(tables, key=_key, condition=turn)(lambda _, read: read())
        self._unshared = cached(tables, key=_key, lock=turn)(lambda _, read: read())

    def table(self, image: Image.Image, read: Callable[[], Table], may_wait: bool) -> Table:
        """A copy, which the caller may change."""
        table: Table = deepcopy((self._shared if may_wait else self._unshared)(image, read))
        return table


def _key(image: Image.Image, _: object) -> tuple[object, ...]:
    return image.size, hashlib.sha256(image.tobytes()).digest()
