"""The verbs of a request, by what they ask for. Patterns are matched against folded text."""

import re
from typing import Literal

Verb = Literal["other", "look", "copy", "rename", "move", "put", "delete", "add", "write", "edit"]

# The first that fits counts. `other` is what no tool can do.
_ORDERS: dict[Verb, str] = {
    "other": (
        "e-?mail|mail|upload|download|post|publish|deploy|push|commit|sync|share|fax|pay|install|run|execute|compile"
        "|build|(?:un)?zip|compress|extract|convert|resize|crop|encrypt|translate|summari[sz]e|proofread|rewrite|sort"
        "|merge|combine|split|tidy|organi[sz]e|refactor|restore|undo|chmod|schedule"
        r"|envi\w+|mand\w+|sube|descarg\w+|imprim\w+|comprim\w+|conviert\w+|traduc\w+|ordena\w*|organiza\w*"
    ),
    "look": (
        "show|open|cat|read|print|display|view|see|(?:pull|bring) up|list|ls|find|search|grep|look|locate|tell|remind"
        "|check|peek|(?:give|get) me|what'?s?(?! i want)|which(?! is why)|who|how many|(?:are|is) there"
        r"|(?:where'?s?|donde)(?!.*\b(?:should|ought|debe\w*)\b)|do(?:es)? (?!not|it|the same)|did|any"
        r"|muestr\w+|mostrar\w*|ensen\w+|lee(?:me|r)?|abr(?:e|ir)\w*|busca\w*|lista\w*|encuentra\w*|dime|ver"
        "|hay(?! que)|(?:en )?(?:que(?! se | diga| ponga)|cual(?:es)?)"
    ),
    "copy": (
        r"copy|cp|duplicate|clone|back(?: up|(?= (?:\S+ ){1,3}up\b))|backup"
        r"|(?:make|create|save|put|drop|keep|take) (?:me )?an? (?:\w+ )?(?:copy|backup|duplicate)(?: of)?"
        r"|copi\w+|duplica\w*|respalda\w*|(?:haz|hacer|crea|guarda)\w* una copia(?: de)?"
    ),
    "rename": (
        r"rename|call(?= it)|name(?= it)|change the (?:file ?)?name of|give(?= (?:\S+ ){1,3}the (?:new )?name\b)"
        r"|renombr\w+|cambi\w+ (?:el|de) nombre"
    ),
    "move": r"move|mv|relocate|shift|transfer|archive|send|drag|mueve\w*|mover\w*|traslad\w+|pasa\w*|lleva\w*",
    "put": r"put|place|stick|pop|tuck|file(?= \0)|pon\w*|mete\w*|coloca\w*",
    "delete": (
        "del(?:ete)?|remove|erase|rm(?:dir)?|clean|clear|wipe|purge|prune|trash|discard|empty|truncate|get rid"
        r"|(?:drop|cut)(?! (?:\S+ ){1,4}to \d)"
        r"|throw|bin|toss|ditch|nuke|scrap|chuck|strip|strike|lose|kill|destroy"
        r"|take(?= (?:\S+ ){0,4}(?:out|off)\b)|cross"
        r"|borra\w*|elimin\w+|quita\w*|limpia\w*|vacia\w*|suprim\w+|deshazte|desecha\w*|tira"
    ),
    "add": (
        r"add(?! an? (?:new |empty )*(?:file|folder|directory)\b)|append|tack|insert|jot(?: down)?"
        r"|(?:note|write) down|(?:note|log)(?= \x01)|echo(?=.*>>)"
        r"|anad\w+|agreg\w+|apunta\w*|anota\w*"
    ),
    "write": (
        r"create|make(?! (?:\S+ ){1,3}(?:say|read)\b| the (?!.*\b(?:file|folder|directory)\b))"
        r"|add|write|save|touch|overwrite|echo|mkdir|start|new(?= (?:\w+ )?(?:file|folder|directory)| \0)|set up"
        r"|crea\w*|escrib\w+|guarda\w*|sobrescrib\w+|haz"
    ),
    "edit": (
        "replace|change|swap|substitute|fix|correct|update|edit|set|bump|turn|enable|disable|switch|flip|raise|lower|drop"
        r"|cut|make|increase|decrease|reduce|use|reempla\w+|cambi\w+|sustitu\w+|corrig\w+|actualiz\w+|(?:des)?activ\w+"
    ),
}
_WISHES: dict[Verb, str] = {
    "rename": "be (?:called|named)|renam(?:ed|ing)|se llame",
    "copy": "cop(?:y|ied|ying)|backup|backed up|duplicat(?:e|ed|ing)|copia",
    "move": (
        "belongs? (?:in|under|with)|(?:go|goes|live|should be) (?:in|into|to|under)(?! the (?:trash|bin))|mov(?:ed|ing)"
    ),
    "delete": r"(?:can|must|should|needs? to|ha(?:s|ve) to) (?:\w+ )?go|(?:delet|remov|eras)(?:ed|ing)|gone|sobran?",
    "add": r"(?:one more|another|new|extra) (?:line|row|entry)|at the (?:end|bottom)|(?:add|append)(?:ed|ing)",
    "edit": (
        r"(?:should|must|needs? to|ought to) (?:\w+ )?(?:be|say|read)|instead of|in place of|(?:chang|replac)(?:ed|ing)"
        r"|be (?:set|corrected|updated)|debe(?:ria)? (?:ser|decir)| ?=|(?<=\w) ->"
    ),
    "write": "(?:need|want|like) an? (?:new |empty )*(?:file|folder|directory)|creating",
    "look": r"see|contents|showing|finding|looking for|say|^(?!\W*(?:would|could|can|podri|puede|is it possible)).*\?",
}
_OPENING = re.compile(
    r"(?:[\s¿¡]|[-*•] |\b(?:please|pls|kindly|just|now|also|first|next|finally|lastly|ok|okay|hey|hi|so|but|quickly"
    r"|go ahead|oh|while you're (?:there|at it)"
    r"|(?:can|could|would|will) (?:you|u|we|i)(?: mind)?|i(?: want| need|'d like| would like)(?: you)? to|let'?s|let me"
    r"|(?:in|inside|under|from|en) (?!que |cual)(?:\S+ ){0,2}?(?:\0+|one|copy|file|it)"
    r"|por favor|puedes?|podrias?|hay que|me|quiero|necesito|primero|antes|tambien|ahora|de paso|ademas"
    r"|before (?:you|that))(?!\w))*"
)


UNWANTED = re.compile(r"\b(?:(?:don'?t|do not|no longer) (?:need|want)(?! to| you)|ya no (?:necesito|quiero|uso))\b")


_UNDER_WAY = re.compile(
    r"\b(?:by|besides|after|once|while) \w+ing\b|\b(?:should|must|needs?|has to|is to be|one more|another)\b"
)


def order(text: str) -> tuple[Verb, int] | None:
    """The verb that a text opens with, and where it ends."""
    opening = _OPENING.match(text)
    start = opening.end() if opening else 0
    for verb, pattern in _ORDERS.items():
        if match := re.compile(rf"(?:{pattern})(?![\w'])|(?:{pattern})(?<= )").match(text, start):
            is_a_subject = verb != "look" and re.compile(r"(?: \d+)? (?:is|are|was|has)\b").match(text, match.end())
            return None if is_a_subject else (verb, match.end())
    return None


def side_wish(text: str) -> Verb | None:
    """A change that is asked for beside an order. What is only told, as in "the party was moved", is none."""
    verb = wish(text) if _UNDER_WAY.search(text) else None
    return None if verb == "look" else verb


def wish(text: str) -> Verb | None:
    """What a text asks for without giving an order, as in "these can go"."""
    if re.search(r"\b(?:not|never|no|don't|rather than)\b", text.partition(",")[0]):
        return None
    return next(
        (
            verb
            for verb, pattern in _WISHES.items()
            if re.search(rf"(?<!no )(?:\b|^|(?= ?=))(?:{pattern})(?:(?<==)|(?!\w))", text)
        ),
        None,
    )
