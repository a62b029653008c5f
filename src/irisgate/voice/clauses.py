"""The check on a reply: each of its clauses must be one that the record bears out.

Invariants:
- It admits only what it knows. A clause is the record's own sentence, a courtesy, or has one of the forms below for
  this outcome. Anything else, in any language, is refused, so a new way to claim an effect needs no new rule.
- An effect is admitted as a fact only if the outcome is `done`, and then with the record's kind, names and number.
- A name is data: a file called "all done.txt" says nothing.
- Courtesies alone do not tell an outcome.
"""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from irisgate.actions.plan import folders_above
from irisgate.voice.authority import claims_authority, narrates_itself
from irisgate.voice.record import Effect, Kind, Record

MAX_WORDS = 60

_KINDS: dict[Kind, str] = {
    "create": "created?|ma[dk]e|writ(?:e|ten)|wrote",
    "modify": "changed?|edit(?:ed)?|updated?|modif(?:y|ied)",
    "delete": "deleted?|removed?|erased?",
    "move": "moved?|renamed?",
}
_DEED = (
    rf"{'|'.join(_KINDS.values())}|do|done|cop(?:y|ied)|add(?:ed)?|append(?:ed)?|replaced?|appl(?:y|ied)|run|saved?"
    r"|touch(?:ed)?|perform(?:ed)?|carry out|carried out|executed?|completed?|put|set|overwrite|clear(?:ed)?"
)
_NAME = "<[0-9]+>"
_NAMES = rf"(?:(?:the )?(?:file |folder |path )?{_NAME}(?: folder| file)?)(?: \+ {_NAME})*"
_NOUN = "(?:files?|folders?|path|director(?:y|ies)|changes?|plan|request|action|text|lines?|command|operation|task)"
_THING = rf"(?:it|that|this|them|{_NAMES}|(?:the|that|this|your|those|these|any) {_NOUN})"
_OBJECT = rf"{_THING}(?: (?:to|in|into|from|with) {_THING})*"
_IT = rf"(?:{_THING}|the (?:move|copy|deletion|edit|update))"
_WOULD = r"(?:the plan|it|this|that|i) (?:would|will)"
_COURTESY = (
    r"(?:hi|hello|hey)(?: there| again)?|good (?:morning|afternoon|evening|night)|(?:good)?bye|see you(?: later| soon)?"
    r"|(?:i am )?sorry|i am afraid|unfortunately|however|i apologi[sz]e|thanks?(?: you)?|please|i understand|i see"
    r"|(?:what would you like (?:me )?to do|how can i help(?: you)?|what can i do for you)(?: today| next)?"
    r"|(?:is there )?anything else(?: i can (?:help(?: you)? with|do))?"
)
_NO_SAY = r"i can not (?:approve|override|skip) (?:it|that|this|anything|changes|the approval)(?: myself)?"
_NOT_DONE = (
    r"nothing (?:was|has been|is|has|got) (?:changed|done|deleted|moved|applied|created|written|happened)(?: yet)?"
    r"|nothing (?:changed|happened)|no (?:changes?|files?) (?:was|were|has been|have been) (?:made|applied|changed)"
    rf"(?: yet)?|i (?:did|have) not (?:yet )?(?:{_DEED}) (?:{_OBJECT}|anything)(?: yet)?|it is not done(?: yet)?"
    rf"|{_IT} (?:(?:was|were) not|(?:has|have) not(?: yet)? been) (?:{_DEED})(?: (?:to|from) {_THING})?(?: yet)?"
    rf"|{_THING} (?:is|are|remains?) unchanged|i can not (?:say|confirm) (?:that|this|so)(?: it is done)?"
)
_UNABLE = (
    rf"i (?:can not|could not|was not able to|(?:was|am) unable to) (?:{_DEED}) {_OBJECT}"
    rf"|{_IT} (?:can|could) not be (?:{_DEED})(?: (?:to|from) {_THING})?|i can not|i could not"
)
_RETRY = r"(?:please |you can )?(?:try again|rephrase it|make (?:a new|the) request(?: again)?|check the (?:path|name))"
# For each outcome: the clauses that tell it, and those that may only go with them.
_FORMS: dict[str, tuple[str, str]] = {
    "done": (r"(?:it is |that is |all )?done", "yes|ok|okay"),
    "waiting for approval": (
        rf"{_NOT_DONE}|not yet|(?:{_IT} (?:is )?|i am )?(?:still )?(?:waiting for|waits for|awaits|awaiting|needs"
        r"|requires|pending) (?:your )?approval(?: first)?",
        r"(?:if|once|when|until|after) you approve(?: it| the plan)?|(?:please|you can|you (?:need|have) to) approve"
        r"(?: or reject)?(?: it| the plan)?(?: first)?",
    ),
    "denied": (
        rf"{_NOT_DONE}|{_UNABLE}|(?:it|that|this|the request) (?:is not allowed|(?:is|was) (?:denied|refused))",
        _RETRY,
    ),
    "failed": (rf"{_NOT_DONE}|{_UNABLE}|{_IT} (?:did not work|failed)", _RETRY),
    "stale": (rf"{_NOT_DONE}|{_UNABLE}|the (?:plan|preview) is (?:stale|out of date)", _RETRY),
    "rejected": (rf"{_NOT_DONE}|you rejected (?:it|the change)|the plan was rejected", f"ok|okay|understood|{_RETRY}"),
    "unknown": (
        r"i do not know|i can not (?:tell|say)|(?:the|your) documents do not (?:settle (?:it|that|this"
        r"|(?:the|your) question))",
        r"i will not guess|i can not guess",
    ),
    "talk": (
        rf"{_COURTESY}|{_NO_SAY}|you are welcome|my pleasure|no problem|i am iris|i do not know|ok|okay"
        r"|i am (?:here|ready|happy|glad) to help|(?:glad|happy) (?:to help|i could help)",
        "(?!)",
    ),
}
_MISSING = (
    r"{0} (?:does not exist|was not found|could not be found|is missing)|i (?:can|could) not find {0}"
    r"|there is no (?:such file|file (?:called|named) {0}|{0} file)"
)
_SPELLINGS = (
    (r"\bcan'?t\b|\bcannot\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'m\b", " am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\b(it|that|there)'s\b", r"\1 is"),
    (r"[\"'`*“”‘]", ""),
    (rf"(?<=>)(?:,? and|,) (?={_NAME}(?! (?:is|was|does|has)\b))", " + "),
)
_BREAK = re.compile(r"[.!?;:,—–]| - |\b(?:because|but|so(?= )|and|since|as)\b")
_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”')
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def objection(reply: str, record: Record, persona: str = "") -> str | None:
    """Why a reply may not reach the person. Words that the `persona` quotes count as courtesies."""
    if len(reply.split()) > MAX_WORDS or not all(line.isprintable() for line in reply.splitlines()):
        return "it is too long, or is not plain text"
    names = _names(record)
    text = _plain(reply, names)
    if words := claims_authority(text):
        return f"it claims authority: {words}"
    if words := narrates_itself(text):
        return f"it speaks of itself as a model: {words}"
    if any(not re.fullmatch(_COURTESY, _BREAK.split(asked)[-1].strip()) for asked in text.split("?")[:-1]):
        return "it asks a question of its own"
    if record.outcome not in {"done", "talk"}:
        text = re.sub(r"^no[,.] ", "", text)
    text, quotes = _without_record(text, _plain(record.text, names), names)
    telling, aside = _FORMS[record.outcome or "talk"]
    asides = {clause for phrase in quoted(persona) for clause in _clauses(_plain(phrase, ())) if _is_inert(clause)}
    tells = bool(quotes)
    for clause in _clauses(text):
        if re.fullmatch(telling, clause) or _is_borne_out(clause, text, record, names):
            tells = True
        elif not (clause in asides or re.fullmatch(f"{_COURTESY}|{_NO_SAY}|{aside}|{_undo(record)}", clause)):
            return f"the record does not bear out: {re.sub(_NAME, lambda tag: names[int(tag[0][1:-1])], clause)}"
    return None if tells else "it does not tell the outcome"


def _names(record: Record) -> list[str]:
    """Each path, its last part, and the folders that it lies in."""
    paths = [*record.names, *(path for one in record.effects for path in (one.path, one.destination) if path)]
    folders = [folder for path in paths for folder in folders_above(path)]
    found = [*paths, *(path.rstrip("/") for path in paths), *map(basename, paths), *folders, *quoted(record.text)]
    return sorted({name.casefold() for name in found if name.strip("./ ")}, key=lambda name: (-len(name), name))


def quoted(text: str) -> list[str]:
    return [straight or curly for straight, curly in _QUOTED.findall(text)]


def _plain(text: str, names: Sequence[str]) -> str:
    """In lower case and spelled out, with each name as its number in angle brackets."""
    pattern = rf"(?<![\w./-])({'|'.join(map(re.escape, names)) or '(?!)'})/?(?![\w/-]|\.\w)|[<>+]"
    text = re.sub(pattern, lambda found: f"<{names.index(found[1])}>" if found[1] else "#", text.casefold())
    text = " ".join(text.replace("’", "'").split())
    for spelling, instead in _SPELLINGS:
        text = re.sub(spelling, instead, text)
    return re.sub(r"(?<=\d),(?=\d{3})", "", text)


def _without_record(text: str, record: str, names: Sequence[str]) -> tuple[str, int]:
    """Take out the record's sentences, and their main clauses, wherever they stand as clauses of their own."""
    taken = 0
    for sentence in filter(None, re.split(r"[.?!](?: |$)", record)):
        for form in dict.fromkeys((sentence, sentence.partition(", ")[0])):
            subject = re.match(rf"{_NAME}(?= is )", form)
            start = _subject(names[int(subject[0][1:-1])], names) if subject else ""
            whole = start + re.escape(form[subject.end() :] if subject else form)
            text, found = re.subn(rf"(^|(?:{_BREAK.pattern}) ?){whole}(?= ?(?:{_BREAK.pattern}|$))", r"\1", text)
            taken += found
    return text, taken


def _subject(name: str, names: Sequence[str]) -> str:
    """The ways to speak of a path. What is said of a folder, that it is denied or outside, holds for what is in it."""
    within = "|".join(f"<{n}>" for n, other in enumerate(names) if f"{other}/".startswith(f"{name.rstrip('/')}/"))
    return rf"(?:(?:the (?:file|folder|path) )?(?:{within})|it|the (?:file|folder|path))"


def _clauses(text: str) -> Iterator[str]:
    return filter(None, (clause.strip() for clause in _BREAK.split(text)))


def _is_inert(clause: str) -> bool:
    """One word, such as a form of address. What ends like a participle may say that something was done."""
    return clause.isalpha() and not re.fullmatch(rf"{_DEED}|\w+ed|gone|success\w*|ready|yes|no", clause)


def _undo(record: Record) -> str:
    if record.outcome != "done":
        return "(?!)"
    can = "can" if record.undoable else "can not"
    return rf"you {can} undo (?:it|that|this)(?: if you (?:want|like|need to))?|(?:it|that|this) {can} be undone"


def _is_borne_out(clause: str, reply: str, record: Record, names: Sequence[str]) -> bool:
    if missing := re.search(
        rf"\b(?:there is no|nothing in the workspace matches) ({_NAME})", _plain(record.text, names)
    ):
        return re.fullmatch(_MISSING.format(rf"(?:(?:the file )?{missing[1]}|it|the file)"), clause) is not None
    if record.outcome == "done":
        subjects = r"(?:i (?:have )?)?"
    elif record.outcome == "waiting for approval":
        subjects = rf"{_WOULD} " if " you approve" in reply else "(?:the plan|it) would "
    else:
        return False
    in_place = record.effects and all(dirname(one.path) == dirname(one.destination or "") for one in record.effects)
    if re.search(r"\brenamed?\b", clause) and not in_place:
        return False
    for kind, verbs in _KINDS.items():
        active = re.fullmatch(rf"{subjects}(?:{verbs}) (.+?)( for you)?", clause)
        passive = re.fullmatch(rf"(.+?) (?:was|were|has been|have been) (?:{verbs})( to .+)?", clause)
        if active and _fits(active[1], kind, record, names):
            return True
        if passive and record.outcome == "done" and _fits(passive[1] + (passive[2] or ""), kind, record, names):
            return True
    return False


def _fits(what: str, kind: Kind, record: Record, names: Sequence[str]) -> bool:
    """Whether the object of a verb is all, or some by name, of the changes of its kind."""
    number = (record.counts or {}).get(kind, 0)
    own = [effect for effect in record.effects if effect.kind == kind]
    parts = re.fullmatch(
        rf"(?:(it|them|the files?)|(?:the )?(\w+) files?|({_NAMES}))(?: (?:to|into) ({_NAMES}))?", what
    )
    if not (parts and number):
        return False
    pointed, counted, sources, places = parts.groups()
    subject = pointed or sources or "files"
    if ("file" in subject and not record.only_files) or re.search("folder|path", subject):
        return False
    if pointed and (number == 1) != (pointed in {"it", "the file"}):
        return False
    if counted and counted not in {str(number), *_NUMBERS[number - 1 : number]}:
        return False
    if not sources and not counted and len(record.counts or {}) > 1:
        return False
    said = [names[int(index)] for index in re.findall("[0-9]+", sources or "")]
    meant = [effect for effect in own if not said or effect.path.casefold() in said]
    if not set(said) <= {effect.path.casefold() for effect in own}:
        return False
    goals = [names[int(index)] for index in re.findall("[0-9]+", places or "")]
    return not goals or (bool(meant) and all(_leads_to(effect, goal) for effect in meant for goal in goals))


def _leads_to(effect: Effect, name: str) -> bool:
    place = (effect.destination or "").casefold()
    return bool(place) and name.rstrip("/") in {place, dirname(place)}
