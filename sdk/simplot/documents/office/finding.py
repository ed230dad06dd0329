"""Goes through the slides, sheets or body of an Office file."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from simplot.documents.captions import is_caption, tidy
from simplot.documents.found import Cutting, Edges, UnreadPicture
from simplot.documents.office.cells import Book
from simplot.documents.office.charts import table_of
from simplot.documents.office.package import Link, Package, link_id, name_of, text_of
from simplot.documents.office.pictures import shown_picture
from simplot.errors import InputError
from simplot.table import Table

Found = Cutting | UnreadPicture | Table | InputError

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    LookupError,
    ValueError,
    RuntimeError,
)
_POINT = 12_700  # in Office's units of length


class _Place(NamedTuple):
    page: int | None = None
    box: Edges | None = None
    caption: str | None = None


class _Shown(NamedTuple):
    link: Link
    crop: Element | None


def office_pages(data: bytes, only: int | None) -> Iterator[list[Found]]:
    try:
        package = Package(data)
        mains = [link.part for link in package.links("").values() if link.kind == "officeDocument"]
        if not mains:
            raise InputError("this archive is not a PPTX, DOCX or XLSX file")
        root, links = package.xml(mains[0]), package.links(mains[0])
        reader = _Reader(package, root, links)
        if name_of(root) == "document":
            yield from ([found] for found in reader.in_body(root, links))
            return
        listed = [*root.iterfind("{*}sldIdLst/*"), *root.iterfind("{*}sheets/*")]
        for number, entry in enumerate(listed, 1):
            if only in (None, number) and (link := links.get(link_id(entry) or "")):
                yield list(reader.on_page(link, _Place(number, caption=entry.get("name"))))
    except _DAMAGE as error:
        raise InputError(f"the Office file is truncated or damaged: {error}") from None


class _Reader:
    def __init__(self, package: Package, root: Element, links: dict[str, Link]) -> None:
        self._package = package
        is_uncalculated = any(c.get("fullCalcOnLoad") in ("1", "true") for c in root)
        sheets = {
            s.get("name", ""): links.get(link_id(s) or "") for s in root.iterfind("{*}sheets/*")
        }
        self._sheets = {name: link.part for name, link in sheets.items() if link}
        self._book = (
            Book(package.data, is_uncalculated, self._sheet)
            if name_of(root) == "workbook"
            else None
        )

    def in_body(self, root: Element, links: dict[str, Link]) -> Iterator[Found]:
        """Word lays out its pages when it shows them, so a chart has no page."""
        paragraphs = list(_outermost(root, "p"))
        figures = {n: [*_shown(paragraph, links)] for n, paragraph in enumerate(paragraphs)}
        texts = {n: tidy(text_of(paragraph)) for n, paragraph in enumerate(paragraphs)}
        captions = {n: text for n, text in texts.items() if is_caption(text)}
        # Captions stand on one side of their figures throughout.
        side = max((1, -1), key=lambda step: sum(bool(figures.get(n - step)) for n in captions))
        for n, shown in figures.items():
            for figure in shown:
                yield from self._read(
                    figure, _Place(caption=captions.get(n, captions.get(n + side)))
                )

    def on_page(self, page: Link, place: _Place) -> Iterator[Found]:
        """A sheet may be huge, and only its drawings are read."""
        links = self._package.links(page.part)
        if page.kind != "slide":
            for drawing in (link.part for link in links.values() if link.kind == "drawing"):
                for figure in _shown(self._package.xml(drawing), self._package.links(drawing)):
                    yield from self._read(figure, place)
            return
        shapes = self._package.xml(page.part).findall("{*}cSld/{*}spTree/*")
        title = tidy(text_of(next(filter(_is_title, shapes), None)))
        for shape in shapes:
            for figure in _shown(shape, links):
                yield from self._read(figure, _Place(place.page, _box(shape), title or None))

    def _read(self, shown: _Shown, place: _Place) -> Iterator[Found]:
        link, crop = shown
        try:
            if link.kind != "image":
                table = table_of(self._package.xml(link.part), self._book or self._embedded(link))
                yield replace(table, page=place.page, box=place.box, caption=place.caption)
            elif picture := shown_picture(self._package.read(link.part), crop):
                yield Cutting(picture, *place) if isinstance(picture, bytes) else picture
        except InputError as error:
            yield error.at(None, place.page)
        except _DAMAGE as error:
            yield InputError(f"a chart or picture is damaged: {error}", page=place.page)

    def _sheet(self, name: str) -> bytes:
        return self._package.read(self._sheets[name]) if name in self._sheets else b""

    def _embedded(self, chart: Link) -> Book:
        parts = (link.part for link in self._package.links(chart.part).values())
        part = next((part for part in parts if part.endswith(".xlsx")), None)
        return Book(self._package.read(part) if part else None)


def _shown(element: Element, links: dict[str, Link]) -> Iterator[_Shown]:
    """A fallback is an older program's view of what was given just before it."""
    for child in element:
        link = links.get(link_id(child) or "")
        if link and name_of(child) in ("chart", "blip", "svgBlip", "imagedata"):
            yield _Shown(link, element.find("{*}srcRect"))
        elif name_of(child) not in ("Fallback", "del", "moveFrom"):
            yield from _shown(child, links)


def _outermost(element: Element, name: str) -> Iterator[Element]:
    for child in element:
        yield from [child] if name_of(child) == name else _outermost(child, name)


def _is_title(shape: Element) -> bool:
    holder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return holder is not None and holder.get("type") in ("title", "ctrTitle")


def _box(shape: Element) -> Edges | None:
    """That of its group, if it is in one."""
    corner, size = shape.find(".//{*}xfrm/{*}off"), shape.find(".//{*}xfrm/{*}ext")
    if corner is None or size is None:
        return None
    left, top = (int(corner.attrib[name]) / _POINT for name in "xy")
    right, bottom = left + int(size.attrib["cx"]) / _POINT, top + int(size.attrib["cy"]) / _POINT
    return round(left, 1), round(top, 1), round(right, 1), round(bottom, 1)
