"""Guesses at the next tokens, which one decoder step can check together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

_Context = tuple[int, ...]

_EXACT_LENGTHS = (1, 2, 4)
_SHAPE_LENGTHS = (3, 6)  # with all digits alike: what follows a number is as it was in other rows
_MEMORY = max(*_EXACT_LENGTHS, *_SHAPE_LENGTHS)
_ANY_DIGIT, _SHAPE = -1, -2
_WORTH_CHECKING = 0.4  # the chance of being right that pays for a longer step on a CPU


class Drafter(Protocol):
    """Serves one sequence. A wrong draft costs time, and never changes the output."""

    def propose(self, tokens: Sequence[int], limit: int) -> list[int]:
        """Up to `limit` tokens to follow `tokens`, which only ever grows between calls."""


class NgramDrafter:
    """Continues the table the way it has gone so far."""

    def __init__(self, piece: Callable[[int], str]) -> None:
        self._piece = piece
        self._successors: defaultdict[_Context, Counter[int]] = defaultdict(Counter)
        self._learned = 0

    def propose(self, tokens: Sequence[int], limit: int) -> list[int]:
        for index in range(self._learned, len(tokens)):
            for context in self._contexts(tokens[max(index - _MEMORY, 0) : index]):
                self._successors[context][tokens[index]] += 1
        self._learned = len(tokens)
        recent, chance = list(tokens[-_MEMORY:]), 1.0
        draft: list[int] = []
        while len(draft) < limit:
            likelihood, token = max(self._candidates([*recent, *draft]), default=(0.0, 0))
            chance *= likelihood
            if chance < _WORTH_CHECKING:
                break
            draft.append(token)
        return draft

    def _candidates(self, recent: Sequence[int]) -> Iterator[tuple[float, int]]:
        for context in self._contexts(recent):
            if successors := self._successors.get(context):
                ((token, count),) = successors.most_common(1)
                yield count / (successors.total() + 1), token

    def _contexts(self, recent: Sequence[int]) -> Iterator[_Context]:
        shape = [_ANY_DIGIT if self._piece(x).isdigit() else x for x in recent[-_MEMORY:]]
        yield from (tuple(recent[-n:]) for n in _EXACT_LENGTHS if n <= len(recent))
        yield from ((_SHAPE, *shape[-n:]) for n in _SHAPE_LENGTHS if n <= len(shape))
