"""A chart of each kind with its true table, in styles that the detector was not trained on."""

import io
from typing import NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter
from PIL import Image

STYLES = ["seaborn-v0_8-whitegrid", "tableau-colorblind10", "seaborn-v0_8-ticks", "petroff10"]
FRUIT = ["Apples", "Pears", "Plums", "Figs", "Limes"]
YEARS = [str(year) for year in range(2001, 2009)]
SHOPS = ["Harbour", "Station", "Market"]
KINDS = {}


class Chart(NamedTuple):
    image: Image.Image
    labels: list | None  # None where they are a scatter plot's x
    series: dict  # values by name; the name None is whatever the reader calls it
    kind: str = "bar"
    unit: str | None = None
    relative: bool = False  # a log axis


def kind(draw):
    KINDS[draw.__name__] = draw
    return draw


def chart(name, seed=0):
    style = STYLES[(list(KINDS).index(name) + seed) % len(STYLES)]
    with matplotlib.style.context([style, {"font.size": 11, "text.parse_math": True}]):
        figure = Figure((7.2, 4.6), dpi=100, layout="constrained")
        truth = KINDS[name](figure.add_subplot(), np.random.default_rng([seed, len(name)]))
        return Chart(rendered(figure), *truth)


def rendered(figure, format="png", **options):
    file = io.BytesIO()
    figure.savefig(file, format=format, **options)
    return Image.open(file)


def some(random, count, low=12, high=97):
    return random.integers(low, high, count).tolist()


def simple(axes, labels, values, printed=None, level=False, **options):
    bars = (axes.barh if level else axes.bar)(labels, values, **options)
    if printed:
        axes.bar_label(bars, [printed(value) for value in values], padding=3)
    (axes.set_xlabel if level else axes.set_ylabel)("Crates")
    order = -1 if level else 1
    return labels[::order], {"Crates": values[::order]}


def grouped(axes, random, looks=({}, {}, {}), gap=None):
    series = {shop: some(random, 4) for shop in SHOPS}
    if gap:
        series[SHOPS[gap]][2] = None
    for number, (shop, look) in enumerate(zip(SHOPS, looks, strict=True)):
        heights = [np.nan if value is None else value for value in series[shop]]
        axes.bar(np.arange(4) + 0.26 * (number - 1), heights, 0.26, label=shop, **look)
    axes.set_xticks(range(4), FRUIT[:4])
    axes.figure.legend(loc="outside lower center", ncols=3)
    return FRUIT[:4], series


def stacked(axes, series):
    floor = np.zeros(len(FRUIT))
    for shop, values in series.items():
        axes.bar(FRUIT, values, 0.6, floor, label=shop)
        floor += values
    axes.figure.legend(loc="outside right upper")
    return FRUIT, series, "stacked bar"


def lines(axes, random, count=3, **options):
    series = {shop: some(random, len(YEARS)) for shop in SHOPS[:count]}
    for shop, values in series.items():
        axes.plot(YEARS, values, label=shop, **options)
    return series


@kind
def unprinted_bars(axes, random):
    return simple(axes, FRUIT, some(random, 5))


@kind
def printed_bars(axes, random):
    return simple(axes, FRUIT, (random.integers(120, 990, 5) / 10).tolist(), str)


@kind
def horizontal_bars(axes, random):
    return simple(axes, FRUIT, some(random, 5), level=True)


@kind
def negative_bars(axes, random):
    return simple(axes, FRUIT, (np.array(some(random, 5)) * [1, -1, -1, 1, -1]).tolist())


@kind
def grouped_bars(axes, random):
    return grouped(axes, random)


@kind
def missing_bar(axes, random):
    return grouped(axes, random, gap=1)


@kind
def hatched_greys(axes, random):
    looks = [("white", "///"), ("0.6", None), ("0.15", None)]
    return grouped(axes, random, [{"color": c, "hatch": h, "edgecolor": "k"} for c, h in looks])


@kind
def error_bars(axes, random):
    return simple(axes, FRUIT, some(random, 5, 30), yerr=some(random, 5, 4, 12), capsize=5)


@kind
def stacked_bars(axes, random):
    return stacked(axes, {shop: some(random, 5) for shop in SHOPS})


@kind
def thin_first_segment(axes, random):
    return stacked(axes, {SHOPS[0]: [2] * 5, SHOPS[1]: some(random, 5, 50)})


@kind
def axis_title_under_the_middle_label(axes, random):
    axes.set_xlabel("Fruit", labelpad=2)
    return simple(axes, FRUIT, some(random, 5))


@kind
def log_axis(axes, random):
    axes.set_yscale("log")
    values = (10 ** random.permutation([1.4, 2.2, 3.1, 3.7, 4.6])).tolist()
    return *simple(axes, FRUIT, values), "bar", None, True


@kind
def not_from_zero(axes, random):
    axes.set_ylim(400, 500)
    return simple(axes, FRUIT, some(random, 5, 415, 495))


@kind
def suffix_ticks(axes, random):
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"€{value / 1e3:g}k"))
    return *simple(axes, FRUIT, some(random, 5, 40_000, 350_000)), "bar", "€"


@kind
def multiplier_above_the_axis(axes, random):
    return simple(axes, FRUIT, some(random, 5, 4_000_000, 35_000_000))


@kind
def percent_ticks(axes, random):
    axes.yaxis.set_major_formatter(PercentFormatter(decimals=0))
    return *simple(axes, FRUIT, some(random, 5)), "bar", "%"


@kind
def in_millions(axes, random):
    labels, series = simple(axes, FRUIT, some(random, 5))
    axes.set_ylabel("Crates in millions")
    return labels, {"Crates in millions": series["Crates"]}, "bar", "millions"


@kind
def thousands(axes, random):
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return simple(axes, FRUIT, some(random, 5, 11_000, 70_000), "{:,}".format)


@kind
def spaced_thousands(axes, random):
    def spaced(value, _=None):
        return f"{value:,.0f}".replace(",", " ")

    axes.yaxis.set_major_formatter(FuncFormatter(spaced))
    return simple(axes, FRUIT, some(random, 5, 1100, 7000), spaced)


@kind
def decimal_commas(axes, random):
    def comma(value, _=None):
        return f"{value:.2f}".replace(".", ",")

    axes.yaxis.set_major_formatter(FuncFormatter(comma))
    return simple(axes, FRUIT, (random.integers(30, 250, 5) / 100).tolist(), comma)


@kind
def accents(axes, random):
    return simple(axes, ["Genève", "Córdoba", "Malmö", "Besançon"], some(random, 4), str)


@kind
def labels_like_markup(axes, random):
    return simple(axes, ["=A1+B2", "<em>Q&A</em>", "0042", "@home"], some(random, 4), str)


@kind
def wrapped_labels(axes, random):
    names = ["Price of a\nseason ticket", "Seats on the\nearly train", "Noise", "Help from\nstaff"]
    labels, series = simple(axes, names, some(random, 4), level=True)
    return [label.replace("\n", " ") for label in labels], series


@kind
def slanted_labels(axes, random):
    names = ["Lower Saxony", "Bavaria", "Hesse", "Thuringia", "Brandenburg", "Saarland"]
    truth = simple(axes, names, some(random, 6))
    axes.set_xticks(range(6), names, rotation=40, ha="right")
    return truth


@kind
def upright_labels(axes, random):
    axes.tick_params("x", labelrotation=90)
    return simple(axes, FRUIT, some(random, 5))


@kind
def many_rows(axes, random):
    axes.figure.set_size_inches(6.5, 12)
    axes.margins(y=0.01)
    return simple(axes, [f"Route {n}" for n in range(210, 265)], some(random, 55), level=True)


@kind
def dark_theme(axes, random):
    axes.figure.set_facecolor("#1d2330")
    axes.set_facecolor("#1d2330")
    axes.tick_params(colors="#e8e8e8")
    axes.grid(color="#39404f")
    axes.plot(YEARS, values := some(random, len(YEARS)), "s-", color="#ffb000")
    return YEARS, {None: values}, "line"


@kind
def histogram(axes, random):
    counts, edges = some(random, 8), range(0, 90, 10)
    axes.hist(edges[:-1], edges, weights=counts, edgecolor="black")
    return [f"{low}–{low + 10}" for low in edges[:-1]], {None: counts}, "histogram"


@kind
def crossing_lines(axes, random):
    series = lines(axes, random, marker="o")
    axes.figure.legend(loc="outside upper center", ncols=3)
    return YEARS, series, "line"


@kind
def lines_without_markers(axes, random):
    series = lines(axes, random, 2, linewidth=2)
    axes.figure.legend(loc="outside right center")
    return YEARS, series, "line"


@kind
def lines_named_at_their_ends(axes, random):
    series = {shop: [*some(random, 7), 80 - 30 * n] for n, shop in enumerate(SHOPS)}
    for shop, values in series.items():
        (line,) = axes.plot(YEARS, values, linewidth=2)
        axes.text(7.1, values[-1], shop, color=line.get_color(), va="center")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlim(-0.3, 7.05)
    return YEARS, series, "line"


@kind
def flat_line(axes, random):
    axes.plot(YEARS, values := some(random, 1) * len(YEARS), "o-")
    return YEARS, {None: values}, "line"


@kind
def reversed_axis(axes, random):
    axes.plot(YEARS, values := some(random, len(YEARS)), "o-")
    axes.invert_yaxis()
    return YEARS, {None: values}, "line"


@kind
def skipped_labels(axes, random):
    axes.plot(years := range(1990, 2011), values := some(random, 21), "o-")
    axes.set_xticks(years[::5])
    return list(map(str, years)), {None: values}, "line"


@kind
def second_axis(axes, random):
    crates, price = some(random, len(YEARS)), some(random, len(YEARS), 300, 900)
    axes.bar(YEARS, crates, 0.5, color="#9ecae1", label="Crates")
    (right := axes.twinx()).plot(YEARS, price, "o-", color="#b2182b", label="Price")
    right.grid(False)
    axes.set_ylabel("Crates")
    right.set_ylabel("Price")
    axes.figure.legend(loc="outside upper center", ncols=2)
    return YEARS, {"Crates": crates, "Price": price}, "bar and line"


@kind
def bars_on_two_axes(axes, random):
    series = {"Crates": some(random, 5), "Visitors": some(random, 5, 1500, 5200)}
    for number, (own, (name, values)) in enumerate(
        zip([axes, axes.twinx()], series.items(), strict=True)
    ):
        own.bar(np.arange(5) + 0.4 * number - 0.2, values, 0.4, color=f"C{number}", label=name)
        own.set_ylabel(name)
        own.grid(False)
    axes.set_xticks(range(5), FRUIT)
    axes.figure.legend(loc="outside upper center", ncols=2)
    return FRUIT, series


@kind
def scatter(axes, random):
    xs, ys = np.arange(5, 80, 5) + random.uniform(-1, 1, 15), some(random, 15)
    axes.scatter(xs, ys)
    axes.set(xlabel="Depth", ylabel="Yield")
    return None, {"Depth": xs.tolist(), "Yield": ys}, "scatter"


@kind
def dot_plot(axes, random):
    axes.plot(values := some(random, 5), FRUIT, "o", markersize=9)
    return FRUIT[::-1], {None: values[::-1]}, "dot"


@kind
def piled_dots(axes, random):
    counts = some(random, 5, 1, 9)
    for name, count in zip(FRUIT, counts, strict=True):
        axes.plot([name] * count, np.arange(count) + 0.5, "o", markersize=18, color="C0")
    axes.set(ylim=(0, 11), yticks=[])
    axes.grid(False)
    return FRUIT, {None: counts}, "dot"


def shares(random, count):
    return (8 + random.multinomial(100 - 8 * count, random.dirichlet([3] * count))).tolist()


@kind
def pie(axes, random):
    values = shares(random, 5)
    axes.pie(values, labels=FRUIT, autopct="%.0f%%", startangle=90, counterclock=False)
    return FRUIT, {None: values}, "pie", "%"


@kind
def donut_with_a_legend(axes, random):
    values = shares(random, 4)
    wedges, _ = axes.pie(values, startangle=90, counterclock=False, wedgeprops={"width": 0.45})
    axes.figure.legend(wedges, FRUIT[:4], loc="outside right center")
    return FRUIT[:4], {None: values}, "pie", "%"


def mistakes(table, truth):
    """Labels are as printed. Values are within 2% of the largest, or 10% on a log axis."""
    columns = list(zip(*table.rows, strict=True))
    found = [] if truth.labels is None else [(list(columns.pop(0)), truth.labels)]
    names = table.columns[-len(columns) :]
    found += [(table.kind, truth.kind), (table.unit, truth.unit), (len(names), len(truth.series))]
    found += [(name, true) for name, true in zip(names, truth.series, strict=False) if true]
    wrong = [pair for pair in found if pair[0] != pair[1]]
    for read, true in zip(columns, truth.series.values(), strict=False):
        read, true = np.array(read, float), np.array(true, float)
        scale = list(truth.series.values()) if truth.kind == "stacked bar" else true
        slack = {"rtol": 0.1} if truth.relative else {"atol": 0.02 * np.nanmax(np.abs(scale))}
        if read.shape != true.shape or not np.allclose(read, true, equal_nan=True, **slack):
            wrong.append((read.tolist(), true.tolist()))
    return wrong
