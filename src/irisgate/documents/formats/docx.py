"""A Word document as it reads with all tracked changes accepted."""

import re
from collections.abc import Iterator

from irisgate.documents.document import Unread
from irisgate.documents.formats.numbering import Styles
from irisgate.documents.formats.office import Element, Package, attribute, child, is_on, setting, tag
from irisgate.documents.formats.outline import Content, Outline, raised
from irisgate.documents.tables import check_merged

# Deleted or moved away, the second copy of a drawing, and properties.
_SKIPPED = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "tblPr", "trPr", "tcPr", "sectPr", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOLS = {"F0A3": "≤", "F0B3": "≥", "F0B1": "±", "F0B0": "°", "F06D": "µ", "F0B4": "×", "F02D": "-"}
_BOXES = {"F0FE": "☒", "F0FD": "☒", "F0A8": "☐", "F06F": "☐"}
# Half of an A4 page, in the format's unit of 1/360,000 cm.
_SCAN_AREA = 0.5 * 21 * 29.7 * 360_000**2
_MAX_HEADING = 120
_MAX_SPAN = 64


def read(package: Package) -> Content:
    return _Reader(package).read()


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = Styles(package)
        self._outline = Outline()
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for part in package.related(package.main, f"{kind}s")
            for note in package.tree(part)
        }
        self._counts = dict.fromkeys(["paragraph", "table", "footnote", "endnote", "text box"], 0)
        # Notes and text boxes, with their places. They wait for the end of the list or table that they belong to.
        self._asides: list[tuple[Element, str]] = []

    def read(self) -> Content:
        root = self._package.tree(self._package.main)
        self._flow(root, "")
        self._flush()
        margins = {
            " ".join(self._text(paragraph).split()): kind
            for kind in ("header", "footer")
            for part in self._package.related(self._package.main, kind)
            for paragraph in _within(self._package.tree(part), "p")
        }
        for text, kind in margins.items():
            if re.search(r"[^\W\d]{3}", re.sub(r"(?i)\bp[aá]g(?:e|ina)\b", "", text)):
                self._outline.paragraph(text, f"page {kind}")
                self._outline.title = self._outline.title or (text if kind == "header" else "")
        self._flush()
        if not self._outline.size and not self._outline.unread and root.xpath("//*[local-name()='blip']"):
            self._leave("its pictures", "are not read. Save the document as a PDF, which goes through OCR")
        return self._outline.content()

    def _flow(self, parent: Element, place: str) -> None:
        """`place` is that of a note or a text box, and empty in the body."""
        carried = ""
        for block in _within(parent, "p", "tbl", "altChunk"):
            if tag(block) == "altChunk":
                self._leave(self._here(), "is followed by an embedded document. Open and save the file in Word")
            elif tag(block) == "tbl":
                self._outline.paragraph(carried, place or self._here())
                carried = ""
                self._table(block, place)
            elif _joins_next(block):
                carried += self._text(block)
            else:
                self._paragraph(block, carried, place)
                carried = ""
        self._outline.paragraph(carried, place or self._here())

    def _paragraph(self, paragraph: Element, carried: str, place: str) -> None:
        number = self._styles.number(paragraph)
        is_heading = self._styles.is_heading(paragraph)
        if not place and (is_heading or not number):
            self._flush()
        text = carried + self._text(paragraph)
        if not text.strip():
            return
        if not place:
            self._counts["paragraph"] += 1
            place = self._here() + (f" ({number.strip('().')})" if number.strip("-().") else "")
        mark = f"{number}. " if number.isdecimal() else f"{number} " if number else ""
        # Contracts set whole clauses in a heading's style.
        if is_heading and len(text) <= _MAX_HEADING and not (number and text.rstrip().endswith((".", ":", ";"))):
            mark = f"# {mark}"
        self._outline.paragraph(text, place, mark)

    def _table(self, table: Element, place: str) -> None:
        rows = [row for row in _within(table, "tr") if child(row, "trPr", "del") is None]
        cells = [list(_within(row, "tc")) for row in rows]
        nested = any(next(_within(cell, "tbl"), None) is not None for row in cells for cell in row)
        if nested or max(map(len, cells), default=0) < 2:  # It only lays out the page.
            for row in cells:
                for cell in row:
                    self._flow(cell, place)
            return
        grid: list[list[str]] = []
        covered = 0
        for row, members in zip(rows, cells, strict=True):
            texts = [""] * min(int(setting(row, "trPr", "gridBefore", default="0")), _MAX_SPAN)
            for cell in members:
                text = " ".join(self._numbered(paragraph) for paragraph in _within(cell, "p"))
                merge = child(cell, "tcPr", "vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and grid and len(texts) < len(grid[-1]):
                    text = grid[-1][len(texts)]
                texts += [text] * min(int(setting(cell, "tcPr", "gridSpan", default="1")), _MAX_SPAN)
            grid.append(texts)
            check_merged(covered := covered + len(texts) - len(members))
        self._counts["table"] += 1
        name = place or f"table {self._counts['table']}"
        headed = is_on(rows[0], "trPr", "tblHeader") or (self._is_bold(rows[0]) and not self._is_bold(rows[-1]))
        self._outline.table(grid, lambda part: f"{name}, row {part.first + 1}", headed)

    def _is_bold(self, row: Element) -> bool:
        runs = [run for run in _within(row, "r") if child(run, "t") is not None]
        return bool(runs) and all(self._styles.has(run, "b") for run in runs)

    def _numbered(self, paragraph: Element) -> str:
        number = "" if _joins_next(paragraph) else self._styles.number(paragraph)
        return f"{number} {self._text(paragraph)}"

    def _text(self, paragraph: Element) -> str:
        pieces = [""]
        for run in _within(paragraph, "r"):
            if any(self._styles.has(run, name) for name in ("vanish", "strike", "dstrike")):
                continue
            text = "".join(self._piece(element) for element in run)
            if setting(run, "rPr", "vertAlign") == "superscript":
                text = raised(text, pieces[-1])
            if text:
                pieces.append(text)
        return "".join(pieces)

    def _piece(self, element: Element) -> str:
        name = tag(element)
        if name == "t":
            return str(element.text or "")
        if name == "sym":
            known = _SYMBOLS if attribute(element, "font") == "Symbol" else _BOXES
            return known.get(attribute(element, "char").upper(), " ")
        if name.endswith("noteReference"):
            kind = name.removesuffix("Reference")
            if (note := self._notes.pop((kind, attribute(element, "id")), None)) is not None:
                self._set_aside(note, kind)
        elif name in {"drawing", "pict", "AlternateContent"}:
            boxes = list(_within(element, "txbxContent"))
            for box in boxes:
                self._set_aside(box, "text box")
            size = next(_within(element, "extent"), None)
            behind = attribute(next(_within(element, "anchor"), None), "behindDoc") in {"1", "true"}
            if (
                not boxes
                and not behind
                and int(attribute(size, "cx", "0")) * int(attribute(size, "cy", "0")) > _SCAN_AREA
            ):
                place = f"the picture after {self._here()}" if self._counts["paragraph"] else "the first picture"
                self._leave(
                    place, "fills a page, and may be a scan. Save the document as a PDF, which goes through OCR"
                )
        return _CHARACTERS.get(name, "")

    def _set_aside(self, element: Element, kind: str) -> None:
        self._counts[kind] += 1
        self._asides.append((element, f"{kind} {self._counts[kind]}"))

    def _flush(self) -> None:
        while asides := self._asides:
            self._asides = []
            for element, place in asides:
                self._flow(element, place)

    def _here(self) -> str:
        return f"paragraph {max(self._counts['paragraph'], 1)}"

    def _leave(self, place: str, reason: str) -> None:
        self._outline.unread.append(Unread(place=place, reason=reason))


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost such elements, through any wrapper: an insertion, a link, a field or a content control."""
    for element in parent:
        name = tag(element)
        if name in names:
            yield element
        elif name not in _SKIPPED and child(element, "sdtPr", "showingPlcHdr") is None:
            yield from _within(element, *names)


def _joins_next(paragraph: Element) -> bool:
    """Whether a tracked change removed the end of this paragraph."""
    return any(child(paragraph, "pPr", "rPr", name) is not None for name in ("del", "moveFrom"))
