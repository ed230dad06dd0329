"""What the engine needs of a model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from simplot.images.patches import Patches

Integers = NDArray[np.int64]
Prediction = tuple[Integers, NDArray[np.float32]]


class Backend(Protocol):
    """Holds one chart and its cache in each slot. Only the engine's thread calls it.

    The slots in use are always the first ones, so a batch is a view of the backend's buffers.
    """

    slots: int
    encode_batch: int  # the most charts to pass to one `encode`

    def draft_limit(self, batch: int) -> int:
        """How many draft tokens a row is worth checking in a step of this many rows."""

    def encode(self, first_slot: int, charts: Sequence[Patches]) -> None:
        """Put the charts into consecutive slots."""

    def step(self, tokens: Integers, positions: Integers) -> Prediction:
        """Give the likeliest successor of each token, and its log-probability.

        All four are [batch, length], and row `i` is slot `i`. A row's positions are consecutive,
        and replace whatever its cache held from the first of them on.
        """

    def move(self, source: int, target: int) -> None:
        """Copy a slot's chart and cache to another slot."""
