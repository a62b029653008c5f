"""The steps that a request leaves room for. A planner chooses among them, and fills in what code cannot tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from posixpath import basename, dirname, join, splitext

from irisgate.actions import wording
from irisgate.actions.plan import Plan, Step
from irisgate.actions.request import destinations, operands, reads, texts
from irisgate.actions.request.clauses import NAME, PRONOUN, TEXT, Clause, clauses
from irisgate.actions.request.listing import Listing, is_said
from irisgate.actions.request.names import Name, words_in
from irisgate.actions.request.options import Choices, Earlier, Option, Slot

_AT_THE_END = "end|bottom|last line|another line|new line|final"
_WHOLE = (
    r"(?:whole|entire|all the) (?:contents?|text|file)|contents? of|everything in|nothing else|el contenido|overwrite"
    r"|(?:just|only) (?:say|read|contain)s?"
)
_LITERALLY = r"replace|swap|substitute|reempla\w+|sustitu\w+|(?:line|linea|text|word)(?!-)"
_LIKEWISE = "(?:(?:do )?the same(?: thing)?|(?:haz )?lo mismo|likewise|also|tambien)"
_BESIDE = "same (?:folder|directory|place)|next to it|beside it|alongside|misma carpeta|al lado"
_FOLDER = "folders?|director(?:y|ies)|dir|subfolder|mkdir|carpeta"


def outline(request: str, listing: Listing) -> list[Slot]:
    """One slot for each step. There are none if any clause is not understood."""
    found, earlier, slots = clauses(request, listing.entries), Earlier(), []
    for place, clause in enumerate(found):
        if not earlier.files:  # "Replace a with b, and c with d in notes.txt" names its file last.
            ahead = [c for c in found[place + 1 :] if c.start < clause.start or c.start == c.after_verb]
            earlier.files = [path for later in ahead for path in operands.one_file(later, listing.entries)][:1]
        if clause.sides or not (own := _Reading(clause, listing, earlier).slots()) or not all(own):
            return []
        slots += own
    return slots


def is_outlined(plan: Plan, slots: Sequence[Slot]) -> bool:
    """Whether each step acts where the outline says. A folder that a later step fills needs no step."""

    def fits(step: Step, option: Option) -> bool:
        places = [name for name in ("path", "source", "destination", "exclude") if name in step.args | option.arguments]
        return step.action == option.action and all(step.args.get(n) in (option.arguments.get(n) or ()) for n in places)

    waiting = list(plan.steps)
    for slot in slots:
        if waiting and any(fits(waiting[0], option) for option in slot):
            waiting.pop(0)
        elif slot[0].action != "make_dir":
            return False
    return not waiting


@dataclass
class _Reading:
    clause: Clause
    listing: Listing
    earlier: Earlier

    def slots(self) -> list[Slot]:
        clause, verb = self.clause, self.clause.verb
        if verb == "other":
            return []
        if verb == "look":
            return reads.slots(clause, self.listing.entries, self.earlier)
        if verb in {"move", "copy", "rename", "put", "delete"} and self._acts_on_entries():
            return self._delete() if verb == "delete" else self._transfer()
        is_folder = clause.says(_FOLDER) and not clause.says("file|archivo|text|saying|containing|write")
        if verb == "write" and is_folder and (made := destinations.new_folders(clause)):
            self.earlier.folders += [f"{path}/" for path in made]
            return [[Option("make_dir", {"path": [path]})] for path in made]
        return [list(self._edits(path)) for path in self._edited()]

    def _acts_on_entries(self) -> bool:
        """It does unless the verb's object is a text: "remove milk from list.txt"."""
        clause = self.clause
        link = clause.find(r"\b(?:from|in|to|into|on|at|(?<!rid )of|off|de|del|en|a|al)\b", clause.after_verb)
        if clause.verb in {"move", "copy"} or not link or not clause.after_verb:
            return True
        within = [
            n for n in clause.names if n.files and n.start < clause.after_verb and clause.follows(n.start, "in|en")
        ]
        if clause.verb == "put" and (within or clause.find(TEXT * 2, clause.after_verb, link.start())):
            return False
        files = [
            name for name in clause.names if name.files and name.start > link.start() and not clause.is_kept(name.start)
        ]
        holders = [name for name in files if clause.follows(name.start, "from|in|to|into|on|of|off|de|del|en|a|al")]
        if clause.verb == "rename":
            return not (self._all_of_a_kind() or any(clause.follows(n.start, "in|inside|en") for n in holders))
        return not (holders or clause.says(rf"{_AT_THE_END}|(?:from|of) it"))

    def _subjects(self, destination: destinations.Destination | None = None) -> list[str]:
        found = operands.subjects(self.clause, self.listing.entries, destination)
        if found == [] and self.clause.find(PRONOUN):
            found = self._pronoun()
        return [self.earlier.moved.get(path, path) for path in found or ()]

    def _pronoun(self) -> list[str]:
        """After a copy "it" can be either file, but what is renamed is the new one."""
        if self.clause.says("them|both|those|these"):
            return self.earlier.files
        referred = self.earlier.referred(self.clause)
        if self.clause.verb == "rename" and self.earlier.copies:
            return referred[:1]
        return referred if len(referred) == 1 else []

    def _delete(self) -> list[Slot]:
        clause, paths = self.clause, self._subjects()
        names = [name for name in clause.names if clause.is_kept(name.start)]
        spared = [basename(path.rstrip("/")) for name in names for path in clause.fitting(name) if name.entries]
        kinds = [
            f"*{kind}" for span, kind in operands.kinds_in(clause, self.listing.entries) if clause.is_kept(span[0])
        ]
        spared += kinds or [name.text for name in names if not name.entries]
        empties = clause.find(r"\b(?:empty|vacia\w*|truncate)$", end=clause.after_verb)
        if empties and paths and all(path in self.listing.entries for path in paths):
            return [[Option("write_file", {"path": [path], "content": [""]})] for path in paths]
        arguments: dict[str, Choices] = {}
        if days := wording.age_in_days(clause.request[clause.start : clause.end]):
            arguments["older_than_days"] = [days]
        if clause.kept and any("*" in path for path in paths):
            if not spared:
                return []
            arguments = {"exclude": [[*dict.fromkeys(spared)]], **arguments}
        return [[Option("delete", {"path": [path]} | arguments)] for path in paths]

    def _transfer(self) -> list[Slot]:
        clause, earlier = self.clause, self.earlier
        if not (place := destinations.destination_of(clause, earlier.folders)):
            return []
        places = [place, *destinations.further_folders(clause, place)]
        sources, slots, results = self._subjects(replace(place, end=places[-1].end)), [], []
        action, many = "copy" if clause.verb == "copy" else "move", len(sources) > 1 or "*" in "".join(sources)
        if (many and clause.verb == "rename") or (places[1:] and action == "move"):
            return []
        for one, source in product(places, sources):
            target = self._target(source, one, many=many)
            results.append(join(target, basename(source)).removeprefix("./") if target.endswith("/") else target)
            slots.append([Option(action, {"source": [source], "destination": [target]})])
        earlier.files, earlier.copies = (sources, results) if action == "copy" else (results, [])
        earlier.moved |= dict(zip(sources, results, strict=True)) if action == "move" else {}
        earlier.origins |= dict(zip(results, sources * len(places), strict=True))
        earlier.backed_up = clause.says(r"back(?: \S+){0,3} up|backup|respald\w+|de seguridad")
        earlier.folders += [place.path.rstrip("/") + "/"] * place.is_folder
        return slots

    def _target(self, source: str, place: destinations.Destination, *, many: bool) -> str:
        """A new name is in the folder of the old one. To move a.csv to "data" is to move it into a folder."""
        clause, path = self.clause, place.path
        if path == destinations.UP:
            return (dirname(dirname(source)) or ".") + "/" if "/" in source else path
        is_named = clause.find(r"(?:as|como|called|named)\b", place.start, place.start + 7) or clause.says(_BESIDE)
        is_bare = source not in clause.request and "." in path and not place.is_folder
        renames = clause.verb == "rename" or (clause.verb == "copy" and (is_named or is_bare))
        if renames and not many:
            extension = "" if "." in path or any(n.exact for n in clause.names) else splitext(source)[1]
            return path if "/" in path.rstrip("/") else join(dirname(source), path.rstrip("/") + extension)
        loses_extension = splitext(source)[1] and "." not in basename(path)
        is_folder = many or place.is_folder or loses_extension or f"{path}/" in self.earlier.folders
        return path.rstrip("/") + "/" if is_folder else path

    def _edited(self) -> list[str]:
        clause, entries = self.clause, self.listing.entries
        creates = clause.verb == "write" or (clause.verb in {"put", "add"} and clause.says("new file|file called"))
        made = destinations.new_name(clause) if creates else None
        is_new = made and not made.is_folder and (clause.says("new|create|crea|called|named|as|como|touch"))
        paths = [made.path] if made and is_new else operands.one_file(clause, entries)
        if made and not made.is_folder and not any(path in entries for path in paths):
            paths = [made.path]
        if clause.verb in {"edit", "delete", "rename"} and (many := self._all_of_a_kind()):
            paths = many
        elif not any(name.files or self._is_new_file(name) for name in clause.names) and (
            referred := self.earlier.referred(self.clause)
        ):
            paths = referred[:1]
        elif len(paths) > 1 and not clause.find(rf"{NAME},? (?:and|y) (?:{_LIKEWISE} )?(?:\w+ )?{NAME}"):
            return []
        if not made:  # A name that a move has freed can be given to a new file.
            paths = [self.earlier.moved.get(path, path) for path in paths]
        self.earlier.files, self.earlier.copies = paths, []
        return paths

    def _is_new_file(self, name: Name) -> bool:
        """A key with a dot looks like one."""
        return name.exact and all(name.text not in keys for keys in self.listing.keys.values())

    def _all_of_a_kind(self) -> list[str]:
        clause = self.clause
        scope = clause.find(r"\b(?:in|from|across|en) (?:all|every|each|the \S+ files|todos|todas|cada)\b")
        if scope is None:
            return []
        rest = clause.part(scope.start())
        return [path for path in operands.subjects(rest, self.listing.entries) or () if "*" in path]

    def _edits(self, path: str) -> Iterator[Option]:
        clause, verb = self.clause, self.clause.verb
        origin = self.earlier.origins.get(path, path)
        exists, contents = origin in self.listing.entries, texts.contents(clause, path)
        keys = self._keys(origin) if verb not in {"delete", "rename"} and not clause.says(_LITERALLY) else []
        values = texts.values(clause, keys) if keys else []
        if clause.says(_WHOLE) and verb in {"edit", "write"}:
            yield Option("write_file", {"path": [path], "content": contents})
        elif verb == "delete" and clause.find(rf"\b(?:contents? of|everything in|contenido de) {NAME}"):
            yield Option("write_file", {"path": [path], "content": [""]})
        elif keys and (verb == "edit" or values):
            is_unclear = len(keys) > 1 and len({key.rpartition(".")[2] for key in keys}) == 1
            if values and not is_unclear:
                yield Option("set_key", {"path": [path], "key": keys, "value": values})
        elif clause.says("set|key|clave") and splitext(path)[1] in {".json", ".yaml", ".yml", ".toml"}:
            if values := texts.values(clause, ()):
                yield Option("set_key", {"path": [path], "key": None, "value": values})
        elif verb in {"edit", "delete", "rename"} or (verb == "write" and clause.says("instead of|where|in place of")):
            yield from self._replacements(path, self.listing.phrases.get(origin))
        elif verb == "add" or (exists and (verb == "put" or clause.says(_AT_THE_END))):
            yield Option("append_file", {"path": [path], "content": contents})
        elif verb in {"write", "put"}:
            yield Option("write_file", {"path": [path], "content": [""] if texts.is_empty(clause, path) else contents})

    def _keys(self, path: str) -> list[str]:
        """Those whose last level the clause says, and of them the ones that it says most fully."""
        text = self.clause.request[self.clause.start : self.clause.end]
        text = re.sub(r"(?<=[.;,] )[^.;,]*\b(?:stays?|unchanged|alone|[Kk]eep|[Ll]eave)\b[^.;,]*", "", text)
        said = words_in(re.sub(re.escape(basename(path)), "", text, count=1))
        keys = [key for key in self.listing.keys.get(path, ()) if is_said(key, said)]
        fit = {key: (len(words_in(key) & said), words_in(key) <= said) for key in keys}
        return [key for key in keys if fit[key] == max(fit.values())]

    def _replacements(self, path: str, held: Sequence[str] | None) -> Iterator[Option]:
        clause = self.clause
        for old in texts.olds(clause, path, held) or ():
            if clause.verb != "delete":
                if (news := texts.news(clause, path, old)) or clause.says("instead of|in place of|not|en vez de"):
                    yield Option("replace_text", {"path": [path], "old": [old], "new": news})
            elif (lines := [p for p in held or () if p.endswith(f"{old}\n")]) or not clause.says(
                "lines?|rows?|lineas?"
            ):
                yield Option("replace_text", {"path": [path], "old": [min(lines, key=len, default=old)], "new": [""]})
