"""The action gate, from a request to a proposal that waits for a person.

guard -> slot 1 -> facts -> slot 2 and comparator -> interpretation -> decision -> dry run -> premises
"""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import cache, partial

from pydantic import JsonValue, ValidationError

from irisgate.actions import guard
from irisgate.actions.changeset import ChangeSet, digest
from irisgate.actions.compare import mismatch
from irisgate.actions.decide import Decision, Findings, decide, denial, tighten
from irisgate.actions.facts import Facts, facts_of
from irisgate.actions.gate import Gate
from irisgate.actions.interpret import interpret
from irisgate.actions.plan import Call, Plan, Refusal, Resolution, Resolved, Step, Target, Traits
from irisgate.actions.planners import Planner, first_reading
from irisgate.actions.premises import Grounds
from irisgate.actions.request.listing import Listing, listing
from irisgate.actions.resolve import bad_arguments, resolve, with_aliases
from irisgate.actions.result import ActionRun, Preview
from irisgate.actions.sensitive import is_git_scratch
from irisgate.actions.stage import DryRun, Outputs, dry_run, nothing_staged, outputs_in
from irisgate.actions.tools import TRAITS
from irisgate.actions.tools.tool import Toolbox
from irisgate.actions.translate import CannotPlan
from irisgate.frozen import Frozen, first_few, first_problem
from irisgate.ledger.tape import clock
from irisgate.models.protocols import Failure

_REJECTED = {
    "too_long": f"It is longer than {guard.MAX_CHARACTERS:,} characters. Shorten it, or give a plan.",
    "bad_encoding": "It is not valid UTF-8. Check the terminal's encoding.",
    "hidden_text": "It holds hidden or control characters. Type it again.",
}
_FORBIDDEN = {
    "capability": "Requests over this channel may not do that. See `actions.capabilities` in the configuration.",
    "on_host_forbidden": "The policy allows no command outside the sandbox. See `actions.sandbox.on_host`.",
}
_WRITE_WHOLE = {"write_file", "move", "copy", "claude_write", "gemini_write", "codex_add"}
_UNDO = Traits(category="write", description="take a run back", idempotent=False)


class _Fit(Frozen):
    """The tools that a plan names, as they were installed, and the first step that does not fit its own."""

    traits: dict[str, Traits]
    problem: str | None


def from_words(gate: Gate, request: str, *, valid_encoding: bool) -> ActionRun:
    work, tape = gate.work, gate.work.tape
    with work.stage("guard"):
        screening = guard.screen(request, valid_encoding=valid_encoding)
        tape.note("guard", screening)
    gate.request, gate.flags = request[: guard.MAX_CHARACTERS], screening.codes("flag")
    if rejected := screening.codes("reject"):
        why = _REJECTED.get(rejected[0], "It tries to instruct the gate. If that is text to write, put it in quotes.")
        return gate.end("denied", f"The request was refused. {why}", decision=denial(*rejected))
    if gate.remembers and (given := gate.tools.direct(request)):
        return from_plan(gate, given, picked=False)
    with work.stage("plan"):
        seen = tape.value("listing", Listing, lambda: listing(request, gate.workspace, gate.tools.offers(request)))
        planner, plan = first_reading(request, seen, work)
    if isinstance(plan, Failure):
        remedy = "Try again in other words." if plan.is_of_the_reply else "`iris doctor` checks the models."
        return gate.end("failed", f"The planner gave no plan ({plan}). {remedy}")
    if isinstance(plan, CannotPlan):
        return gate.end("cannot_plan", plan.question)
    tools = cache(partial(gate.tools.planned, plan))
    traits = TRAITS | {offer.name: offer.traits for offer in planner.offers}
    if planner.offers and (problem := _fit(gate, plan, tools).problem):
        return gate.end("cannot_plan", f"The request does not fit the tool: {problem}. Give the values anew.", plan)
    resolution, facts = _pass_1(gate, plan, traits, lambda: resolve(plan, gate.workspace, tools()))
    if not (resolution.refusals or facts.unknown_actions):
        if question := planner.objection(plan, resolution):
            return gate.end("cannot_plan", question, plan)
        if facts.state_change and (stopped := _second_opinion(gate, planner, plan, resolution)):
            return stopped
    return _decide(gate, plan, resolution, facts, lambda: dry_run(plan, gate.workspace, gate.folder, tools()))


def from_plan(gate: Gate, given: JsonValue, *, picked: bool) -> ActionRun:
    """A plan from outside has no slots, and passes every other gate. One that was `picked` is still a model's."""
    try:
        plan = with_aliases(Plan.model_validate(given), gate.policy.aliases)
    except ValidationError as error:
        return gate.end("denied", f"The plan is not valid: {first_problem(error)}.", decision=denial("invalid_plan"))
    tools = cache(partial(gate.tools.planned if picked else gate.tools.given, plan))
    if (fit := _fit(gate, plan, tools)).problem:
        return gate.end("denied", f"The plan is not valid: {fit.problem}.", plan, decision=denial("invalid_plan"))
    resolution, facts = _pass_1(gate, plan, fit.traits, lambda: resolve(plan, gate.workspace, tools()))
    return _decide(gate, plan, resolution, facts, lambda: dry_run(plan, gate.workspace, gate.folder, tools()))


def _fit(gate: Gate, plan: Plan, tools: Callable[[], Toolbox]) -> _Fit:
    def fitted() -> _Fit:
        return _Fit(traits={name: tool.traits for name, tool in tools().items()}, problem=bad_arguments(plan, tools()))

    return gate.work.tape.value("tools", _Fit, fitted, shared=True)


def taking_back(gate: Gate, run_id: str, inverse: Callable[[str], DryRun]) -> ActionRun:
    """An undo is a run of its own. `inverse` stages it under the id of its one step."""
    plan = Plan(steps=(Step(id="step_1", action="undo", args={"run": run_id}),))
    resolution, facts = _pass_1(gate, plan, {"undo": _UNDO}, lambda: Resolution(steps=(Resolved(),)))
    return _decide(gate, plan, resolution, facts, lambda: inverse(plan.steps[0].id))


def calling(gate: Gate, call: Call) -> ActionRun:
    """Nothing of a call can be staged, so its preview is its arguments."""
    plan = Plan(steps=(Step(id="step_1", action="call", args={"tool": call.tool, "arguments": call.arguments}),))
    traits = Traits(category=call.category, description="call a tool", idempotent=False, staged=False)

    def targets() -> Resolution:
        refusal = next(filter(None, map(gate.workspace.refusal, call.touches)), None)
        return Resolution(steps=(Resolved(targets=tuple(Target(path=path) for path in call.touches), refusal=refusal),))

    resolution, facts = _pass_1(gate, plan, {"call": traits}, targets)
    return _decide(gate, plan, resolution, facts, lambda: nothing_staged(gate.workspace, gate.folder))


def _pass_1(
    gate: Gate, plan: Plan, traits: Mapping[str, Traits], targets: Callable[[], Resolution]
) -> tuple[Resolution, Facts]:
    with gate.work.stage("analyse"):
        gate.work.tape.note("plan", plan)
        resolution = gate.work.tape.value("targets.slot_1", Resolution, targets)
        facts = facts_of(plan, traits, resolution, str(gate.workspace.root).rstrip("/"))
        gate.work.tape.note("facts", facts)
    gate.actions = tuple(traits)
    return resolution, facts


def _second_opinion(gate: Gate, planner: Planner, plan: Plan, resolution: Resolution) -> ActionRun | None:
    with gate.work.stage("compare"):
        second = planner.read(2)
        if isinstance(second, Failure):
            return gate.end("failed", f"The second planner gave no plan ({second}), so the first is unchecked.", plan)
        if isinstance(second, CannotPlan):
            return gate.end(
                "conflict", f"One reading of the request gave a plan, the other a question: {second.question}", plan
            )
        targets = gate.work.tape.value(
            "targets.slot_2", Resolution, lambda: resolve(second, gate.workspace, gate.tools.planned(second))
        )
        if differing := mismatch(plan, resolution, second, targets):
            message = f"Two readings of the request differ in their {differing}. Say it again more exactly."
            return gate.end("conflict", message, plan, second_plan=second)
    return None


def _decide(gate: Gate, plan: Plan, resolution: Resolution, facts: Facts, stage: Callable[[], DryRun]) -> ActionRun:
    work, tape = gate.work, gate.work.tape
    with work.stage("decide"):
        interpretation = interpret(facts, gate.policy.destructive_terms)
        tape.note("interpretation", interpretation)
        decision = decide(facts, interpretation, resolution, gate.rights, gate.confidence)
        tape.note("decision", decision)
    if facts.unknown_actions:
        message = f"There is no action called {facts.unknown_actions[0]}. The actions are: {', '.join(gate.actions)}."
        return gate.end("denied", message, plan, decision=decision)
    if decision.verdict == "deny":
        return _refuse(gate, plan, decision, *resolution.refusals[:1])
    with work.stage("dry_run"):
        staged = tape.value("dry_run", DryRun, lambda: gate.stage(stage))
    if staged.refusal:
        return _refuse(gate, plan, tighten(decision, Findings([staged.refusal]), gate.rights), staged.refusal)
    if staged.no_sandbox:
        return gate.end("denied", staged.problem, plan, decision=denial(*decision.rules, "no_sandbox"))
    if staged.stale:
        message = f"Changed in the meantime: {staged.stale}. That would be overwritten, so nothing was changed."
        return gate.end("stale", message, plan, decision=decision)
    if staged.changeset is None:
        message = f"{staged.problem} Nothing was changed."
        return gate.end("failed", message, plan, decision=decision, outputs=staged.printed)
    return _offer(gate, plan, tighten(decision, _findings(plan, staged, staged.changeset), gate.rights), facts, staged)


def _refuse(gate: Gate, plan: Plan, decision: Decision, refusal: Refusal | None = None) -> ActionRun:
    forbidden = "".join([_FORBIDDEN[rule] for rule in decision.rules if rule in _FORBIDDEN][:1])
    if "capability" in decision.rules and gate.channel == "discord" and not gate.trusted:
        forbidden = "Only a user who is listed under `discord.trusted` in the configuration may change files."
    message = str(refusal) if refusal else forbidden
    return gate.end("denied", message, plan, decision=decision)


def _findings(plan: Plan, staged: DryRun, changeset: ChangeSet) -> Findings:
    changes = [change for change in staged.changes if not is_git_scratch(change.path)]

    def does(actions: set[str], kinds: set[str]) -> bool:
        steps = {step.id for step in plan.steps if step.action in actions}
        return any(change.step in steps and change.kind in kinds for change in changes)

    tables = changeset.database.tables if changeset.database else ()
    return Findings(
        touched=[*changeset.paths, *changeset.read],
        changed=changeset.paths,
        overwrites=does(_WRITE_WHOLE, {"modify", "delete"}),
        deletes=does({"run", "undo"}, {"delete"}) or any(row.after is None for t in tables for row in t.rows),
        undoable=changeset.undoable,
        configuration=staged.own_code,
    )


def _grounds(gate: Gate, plan: Plan, staged: DryRun) -> Grounds:
    if not (check := gate.grounds) or not (gate.has_premises or plan.premises):
        return Grounds()
    with gate.work.stage("premises"):
        return gate.work.tape.value("premises", Grounds, lambda: check(plan, staged.changes))


def _unfounded(gate: Gate, plan: Plan, decision: Decision, grounds: Grounds, preview: Preview) -> ActionRun | None:
    withheld = [premise for premise in grounds.checked if not premise.released]
    if grounds.problem:
        return gate.end("failed", f"{grounds.problem} Nothing was changed.", plan, decision=decision)
    if not withheld:
        return None
    which = first_few([f'"{premise.statement}"' for premise in withheld], 3)
    if all(premise.status == "unaudited" for premise in withheld):
        message = f"The check of a premise did not finish: {which}. Nothing was changed."
        return gate.end("failed", message, plan, decision=decision, preview=preview)
    message = f"The sources do not support {which}. Nothing was changed."
    return gate.end("denied", message, plan, decision=denial(*decision.rules, "premise"), preview=preview)


def _offer(gate: Gate, plan: Plan, decision: Decision, facts: Facts, staged: DryRun) -> ActionRun:
    tape, changeset = gate.work.tape, staged.changeset
    assert changeset is not None
    if decision.verdict == "deny":
        return _refuse(gate, plan, decision)
    warnings = (*staged.warnings, *(f"{step} is not simulated, and has no undo." for step in facts.irreversible))
    changes = bool(changeset.paths or facts.irreversible)
    grounds = _grounds(gate, plan, staged) if changes or not facts.state_change or facts.shell else Grounds()
    preview = Preview(
        digest=digest(plan, changeset.model_copy(update={"bases": grounds.bases})),
        read=changeset.read,
        changes=staged.changes,
        warnings=warnings,
        premises=grounds.checked,
        folded=staged.folded,
    )
    if stopped := _unfounded(gate, plan, decision, grounds, preview):
        return stopped
    if not changes and "secrets" not in decision.rules:
        read = tape.value("outputs", Outputs, lambda: outputs_in(gate.folder))
        expected = decision.verdict == "proceed" or facts.shell
        message = "Nothing was changed." if expected else "There is nothing to change."
        return gate.end("executed", message, plan, decision=decision, preview=preview, outputs=read.outputs)
    expiry = datetime.fromisoformat(clock(tape)) + timedelta(minutes=gate.policy.approval_minutes)
    return gate.end(
        "awaiting_approval",
        "Nothing has changed yet." if changes else "This reads a file that may hold secrets.",
        plan,
        decision=decision,
        preview=preview,
        outputs=staged.printed,
        expires_at=expiry.isoformat(timespec="seconds").replace("+00:00", "Z"),
    )
