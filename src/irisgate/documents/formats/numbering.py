"""The styles of a DOCX file, and the numbers that Word puts before paragraphs, which the file does not spell out."""

import re
from collections.abc import Iterator

from irisgate.documents.formats.office import Element, Package, attribute, child, is_on, setting

_LEVELS = 9
_MAX_ANCESTORS = 20
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_MAX_SPELLED = 4000


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = _by_id(package, "styles", "style", "styleId")
        self._lists = _by_id(package, "numbering", "num", "numId")
        self._schemes = _by_id(package, "numbering", "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def is_heading(self, paragraph: Element) -> bool:
        for holder in self._chain(paragraph, "pPr", "pStyle"):
            if level := setting(holder, "pPr", "outlineLvl"):
                return level != str(_LEVELS)
            if re.fullmatch(r"title|heading \d", setting(holder, "name"), re.I):
                return True
        return False

    def has(self, run: Element, name: str) -> bool:
        """Whether a run is `vanish` (hidden) or `b` (bold), for example, on its own or through a style."""
        holders = [*self._chain(run, "rPr", "rStyle"), *list(self._chain(run.getparent(), "pPr", "pStyle"))[1:]]
        return next((is_on(h, "rPr", name) for h in holders if child(h, "rPr", name) is not None), False)

    def number(self, paragraph: Element) -> str:
        """Count this paragraph, and give its number, or a dash for a bullet."""
        holders = list(self._chain(paragraph, "pPr", "pStyle"))
        name, depth = (
            next(filter(None, (setting(holder, "pPr", "numPr", part) for holder in holders)), "0")
            for part in ("numId", "ilvl")
        )
        if name not in self._lists:
            return ""
        level, scheme = int(depth), setting(self._lists[name], "abstractNumId")
        counts = self._counts.setdefault(scheme, {})
        if (name, level) not in self._begun and setting(self._override(name, level), "startOverride"):
            counts.pop(level, None)
        self._begun.add((name, level))
        for above in range(min(level, _LEVELS)):
            counts.setdefault(above, self._start(name, above))
        counts[level] = counts.get(level, self._start(name, level) - 1) + 1
        for below in range(level + 1, _LEVELS):
            counts.pop(below, None)
        own = self._level(name, level)
        if setting(own, "numFmt") == "bullet":
            return "-"

        def spell(match: re.Match[str]) -> str:
            shown = int(match[1]) - 1
            form = "decimal" if is_on(own, "isLgl") else setting(self._level(name, shown), "numFmt")
            return spelled(counts.get(shown, 1), form)

        return re.sub(r"%(\d)", spell, setting(own, "lvlText")[:100]).strip()

    def _chain(self, element: Element, *path: str) -> Iterator[Element]:
        yield element
        name = setting(element, *path)
        for _ in range(_MAX_ANCESTORS):
            if name not in self._styles:
                return
            yield self._styles[name]
            name = setting(self._styles[name], "basedOn")

    def _override(self, name: str, level: int) -> Element:
        return _at_level(self._lists[name], "lvlOverride", level)

    def _level(self, name: str, level: int) -> Element:
        own = child(self._override(name, level), "lvl")
        scheme = self._schemes.get(setting(self._lists[name], "abstractNumId"))
        if linked := setting(self._styles.get(setting(scheme, "numStyleLink")), "pPr", "numPr", "numId"):
            scheme = self._schemes.get(setting(self._lists.get(linked), "abstractNumId"))
        return _at_level(scheme, "lvl", level) if own is None else own

    def _start(self, name: str, level: int) -> int:
        start = setting(self._level(name, level), "start", default="0")
        return int(setting(self._override(name, level), "startOverride", default=start))


def spelled(number: int, form: str) -> str:
    """A number in one of Word's formats."""
    if form.endswith("Letter") and 0 < number < _MAX_SPELLED:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < _MAX_SPELLED:
        text = ""
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    else:
        text = {"none": "", "decimalZero": f"{number:02}"}.get(form, str(number))
    return text.upper() if form.startswith("upper") else text


def _by_id(package: Package, kind: str, name: str, key: str) -> dict[str, Element]:
    roots = map(package.tree, package.related(package.main, kind))
    return {attribute(element, key): element for root in roots for element in root.iterchildren(f"{{*}}{name}")}


def _at_level(parent: Element, name: str, level: int) -> Element:
    found = () if parent is None else parent.iterchildren(f"{{*}}{name}")
    return next((element for element in found if attribute(element, "ilvl") == str(level)), None)
