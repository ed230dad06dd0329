"""The parts of an Office file, and the links between them."""

import io
import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from simplot.errors import InputError

_LARGEST_PART = 256 * 2**20  # bytes, unpacked


class Link(NamedTuple):
    kind: str  # the last word of its type
    part: str


class Package:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {m.filename.lower(): m for m in self._archive.infolist()}

    def read(self, part: str) -> bytes:
        member = self._members[part.lower()]
        if member.file_size > _LARGEST_PART:
            raise InputError(f"a part unpacks to over the limit of {_LARGEST_PART // 2**20} MiB")
        return self._archive.read(member)

    def xml(self, part: str) -> Element:
        return fromstring(self.read(part))

    def links(self, part: str) -> dict[str, Link]:
        """By their ids. Those that lead out of the file are left out."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for link in self.xml(listing) if listing.lower() in self._members else ():
            if link.get("TargetMode") != "External":
                kind = link.attrib["Type"].rpartition("/")[2]
                target = posixpath.join(folder, unquote(link.attrib["Target"]))
                found[link.attrib["Id"]] = Link(kind, posixpath.normpath(target).lstrip("/"))
        return found


def name_of(element: Element) -> str:
    """Without its namespace, which differs between the standard's two forms."""
    return element.tag.rpartition("}")[2]


def link_id(element: Element) -> str | None:
    ids = (v for k, v in element.attrib.items() if k.endswith(("relationships}id", "}embed")))
    return next(ids, None)


def setting(element: Element, path: str) -> str | None:
    """The `val` of the first descendant with these names."""
    found = element.find("/".join(f"{{*}}{name}" for name in path.split("/")))
    return None if found is None else found.get("val", "1")


def text_of(element: Element | None) -> str:
    """Its paragraphs, on one line."""
    parts = () if element is None else element.iter()
    pieces = (
        part.text or "" if name in ("t", "v") else " " * (name in ("p", "br", "tab", "pt"))
        for part in parts
        for name in [name_of(part)]
    )
    return " ".join("".join(pieces).split())
