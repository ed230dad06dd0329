"""Tells labels that are times, and puts them in order."""

import re
from collections.abc import Sequence
from itertools import pairwise

from simplot.hints.matching import MONTHS, WEEKDAYS, words

_YEAR = re.compile(r"(?<!\d)(1[5-9]|2[01])\d\d(?!\d)|(?<=['’])\d\d(?!\d)")
_SEASON = re.compile(r"(\d\d)/(\d\d)\W*")  # such as 18/19
_PARTS_OF_A_YEAR = ("q", "h", "quarter", "week")
_AROUND_A_TIME = ("fy", "s", "e", "f", "p", "est", "st", "nd", "rd", "th")  # FY2020, 1990s, 2030e
_CENTURY_TURNS = 50  # '49 is 2049, and '50 is 1950

Moment = tuple[int, int, tuple[int, ...]]  # the year, the month or weekday, and any other numbers


def time_order(labels: Sequence[str]) -> list[int] | None:
    """Their places from the earliest, or None unless all are times."""
    moments = [moment for label in labels if (moment := _moment(label))]
    if not labels or len(moments) < len(labels):
        return None
    places = list(range(len(labels)))
    if all(year for year, _, _ in moments):
        return sorted(places[::-1] if moments[0] > moments[-1] else places, key=moments.__getitem__)
    # With no year, December may come before January, so only the direction can be told.
    forwards = sum(a < b for a, b in pairwise(moments))
    return places if 2 * forwards >= len(moments) - 1 else places[::-1]


def is_a_day(label: str) -> bool:
    named = set(words(label))
    numbers = re.findall(r"\d+", _YEAR.sub(" ", label))
    parts = len(numbers) + len(named & set(MONTHS))  # a day and a month make two
    return bool(named & set(WEEKDAYS)) or (parts > 1 and not _SEASON.fullmatch(label))


def _moment(label: str) -> Moment | None:
    if (season := _SEASON.fullmatch(label)) and int(season[2]) == (int(season[1]) + 1) % 100:
        return _in_full(season[1]), 0, ()
    year = _YEAR.search(label)
    rest = _YEAR.sub(" ", label, count=1)
    named = [word for word in words(rest) if word.isalpha() and word not in _AROUND_A_TIME]
    calendar = [*MONTHS, *WEEKDAYS]
    if not (year or named) or not set(named) <= {*calendar, *_PARTS_OF_A_YEAR}:
        return None
    numbers = tuple(int(digits) for digits in re.findall(r"\d{1,9}", rest))
    if len(numbers) > 1 and year and year.start():  # 03/04/2020 may be in March or in April
        numbers = ()
    part = min((calendar.index(word) + 1 for word in named if word in calendar), default=0)
    return _in_full(year[0]) if year else 0, part, numbers


def _in_full(digits: str) -> int:
    year = int(digits)
    return year if year > 99 else year + (2000 if year < _CENTURY_TURNS else 1900)
