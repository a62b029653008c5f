"""The recorded segment that makes a proposal: its request, and its way through the action gate."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from irisgate.actions import local_policy, pipeline
from irisgate.actions.gate import Gate
from irisgate.actions.local_policy import LocalPolicy
from irisgate.actions.plan import Call, Plan, Premise
from irisgate.actions.premises import Grounds
from irisgate.actions.result import ActionRun, Experience, PreviewChange, Referent
from irisgate.actions.sensitive import POLICY_FILES
from irisgate.actions.stage import DryRun
from irisgate.actions.workspace import Workspace
from irisgate.engine import killing, learning, proposals
from irisgate.engine.approving import recover, status
from irisgate.engine.core import CONFINED_CHANNELS, Caller, Engine, Verb
from irisgate.engine.tools import RunTools
from irisgate.frozen import Frozen, omitted
from irisgate.ledger.run import RunState
from irisgate.workers.coordinator import Coordinator


class Heard(Frozen):
    """What a conversation adds to a request: its turn, the router's confidence, and what its words were taken for."""

    parent: str
    confidence: float | None = omitted()
    referents: tuple[Referent, ...] = omitted(())


class _Recalled(Frozen):
    experience: tuple[Experience, ...]


class Request(Frozen):
    """A request in `words`, the run that it `undoes`, a `call`, or else a `plan`, as JSON text: it may be anything.

    A plan that was `picked` from a conflict is a model's, and keeps the words that it came from. The sources
    of `premises` were chosen by a person; those of `claimed` ones must lie in the workspace.
    """

    workspace: str
    words: str | None = None
    valid_encoding: bool = True
    plan: str = "null"
    command: str | None = omitted()
    undoes: str | None = omitted()
    picked: bool = omitted(False)
    attempts: tuple[str, ...] = omitted(())
    channel: str = ""
    call: Call | None = omitted()
    performer: str | None = omitted()
    premises: tuple[Premise, ...] = omitted(())
    claimed: tuple[Premise, ...] = omitted(())
    heard: Heard | None = omitted()
    # A record without this was made with no experience and no notes, and must replay without them.
    recalls: bool = omitted(False)
    trusted: bool = omitted(False)


def start(
    engine: Engine,
    verb: Verb[Request, ActionRun],
    request: Request,
    caller: Caller,
    after: RunState | None = None,
    run_id: str | None = None,
) -> ActionRun:
    recover(engine)
    script = partial(_propose, caller=caller)
    request = request.model_copy(update={"channel": caller.channel, "recalls": True, "trusted": caller.trusted})
    return killing.watched(engine, replace(verb, script=script), request, caller, after, run_id)


def _propose(engine: Engine, request: Request, work: Coordinator, caller: Caller | None = None) -> ActionRun:
    result = _through_the_gate(engine, request, work, caller)
    if not request.recalls or result.status != "awaiting_approval":
        return result
    recalled = work.tape.value("experience", _Recalled, lambda: _Recalled(experience=learning.before(engine, result)))
    return result.model_copy(update={"experience": recalled.experience})


def _through_the_gate(engine: Engine, request: Request, work: Coordinator, caller: Caller | None) -> ActionRun:
    root = Path(request.workspace)
    local = work.tape.value("local_policy", LocalPolicy, lambda: local_policy.read(root, engine.own_paths), shared=True)
    policy = local.over(work.config.actions)
    guarded = _policy_files(root) if request.channel in CONFINED_CHANNELS else ()
    workspace = Workspace(root, engine.own_paths, policy.denied_paths, guarded)
    inner = replace(caller or Caller("system"), cancel=work.cancel, within=work.tape.run_id)
    gate = Gate(
        workspace,
        proposals.staged_in(engine, work.tape.run_id),
        work,
        policy,
        request.channel,
        RunTools(engine, policy, inner),
        engine.mask,
        attempts=request.attempts,
        request=request.command or request.words,
        performer=request.performer,
        grounds=partial(_grounds, engine, request, inner),
        has_premises=bool(request.premises or request.claimed),
        trusted=request.trusted,
        remembers=request.recalls,
    )
    if request.heard:
        gate.confidence, gate.referents = request.heard.confidence, request.heard.referents
    if request.call:
        return pipeline.calling(gate, request.call)
    if request.undoes:
        return pipeline.taking_back(gate, request.undoes, _inverse(engine, request.undoes, gate))
    if request.words is None or request.picked:
        return pipeline.from_plan(gate, json.loads(request.plan), picked=request.picked)
    return pipeline.from_words(gate, request.words, valid_encoding=request.valid_encoding)


def _policy_files(root: Path) -> list[Path]:
    """Each where it is named, and where its links lead."""
    named = [base / name for base in (root, Path(os.path.expanduser("~"))) for name in POLICY_FILES]
    return [*named, *(Path(os.path.realpath(path)) for path in named)]


def _grounds(engine: Engine, request: Request, caller: Caller, plan: Plan, changes: Sequence[PreviewChange]) -> Grounds:
    from irisgate.engine.grounding import Declared, check

    declared = [Declared(premise, confined=False) for premise in request.premises]
    declared += [Declared(premise, confined=True) for premise in (*request.claimed, *plan.premises)]
    return check(engine, declared, Path(request.workspace), changes, caller)


def _inverse(engine: Engine, run_id: str, gate: Gate) -> Callable[[str], DryRun]:
    kept = proposals.kept(engine, run_id)
    return lambda step: kept.dry_run(proposals.proposal(engine, run_id), step, gate.workspace, gate.folder)


DO, RUN, MODIFY, UNDO, CALL = (
    Verb(name, Request, _propose, status) for name in ("do", "run", "modify", "undo", "call")
)
