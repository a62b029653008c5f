"""What a standing rule may cover.

Invariants:
- A rule covers only a change that was staged and can be undone.
- It never covers a deletion, configuration or secrets, an implicitly destructive step, or a flagged request.
- It covers a command line only if it names every command in it that is not provably read-only.
- A habit covers one step with one signature, which loses nothing, and no more changes or bytes than it names.
- Nothing covers a request that the router was unsure of, or in which a word was taken for a file.
"""

from collections.abc import Callable, Collection, Iterable, Sequence

from irisgate.actions.result import ActionRun
from irisgate.actions.sensitive import is_git_scratch
from irisgate.actions.signature import ANYWHERE, Act, Signature, acts
from irisgate.frozen import Frozen, first_few, omitted

# None of these can lose a byte, or bring one over from a file that the signature does not name.
_HABITUAL = {"move", "append_file", "write_file"}
_COVERABLE = {"state_change", "overwrite", "multi_step"}


class Habit(Frozen):
    """One signature, with at `most` so many changes in a run, to files of so many `bytes` in all."""

    signature: Signature
    most: int
    bytes: int

    def __str__(self) -> str:
        return f"{self.signature} (up to {self.most:,} at a time, and {self.bytes / 10**6:,.3g} MB)"

    def covers(self, run: ActionRun) -> bool:
        if (
            run.decision is None
            or needed(run, lambda _: None) is None
            or not is_low_risk(run.decision.rules, own := acts(run))
        ):
            return False
        return own[0].signature == self.signature and own[0].changes <= self.most and own[0].bytes <= self.bytes


class Scope(Frozen):
    """The commands of these names, and with `edits` any edit of files. Or else one `habit`."""

    commands: tuple[str, ...] = ()
    edits: bool = False
    habit: Habit | None = omitted()

    def __str__(self) -> str:
        if self.habit:
            return str(self.habit)
        commands = first_few([f"`{name}`" for name in self.commands], len(self.commands))
        return " and ".join(filter(None, (commands, "edits of files" * self.edits)))

    def without(self, others: Iterable["Scope"]) -> "Scope":
        others = list(others)
        return Scope(
            commands=tuple(name for name in self.commands if not any(name in other.commands for other in others)),
            edits=self.edits and not any(other.edits for other in others),
        )


def is_low_risk(rules: Collection[str], done: Sequence[Act]) -> bool:
    if set(rules) != {"state_change"} or len(done) != 1:
        return False
    return done[0].signature.pattern != ANYWHERE and done[0].signature.action in _HABITUAL


def needed(run: ActionRun, names: Callable[[str], Collection[str] | None]) -> Scope | None:
    """What rules would have to cover for this run to go ahead, or None if only a person can let it."""
    if run.status != "awaiting_approval" or not (run.plan and run.decision and run.preview and run.preview.changes):
        return None
    if run.flags or run.performer or run.referents or not _COVERABLE.issuperset(run.decision.rules):
        return None
    if any(change.kind == "delete" and not is_git_scratch(change.path) for change in run.preview.changes):
        return None
    actions = {step.action for step in run.plan.steps}
    lines = [names(str(step.args["command"])) for step in run.plan.steps if step.action == "run"]
    if not all(lines) or actions & {"undo", "update_db"}:
        return None
    return Scope(commands=tuple(dict.fromkeys(n for line in lines for n in line or ())), edits=bool(actions - {"run"}))
