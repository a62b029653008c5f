"""What is kept of one run.

Invariants:
- An episode is a function of the run's finished segments alone, so it is the same whenever it is worked out.
- It holds no content of a file, and none of a request's words but a command's.
"""

from collections.abc import Sequence
from posixpath import dirname
from typing import Any, Literal, NamedTuple

from irisgate.actions.result import ActionRun
from irisgate.actions.signature import Act, acts
from irisgate.frozen import Frozen, omitted

Answer = Literal["approved", "by_rule", "modified", "rejected", "unanswered"]

_ANSWERS: dict[str, Answer] = {"approve": "approved", "modify": "modified", "reject": "rejected", "kill": "rejected"}
_FOLDERS = 50


class Segment(NamedTuple):
    """A request of a run, and its outcome."""

    verb: str
    request: Any
    outcome: Any
    time: str


class Proposal(Frozen):
    """One preview: the rules that asked for a person, and what came of it. `standing` rules gave a `by_rule` answer."""

    rules: tuple[str, ...]
    acts: tuple[Act, ...]
    answer: Answer = "unanswered"
    standing: tuple[str, ...] = omitted(())


class Episode(Frozen):
    """An action. `acts` are those of its last plan, and `inspected` the folders that a person was shown."""

    run_id: str
    time: str
    workspace: str
    channel: str
    status: str
    acts: tuple[Act, ...]
    proposals: tuple[Proposal, ...]
    inspected: tuple[str, ...]
    undoes: str | None = omitted()

    @property
    def applied(self) -> bool:
        return self.status == "executed" and bool(self.proposals)


class Routing(Frozen):
    """A turn of a conversation. It `held` unless analysis overrode the router, or the gate found no plan in it."""

    run_id: str
    route: str
    confidence: float | None
    held: bool
    corrects: str | None = omitted()


def episode(run_id: str, segments: Sequence[Segment], agent_channels: Sequence[str]) -> Episode:
    proposals: list[Proposal] = []
    channel = ""
    for segment in segments:
        if proposals and proposals[-1].answer == "unanswered" and (answer := _ANSWERS.get(segment.verb)):
            standing = tuple(segment.request.get("rules", ()))
            proposals[-1] = proposals[-1].model_copy(
                update={"answer": "by_rule" if standing else answer, "standing": standing}
            )
        run = ActionRun.model_validate(segment.outcome)
        if run.status == "awaiting_approval" and run.decision:
            proposals.append(Proposal(rules=run.decision.rules, acts=tuple(acts(run))))
        channel = segment.request.get("channel") or channel
    steps = run.plan.steps if run.plan else ()
    seen = [act.folder for one in proposals if one.answer == "approved" for act in one.acts if act.signature.pattern]
    if run.status == "executed" and run.preview and not run.preview.changes and channel not in agent_channels:
        seen += map(dirname if any(step.action == "read_file" for step in steps) else str, run.preview.read)
    return Episode(
        run_id=run_id,
        time=segments[-1].time,
        workspace=run.workspace,
        channel=channel,
        status=run.status,
        acts=tuple(acts(run)) if proposals or run.status == "failed" else (),
        proposals=tuple(proposals),
        inspected=tuple(dict.fromkeys("" if folder == "." else folder for folder in seen))[:_FOLDERS],
        undoes=next((str(step.args["run"]) for step in steps if step.action == "undo" and proposals), None),
    )


def routing(run_id: str, segments: Sequence[Segment]) -> Routing:
    first, *later = segments
    heard = first.outcome
    suggested = heard.get("suggested") or {"route": heard["route"], "confidence": None}
    unplanned = any(segment.request.get("status") == "cannot_plan" for segment in later)
    return Routing(
        run_id=run_id,
        route=suggested["route"],
        confidence=suggested["confidence"],
        held=suggested["route"] == heard["route"] and not unplanned,
        corrects=first.request["parent"] if first.request.get("corrects") else None,
    )
