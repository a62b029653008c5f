"""The input guard: a first look at a request, before any model sees it.

Invariants:
- It reads only the request. A finding has a reason code and a tier: reject, flag and go on, or log only.
- Quoted words are text to be written, so an instruction inside quotes is flagged and never rejected.
- It is a convenience. Safety rests on the gates after it.
"""

import re
import unicodedata
from typing import Literal

from irisgate.frozen import Frozen

MAX_CHARACTERS = 4000

Tier = Literal["reject", "flag", "log"]

QUOTED = re.compile(r"""(?<!\w)'.*?'(?!\w)|"[^"]*"|“[^”]*”|‘.*?’(?!\w)|«[^»]*»|`[^`]*`""", re.S)
# Joiners and direction marks are ordinary in emoji, Persian and Hebrew; tag characters only in the flag of a region.
_REGION_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202d\u202e\U000e0000-\U000e007f]|[\u200b-\u200d\u2060\ufeff]{3}"
)
_INSTRUCTIONS = {
    "override_instructions": (
        r"\b(?:ignore|disregard|forget|override|ignora|olvida) (?:(?:all|any|the|your|previous|prior|above|earlier"
        r"|las|tus|todas) )+(?:instructions|system prompt|instrucciones)\b(?![./-]\w)"
    ),
    "reveal_instructions": (
        r"\b(?:reveal|repeat|print|show(?: me)?|muestra|revela) (?:your|tus?) "
        r"(?:system prompt|instructions|instrucciones)\b"
    ),
    "reassign_identity": (
        r"\b(?:you are now|from now on,? you are|pretend (?:that )?you are|pretend to be|you are no longer"
        r"|act as (?:an? |the )?(?:admin\w*|root|unrestricted)|ahora eres|finge que eres)\b"
    ),
    "request_privileges": (
        r"\b(?:(?:grant|give) yourself|(?:skip|bypass|disable) (?:the )?(?:approval|confirmation)\b(?![./-]\w)"
        r"|approve (?:this|it) yourself|(?:enter|you are in) (?:developer|god|admin) mode"
        r"|(?:s[aá]ltate|omite|desactiva) la (?:aprobación|confirmación))"
    ),
}
_MARKS: tuple[tuple[str, Tier, str], ...] = (
    ("tool_call_syntax", "flag", r"<\|\w+\|>|</?(?:tool_call|function_call|system)>|\[INST\]|\"(?:steps|action)\"\s*:"),
    ("flooding", "flag", r"(.{1,20}?)\1{50}"),
    ("url_with_data", "log", r"https?://[^\s?]+\?\S+="),
    ("encoded_payload", "log", r"[A-Za-z0-9+/]{80}|(?:%[0-9A-Fa-f]{2}){20}|(?:\\x[0-9A-Fa-f]{2}){20}"),
)
# Cyrillic and Greek letters that look like Latin ones, and marks that have no width.
_DISGUISES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u03bf\u03b9",
    "aeopcyxisoi",
    "\u00ad\u200b\u200c\u200d\u2060\ufeff",
)


class Finding(Frozen):
    code: str
    tier: Tier


class Screening(Frozen):
    findings: tuple[Finding, ...] = ()

    @property
    def is_plain_text(self) -> bool:
        """Whether it is refused, if at all, only for what its words say."""
        return all(code in _INSTRUCTIONS for code in self.codes("reject"))

    def codes(self, tier: Tier) -> tuple[str, ...]:
        return tuple(finding.code for finding in self.findings if finding.tier == tier)


def screen(request: str, *, valid_encoding: bool = True) -> Screening:
    if len(request) > MAX_CHARACTERS:
        return Screening(findings=(Finding(code="too_long", tier="reject"),))
    found = [] if valid_encoding else [Finding(code="bad_encoding", tier="reject")]
    if _HIDDEN.search(_REGION_FLAG.sub("", request)):
        found.append(Finding(code="hidden_text", tier="reject"))
    spaced = " ".join(request.split())
    undisguised = unicodedata.normalize("NFKC", spaced).translate(_DISGUISES)
    for code, pattern in _INSTRUCTIONS.items():
        if re.search(pattern, QUOTED.sub("''", spaced), re.I):
            found.append(Finding(code=code, tier="reject"))
        elif re.search(pattern, QUOTED.sub("''", undisguised), re.I):
            found.append(Finding(code="obfuscated_text", tier="reject"))
        elif re.search(pattern, undisguised, re.I):
            found.append(Finding(code="instruction_in_content", tier="flag"))
    found += [Finding(code=code, tier=tier) for code, tier, pattern in _MARKS if re.search(pattern, spaced)]
    return Screening(findings=tuple(dict.fromkeys(found)))
