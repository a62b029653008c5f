"""What a request asks for and a plan leaves out. A small planner often does one half of a job."""

from collections.abc import Iterator, Sequence

from irisgate.actions.plan import Plan, Resolution, Step
from irisgate.actions.request import operands
from irisgate.actions.request.clauses import Clause, clauses, undivided
from irisgate.actions.request.doubts import EDITS, doubts
from irisgate.actions.request.listing import Listing
from irisgate.actions.request.verbs import Verb

_DOES: dict[Verb, set[str]] = {
    "other": set(),
    "look": {"read_file", "list_dir", "find_files", "search"},
    "copy": {"copy"},
    "rename": {"move", "replace_text"},
    "move": {"move"},
    "put": {"move", *EDITS},
    "delete": {"delete", "replace_text", "write_file"},
    "add": {"append_file", "set_key"},
    "write": {"make_dir", "move", "copy", *EDITS},
    "edit": {"replace_text", "set_key", "move"},
}


def omissions(request: str, plan: Plan, resolution: Resolution, listing: Listing, *, outlined: bool) -> Iterator[str]:
    """The questions to ask. A plan that fills the outline has a step for each clause already."""
    entries, actions = listing.entries, {step.action for step in plan.steps}
    found = clauses(request, entries)
    targets = [target for step in resolution.steps for target in step.targets]
    used = " ".join([*(f"{t.path} {t.destination}" for t in targets), *(str(step.args) for step in plan.steps)])
    for clause in found:
        order = clause.request[clause.start : clause.end].strip(" ,;.")
        if clause.verb == "other":
            yield f'No tool can do this: "{order}". Files can be read, written, edited, moved, copied and deleted.'
        elif not outlined and actions.isdisjoint(_DOES[clause.verb]):
            yield f'The plan leaves out "{order}". Ask for that by itself, with the names of its files.'
        elif clause.sides and (
            len(plan.steps) <= len(found) or any(actions.isdisjoint(_DOES[v]) for v in clause.sides)
        ):
            yield f'The plan does only a part of "{order}". Ask for one thing after the other.'
    if plan.intent == "read_only":
        return
    read = found or [undivided(request, entries)]
    for clause in read:
        for name in clause.names:
            is_listed = name.start > clause.after_verb and clause.follows(name.start, "and|and in|y|y en")
            is_meant = (name.exact or is_listed) and name.files and not clause.is_kept(name.start)
            is_a_place = name.folders and clause.follows(name.start, "in|into|inside|under|en|dentro de")
            is_meant = is_meant or (is_a_place and clause.after_verb <= name.start < clause.stop and not clause.kept)
            if is_meant and name.text not in used and not any(path in used for path in clause.fitting(name)):
                yield f"The plan does nothing with {name.text}. What should happen to it?"
    given = "\n".join([used, *(str(value) for step in plan.steps for value in step.args.values())]).casefold()
    for quote in (quote for clause in read for quote in clause.quotes):
        if quote.casefold().removeprefix("./") not in given:
            yield f'The plan does nothing with "{quote}". What should happen with it?'
    for clause in read:
        for step in plan.steps:
            own = [clause] if len(read) == 1 else _origins(step, found)
            yield from doubts(clause, step, entries) if clause in own else ()
            yield from _unclear(clause, step, listing) if clause in own and found and not outlined else ()


def _origins(step: Step, found: Sequence[Clause]) -> list[Clause]:
    """The clauses that a step may stem from."""
    fitting = [clause for clause in found if step.action in _DOES[clause.verb]]
    texts = [str(value).rstrip("/") for value in step.args.values()]
    shares = [sum(text in c.request[c.start : c.end] for text in texts) for c in fitting]
    return [clause for clause, share in zip(fitting, shares, strict=True) if share == max(shares)]


def _unclear(clause: Clause, step: Step, listing: Listing) -> Iterator[str]:
    """Where code could not follow the whole request, a model's guess is let through only if little can go wrong."""
    path = str(step.args.get("path"))
    if step.action == "delete" and path not in (operands.subjects(clause, listing.entries) or ()):
        yield "Which files exactly should go? Give their names."
    is_held = step.args.get("key") in listing.keys.get(path, ()) or step.args.get("old") in listing.phrases.get(
        path, ()
    )
    if step.action in {"replace_text", "set_key"} and not (is_held or clause.quotes):
        yield "What exactly should change, and to what? Name the file, and put texts in quotes."
