"""The names to draw above a chart, for a model that was trained on them."""

from simplot.hints.evidence import Evidence
from simplot.hints.matching import paired
from simplot.names import Names
from simplot.parsing.numbers import parse_number

_UNNAMED_SERIES = ("Value",)


def names_to_render(asked: Names, suggested: Names, evidence: Evidence) -> Names:
    """The caller's, else those that an LMM suggested, else the chart's own."""
    rows, columns = (
        _on_the_chart(first, own, evidence) or _on_the_chart(second, own, evidence) or own
        for first, second, own in zip(asked, suggested, evidence.own, strict=True)
    )
    return Names(rows, columns or asked.columns[:1] or _UNNAMED_SERIES)


def _on_the_chart(
    names: tuple[str, ...], own: tuple[str, ...], evidence: Evidence
) -> tuple[str, ...]:
    """The model gives values to any name that it is shown, and was trained on whole tables."""
    found = paired(names, list(dict.fromkeys([*own, *evidence.texts])))
    known = {names[index] for index in found.labels}
    if not known and not evidence.is_whole:  # they may be in a script that OCR does not read
        return names
    numbers = [number.value for label in own if (number := parse_number(label))]
    kept = tuple(name for name in names if name in known or _is_between(name, numbers))
    places = paired(kept, own).labels
    if not kept or len(places) < len(kept):
        return kept
    spellings = {place: kept[index] for index, place in places.items()}
    return tuple(spellings.get(place, label) for place, label in enumerate(own))


def _is_between(name: str, numbers: list[int | float]) -> bool:
    """An axis does not print every year."""
    number = parse_number(name)
    return bool(number and numbers and min(numbers) < number.value < max(numbers))
