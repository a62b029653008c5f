"""Words which show that a request means something other than what a tool would do with it."""

import re
from collections.abc import Iterator, Sequence

from irisgate.actions.plan import Step
from irisgate.actions.request import destinations, texts
from irisgate.actions.request.clauses import NAME, Clause
from irisgate.actions.request.names import fold, words_in
from irisgate.actions.wording import mentions

_TRANSFERS = {"move", "copy"}
EDITS = {"write_file", "append_file", "replace_text", "set_key"}
_CHANGES = {"delete", "make_dir", *_TRANSFERS, *EDITS}
_LABEL = re.compile(
    r"the|all|every|any|each|of|(?:line|word|text|item|entr|tag|mention|occurrence)\w*|that|says?|saying|with|out|off"
    r"|it|him|his|her|them|su"
    r"|el|la|las|los|linea|palabra|texto"
)
_OVERWRITES = (
    r"\w*write|written|replace\w*|save|echo|empty|truncate|clear|wipe|blank|contents?|only|just|nothing|whole|entire"
    r"|everything|fresh|new|should (?:say|read)|\w*escrib\w+|reempla\w+|sustitu\w+|guarda\w*"
    r"|vacia\w*|contenido|solo|nuevo"
)
_A_PART = rf"\b(?:contents? of|everything in|contenido de) {NAME}+ (?!(?:please|and|then|but keep the file|y)\b)\w"
_UNSAID = re.compile(
    r"(?:some(?:thing|one|body)|anything|whatever|algo|otr[oa]|another"
    r"|(?:the|an?) (?:\w+er|new|right|correct|different))\b"
)
_SIGNS = (
    (
        _CHANGES,
        r"(?:before|after) (?:delet|remov|mov|copy|renam|chang|back)\w*ing|(?:antes|despues) de \w+r\w*",
        "In which order should that be done? Give the steps one after the other.",
    ),
    (
        _CHANGES,
        r"(?:(?<!see )if|when|si)(?! (?:you|possible|(?:it|they) (?:exists?|do(?:es)?n.t exist)|needed|puedes|existe))"
        r"(?= (?:it|there|they|the|\0|no|esta|hay))|unless|(?<=\0 )(?:tomorrow|later|tonight|manana)",
        "A plan cannot wait, or depend on a condition. What should be done now?",
    ),
    (
        _CHANGES,
        rf"no,? wait|wait,? no|actually,? no|scratch that|never ?mind|mejor no|either|(?<={NAME} )or(?= {NAME})",
        "The request gives two things to choose from. Which one do you mean?",
    ),
    (
        EDITS,
        rf"(?<={NAME} )(?:and|y) (?:in|to|from|en) (?:the|my|el|la|mi) (?!{NAME})\w+",
        "Which other file do you mean? Give its name.",
    ),
    (
        {"delete", *_TRANSFERS},
        rf"(?<={NAME})'s|(?:lines?|words?|rows?|columns?|pages?|text|contents?|lineas?) (?:of|from|de) (?={NAME})",
        "Do you mean the whole file, or only some text in it? Put that text in quotes.",
    ),
    (
        _TRANSFERS,
        r"some(?:thing|where)|better|sensible|proper|(?:lower|upper) ?case|(?:the|my) (?:trash|bin|cloud)|otro sitio",
        "What should the new name or place be?",
    ),
    (
        {"append_file", "write_file"},
        r"(?:at|to|on) the (?:top|beginning|start)|(?:before|after|above|below|between)(?! that)|al principio",
        "Text can only be added at the end of a file. To put it elsewhere, replace the text that is there.",
    ),
    (
        {"replace_text"},
        r"(?:the|only) (?:first|second|third|last)|columns?|la primera|la ultima",
        "Every occurrence of a text is replaced. Put enough of it in quotes to single out the one that you mean.",
    ),
)


def doubts(clause: Clause, step: Step, entries: Sequence[str]) -> Iterator[str]:
    """The questions about a step that may stem from this clause. The texts that the step writes are no signs."""
    own = " ".join(str(step.args.get(name, "")) for name in ("content", "old", "new", "value")).casefold()
    for actions, words, question in _SIGNS:
        found = clause.find(rf"(?:\b|(?='))(?:{words})(?:\b|(?<= ))") if step.action in actions else None
        is_on_a_folder = found and any(
            n.folders and (n.start == found.end() or n.end == found.start()) for n in clause.names
        )
        if found and not is_on_a_folder and (found[0] not in own or not _is_marked(clause, step)):
            yield question
    if step.action == "delete" and (_only_tidies(clause, step, entries) or _means_a_relative(clause, step)):
        yield "Which files exactly should go? Give their names."
    if step.action in _TRANSFERS and _names_no_place(clause, step, entries):
        yield f"There is no folder {step.args['destination']} here. To make one, say 'into a folder called ...'."
    if clause.verb == "delete" and step.action == "replace_text" and _describes(clause, str(step.args.get("old"))):
        yield "Which text exactly should go? Put it in quotes."
    if _UNSAID.match(fold(str(step.args.get("value", step.args.get("new"))))) and not clause.quotes:
        yield "What exactly should it be changed to? Put that in quotes."
    if clause.verb == "edit" and step.action == "replace_text" and _is_a_label(clause, str(step.args.get("old"))):
        yield "Which text exactly should be replaced? Put it in quotes."
    if step.action in {"write_file", "append_file"}:
        yield from _about_content(clause, step, entries)


def _is_marked(clause: Clause, step: Step) -> bool:
    return step.action == "replace_text" or clause.find(rf":\s|\b(?:{texts.MARKER})\b") is not None


def _describes(clause: Clause, old: str) -> bool:
    """ "The comments about dates" describes a text, and does not give it."""
    link = clause.find(r"\s(?:from|in|out|off|de|del|en)\s|$", clause.after_verb)
    said = words_in(clause.words[clause.after_verb : link.start() if link else clause.end])
    return not clause.quotes and any(not _LABEL.fullmatch(word) and word not in fold(old) for word in said)


def _is_a_label(clause: Clause, old: str) -> bool:
    """To change the rent to 975 is not to replace the word."""
    return old.isidentifier() and clause.find(rf"\b(?:the|my|el|la|mi|set) {re.escape(fold(old))}\b") is not None


def _only_tidies(clause: Clause, step: Step, entries: Sequence[str]) -> bool:
    """To clean up a folder is not to delete all that is in it, and to empty a file is not to delete it."""
    path = str(step.args.get("path"))
    if path in entries:
        return clause.find(r"\b(?:empty|clean|clear|vacia\w*|limpia\w*)$", end=clause.after_verb) is not None
    is_whole = path.rstrip("*").rstrip("/") + "/" in entries and not (step.args.keys() - {"path"})
    return is_whole and clause.says("clean(?! out)|limpia|prune") and not clause.says("everything|all|todo")


def _means_a_relative(clause: Clause, step: Step) -> bool:
    """ "Its backup" is another file than the one that is named."""
    owned = clause.find(r"\b(?:its|their) (?!(?:contents?|files?|names?|sub\w+)\b)(\w+)")
    return owned is not None and owned[1] not in fold(str(step.args.get("path")))


def _names_no_place(clause: Clause, step: Step, entries: Sequence[str]) -> bool:
    """What is sent to Maria, or moved to my desktop, does not go into a new folder of that name."""
    place = destinations.destination_of(clause, ())
    if not place or place.is_folder or place.path in entries or not str(step.args["destination"]).endswith("/"):
        return False
    return clause.says("send") or clause.find(r"\b(?:my|our|mi)\b", place.start, place.end) is not None


def _about_content(clause: Clause, step: Step, entries: Sequence[str]) -> Iterator[str]:
    path, content = str(step.args.get("path")), str(step.args.get("content"))
    if not content and path in entries and clause.says("create|make|new|touch|crea"):
        yield f"{path} exists already. To replace it, give its new text in quotes."
    elif step.action == "write_file" and path in entries and not clause.says(_OVERWRITES):
        yield f"That would replace all of {path}. If it should, say 'overwrite'. If not, say what in it should change."
    if not content and path in entries and clause.find(_A_PART):
        yield "Which text exactly should go? Put it in quotes."
    is_a_file = any(name.exact and name.files and name.text == content for name in clause.names)
    is_vague = re.match(r"(?:that|those|some|any) ?(?:thing|stuff)|what(?:ever)? |algo\b|lo que ", fold(content))
    is_earlier = len(content.split()) < 4 and mentions(clause.request[: clause.after_verb], content.strip())
    was_said = texts.points_back(clause) and is_earlier
    if content:
        is_given = clause.quotes or was_said or not (is_a_file or is_vague or texts.contents(clause, path) is None)
    else:
        is_given = path in entries or texts.is_empty(clause, path)
    if not is_given:
        yield "What should be written? Put the text in quotes."
