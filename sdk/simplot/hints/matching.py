"""Which of a chart's labels a name means.

Likeness alone cannot say: Austria is like Australia, and Favorable like Unfavorable.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from simplot.parsing.numbers import parse_number

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[+#<>≤≥]|(?<!\w)(?<!\d )-(?=\d)|(?<=\b[a-z])-$")
_SIGNS = str.maketrans(dict.fromkeys("−–—‒‐‑", "-") | {"&": " and "})
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SHORT_FORMS = {word: word[:3] for word in f"{_MONTHS} {_WEEKDAYS} sept tues thurs".split()}
MONTHS, WEEKDAYS = ([word[:3] for word in names.split()] for names in (_MONTHS, _WEEKDAYS))
_REMARK = re.compile(r"\(.*?\)|\[.*?\]")
_ABBREVIATION = re.compile(r"([^\W\d_]{3,})\.")
_CUT_OFF = re.compile(r"(\.\.\.|…)\W*$")
_NEGATIONS = frozenset(["no", "non", "not", "never", "neither", "without", "except", "excluding"])
_SAFE_TO_RESPELL = 8  # letters; among shorter words, one letter makes another: Iceland, Ireland
_TELLING_WORDS = 3  # fewer may be another's whole name, as Guinea is


class Pairs(NamedTuple):
    labels: dict[int, int]  # from a name's place to its label's
    guessed: list[int]  # the names that differ from their labels in more than form


def paired(names: Sequence[str], labels: Sequence[str]) -> Pairs:
    """Each label serves one name. Those that recur are paired in order."""
    found: dict[int, int] = {}
    for form in str, str.casefold, key:
        unused, taken = defaultdict(list), set(found.values())
        for place in reversed(range(len(labels))):
            if place not in taken:
                unused[form(labels[place])].append(place)
        for index, name in enumerate(names):
            if index not in found and unused[form(name)]:
                found[index] = unused[form(name)].pop()
    left = set(range(len(labels))) - set(found.values())
    near = {
        index: [place for place in left if _is_near(name, labels[place])]
        for index, name in enumerate(names)
        if index not in found
    }
    claims = [place for places in near.values() for place in places]
    guessed = {i: p[0] for i, p in near.items() if len(p) == 1 and claims.count(p[0]) == 1}
    return Pairs(found | guessed, list(guessed))


def key(text: str) -> str:
    """The same for texts that differ in case, accents, spacing, punctuation or footnote marks."""
    if number := parse_number(text):
        return f"{float(number.value)} {(number.unit or '').strip('%').casefold()}"
    # OCR cannot tell a capital I from a small l.
    parts = (f"{word};" if word[0].isdigit() else word.replace("l", "i") for word in words(text))
    return "".join(parts) or text


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[str, ...]:
    letters = unicodedata.normalize("NFKD", text.translate(_SIGNS)).casefold()
    bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return tuple(_SHORT_FORMS.get(word, word) for word in _WORD.findall(bare))


def _is_near(name: str, label: str) -> bool:
    ours, theirs = words(name), words(label)
    if not (ours and theirs):
        return False
    if _CUT_OFF.search(label) and key(name).startswith(key(label)):
        return True
    if len(ours) == len(theirs):
        is_reordered = sorted(ours, key=_letters) == sorted(theirs, key=_letters)
        shortened = set(_ABBREVIATION.findall(f"{name} {label}".lower()))
        return is_reordered or all(
            _is_respelt(*pair, shortened) for pair in zip(ours, theirs, strict=True)
        )
    if ours == words(_REMARK.sub("", label)) or theirs == words(_REMARK.sub("", name)):
        return True
    part, whole = sorted((ours, theirs), key=len)
    rest = set(whole) - set(part)
    return len(part) >= _TELLING_WORDS and set(part) <= set(whole) and not rest & _NEGATIONS


def _letters(word: str) -> str:
    """Sorted by this, numbers keep their order: 5 to 10 is not 10 to 5."""
    return word if word.isalpha() else ""


def _is_respelt(a: str, b: str, shortened: set[str]) -> bool:
    short, long = sorted((a, b), key=len)
    if short in shortened and long.startswith(short):
        return True
    return a == b or (a.isalpha() and len(short) >= _SAFE_TO_RESPELL and OSA.distance(a, b) == 1)
