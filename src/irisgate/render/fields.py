"""Fields at a terminal: one matter with its quotes, or a table of many."""

import os
import shutil
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from irisgate.deliberation.domains.pack import FieldSpec
from irisgate.deliberation.domains.result import Extraction, FieldValue
from irisgate.deliberation.report import Evidence
from irisgate.engine.extracting import Row
from irisgate.render.text import SCRIPTED, count, indented, name, prose

_MARKS = {"resolved": ("✓", "green"), "unresolved": ("?", "yellow"), "unaudited": ("✗", "red")}
_HEADLINES = {"complete": "bold green", "incomplete": "bold yellow", "unaudited": "bold red"}
_COLUMN = 28


def render_extraction(extraction: Extraction) -> Iterator[RenderableType]:
    resolved = sum(field.status == "resolved" for field in extraction.fields)
    headline = extraction.status.upper(), _HEADLINES[extraction.status]
    yield Text.assemble(headline, f"  {resolved} of {count(len(extraction.fields), 'field')} resolved")
    if extraction.scripted:
        yield Text(SCRIPTED, "bold magenta")
    for field in extraction.fields:
        mark, colour = _MARKS[field.status]
        score = "" if field.credibility is None else f"credibility {field.credibility:.2f}, "
        heading = f"\n{mark} {prose(field.name)}  ", colour
        yield Text.assemble(heading, (_shown(field), "bold"), (f"  {score}run {field.run_id}", "dim"))
        for evidence in field.evidence:
            quote = f'"{prose(evidence.quote)}"', "italic"
            yield indented(Text.assemble(quote, (f"  {place(evidence, extraction, always_named=True)}", "cyan")), 4)
        if field.reason:
            yield indented(Text(prose(field.reason), "yellow"), 2)


def render_rows(fields: Sequence[FieldSpec], rows: Sequence[Row]) -> Iterator[RenderableType]:
    """Columns that do not fit the terminal go on in a further table."""
    done = [(row.name, row.outcome) for row in rows if not isinstance(row.outcome, str)]
    if any(extraction.scripted for _, extraction in done):
        yield Text(SCRIPTED, "bold magenta")
    one_folder = len({os.path.dirname(row.name) for row in rows}) == 1
    sources = [Text(name(os.path.basename(source) if one_folder else source), "cyan") for source, _ in done]
    columns = [
        [Text(prose(field.name)), *(_cell(extraction.fields[number]) for _, extraction in done)]
        for number, field in enumerate(fields)
    ]
    for group in _fitting([Text("source"), *sources], columns) if done else ():
        table = Table(box=None, pad_edge=False, header_style="bold")
        for column in group:
            table.add_column(column[0], overflow="fold")
        for cells in zip(*(column[1:] for column in group), strict=True):
            table.add_row(*cells)
        yield table
        yield Text()
    for row in rows:
        if isinstance(row.outcome, str):
            yield Text(f"✗ {name(row.name)}: {prose(row.outcome)}", "red")


def place(evidence: Evidence, extraction: Extraction, *, always_named: bool = False) -> str:
    """The locator, after the name of its file where there are several."""
    source = next(source.name for source in extraction.sources if source.source_id == evidence.source_id)
    named = f"{name(source)}, " if always_named or len(extraction.sources) > 1 else ""
    return f"{named}{prose(evidence.locator)}{' (OCR)' * evidence.ocr}"


def _fitting(first: list[Text], columns: Sequence[list[Text]]) -> Iterator[list[list[Text]]]:
    def width(column: list[Text]) -> int:
        return min(_COLUMN, max(cell_len(cell.plain) for cell in column)) + 2

    group, room = [first], shutil.get_terminal_size().columns
    for column in columns:
        if len(group) > 1 and sum(map(width, [*group, column])) > room:
            yield group
            group = [first]
        group.append(column)
    yield group


def _cell(field: FieldValue) -> Text:
    return Text(_shown(field), "" if field.status == "resolved" else _MARKS[field.status][1])


def _shown(field: FieldValue) -> str:
    value = field.value
    if value is None:
        return field.status
    if isinstance(value, bool):
        return "yes" if value else "no"
    plural = "s" * (field.type == "duration" and value != 1)
    unit = f"{field.unit}{plural}" if field.unit else ""
    return prose(f"{field.qualifier or ''} {value} {unit}")
