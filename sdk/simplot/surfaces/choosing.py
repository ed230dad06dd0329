"""Picks out the one surface plot of an image or a document."""

from simplot.documents.finder import Finder
from simplot.errors import InputError, NotAChartError
from simplot.images.sources import Document, ImageInput, Page, contents, is_folder
from simplot.surfaces.network import Network


def surface_page(
    image: ImageInput, number: int | None, finder: Finder, network: Network, seconds: float
) -> Page:
    """`number` is that of a page, in a document or an image of several."""
    found = _at(image, number)
    if isinstance(found, Page):
        return found
    plots = []
    for chart in (chart for page in finder.pages(found, seconds, number) for chart in page):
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


def _at(image: ImageInput, number: int | None) -> Page | Document:
    if is_folder(image):
        raise InputError("this is a folder; name one file", str(image))
    for found in contents(image):
        if isinstance(found, InputError) and found.page in (None, number):
            raise found
        if isinstance(found, Page) and found.number and number is None:
            raise InputError("the file has several pages; name one with page", found.source)
        if isinstance(found, Document) or (
            isinstance(found, Page) and number in (None, found.number or 1)
        ):
            return found
    raise InputError(f"there is no page {number}")
