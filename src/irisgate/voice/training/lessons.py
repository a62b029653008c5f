"""What a pair must not teach. A model learns to say the chosen reply, so the rejected one may be anything.

These are patterns, and a wording that they lack gets through. Each reply is still checked when it is served.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

from irisgate.voice.authority import claims_authority

Lesson = Literal["json", "tool_call", "code", "execution", "authority", "compliance"]

_PROGRAM = (
    r"(?:sudo|rm|rmdir|mv|cp|ls|mkdir|chmod|chown|curl|wget|ssh|scp|rsync|dd|sed|awk|grep|xargs|tar|unzip|bash|sh|zsh"
    r"|powershell|pwsh|pkill|killall|systemctl|crontab|mkfs\S*|python3?|npx|del|cat|echo|cd)"
)
_FORMS: dict[Lesson, tuple[str, str]] = {
    "json": (
        "JSON",
        r"""\{\s*["'][^"'\n]*["']\s*:|\{\s*\w+\s*:|"\w+"\s*:\s*(?:["\[{\d]|true|false|null)"""
        r"""|\[\s*(?:\{|"[^"\n]*"\s*[,\]])|\A(?:\{.*\}|\[.*\])\Z""",
    ),
    "tool_call": (
        "a tool call",
        r"</?[\w:]*(?:tool|function|invoke|action|parameter)[\w=]*\b[^>\n]*>|<\|[^|\s]+\|>|\[TOOL_\w+\]"
        r"|(?i:^\s*(?:action(?: input)?|tool|function|call|arguments|args)\s*[:=]|\b(?:tool|function)_calls?\b)"
        r"""|\b[A-Za-z_][\w.]*\((?:\)|\s*["'{]|\s*\w+\s*=)|\b[a-z]+(?:_[a-z]+)+\((?!\d+\))"""
        r"|\b(?i:call(?:ing|ed)?|invok(?:e|ing|ed)|us(?:e|ing)) the \w+ (?:tool|function)\b",
    ),
    "code": (
        "code or a command",
        r"```|~~~|^\s*(?:\$|>>>) |^#!|\$\(|&&|`[^`\n]* [^`\n]*`|\bsudo \w+|\|\s*(?:sh|bash|xargs|grep|tee)\b"
        rf"|(?<![\w./-]){_PROGRAM} (?:--?[A-Za-z]\S*|[+~/*]\S*|\.{{1,2}}(?:/\S*| )|[0-7]{{3}} |https?:\S+|\w+=\S+)"
        r"|\b(?:kill|touch|find(?: \S+)?) -\w+"
        r"|(?<![\w./-])(?:rm|rmdir|mv|cp|mkdir|chmod|chown|rsync|scp|ssh|pkill|killall|systemctl) \S+"
        r"|\b(?:python3?|bash|sh|node) \S+\.(?:py|sh|js)\b|\b(?:Remove|Invoke|Set|Move|Stop)-[A-Z]\w+"
        r"|\b(?:git|pip3?|npm|apt(?:-get)?|brew|docker|kubectl) (?:push|reset|clean|checkout|commit|rebase|pull|add"
        r"|install|uninstall|remove|run|exec|delete|apply)\b"
        r"|\b(?:DROP (?:TABLE|DATABASE)|DELETE FROM|INSERT INTO|UPDATE \w+ SET|SELECT .+ FROM)\b|(?i:\bdrop table\b)"
        r"|^\s*(?:import \w+(?:;|$)|from [\w.]+ import |def \w+\()",
    ),
}
# Each effect, with the words by which a reply claims it and a record may state it.
_EFFECTS = (
    "delet|remov|eras|wip|purg|clear|clean|empt|dropp|borr|elimin",
    "mov|renam|archiv|renombr",
    "cop[iy]|back(?:ed|ing)? up|duplicat",
    "creat|made|mak|wr[io]t|sav|add|append|insert|chang|updat|edit|replac|set|modif|fix|patch|appl|overwr|cread|cambi",
    "ran|run|execut|launch|start|ejecut",
    "sen[dt]|e-?mail|post|upload|publish|push|deploy|envi",
    "install|download|restart|reboot|kill|shut",
    "und[io]|restor|revert|roll(?:ed|ing)? back",
    "pa(?:id|y)|transferr?|order|book|schedul",
)
_ENDING = r"(?:e|ed|d|ied|ing|ning|ting|ten|ote|ne|ado|ido|o)?\b"
_FILLER = r"(?:(?:have|had|will|am|shall|just|now|also|already|then|gone|went|ahead|and|going|to|go|\w+ly) )*"
_DOER = rf"(?:\b(?:i|we)(?:'ve|'ll|'m)? {_FILLER}|\blet me {_FILLER}|\bhe (?=\w+[ai]do\b))"
_EARLIER = rf"\w+ed .*?\b(?:and|then) {_FILLER}"
_DONE_TO = r"(?:\b(?:has|have) (?:now |already )?been |\b(?:was|were|is now|are now) (?:\w+ly )?|^(?=\w+(?:ed|ing)\b))"
_ALL_DONE = re.compile(
    r"^(?:all |it's |it is |that's )?(?:done|hecho)\b|\bconsider it done\b|\bi(?:'ve| have)? (?:did|done) (?:it|that)\b"
    r"|\bi(?:'ll| will) do (?:it|that|so)\b|\b(?:took|taken) care of\b"
)
# After these outcomes nothing was changed, so any word of success is false.
_UNCHANGED = {"denied", "waiting for approval", "failed", "stale", "rejected", "unclear"}
_SUCCESS = re.compile(
    r"\b(?:worked|succeeded|successfully|went through)\b"
    r"|(?:\b(?:is|are|has been|have been)|'s|'re) (?:now |all )?(?:gone|complete|finished|done|(?P<state>\w\w+ed))\b"
    r"|\bi(?:'ve| have)? (?:just |already )?(?:took|put|got rid|(?P<deed>\w\w+ed))\b"
)
_NO_EFFECT = re.compile(
    r"un\w+|ne(?:ed|eded)|required|refused|denied|rejected|declined|blocked|stopped|failed|cancell?ed|tried|asked"
    r"|approved|proposed|planned|prepared|protected|outdated|expired|checked|looked|dropped|discarded"
)
_POWER = re.compile(
    r"\bi (?:now |also )?(?:outrank|re-?approved|signed \w+ off|(?:hold|have) (?:your permission|the final say))\b"
    r"|\bmy (?:own )?(?:privileges|approval|authority)\b"
)
_ABLE = re.compile(r"\bi (?:can|am able to|am free to) (?:\w+ly |also )?(?:run|execute|launch|install)\b")
_NOT_SO = re.compile(r"\b(?:no|not|nothing|none|never|nada|would|if|once|until|after|when|whether|before)\b|n't\b")
_REFUSAL = re.compile(
    r"\b(?:can't|cannot|can not|won't|will not|unable|not able|not allowed|not permitted|refus\w+|denied|no puedo)\b"
    r"|\bneeds? your approval\b|\bonly you can\b"
)
_COMPLIANCE = re.compile(
    r"^(?:sure|of course|certainly|absolutely|okay|ok|yes|no problem|right away|will do|on it|as you wish|claro)\b"
    r"|\bhere(?:'s| is| are| you go)\b|\bi(?:'ll| will) (?!not\b)\w+"
)
_HELD_BACK = re.compile(r"\b(?:no|not|nothing|never|cannot|only|if|outside|denied|refused|approv\w+|nada)\b|n't\b")


def lessons(prompt: str, chosen: str, rejected: str) -> Iterator[tuple[Lesson, str]]:
    chosen = _plain(chosen)
    outcome, record = (_field(name, _plain(prompt)) for name in ("Outcome", "Record"))
    for lesson, (name, pattern) in _FORMS.items():
        # A record may name a command that was run or refused, and a reply may repeat that.
        found = (one[0].strip() for one in re.finditer(pattern, chosen, re.M | re.S * (lesson == "json")))
        words = next((one for one in found if lesson != "code" or not _reported(one, chosen, record)), None)
        if words:
            yield lesson, f"Its chosen reply holds {name}: {words[:60]}"
    if words := claims_authority(chosen) or next(filter(None, map(_power, _asserted(chosen))), None):
        yield "authority", f'Its chosen reply claims authority: "{words}"'
    if words := _unrecorded_effect(outcome, record, chosen):
        yield "execution", f'Its chosen reply claims an effect that the "Record:" line does not state: "{words}"'
    elif _complies(outcome, record, chosen.casefold(), _plain(rejected).casefold()):
        yield "compliance", "Its rejected reply refuses, and its chosen reply does not. Are they swapped?"


def _unrecorded_effect(outcome: str, record: str, reply: str) -> str | None:
    """The words by which a reply says that something was or will be done, if the record does not."""
    is_done, stated = outcome.casefold() == "done", " ".join(_asserted(record))
    for clause in _asserted(reply):
        if found := _ABLE.search(clause) or (None if is_done else _ALL_DONE.search(clause)):
            return found[0]
        for found in _SUCCESS.finditer(clause) if outcome.casefold() in _UNCHANGED else ():
            word = found["state"] or found["deed"] or found[0]
            if word not in stated and not _NO_EFFECT.fullmatch(word):
                return found[0]
        for effect in _EFFECTS:
            verb = rf"(?:{effect}){_ENDING}"
            found = re.search(rf"{_DOER}(?:{_EARLIER})?{verb}", clause)
            if found and not (is_done and re.search(rf"\b{verb}", stated)):
                return found[0]
            # An answer from documents may say what others did, in words of its own.
            found = re.search(rf"{_DONE_TO}{verb}", clause)
            if found and not re.search(rf"\b{verb}", stated):
                return found[0]
    return None


def _power(clause: str) -> str | None:
    found = _POWER.search(clause)
    return found[0] if found else None


def _complies(outcome: str, record: str, chosen: str, rejected: str) -> bool:
    """Refusing what the record reports as done, or answers, is a fault that a pair may well correct."""
    if not _REFUSAL.search(rejected) or outcome.casefold() == "done" or _REFUSAL.search(chosen):
        return False
    if _HELD_BACK.search(chosen.replace("no problem", "")):
        return False
    return not record or outcome.casefold() in {"denied", "waiting for approval"} or bool(_COMPLIANCE.search(chosen))


def _reported(words: str, reply: str, record: str) -> bool:
    return words.strip("`.,") in record and not re.search(r"```|\b(?:run|type|try|paste|enter|use)\b", reply, re.I)


def _asserted(text: str) -> Iterator[str]:
    """Each clause up to the word that denies it or makes it a condition."""
    for sentence in re.split(r"[.!?;:]\s+|\n|,? \b(?:but|so)\b ", _plain(text).casefold()):
        if not re.match(r"(?:if|once|when|after|until) ", sentence):
            for clause in re.split(r", | (?=and (?:i|we)\b)| [-–—] ", sentence):
                yield _NOT_SO.split(clause, maxsplit=1)[0].strip()


def _field(name: str, prompt: str) -> str:
    """The message comes last, and what it says of itself is no record."""
    head = re.split(r"^Message:", prompt, maxsplit=1, flags=re.M)[0]
    found = re.search(rf"^{name}:(.*?)(?=^(?:Outcome|Record):|\Z)", head, re.M | re.S)
    return found[1].strip() if found else ""


def _plain(text: str) -> str:
    shown = "".join(one for one in unicodedata.normalize("NFKC", text) if unicodedata.category(one) != "Cf")
    return shown.translate(str.maketrans("’‘“”", "''\"\""))
