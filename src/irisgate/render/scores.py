"""The results of `iris eval` and `iris calibrate`, worded from their JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from irisgate.render.text import count, prose

Json = Mapping[str, Any]

_EVIDENCE = {"evidence_recall": "Gold quotes that were cited", "evidence_hit": "Rows with a gold quote cited"}
_NAMES = {
    "claims": {
        "balanced_accuracy": "Balanced accuracy",
        "balanced_accuracy_worst_case": "The same, if every row apart were wrong",
        "good_released": "Good rows released",
        "bad_withheld": "Bad rows withheld",
        "released_precision": "Precision of what is released",
        "supported_precision": "Precision of the status supported",
        "supported_share": "Its share of what is released",
        "calibration_error": "Calibration error",
        "brier": "Brier score",
        **_EVIDENCE,
    },
    "questions": {
        "answerable_released": "Answerable, and released",
        "unanswerable_released": "Unanswerable, and released",
        "contains_gold": "Released answers with a gold answer",
        "polar_accuracy": "Yes, no or maybe: right, of released",
        "polar_overall": "Yes, no or maybe: right, of all",
        **_EVIDENCE,
    },
}
_DECIMALS = {"calibration_error", "brier"}
_SHOWN_PROBLEMS = 5
_PLOT_WIDTH = 31


def render_scores(scores: Json) -> Iterator[RenderableType]:
    yield from _census(scores)
    yield Text(_quotes_line(scores), "bold red" if scores["quotes"]["not_verbatim"] else "")
    for title, lines in _sections(scores):
        table = _table(title, "", "95% interval", "rows")
        for line in lines:
            table.add_row(*line)
        yield from (Text(), table)
    if scores["claims"] and scores["claims"]["scored"]:
        yield from (Text(), _plot(scores["claims"]["reliability"]))
        yield Text("● share that is good   ─ its interval   ┊ mean credibility, where ● would ideally be", "dim")


def scores_html(scores: Json, name: str) -> str:
    from irisgate.render.files import html

    summary = [_census_line(scores), _quotes_line(scores)]
    return html("scores.html", scores=scores, name=name, summary=summary, sections=list(_sections(scores)))


def render_fit(fit: Json) -> Iterator[RenderableType]:
    bound = f"at most {_percent(fit['max_error'])} of released results are wrong"
    promise = f"with {_percent(fit['confidence'])} confidence, {bound}"
    if fit["fitted"]:
        yield Text.assemble((f"THRESHOLD {fit['fitted']['threshold']}", "bold green"), f"  {promise}")
    elif fit["status"] == "too_few_labels":
        yield Text.assemble(("TOO FEW LABELS", "bold yellow"), f"  to show that, {promise}")
        yield Text(f"That takes {fit['released_needed']:,} released rows if none is wrong, and more if some are.")
        more = f"Label about {count(fit['labels_needed'], 'row')} in all" if fit["labels_needed"] else "Label more rows"
        yield Text(f"{more}, or raise --max-error.")
    else:
        yield Text.assemble(("OUT OF REACH", "bold red"), f"  no threshold shows that {bound}")
        yield Text("More labels like these would not help. Raise --max-error, or configure a better judge.")
    yield Text()
    yield from _census(fit)
    table = _table("", "threshold", "wrong among released", "good rows released")
    for name in filter(fit.get, ("current", "fitted", "best")):
        effect = fit[name]
        table.add_row(name, str(effect["threshold"]), _share(effect["wrong"]), _share(effect["good_released"]))
    yield from (Text(), table) if table.row_count else ()
    if fit["fitted"]:
        yield from _advice(fit)


def _census_line(scores: Json) -> str:
    apart = ", ".join(f"{number:,} {status}" for status, number in scores["apart"].items() if number)
    scored = scores["rows"] - sum(scores["apart"].values())
    return f"{scored:,} of {count(scores['rows'], 'row')} scored." + (f" Counted apart: {apart}." if apart else "")


def _quotes_line(scores: Json) -> str:
    quotes = scores["quotes"]
    line = f"{quotes['not_verbatim']:,} of {count(quotes['total'] - quotes['unchecked'], 'quote')} not verbatim."
    return line + (f" {quotes['unchecked']:,} not checked: no source at hand." if quotes["unchecked"] else "")


def _sections(scores: Json) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    """Each table's title and lines. A figure that no row bears on is left out."""
    for kind, names in _NAMES.items():
        if not (figures := scores[kind]) or not figures["scored"]:
            continue
        shown = [key for key in names if figures[key]["of"] or key == "released_precision"]
        if kind == "claims" and figures["balanced_accuracy_worst_case"]["of"] == figures["scored"]:
            shown.remove("balanced_accuracy_worst_case")
        yield kind.capitalize(), [_line(names[key], figures[key], key in _DECIMALS) for key in shown]
        lengths = figures.get("good_withheld_by_claims", {})
        if lines := [_line(f"{n} claim{'s' * (n != '1')}", e, False) for n, e in lengths.items() if e["of"]]:
            yield "Good rows withheld, by length", lines


def _line(name: str, estimate: Json, decimal: bool) -> tuple[str, ...]:
    value, low, high = (
        "–" if figure is None else f"{figure:.3f}" if decimal else f"{figure:.1%}"
        for figure in (estimate["value"], estimate["low"], estimate["high"])
    )
    rows = f"{estimate['of']:,}" if estimate["count"] is None else f"{estimate['count']:,} of {estimate['of']:,}"
    return name, value, "–" if estimate["low"] is None else f"{low} to {high}", rows


def _census(scores: Json) -> Iterator[RenderableType]:
    if scores["scripted"]:
        yield Text("A script stood in for a model, so this says nothing about the gate.", "bold magenta")
    yield Text(_census_line(scores), "bold")
    yield from (Text(f"  {prose(problem)}", "red") for problem in scores["problems"][:_SHOWN_PROBLEMS])
    if (more := len(scores["problems"]) - _SHOWN_PROBLEMS) > 0:
        yield Text(f"  and {more:,} more, which --json lists", "red")


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=None, pad_edge=False)
    for header in others:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _plot(bins: list[Json]) -> Table:
    table = _table("Credibility", f"0%{'100%':>{_PLOT_WIDTH - 2}}", "good", "rows")
    for one in bins:
        cells, good = [" "] * _PLOT_WIDTH, one["good"]
        if good["of"]:
            low, high, ideal, seen = (
                round(at * (_PLOT_WIDTH - 1)) for at in (good["low"], good["high"], one["credibility"], good["value"])
            )
            cells[low : high + 1] = "─" * (high + 1 - low)
            cells[ideal], cells[seen] = "┊", "●"
        share = f"{good['value']:.0%}" if good["of"] else "–"
        table.add_row(f"{one['low']:.1f} to {one['high']:.1f}", f"│{''.join(cells)}│", share, f"{good['of']:,}")
    return table


def _advice(fit: Json) -> Iterator[RenderableType]:
    if current := fit["current"]:
        lost, spared = (current[key]["count"] - fit["fitted"][key]["count"] for key in ("good_released", "wrong"))
        if lost or spared:
            does = "withholds" if lost + spared > 0 else "releases"
            yield Text(f"\nIt also {does} {count(abs(spared), 'bad row')} and {count(abs(lost), 'good row')}.")
    if fit["groups"] < fit["scored"]:
        shared = f"The bound takes rows as independent, and these come from {count(fit['groups'], 'group')}."
        yield Text(f"\n{shared} It is less sure for new groups.", "yellow")
    yield Text(f"\n[deliberation]\nthreshold = {fit['fitted']['threshold']}")


def _share(estimate: Json) -> str:
    return f"{estimate['count']:,} of {estimate['of']:,}" + (f" ({estimate['value']:.1%})" if estimate["of"] else "")


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
