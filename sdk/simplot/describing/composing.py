"""Chooses the sentences of a description."""

from dataclasses import replace
from decimal import Context, localcontext

from simplot.describing import several
from simplot.describing.intents import Request, understand
from simplot.describing.phrases import MOST_LISTED, Sentence, count, listed, name, say
from simplot.describing.single import Sentences, Speaker
from simplot.describing.view import View
from simplot.parsing.layout import is_placeholder
from simplot.table import Table

UNVERIFIED = "These values were read from the image, and could not all be verified."

_EXACT = Context(prec=700)  # the digits between the largest float and the smallest
_MOST_IN_OVERVIEW = 3  # series that each get their own sentences; alt text should be short
_KINDS = {
    "histogram": "histogram",
    "scatter": "scatter plot",
    "dot": "dot plot",
    **{kind: f"{kind} chart" for kind in ("bar", "stacked bar", "line", "bar and line", "pie")},
}


def sentences(table: Table, about: str | None) -> list[Sentence]:
    with localcontext(_EXACT):
        view = View.of(table)
        request = understand(about, view, f"{table.title} {table.unit} {' '.join(table.columns)}")
        if request.series:
            view = replace(view, series=[view.series[place] for place in request.series])
        found = [s for intent in request.intents for s in _about(intent, view, request, table)]
        return list({str(sentence): sentence for sentence in found}.values())


def finished(text: str, table: Table) -> str:
    """A description travels without its table's warnings, so it must carry the doubt itself."""
    return text if table.verified else f"{text} {UNVERIFIED}"


def _about(intent: str, view: View, request: Request, table: Table) -> Sentences:
    rows = set(request.rows)
    if rows and not view.within(rows).series:
        yield say("the table has no value for $labels.", labels=_labels(view, rows))
    elif intent == "share":
        yield from _shares(view, rows)
    elif (intent == "level" and len(rows) == 1) or (intent == "overview" and rows):
        yield from _each(view.within(rows), "values")
    elif len(rows) == 1 and intent != "trend":
        yield from _about_one_row(intent, view, request, table)
    elif len(rows) == 1:
        yield from _of_view(intent, view, request, table)
        yield from _each(view.within(rows), "values")
    elif rows and intent == "trend" and view.is_ordered:
        yield from _each(view.within(set(range(min(rows), max(rows) + 1))), "trend")
    elif len(rows) == 2 and intent in ("comparison", "gap"):
        yield from _each(view.within(rows), "trend" if view.is_ordered else "gap")
    elif rows:
        yield say("this is about $labels alone.", labels=_labels(view, rows))
        yield from _each(view.within(rows), "values") if intent == "level" else ()
        yield from _of_view(intent, replace(view.within(rows), is_ordered=False), request, table)
    else:
        yield from _of_view(intent, view, request, table)


def _about_one_row(intent: str, view: View, request: Request, table: Table) -> Sentences:
    """Its series beside each other, or else its place among the other rows."""
    (row,) = request.rows
    if len(view.within({row}).series) > 1 and view.shares_a_scale:
        yield from _of_view(intent, view.across(row), request, table)
    else:
        yield from _each(view.within({row}), "values")
        yield from _of_view(intent, view, request, table)


def _of_view(intent: str, view: View, request: Request, table: Table) -> Sentences:
    are_comparable = len(view.series) > 1 and view.shares_a_scale and view.kind != "scatter"
    heading = "" if is_placeholder(table.columns[0]) else table.columns[0]
    if intent == "overview":
        yield _introduction(view, table.title, heading)
        yield from _overview(view, are_comparable, heading)
    elif intent == "relationship" or (intent == "trend" and view.kind == "scatter"):
        yield from several.relationship(view, heading)
    elif intent == "trend" and not view.is_ordered:
        yield say("the categories have no order in time, so there is no trend.")
        yield from _each(view, "extremes")
    elif intent in ("gap", "comparison") and are_comparable:
        yield from several.comparison(view) if intent == "comparison" else ()
        yield from several.gap(view)
    elif intent.startswith("ranking") or intent == "comparison":
        for series in view.series:
            speaker = Speaker(view, series)
            yield from speaker.ranking(request.most, from_lowest=intent.endswith("lowest"))
            yield from speaker.gap() if intent == "comparison" else ()
    else:
        yield from _each(view, intent)


def _overview(view: View, are_comparable: bool, heading: str) -> Sentences:
    if len(view.series) == 1 and view.kind != "scatter":  # the introduction has named it
        view = replace(view, series=[view.series[0]._replace(name=None)])
    are_few = len(view.series) <= _MOST_IN_OVERVIEW
    first_few = replace(view, series=view.series[:_MOST_IN_OVERVIEW])
    if view.kind == "scatter":
        yield from several.relationship(first_few, heading)
        yield from _each(first_few, "extremes")
    elif view.kind == "pie":
        yield from _each(first_few, "share")
    elif are_comparable and not (view.is_ordered and are_few):
        yield from several.extremes(view)
        yield from several.comparison(view)
    else:
        yield from _each(first_few, "trend" if view.is_ordered else "extremes")


def _shares(view: View, rows: set[int]) -> Sentences:
    if len(rows) == 1 and len(view.within(rows).series) > 1 and view.shares_a_scale:
        across = view.across(min(rows))
        yield from Speaker(across, across.series[0]).share(set(range(len(across.labels))))
    else:
        for series in view.series:
            yield from Speaker(view, series).share(rows)


def _each(view: View, topic: str) -> Sentences:
    for series in view.series:
        yield from getattr(Speaker(view, series), topic)()


def _labels(view: View, rows: set[int]) -> str:
    return listed([name(view.labels[row]) for row in sorted(rows)])


def _introduction(view: View, title: str | None, heading: str) -> Sentence:
    labels, names = view.labels, [name(series.name) for series in view.series if series.name]
    if view.kind == "scatter":
        extent = f"{'against $heading ' * bool(heading)}at $count point{'s' * (len(labels) > 1)}"
    elif view.is_ordered and len(labels) > 1:
        extent = "from $first to $last"
    else:
        extent = "for $labels" if len(labels) <= MOST_LISTED else "for $count categories"
    return say(
        f"{_KINDS.get(view.kind or '', 'chart')}{' titled $title,' * bool(title)} showing "
        f"{'$series' if names else 'values'} {extent}.",
        title=f"“{title}”",
        series=listed(names or [""]),
        heading=name(heading),
        count=count(len(labels)),
        first=name(labels[0]),
        last=name(labels[-1]),
        labels=listed([name(label) for label in labels]),
    )
