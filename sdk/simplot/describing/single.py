"""What can be said of one series. The past tense suits a name of either number: Sales, Profit."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import pairwise
from statistics import mean, median

from simplot.describing.phrases import (
    Sentence,
    amount,
    count,
    difference,
    listed,
    name,
    roughly,
    say,
)
from simplot.describing.view import Point, Series, View

Sentences = Iterator[Sentence]

# Iglewicz and Hoaglin's limit of 3.5 on a modified z-score, in median absolute deviations.
_OUTLYING = 5.2
_FEWEST_FOR_OUTLIERS = 5
_MOST_SERIES = 12
_MOST_SHARES = 8  # that are all given; of more, only the ends are


def each(view: View, topic: str, *arguments: object) -> Sentences:
    """What the `Speaker`'s method of that name says of each series."""
    for series in view.series[:_MOST_SERIES]:
        yield from getattr(Speaker(view, series), topic)(*arguments)
    if rest := view.series[_MOST_SERIES:]:
        yield say("name a series to hear of $rest.", rest=listed([name(s.name) for s in rest]))


class Speaker:
    def __init__(self, view: View, series: Series) -> None:
        self._view, self._name, self._points = view, series.name, series.points
        self._values = [point.value for point in series.points]
        self._at, self._unit = view.at, view.unit
        # A percentage of a percentage would confuse, and one of degrees means nothing.
        self._has_a_zero = not (view.unit or "").startswith(("%", "°"))
        self._subject = "$series" if series.name else "the value"
        self._of = " for $series" if series.name else ""

    def highest(self) -> Sentences:
        return self._extreme("highest", max)

    def lowest(self) -> Sentences:
        return self._extreme("lowest", min)

    def extremes(self) -> Sentences:
        if self._is_constant():
            yield from self._constant()
            return
        yield self._say(
            f"the highest value{self._of} was $highest, {self._at} $highest_label, "
            f"and the lowest was $lowest, {self._at} $lowest_label.",
            **self._where("highest", max),
            **self._where("lowest", min),
        )

    def trend(self) -> Sentences:
        if self._is_constant():
            yield from self._constant()
            return
        first, last = self._points[0], self._points[-1]
        change, steps = last.value - first.value, [b - a for a, b in pairwise(self._values)]
        is_steady = len(steps) > 1 and (min(steps) > 0 or max(steps) < 0)
        verb, noun = ("rose", "rise") if change > 0 else ("fell", "fall")
        has_a_base = first.value > 0 <= last.value and self._has_a_zero
        wording = (
            f"{self._subject} {verb}{' at every step,' * is_steady} from $start {self._at} $first "
            f"to $end {self._at} $last, a {noun} of $change{' ($percent)' * has_a_base}."
        )
        level = f"{self._subject} stood at $start {self._at} both $first and $last."
        yield self._say(
            wording if change else level,
            start=amount(first.value, self._unit),
            end=amount(last.value, self._unit),
            first=name(first.label),
            last=name(last.label),
            change=difference(change, self._unit),
            percent=roughly(100 * abs(change) / first.value, "%") if has_a_base else "",
        )
        turns = [
            f"a {word} of ${word} {self._at} ${word}_label"
            for word, value in (("peak", max(self._values)), ("low", min(self._values)))
            if value not in (first.value, last.value)
        ]
        if turns:
            slots = self._where("peak", max) | self._where("low", min)
            yield self._say(f"in between came {', and '.join(turns)}.", **slots)

    def gap(self) -> Sentences:
        if self._is_constant():
            yield from self._constant()
            return
        high, low = max(self._values), min(self._values)
        has_ratio = self._has_a_zero and low > 0 and high >= 2 * low
        yield self._say(
            f"the gap{self._of} between $highest_label ($highest) and $lowest_label ($lowest) "
            f"was $gap{', or a factor of $ratio' * has_ratio}.",
            gap=difference(high - low, self._unit),
            ratio=roughly(high / low, digits=2) if has_ratio else "",
            **self._where("highest", max),
            **self._where("lowest", min),
        )

    def step(self, direction: str, smallest: bool = False) -> Sentences:
        """The largest "rise", "fall" or "step" of either kind, between neighbours."""
        signs = {"rise": [1], "fall": [-1]}.get(direction, [1, -1])
        steps = [(a, b) for a, b in pairwise(self._points) if b.value.compare(a.value) in signs]
        if not steps:
            yield self._say(f"there was no {direction}{self._of}.")
            return
        a, b = (min if smallest else max)(steps, key=lambda s: abs(s[1].value - s[0].value))
        kind = f"a {'rise' if b.value > a.value else 'fall'} of " * (direction == "step")
        yield self._say(
            f"the {'smallest' if smallest else 'largest'} {direction}{self._of} was {kind}$change, "
            "from $first to $last.",
            change=difference(b.value - a.value, self._unit),
            first=name(a.label),
            last=name(b.label),
        )

    def ranking(self, most: int | None, from_lowest: bool) -> Sentences:
        if self._is_constant():
            yield from self._constant()
            return
        ranked = sorted(self._points, key=lambda point: point.value, reverse=not from_lowest)
        entries = [self._entry(point) for point in ranked[:most]]
        yield self._say(
            f"from the {'lowest' if from_lowest else 'highest'}, the order{self._of} was $order.",
            order=listed(entries, most or 10),
        )

    def values(self) -> Sentences:
        for point in self._points:
            yield self._say(
                f"{self._subject} stood at $value {self._at} $label.",
                value=amount(point.value, self._unit),
                label=name(point.label),
            )

    def level(self) -> Sentences:
        if self._is_constant():
            yield from self._constant()
            return
        yield self._say(
            f"{self._subject} averaged $mean, with a median of $median and a range from $lowest "
            "to $highest.",
            mean=self._mean(),
            median=amount(median(self._values), self._unit),
            lowest=amount(min(self._values), self._unit),
            highest=amount(max(self._values), self._unit),
        )

    def calculation(self) -> Sentences:
        if len(self._points) == 1 or not (self._has_a_zero or self._is_a_whole()):
            yield from self.level()  # rates and temperatures have no total
            return
        yield self._say(
            f"the $count values{self._of} added up to $total, for an average of $mean.",
            count=count(len(self._values)),
            total=amount(sum(self._values[1:], self._values[0]), self._unit),
            mean=self._mean(),
        )

    def share(self, rows: set[int] | None = None) -> Sentences:
        total = sum(self._values)
        if min(self._values) < 0 or not total:
            yield self._say(f"the values{self._of} are not parts of a whole.")
            return
        ranked = sorted(self._points, key=lambda point: point.value, reverse=True)
        shown = ranked if len(ranked) <= _MOST_SHARES else [*ranked[:2], ranked[-1]]
        if not (shown := [point for point in ranked if point.row in rows] if rows else shown):
            yield self._say(f"the table has no such value{self._of}.")
        elif self._unit == "%":  # they are shares already
            entries = listed([self._entry(point) for point in shown], _MOST_SHARES)
            verb = "was" if len(shown) == 1 else "were" if shown == ranked or rows else "included"
            subject = "the share" if len(shown) == 1 else "the shares"
            yield self._say(f"{subject}{self._of} {verb} $shares.", shares=entries)
        else:
            entries = listed(
                [f"{name(p.label)} made up {roughly(100 * p.value / total, '%')}" for p in shown],
                _MOST_SHARES,
            )
            wording = f"of the $total shown{self._of}, $shares."
            yield self._say(wording, total=amount(Decimal(total), self._unit), shares=entries)

    def significance(self) -> Sentences:
        middle = median(self._values)
        distances = [abs(value - middle) for value in self._values]
        usual = float(median(distances) or mean(distances))  # most values may be the same
        apart = [p for p in self._points if float(abs(p.value - middle)) > _OUTLYING * usual]
        if len(self._points) < _FEWEST_FOR_OUTLIERS:
            yield from self.extremes()
        elif apart:
            yield self._say(
                f"$outliers stood far from the median{self._of}, which was $median.",
                outliers=listed([self._entry(point) for point in apart]),
                median=amount(middle, self._unit),
            )
        else:
            yield self._say(f"no value{self._of} stood far from the rest.")
        if self._view.is_ordered and self._view.kind != "scatter" and not self._is_constant():
            yield from self.step("step")

    def _extreme(self, word: str, pick: Callable[..., object]) -> Sentences:
        if self._is_constant():
            yield from self._constant()
            return
        wording = f"the {word} value{self._of} was ${word}, {self._at} ${word}_label."
        yield self._say(wording, **self._where(word, pick))

    def _is_a_whole(self) -> bool:
        return self._unit == "%" and not self._view.is_ordered and 97 < sum(self._values) < 103

    def _is_constant(self) -> bool:
        return len(set(self._values)) == 1

    def _constant(self) -> Iterable[Sentence]:
        if len(self._points) == 1:
            return self.values()
        value = amount(self._values[0], self._unit)
        return [self._say(f"every value{self._of} was $value.", value=value)]

    def _where(self, slot: str, pick: Callable[..., object]) -> dict[str, str]:
        """The slots of an extreme value, and of all the labels that have it."""
        best = pick(self._values)
        points = [point for point in self._points if point.value == best]
        labels = listed([name(point.label) for point in points])
        return {slot: amount(points[0].value, self._unit), f"{slot}_label": labels}

    def _entry(self, point: Point) -> str:
        return f"{name(point.label)} ({amount(point.value, self._unit)})"

    def _mean(self) -> str:
        """To a digit more than tells the values apart, so that it never leaves their range."""
        average, spread = mean(self._values), max(self._values) - min(self._values)
        digits = max(average.adjusted() - spread.adjusted() + 2, 3)
        return roughly(average, self._unit, digits) if spread else amount(average, self._unit)

    def _say(self, wording: str, **slots: str) -> Sentence:
        return say(wording, series=name(self._name), **slots)
