"""The ZIP archive of XML parts that a DOCX or XLSX file is."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from lxml import etree

from irisgate.documents.document import MAX_DEPTH, NeedsPassword, TooDeep, Unreadable

_MAX_UNPACKED = 1_000_000_000
# XML that a program writes packs about 10 to 50 times.
_MAX_RATIO = 200
_ALWAYS_UNPACKED = 20_000_000
_SAFE: dict[str, Any] = {"resolve_entities": False, "huge_tree": True, "remove_comments": True, "remove_pis": True}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, etree.XMLSyntaxError),
    *(LookupError, ValueError, ArithmeticError),  # A part, a reference or a number is not as the format demands.
)

Element = Any


class Package:
    """Names are matched without their namespace, which differs between the format's two editions."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in self._archive.infolist()}
        self._unpacked = 0
        if any(part.flag_bits & 1 for part in self._parts.values()):
            raise NeedsPassword
        self.main = self.related("", "officeDocument")[0]

    def tree(self, name: str) -> Element:
        root = etree.parse(self._open(name), etree.XMLParser(**_SAFE)).getroot()
        check_depth(root)
        return root

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """These elements of a part that may be large. Each is gone once the next is asked for."""
        for _, element in etree.iterparse(self._open(name), tag=[f"{{*}}{tag}" for tag in tags], **_SAFE):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]

    def links(self, name: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that this one refers to, by its id."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in (self.tree(listing) if listing.lower() in self._parts else ())
            if link.get("TargetMode") != "External"
        }

    def related(self, name: str, kind: str) -> list[str]:
        return sorted(
            part for found, part in self.links(name).values() if found == kind and part.lower() in self._parts
        )

    def _open(self, name: str) -> IO[bytes]:
        """`zipfile` yields no more than the size that a part declares, so that size can be trusted."""
        part = self._parts[name.lower()]
        self._unpacked += part.file_size
        if self._unpacked > _MAX_UNPACKED:
            raise Unreadable(f"unpacks to more than the limit of {_MAX_UNPACKED // 10**6:,} MB. Split it")
        if self._unpacked > _ALWAYS_UNPACKED and part.file_size > _MAX_RATIO * max(part.compress_size, 1):
            raise Unreadable(f"unpacks to more than the limit of {_MAX_RATIO} times its size. Export it again")
        return self._archive.open(part)


@contextmanager
def opened(data: bytes, kind: str) -> Iterator[Package]:
    try:
        yield Package(data)
    except _DAMAGE as error:
        if isinstance(error, etree.XMLSyntaxError) and "depth" in str(error):
            raise TooDeep from error
        raise Unreadable(f"is damaged, or is not {kind}. Export it again") from error


def check_depth(root: Element) -> None:
    if root.xpath(f"boolean({'/*' * (MAX_DEPTH + 1)})"):
        raise TooDeep


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element, name: str, default: str = "") -> str:
    """The attribute of an element that may be missing."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def child(element: Element, *names: str) -> Element:
    for name in names:
        if element is None:
            return None
        element = next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def setting(element: Element, *names: str, default: str = "") -> str:
    """The value of the element at this path."""
    return attribute(child(element, *names), "val", default)


def is_on(element: Element, *names: str) -> bool:
    found = child(element, *names)
    return found is not None and attribute(found, "val") not in {"0", "false", "off"}
