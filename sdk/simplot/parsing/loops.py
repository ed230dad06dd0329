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
        first_copy_end = len(self._tokens) - matches
        cycle = [self._piece(token) for token in self._tokens[first_copy_end:][:period]]
        if 0 < _flat_values("".join(cycle)) * (1 + matches / period) < _LONGEST_FLAT_LINE:
            return None
        # The repetition seldom starts where a row does, so the row in hand is finished.
        return first_copy_end + next((n for n, text in enumerate(cycle, 1) if NEWLINE in text), 0)


def _flat_values(cycle: str) -> int:
    """How many values a cycle holds, if it could be a flat line; else 0.

    A flat line runs along one row, or down rows whose labels may recur, as months do.
    """
    lines = split_lines(cycle * _COPIES)
    if NEWLINE not in cycle:
        values = lines[0][1:-1] if lines else []
        is_flat = len(set(values)) == 1
    else:
        rows = lines[1:-1]  # the text starts and ends within a row
        is_flat = len({tuple(row[1:]) for row in rows}) == 1 and len({row[0] for row in rows}) > 1
    return cycle.count(CELL_BREAK) if is_flat else 0
