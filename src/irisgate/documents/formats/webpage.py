"""The text that a browser shows for an HTML file. No script runs, and nothing is fetched."""

import re
from collections.abc import Iterator

from lxml import etree

from irisgate.documents.document import TooDeep
from irisgate.documents.formats.office import Element, check_depth
from irisgate.documents.formats.outline import Content, Outline, raised
from irisgate.documents.tables import check_cells, check_merged

_UNSEEN = {"title", "script", "style", "template", "noscript", "iframe", "datalist", "del", "s", "strike", "desc", "rp"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "caption"}
_BLOCKS = _HEADINGS | set(
    """address article aside blockquote body center dd details dialog div dl dt fieldset figcaption figure footer form
    header hr legend li main nav ol option p pre section summary table td th tr ul""".split()  # noqa: SIM905
)
_ZERO = re.compile(r"(?=\.?0)0*+\.?0*+(?:[a-z]*|%)")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*[.#][\w-]+")
_PROPERTIES = {"display", "visibility", "text-decoration", "opacity", "font-size", "left", "top", "text-indent"}
_PROPERTIES |= {"overflow", "height", "max-height"}
_MAX_COLUMNS = 1000

_Style = dict[str, str]


def read(text: str) -> Content:
    outline = Outline()
    write(text, outline)
    return outline.content()


def write(text: str, outline: Outline, paragraphs: int = 0) -> int:
    """Add a page to an outline that has so many paragraphs, and say how many it then has."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # A browser shows what follows these end tags, and libxml2 may not.
    root = etree.fromstring(re.sub(r"(?i)</(?:html|body)\s*>", "", text).encode(errors="replace") or b" ", parser)
    if root is None:
        return paragraphs
    check_depth(root)
    if any("depth" in problem.message for problem in parser.error_log):
        raise TooDeep
    outline.title = outline.title or " ".join((root.findtext("head/title") or "").split())
    page = _Page(outline, _rules(root), paragraphs)
    page.walk(root, shown=True)
    page.end_paragraph()
    return page.paragraphs


class _Page:
    def __init__(self, outline: Outline | None, rules: dict[str, _Style], paragraphs: int = 0) -> None:
        """Without an outline it gathers all text in `pieces`, as for a cell."""
        self.paragraphs = paragraphs
        self.pieces: list[str] = []
        self._outline = outline
        self._rules = rules
        self._mark = ""
        self._tables = 0

    def walk(self, element: Element, shown: bool, verbatim: bool = False, mark: str = "") -> None:
        """Text of size zero is not `shown`, but an element within it may set a size again."""
        name, style = element.tag, self._style(element)
        if self._is_hidden(element, style):
            return
        if size := style.get("font-size"):
            shown = not _ZERO.fullmatch(size)
        verbatim = verbatim or name == "pre"
        is_block = name in _BLOCKS or style.get("display") == "block"
        if is_block:
            self.end_paragraph()
            self._mark = "# " if name in _HEADINGS else mark or self._mark
        if name == "table" and self._table(element, shown):
            return
        if name == "br":
            self.pieces.append("\n")
        elif name == "sup" and shown and not len(element):
            self.pieces.append(raised((element.text or "").strip(), "".join(self.pieces[-1:])))
        else:
            self._add(element.text, shown, verbatim)
        count = _number(element.get("start"), 1) - 1
        for member in element:
            if member.tag == "li":
                count = _number(member.get("value"), count + 1)
            self.walk(member, shown, verbatim, "" if member.tag != "li" else f"{count}. " if name == "ol" else "- ")
            self._add(member.tail, shown, verbatim)
        if is_block:
            self.end_paragraph()
            self._mark = "" if name in _HEADINGS or mark else self._mark

    def end_paragraph(self) -> None:
        if self._outline is None:
            self.pieces.append(" ")
            return
        text, self.pieces = "".join(self.pieces), []
        if text.strip():
            self.paragraphs += 1
            self._outline.paragraph(text, f"paragraph {self.paragraphs}", self._mark)
            self._mark = ""

    def _add(self, text: str | None, shown: bool, verbatim: bool) -> None:
        if text and shown:
            self.pieces.append(text if verbatim else text.replace("\n", " "))

    def _table(self, table: Element, shown: bool) -> bool:
        """Write a table of data, or say that this one only lays out the page."""
        if self._outline is None or table.get("role") == "presentation":
            return False
        if next(table.iterdescendants("table", "h1", "h2", "h3"), None) is not None:
            return False
        rows = [list(self._visible(row, "td", "th")) for row in self._visible(table, "tr")]
        stray = table.xpath(
            "boolean(.//text()[normalize-space()][not(ancestor::*[self::td or self::th or self::caption])])"
        )
        if stray or max(map(len, rows), default=0) < 2 or (len(rows) == 1 and table.find(".//p") is not None):
            return False
        for caption in table.iterchildren("caption"):
            self.walk(caption, shown)
        grid: list[dict[int, str]] = [{} for _ in rows]
        covered = 0
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in grid[number]:
                    column += 1
                inner = _Page(None, self._rules)
                inner.walk(cell, shown)
                across = range(column, column + min(max(_number(cell.get("colspan"), 1), 1), _MAX_COLUMNS))
                down = grid[number : number + (_number(cell.get("rowspan"), 1) or len(rows))]
                check_merged(covered := covered + len(across) * len(down) - 1)
                texts = dict.fromkeys(across, "".join(inner.pieces))
                for cells in down:
                    cells.update(texts)
        self._tables += 1
        width = max(max(cells, default=0) for cells in grid) + 1
        check_cells(width * len(grid))
        headed = all(cell.tag == "th" for cell in rows[0][1:]) or table.find("thead") is not None
        full = [[cells.get(column, "") for column in range(width)] for cells in grid]
        self._outline.table(
            full, lambda part: f"table {self._tables}, row {part.first + 1}", headed and len(rows[0]) > 1
        )
        return True

    def _visible(self, parent: Element, *names: str) -> Iterator[Element]:
        for element in parent:
            if not self._is_hidden(element, self._style(element)):
                yield from [element] if element.tag in names else self._visible(element, *names)

    def _style(self, element: Element) -> _Style:
        style: _Style = {}
        if self._rules:
            for selector in [*(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id')}"]:
                style |= self._rules.get(selector, {}) | self._rules.get(element.tag + selector, {})
        return style | _declarations(element.get("style", ""))

    def _is_hidden(self, element: Element, style: _Style) -> bool:
        return (
            not isinstance(element.tag, str)
            or element.tag in _UNSEEN
            or (element.get("hidden") not in {None, "until-found"} and "display" not in style)
            # A page that hides itself is waiting for a script to show it.
            or (element.tag not in {"html", "body"} and _hides(style))
        )


def _hides(style: _Style) -> bool:
    return (
        style.get("display") == "none"
        or style.get("visibility") in {"hidden", "collapse"}
        or "line-through" in style.get("text-decoration", "")
        or _ZERO.fullmatch(style.get("opacity", "")) is not None
        or any(re.match(r"-\d{4}", style.get(side, "")) for side in ("left", "top", "text-indent"))
        or (
            style.get("overflow") == "hidden"
            and any(_ZERO.fullmatch(style.get(s, "")) for s in ("height", "max-height"))
        )
    )


def _declarations(text: str) -> _Style:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";") if declaration)
    return {name.strip(): value.replace("!important", "").strip() for name, _, value in pairs}


def _rules(root: Element) -> dict[str, _Style]:
    """The rules for one class or id in the page's own style sheets, outside any condition such as `@media`."""
    rules: dict[str, _Style] = {}
    for sheet in root.iter("style"):
        if sheet.get("media") == "print":
            continue
        opened: list[str] = []
        css = re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet.text or "")
        for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", css):
            if brace == "{":
                opened.append(text.rpartition(";")[2])
            elif opened and (selectors := opened.pop()) and not opened:
                declared = {name: value for name, value in _declarations(text).items() if name in _PROPERTIES}
                for selector in filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, selectors.split(","))):
                    rules.setdefault(selector, {}).update(declared)
    return rules


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"[0-9]{1,6}", text) else default
