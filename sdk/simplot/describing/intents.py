"""What `about` asks for, and of which rows and series."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from simplot.describing.view import View
from simplot.errors import UsageError
from simplot.hints.matching import words
from simplot.parsing.problems import quote

_CUES = {
    "overview": "overview|summary|summari[sz]e|alt|describe|description|overall",
    "extremes": "extremes?|extrema",
    "highest": "max|maximum|highest|largest|biggest|greatest|most|best|peak(s|ed)?|top|tallest",
    "lowest": "min|minimum|lowest|smallest|least|fewest|worst|bottom|shortest",
    "trend": "trends?|chang(e[sd]?|ing)|grow(th|s|ing)?|grew|ris(e|es|ing)|rose|fall(s|ing)?|fell"
    "|(increas|decreas|declin)(e[sd]?|ing)|time",
    "gap": "gaps?|differ(ences?|s)?|spread|range",
    "comparison": "compar(e[sd]?|isons?)|versus|vs|than|higher|lower|overtake|overtook",
    "ranking": "rank(s|ed|ing)?|order|sort(ed)?",
    "level": "levels?|average|mean|median|typical",
    "calculation": "calculat(e|ions?)|totals?|sum|altogether",
    "share": "shares?|proportions?|percentages?|fraction|breakdown",
    "relationship": "relat(ed?|ions?|ionships?)|correlat(ed?|ions?)",
    "significance": "significan(ce|t)|outliers?|unusual|anomal(y|ies)|stands?|notable|spikes?",
}
INTENTS = tuple(_CUES)
# In "the biggest gap", the first word only qualifies the second.
_QUALIFIED = {"trend", "gap", "ranking", "share", "relationship", "significance"}
_HOW_MANY = re.compile(r"\b(top|bottom|highest|lowest|largest|smallest) (\d{1,3})\b", re.IGNORECASE)
_LONGEST = 1000  # characters


class Request(NamedTuple):
    intents: list[str]
    rows: list[int]
    series: list[int]
    most: int | None = None  # as in "top 3"


def check_about(about: object) -> None:
    if about is not None and not (isinstance(about, str) and len(about) <= _LONGEST):
        raise UsageError(f"about must be text of at most {_LONGEST:,} characters")


def understand(about: str | None, view: View, context: str) -> Request:
    """`context` is the chart's other text, whose words `about` may use."""
    text = (about or "").strip() or "overview"
    if text.lower() in _CUES:
        return Request([text.lower()], [], [])
    how_many = _HOW_MANY.search(text)
    text = _HOW_MANY.sub(r"\1", text)
    names = [*view.labels, *(series.name or "" for series in view.series)]
    mentioned, rest = _mentions(text, names)
    cued = [i for word in rest for i, cues in _CUES.items() if re.fullmatch(cues, word)]
    _refuse_unknown_names(text, rest, set(words(context)))
    intents = [intent for intent in dict.fromkeys(cued) if intent != "overview"]
    if how_many:
        intents = ["ranking from lowest" if "lowest" in intents else "ranking"]
    elif set(intents) & _QUALIFIED:
        intents = [intent for intent in intents if intent not in ("highest", "lowest")]
    if not (cued or mentioned):
        raise UsageError(
            f"about={quote(text)} was not understood; use a name on the chart, or one of "
            f"{', '.join(INTENTS)}. Other questions are for `ask`"
        )
    rows = [place for place in mentioned if place < len(view.labels)]
    series = [place - len(view.labels) for place in mentioned if place >= len(view.labels)]
    most = max(int(how_many[2]), 1) if how_many else None
    return Request(intents or ["level" if rows else "overview"], rows, series, most)


def _mentions(text: str, names: Sequence[str]) -> tuple[list[int], list[str]]:
    """The places of the names in the text, and its other words. The longest name goes first."""
    rest, found, seen = f" {' '.join(words(text))} ", [], set()
    for place in sorted(range(len(names)), key=lambda place: -len(names[place])):
        name = names[place]
        spelt = f" {' '.join(words(name))} "
        # Unless it is in capitals, "a" is not the bar A, nor "us" the US.
        may_be_a_word = name.isalpha() and len(name) <= 2 and not re.search(rf"\b{name}\b", text)
        if spelt in seen or (spelt.strip() and spelt in rest and not may_be_a_word):
            found.append(place)
            seen.add(spelt)
            rest = rest.replace(spelt, " ")
    return sorted(found), rest.split()


def _refuse_unknown_names(text: str, rest: list[str], known: set[str]) -> None:
    """An answer about the whole chart would pass for one about what was named."""
    for token in re.findall(r"(?<=\w\s)(?:[A-Z][a-z]+|\w*\d\w*)", text):
        unknown = [word for word in words(token) if word in rest and word not in known]
        if unknown and not any(re.fullmatch(cues, unknown[0]) for cues in _CUES.values()):
            raise UsageError(f"about names {quote(token)}, which is not a row or series here")
