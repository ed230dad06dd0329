"""Tells a decoder that is stuck from a chart whose values repeat."""

from collections.abc import Callable

import numpy as np

from simplot.parsing.markup import CELL_BREAK, NEWLINE, split_lines

_LONGEST_PERIOD = 512  # tokens
_COPIES = 3
_SHORTEST_LOOP = 96  # tokens; a chart may well repeat a few short cells or rows
_LONGEST_FLAT_LINE = 200  # values; more than the model can tell apart in one image


class LoopDetector:
    """Serves one sequence. Depends on the tokens alone, so drafts cannot change where it stops."""

    def __init__(self, piece: Callable[[int], str]) -> None:
        self._piece = piece
        self._tokens: list[int] = []
        self._periods = np.arange(1, _LONGEST_PERIOD + 1)
        self._recent = np.full(_LONGEST_PERIOD, -1)  # the token one period back
        self._matches = np.zeros_like(self._periods)  # tokens in a row that equalled it
        self._needed = np.maximum(_COPIES * self._periods, _SHORTEST_LOOP) - self._periods

    def add(self, token: int) -> int | None:
        """Once the output loops, the number of tokens up to the end of the first copy."""
        self._tokens.append(token)
        self._matches += 1
        self._matches *= self._recent == token
        self._recent[1:] = self._recent[:-1]
        self._recent[0] = token
        looping = self._matches >= self._needed
        if not looping[index := int(looping.argmax())]:
            return None
        period, matches = index + 1, int(self._matches[index])
        flat_values = _flat_values("".join(map(self._piece, self._tokens[-3 * period :])))
        if flat_values and flat_values * (matches + period) < _LONGEST_FLAT_LINE * 3 * period:
            return None
        return len(self._tokens) - matches


def _flat_values(copies: str) -> int:
    """How many values the text holds, if it could be a flat line; else 0.

    A flat line runs along one row, or down rows whose labels may recur, as months do.
    """
    lines = split_lines(copies)
    if NEWLINE not in copies:
        values = lines[0][1:-1] if lines else []
        is_flat = len(set(values)) == 1
    else:
        rows = lines[1:-1]  # the text starts and ends within a row
        is_flat = len({tuple(row[1:]) for row in rows}) == 1 and len({row[0] for row in rows}) > 1
    return copies.count(CELL_BREAK) if is_flat else 0
