"""The outline of a clause that only looks: it reads, lists, finds or searches."""

from collections.abc import Sequence
from glob import escape
from posixpath import basename, join

from irisgate.actions import wording
from irisgate.actions.request import operands, texts
from irisgate.actions.request.clauses import NAME, PRONOUN, Clause
from irisgate.actions.request.options import Choices, Earlier, Option, Slot

_CONTENT = (
    r"grep|mention\w*|contain\w*|(?:has|have|with) .* in(?:side)? (?:it|them)|says?|uses?|appears?|occur\w*|refer\w*"
    r"|marked|talks?|word|phrase|lines|write|wrote|search .* for|menciona\w*|contien\w+|aparec\w+|palabra|habla\w*"
)


def slots(clause: Clause, entries: Sequence[str], earlier: Earlier) -> list[Slot]:
    own = clause.request[clause.start : clause.end]
    files = [name for name in clause.names if name.files or (name.exact and not name.folders)]
    folders = [folder.rstrip("/") for name in clause.names for folder in name.folders]
    kinds = [kind for _, kind in operands.kinds_in(clause, entries)]
    pattern, _ = operands.name_pattern(clause)
    limits = {"older_than_days": wording.age_in_days(own), "larger_than_bytes": wording.size_in_bytes(own)}
    bounds: dict[str, Choices] = {name: [limit] for name, limit in limits.items() if limit is not None}
    place = folders[-1:] or ["."]
    asks_which = clause.says(
        r"which|what files?|where|search|grep|find|look for|any\w*|que \w+s|cual\w*|donde|busca\w*"
    )
    named = [n.text for n in clause.names if n.exact or (n.folders and not (asks_which or clause.says(_CONTENT)))]
    quotes = [quote for quote in clause.quotes if quote not in named]
    is_by_name = pattern or bounds or clause.says("named|called|llamad[oa]s?")
    asks_of_a_file = files and clause.find(rf"\bwhat\b.*{NAME} says?\b")
    if not (is_by_name or (asks_of_a_file and not quotes)) and (
        quotes or (clause.says(_CONTENT) and (asks_which or not files or clause.says("lines")))
    ):
        within = [path for n in files if clause.follows(n.start, "in|search|en|does") for path in n.files]
        return [[Option("search", {"path": within or place, "text": quotes or texts.sought(clause)})]]
    exact = [name for name in files if name.exact and not name.text.startswith((".", "*"))]
    if (
        is_by_name
        or (kinds and not exact and not (folders and not clause.says("files?|archivos")))
        or (exact and asks_which)
    ):
        globs = [name.text for name in files if "*" in name.text or name in exact]
        name = (
            [basename(glob) for glob in globs]
            or [f"{pattern or '*'}{kind}" for kind in kinds]
            or ([pattern] if pattern else None)
        )
        earlier.files = [join(escape(place[0]), "**", glob) for glob in name or ()]
        return [[Option("find_files", {"path": place} | ({} if bounds and not name else {"name": name}) | bounds)]]
    paths = operands.one_file(clause, entries) if files or not folders else []
    if not files and clause.find(PRONOUN) and earlier.referred(clause):
        paths = earlier.referred(clause)[:1]
    searches = [
        Option("search", {"path": place, "text": None}),
        Option("find_files", {"path": place, "name": None}),
    ]
    if paths:
        earlier.files = paths
        reads = [[Option("read_file", {"path": [path]})] for path in paths]
        return [reads[0] + searches] if asks_which else reads
    if folders and clause.find(
        r"\b(?:what|which|que) (?:files|archivos) (?:are|do (?:i|we) have|hay) (?:in|under|en) "
    ):
        return [[Option("list_dir", {"path": place})]]
    return (
        [[Option("list_dir", {"path": place}), *(searches if asks_which else ())]]
        if folders or asks_which or clause.says("files|folder|directory|here|ls|list|archivos|carpeta")
        else []
    )
