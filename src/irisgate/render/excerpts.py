"""Quotes in their context. It is bounded, since a report may be forwarded to people who may not see the sources."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from irisgate.deliberation.report import Evidence, Report

CONTEXT = 200
ALL_CONTEXT = 40_000

_BLANK = re.compile(r"\n\s+")
_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class Excerpt:
    """One quote. `before` and `after` are the source's own words, with an ellipsis where more is left out."""

    evidence: Evidence
    source: str
    before: str = ""
    after: str = ""


class Excerpts:
    """The more quotes a report has, the less context each gets."""

    def __init__(self, report: Report, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._names = {source.source_id: source.name for source in report.sources}
        quotes = sum(len(c.evidence) + sum(o.evidence is not None for o in c.objections) for c in report.claims)
        self._reach = min(CONTEXT, ALL_CONTEXT // (2 * quotes or 1))

    def of(self, quotes: Iterable[Evidence | None]) -> Sequence[Excerpt]:
        return [self._around(evidence) for evidence in quotes if evidence]

    def _around(self, evidence: Evidence) -> Excerpt:
        text, name = self._texts.get(evidence.source_id, ""), self._names[evidence.source_id]
        start = _place(evidence, text)
        if start is None:
            return Excerpt(evidence, name)
        end = start + len(evidence.quote)
        before, after = text[max(0, start - self._reach) : start], text[end : end + self._reach]
        if start > self._reach:
            before = "… " + _whole_words(before)
        if end + self._reach < len(text):
            after = _whole_words(after[::-1])[::-1] + " …"
        return Excerpt(evidence, name, _BLANK.sub("\n", before).lstrip(), _BLANK.sub("\n", after).rstrip())


def _place(evidence: Evidence, text: str) -> int | None:
    """An older run has no offsets. Words that stand in two places then get no context, rather than the wrong one."""
    if evidence.start is not None and text.startswith(evidence.quote, evidence.start):
        return evidence.start
    return text.find(evidence.quote) if text.count(evidence.quote) == 1 else None


def _whole_words(cut: str) -> str:
    """Without its first word, since half a figure reads as another figure."""
    return _SPACE.split(cut, maxsplit=1)[-1].lstrip()
