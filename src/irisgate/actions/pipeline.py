"""The action gate, from a request to a proposal that waits for a person.

guard -> slot 1 -> facts -> slot 2 and comparator -> interpretation -> decision -> dry run
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import JsonValue, ValidationError

from irisgate.actions import ground, guard
from irisgate.actions.changeset import ChangeSet, digest
from irisgate.actions.compare import mismatch
from irisgate.actions.decide import Decision, decide, denial, tighten
from irisgate.actions.facts import Facts, facts_of
from irisgate.actions.interpret import interpret
from irisgate.actions.plan import Plan, Refusal, Resolution
from irisgate.actions.resolve import Listing, bad_arguments, listing, resolve, with_aliases
from irisgate.actions.result import ActionRun, Preview, Status
from irisgate.actions.stage import DryRun, Outputs, dry_run, outputs_in
from irisgate.actions.tools import TRAITS
from irisgate.actions.translate import CannotPlan, translate
from irisgate.actions.workspace import Workspace
from irisgate.frozen import first_problem
from irisgate.ledger.tape import clock
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.worker import Failure

_REFUSED = {
    "outside_workspace": "is outside the workspace. Choose a workspace that holds it.",
    "iris_state": "is part of IRIS's own state, which no plan may touch.",
    "denied_path": "is denied by `denied_paths` in the configuration.",
    "system_change": "is in a system folder, which no plan may change.",
}
_REJECTED = {
    "too_long": f"It is longer than {guard.MAX_CHARACTERS:,} characters. Shorten it, or give a plan.",
    "bad_encoding": "It is not valid UTF-8. Check the terminal's encoding.",
    "hidden_text": "It holds hidden or control characters. Type it again.",
}


@dataclass
class Gate:
    """One request on its way through. `folder` is where its dry run is kept."""

    workspace: Workspace
    folder: Path
    work: Coordinator
    request: str | None = None
    flags: tuple[str, ...] = ()
    staged: bool = False

    def dry_run(self, plan: Plan) -> DryRun:
        self.staged = True
        return dry_run(plan, self.workspace, self.folder)

    def end(self, status: Status, message: str, plan: Plan | None = None, **details: Any) -> ActionRun:
        models = self.work.models
        return ActionRun(
            run_id=self.work.tape.run_id,
            status=status,
            message=message,
            workspace=str(self.workspace.root),
            request=self.request,
            plan=plan,
            flags=self.flags,
            scripted=any(model.provider == "scripted" for model in models.values()),
            models=models,
            **details,
        )


def from_words(gate: Gate, request: str, *, valid_encoding: bool) -> ActionRun:
    work, tape = gate.work, gate.work.tape
    with work.stage("guard"):
        screening = guard.screen(request, valid_encoding=valid_encoding)
        tape.note("guard", screening)
    gate.request, gate.flags = request[: guard.MAX_CHARACTERS], screening.codes("flag")
    if rejected := screening.codes("reject"):
        why = _REJECTED.get(rejected[0], "It tries to instruct the gate. If that is text to write, put it in quotes.")
        return gate.end("denied", f"The request was refused. {why}", decision=denial(*rejected))
    with work.stage("plan"):
        entries = tape.value("listing", Listing, lambda: listing(request, gate.workspace))
        plan = translate(1, request, entries, work)
    if isinstance(plan, Failure):
        return gate.end("failed", f"The planner gave no plan ({plan}). Try again in other words.")
    if isinstance(plan, CannotPlan):
        return gate.end("cannot_plan", plan.question)
    plan, resolution, facts = _pass_1(gate, plan)
    if not (resolution.refusals or facts.unknown_actions):
        if question := ground.objection(request, plan, resolution, entries.entries):
            return gate.end("cannot_plan", question, plan)
        if facts.state_change and (stopped := _second_opinion(gate, request, entries, plan, resolution)):
            return stopped
    return _decide(gate, plan, resolution, facts)


def from_plan(gate: Gate, given: JsonValue) -> ActionRun:
    """A plan from outside has no slots, and passes every other gate."""
    try:
        plan = with_aliases(Plan.model_validate(given), gate.work.config.actions.aliases)
    except ValidationError as error:
        return gate.end("denied", f"The plan is not valid: {first_problem(error)}.", decision=denial("invalid_plan"))
    if problem := bad_arguments(plan):
        return gate.end("denied", f"The plan is not valid: {problem}.", plan, decision=denial("invalid_plan"))
    return _decide(gate, *_pass_1(gate, plan))


def _pass_1(gate: Gate, plan: Plan) -> tuple[Plan, Resolution, Facts]:
    with gate.work.stage("analyse"):
        gate.work.tape.note("plan", plan)
        resolution = gate.work.tape.value("targets.slot_1", Resolution, lambda: resolve(plan, gate.workspace))
        facts = facts_of(plan, TRAITS, resolution)
        gate.work.tape.note("facts", facts)
    return plan, resolution, facts


def _second_opinion(gate: Gate, request: str, entries: Listing, plan: Plan, resolution: Resolution) -> ActionRun | None:
    with gate.work.stage("compare"):
        second = translate(2, request, entries, gate.work)
        if isinstance(second, Failure):
            return gate.end("failed", f"The second planner gave no plan ({second}), so the first is unchecked.", plan)
        if isinstance(second, CannotPlan):
            return gate.end(
                "conflict", f"One reading of the request gave a plan, the other a question: {second.question}", plan
            )
        targets = gate.work.tape.value("targets.slot_2", Resolution, lambda: resolve(second, gate.workspace))
        if differing := mismatch(plan, resolution, second, targets):
            message = f"Two readings of the request differ in their {differing}. Say it again more exactly."
            return gate.end("conflict", message, plan, second_plan=second)
    return None


def _decide(gate: Gate, plan: Plan, resolution: Resolution, facts: Facts) -> ActionRun:
    work, tape = gate.work, gate.work.tape
    with work.stage("decide"):
        interpretation = interpret(facts, work.config.actions.destructive_terms)
        tape.note("interpretation", interpretation)
        decision = decide(facts, interpretation, resolution.refusals, resolution.paths)
        tape.note("decision", decision)
    if facts.unknown_actions:
        message = f"There is no action called {facts.unknown_actions[0]}. The actions are: {', '.join(TRAITS)}."
        return gate.end("denied", message, plan, decision=decision)
    if decision.verdict == "deny":
        return _refuse(gate, plan, decision, resolution.refusals[0])
    with work.stage("dry_run"):
        staged = tape.value("dry_run", DryRun, lambda: gate.dry_run(plan))
    if staged.refusal:
        return _refuse(gate, plan, tighten(decision, [staged.refusal], (), ()), staged.refusal)
    if staged.changeset is None:
        return gate.end("failed", f"{staged.problem} Nothing was changed.", plan, decision=decision)
    return _offer(gate, plan, decision, staged, staged.changeset)


def _refuse(gate: Gate, plan: Plan, decision: Decision, refusal: Refusal) -> ActionRun:
    return gate.end("denied", f"{refusal.path or '.'} {_REFUSED[refusal.rule]}", plan, decision=decision)


def _offer(gate: Gate, plan: Plan, decision: Decision, staged: DryRun, changeset: ChangeSet) -> ActionRun:
    tape = gate.work.tape
    changed = [change.path for change in changeset.changes]
    replacing = {step.id for step in plan.steps if step.action in {"write_file", "move", "copy"}}
    overwrites = any(change.step in replacing and change.kind in {"modify", "delete"} for change in staged.changes)
    decision = tighten(decision, (), [*changed, *changeset.read], changed, overwrites=overwrites)
    preview = Preview(digest=digest(plan, changeset), read=changeset.read, changes=staged.changes)
    if not changed and "secrets" not in decision.rules:
        read = tape.value("outputs", Outputs, lambda: outputs_in(gate.folder))
        message = "Nothing was changed." if decision.verdict == "proceed" else "There is nothing to change."
        return gate.end("executed", message, plan, decision=decision, preview=preview, outputs=read.outputs)
    expiry = datetime.fromisoformat(clock(tape)) + timedelta(minutes=gate.work.config.actions.approval_minutes)
    expires_at = expiry.isoformat(timespec="seconds").replace("+00:00", "Z")
    message = "Nothing has changed yet." if changed else "This reads a file that may hold secrets."
    return gate.end("awaiting_approval", message, plan, decision=decision, preview=preview, expires_at=expires_at)
