"""Picks out the one surface plot of an image or a document."""

from simplot.documents.finder import Finder
from simplot.errors import InputError, NotAChartError
from simplot.images.sources import ImageInput, Page, page_or_document
from simplot.surfaces.network import Network


def surface_page(
    image: ImageInput, number: int | None, finder: Finder, network: Network, seconds: float
) -> Page:
    """`number` is that of a page, in a document or an image of several."""
    found = page_or_document(image, number, "give one file, and choose among its pages with page")
    if isinstance(found, Page):
        return found
    plots = []
    for chart in finder.charts(found, seconds, number):
        if isinstance(chart, InputError) and chart.page in (None, number):
            raise chart
        if isinstance(chart, Page) and network.sees_a_surface(chart.load()):
            plots.append(chart)
    if not plots:
        raise NotAChartError("no surface plot was found", found.source, number)
    if len(plots) > 1:
        pages = sorted({plot.number or 0 for plot in plots})
        advice = (
            f"name one of the pages {', '.join(map(str, pages))}" if pages[1:] else "crop one out"
        )
        raise InputError(f"there are several surface plots; {advice}", found.source, number)
    return plots[0]
