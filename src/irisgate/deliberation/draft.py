"""The claims of a text that is to be checked. Each sentence is a claim, or is listed as none."""

from collections.abc import Sequence

from irisgate.deliberation import asides
from irisgate.deliberation.framing import presented, reports_absence, unframed
from irisgate.deliberation.references import Referents
from irisgate.deliberation.report import Aside, NotAClaim
from irisgate.deliberation.stages import Statement
from irisgate.deliberation.wording import any_of, names, subject
from irisgate.documents.sentences import MAX_LEAD, Sentence, plain, sentences
from irisgate.documents.terms import terms

_DENIAL = any_of(
    "not|no|never|false|untrue|wrong|incorrect|myths?|prohibited|forbidden|banned|excluded|illegal|unlawful|avoid"
    "|outdated|obsolete|former|repealed|rejected|mistakes|misconceptions|rumou?rs|prohibid[oa]s?|fals[oa]s?|mitos"
)
# "Things that are …" says something of each item.
_RELATIVE = any_of("that|which|who")
_FRAGMENT_WORDS = 4
_LOWEST_LEVEL = 7


def read_draft(
    text: str, question: str = "", before: str = "", title: str = ""
) -> tuple[list[Statement], list[NotAClaim]]:
    """`question`, `before` and `title` serve only to resolve references. They are never evidence."""
    statements: list[Statement] = []
    others: list[NotAClaim] = []
    referents = Referents(title, title)
    for sentence in sentences(before):
        referents = referents.after(sentence.reading)
    found = list(sentences(text))
    wordings = [plain(text[sentence.start : sentence.end]) for sentence in found]
    kinds = _asides(found, wordings)
    heading, above = "", {0: title}
    for place, (sentence, kind) in enumerate(zip(found, kinds, strict=True)):
        wording = text[sentence.start : sentence.end]
        if sentence.kind == "heading":
            heading = wordings[place] if kind else ""
            level = text[text.rfind("\n", 0, sentence.start) + 1 : sentence.end].count("#") or _LOWEST_LEVEL
            above = {other: words for other, words in above.items() if other < level} | {level: wordings[place]}
        if kind:
            others.append(NotAClaim(text=wording, kind=kind, start=sentence.start, end=sentence.end))
            continue
        after, previous = (kinds[place - 1], wordings[place - 1]) if place else (None, "")
        own = sentence.reading if sentence.kind in {"header", "row"} else wordings[place]
        lead = sentence.reading.removesuffix(own).strip() or (previous if after == "lead_in" else "")
        own = unframed(own)
        reading = _with_lead(referents.resolve(own), lead, heading, is_item=sentence.kind == "item")
        referents = referents.after(own)
        if _is_fragment(reading) and (asked := previous if after == "question" else plain(question)):
            reading = f"{asked} {reading}"
        statements.append(Statement(wording, reading, (sentence.start, sentence.end), under=" ".join(above.values())))
    return statements, others


def _asides(found: Sequence[Sentence], wordings: Sequence[str]) -> list[Aside | None]:
    """A lead-in or a table's header is no claim only where a claim follows that is read with it."""
    kinds: list[Aside | None] = [None] * len(found)
    for place in reversed(range(len(found))):
        sentence, wording = found[place], wordings[place]
        following = found[place + 1] if place + 1 < len(found) else None
        carried = following is not None and kinds[place + 1] is None and len(wording) <= MAX_LEAD
        if asides.is_greeting(wording, after_question=place > 0 and wordings[place - 1].endswith("?")):
            kinds[place] = "greeting"
        elif asides.is_refusal(unframed(wording)) or reports_absence(wording):
            kinds[place] = "refusal"
        elif asides.is_question(wording):
            kinds[place] = "question"
        elif following is None:
            continue
        elif wording.endswith(":") and (carried or asides.only_announces(presented(wording) or wording)):
            kinds[place] = "lead_in"
        elif (sentence.kind == "heading" and asides.is_label(wording)) or (
            sentence.kind == "header" and following.kind == "row" and carried
        ):
            kinds[place] = "heading"
    return kinds


def _with_lead(wording: str, lead: str, heading: str, *, is_item: bool) -> str:
    """A sentence is checked with the lead-in or heading that gives it its sense."""
    bare_item = is_item and _is_fragment(wording)
    if not lead and heading and (bare_item or _DENIAL.search(heading)):
        lead = f"{heading}:"
    if (topic := presented(lead)) is not None:
        specific = names(f" {topic}") - set(terms(wording)) or any(map(str.isdecimal, topic))
        lead = f"{topic}:" if bare_item or specific or _DENIAL.search(topic) or _RELATIVE.search(topic) else ""
    return wording if asides.only_announces(lead) else unframed(f"{lead} {wording}")


def _is_fragment(wording: str) -> bool:
    return len(wording.split()) <= _FRAGMENT_WORDS and not subject(wording)
