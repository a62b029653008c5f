"""Claims about the flags of a record, such as `"free_parking": false`, which an entailment model reads badly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from irisgate.deliberation.wording import NEGATION, any_of
from irisgate.documents.document import Passage
from irisgate.documents.terms import terms

_FLAG = re.compile(r"(?P<path>[^:]*): (?:u?['\"])?(?P<value>yes|no|none|unknown)['\"]?", re.I)
_CLAUSE = re.compile(
    r"[;:]|\b(?:but|although|though|while|whereas|however|pero|aunque)\b"
    r"|(?:,| and| y) (?=(?:\w+ ){0,3}(?:is|are|has|does|do|can|offers|provides|accepts|takes)\b)",
    re.I,
)
_DENIED_AFTER = re.compile(r"\b(?:is|are)(?: not|n't| unavailable)")
_UNSURE = any_of(
    r"unknown|unclear|information|details?|specif\w+|mention\w*|listed|stated|data|desconoc\w+|información"
)
_PREFIX_KEYS = 3


@dataclass(frozen=True)
class Flag:
    """`agrees` is None where the record leaves the value open, so that the claim is unsupported and not refuted."""

    passage: Passage
    agrees: bool | None


def named_flags(claim: str, record: Sequence[Passage]) -> Iterator[Flag]:
    """The flags that a clause of the claim names. A key that several flags share names none."""
    flags = {passage: flag for passage in record if (flag := _FLAG.fullmatch(passage.reading))}
    paths = Counter(flag["path"] for flag in flags.values())
    keys = {path: terms(path.rpartition(", ")[2]) for path in paths}
    prefixes = {
        term for term, count in Counter(key[0] for key in keys.values() if key).items() if count >= _PREFIX_KEYS
    }
    clauses = [clause for clause in _CLAUSE.split(claim) if not _UNSURE.search(clause)]
    for passage, flag in flags.items():
        key = [term for term in keys[flag["path"]] if term not in prefixes]
        value, parents = flag["value"].lower(), flag["path"].split(", ")[1:-1]
        # "lot" alone is a common word, and names the flag only beside "parking".
        beside = terms(parents[-1])[-1:] if parents else []
        for clause in clauses if key and paths[flag["path"]] == 1 else ():
            place = _mention(key, clause)
            if place is None or not set(beside) <= set(terms(clause)):
                continue
            if value != "unknown":
                denied = NEGATION.search(clause[:place]) or _DENIED_AFTER.search(clause, place)
                yield Flag(passage, agrees=(value == "yes") != bool(denied))
            elif not any(other not in flags and set(key) <= set(terms(other.reading)) for other in record):
                yield Flag(passage, agrees=None)


def _mention(key: list[str], clause: str) -> int | None:
    """Where the clause names the key, in its words or with them joined, as in "takeout" and "Wi-Fi"."""
    places = {"".join(terms(word[0].replace("-", ""))): word.start() for word in re.finditer(r"[\w-]+", clause)}
    if "".join(key) in places:
        return places["".join(key)]
    return min(places[term] for term in key) if places.keys() >= set(key) else None
