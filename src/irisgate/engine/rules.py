"""Standing rules: approval that a person gives in advance. Each is a run in the ledger, from adoption to its end."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from irisgate.actions import standing
from irisgate.actions.result import ActionRun
from irisgate.actions.standing import Scope
from irisgate.engine import approving, learning, proposals
from irisgate.engine.core import AGENT_CHANNELS, Caller, Engine, Verb
from irisgate.engine.learning import Calibration
from irisgate.errors import NotPermitted, UsageError
from irisgate.frozen import Frozen, printable
from irisgate.ledger.entry import Overtaken, now, stamp
from irisgate.ledger.finding import ending_in
from irisgate.ledger.tape import clock
from irisgate.workers.coordinator import Coordinator

_End = Literal["revoked", "expired", "suspended"]
_ADOPTED = "outcome.adopted"


class _Adoption(Frozen):
    """It holds for what comes over one `channel` to one workspace, through one `home`. `parent` is the first use."""

    scope: Scope
    workspace: str
    channel: str
    home: str
    parent: str


class Rule(Frozen):
    rule_id: str
    scope: Scope
    workspace: str
    channel: str
    home: str
    adopted_by: str
    expires_at: str


class _Ending(Frozen):
    end: _End
    message: str


def active(engine: Engine) -> list[Rule]:
    """This home's rules, oldest first. Those that have expired, and habits that went wrong, are ended on the way."""
    rules = []
    for rule_id in ending_in(engine.store, _ADOPTED):
        rule = Rule.model_validate_json(engine.runs.read(rule_id, _ADOPTED)[-1].body)
        if rule.home != str(engine.home):
            continue
        if rule.expires_at <= now():
            _end(engine, rule_id, "expired", f"It expired at {rule.expires_at}.", Caller("system"))
        elif mishap := _mishap(engine, rule):
            _suspend(engine, [rule_id], f"Run {mishap}, which is of its kind, failed or was undone.")
            engine.tell(f"The standing rule for {rule.scope} is suspended, since run {mishap} failed or was undone.")
        else:
            rules.append(rule)
    return rules


def suggested(engine: Engine) -> Calibration:
    """The calibration, without the suggestions that a rule covers already."""
    found = learning.calibrate(engine)
    held = {(rule.workspace, rule.channel, rule.scope.habit) for rule in active(engine)}
    fresh = [one for one in found.suggestions if (one.workspace, one.channel, one.habit) not in held]
    return found.model_copy(update={"suggestions": tuple(fresh) if engine.config.actions.rule_hours else ()})


def adopt(engine: Engine, suggestion_id: str, caller: Caller) -> Rule:
    """The id is a digest of the rule's terms, and the evidence for it must hold now."""
    if caller.channel in AGENT_CHANNELS:
        raise UsageError("An agent cannot adopt a rule. A person does that, with `iris rules --adopt`.")
    for one in suggested(engine).suggestions:
        if one.suggestion_id == suggestion_id.strip().lower():
            place = {"workspace": one.workspace, "channel": one.channel, "home": str(engine.home)}
            return engine.record(ADOPT, _Adoption(scope=Scope(habit=one.habit), parent=one.runs[-1], **place), caller)
    raise UsageError(f"No rule {printable(suggestion_id)} is suggested now. `iris calibrate` lists those that are.")


def offer(engine: Engine, run: ActionRun) -> Scope | None:
    """The rule that a person could adopt, so that a run like this one is not put to them again."""
    if (needed := _needed(engine, run)) is None:
        return None
    missing = needed.without(rule.scope for rule in _applicable(engine, run))
    return None if missing == Scope() else missing


def approve_always(engine: Engine, run_id: str, digest: str, caller: Caller) -> ActionRun:
    """Approve a run and, if that succeeds, adopt the rule that was on offer for it."""
    run, _ = approving.waiting(engine, run_id)
    if (scope := offer(engine, run)) is None and _needed(engine, run) is None:
        raise UsageError(
            f"No standing rule can cover run {run.run_id}. Approve it once.\n"
            "Rules are for an agent's edits and named commands that can be undone and delete nothing."
        )
    channel = proposals.channel_of(engine, run.run_id)
    result = approving.approve(engine, run_id, digest, caller)
    if scope is None or result.status != "executed":
        return result
    adoption = _Adoption(
        scope=scope, workspace=run.workspace, channel=channel, home=str(engine.home), parent=run.run_id
    )
    rule = engine.record(ADOPT, adoption, caller)
    adopted = f"Until {rule.expires_at[:16].replace('T', ' ')}Z, a standing rule approves {scope} here."
    return result.model_copy(update={"message": f"{result.message} {adopted}"})


def _covering(engine: Engine, run: ActionRun) -> list[Rule]:
    """The rules that together cover a run, if any do."""
    if run.status != "awaiting_approval" or not engine.config.actions.rule_hours:
        return []
    applicable = _applicable(engine, run)
    if habits := [rule for rule in applicable if rule.scope.habit and rule.scope.habit.covers(run)]:
        return habits[:1]
    if (needed := _needed(engine, run)) is None:
        return []
    used = [rule for rule in applicable if needed.without([rule.scope]) != needed]
    return used if needed.without(rule.scope for rule in used) == Scope() else []


def is_about_to_pass(engine: Engine, run: ActionRun) -> bool:
    """An agent's process approves what a rule covers. Any other proposal met the rules only when it was made."""
    if engine.config.actions.second_person or proposals.channel_of(engine, run.run_id) not in AGENT_CHANNELS:
        return False
    return bool(_covering(engine, run))


def approve_if_covered(engine: Engine, run: ActionRun, *, handed: bool = False) -> ActionRun:
    """It is recorded as the approval of whoever adopted the rule. A commit that fails suspends the rule."""
    if engine.ledger.spool.waiting or not (used := _covering(engine, run)):
        return run
    assert run.preview is not None
    adopter, ids = Caller("rule", user=used[-1].adopted_by.rpartition("@")[0]), [rule.rule_id for rule in used]
    try:
        result = approving.approve(engine, run.run_id, run.preview.digest, adopter, rules=ids, handed=handed)
    except NotPermitted:  # The policy needs someone other than the adopter.
        return run
    if result.status == "failed":
        _suspend(engine, ids, f"Run {run.run_id}, which it approved, failed.")
    return result


def revoke(engine: Engine, rule_ids: Sequence[str] | None, caller: Caller) -> list[Rule]:
    """None stands for all."""
    standing_now = {rule.rule_id: rule for rule in active(engine)}
    wanted = list(standing_now) if rule_ids is None else [given.strip().upper() for given in rule_ids]
    if unknown := [rule_id for rule_id in wanted if rule_id not in standing_now]:
        raise UsageError(f"No rule {unknown[0]} is in force. `iris rules` lists them.")
    for rule_id in wanted:
        _end(engine, rule_id, "revoked", "A person revoked it.", caller)
    return [standing_now[rule_id] for rule_id in dict.fromkeys(wanted)]


def after_undo(engine: Engine, undone: str) -> None:
    """Taking a change back suspends the rules that approved it, and the one that was adopted with it."""
    used = [rule for entry in engine.runs.read(undone, "request.approve") for rule in entry.content.get("rules", ())]
    for rule in active(engine):
        if rule.rule_id in used or engine.runs.read(rule.rule_id, "request.adopt")[0].content["parent"] == undone:
            _suspend(engine, [rule.rule_id], f"Run {undone}, which it covers, was undone.")
            engine.tell(f"The standing rule for {rule.scope} is suspended. Adopt it again at the next prompt.")


def _mishap(engine: Engine, rule: Rule) -> str | None:
    if rule.scope.habit is None:
        return None
    return learning.mishap_since(
        engine, rule.workspace, rule.scope.habit.signature, engine.state(rule.rule_id).started_at
    )


def _suspend(engine: Engine, rule_ids: Sequence[str], cause: str) -> None:
    for rule_id in rule_ids:
        _end(engine, rule_id, "suspended", cause, Caller("system"))


def _end(engine: Engine, rule_id: str, end: _End, message: str, caller: Caller) -> None:
    if (state := engine.state(rule_id)).status == "adopted":
        with suppress(Overtaken):
            engine.record(REVOKE, _Ending(end=end, message=message), caller, state)


def _needed(engine: Engine, run: ActionRun) -> Scope | None:
    from irisgate.actions.commands import names

    if run.status != "awaiting_approval" or not engine.config.actions.rule_hours:
        return None
    return standing.needed(run, names) if proposals.channel_of(engine, run.run_id) in AGENT_CHANNELS else None


def _applicable(engine: Engine, run: ActionRun) -> list[Rule]:
    place = run.workspace, proposals.channel_of(engine, run.run_id)
    return [rule for rule in active(engine) if (rule.workspace, rule.channel) == place]


def _adopt(engine: Engine, adoption: _Adoption, work: Coordinator) -> Rule:
    expiry = datetime.fromisoformat(clock(work.tape)) + timedelta(hours=work.config.actions.rule_hours)
    return Rule(
        rule_id=work.tape.run_id,
        adopted_by=engine.state(work.tape.run_id).actor,
        expires_at=stamp(expiry),
        **{name: value for name, value in adoption if name != "parent"},
    )


ADOPT = Verb("adopt", _Adoption, _adopt, lambda _: "adopted")
REVOKE = Verb("revoke", _Ending, lambda _engine, ending, _work: ending, lambda ending: ending.end)
