"""Running a recorded run again, from its record alone."""

import threading
from typing import Any

from irisgate.engine.core import Engine, Verb
from irisgate.errors import UsageError
from irisgate.frozen import Frozen
from irisgate.ledger.entry import Erased
from irisgate.ledger.run import segments
from irisgate.ledger.tape import Difference, Diverged, EndOfRecord, Player


class Replay(Frozen):
    """`complete` is false for a run that was cut off; it is then replayed as far as it went."""

    run_id: str
    identical: bool
    complete: bool
    entries: int
    recorded_by_version: str | None
    difference: Difference | None = None


def replay(engine: Engine, run_id: str) -> Replay:
    """Run the same code on the recorded values. No model is loaded, no source is read and nothing is written."""
    from irisgate.engine.queueing import QUEUED

    state = engine.state(run_id)
    if state.erased:
        raise Erased(state.run_id)
    run_id, entries = state.run_id, engine.runs.read(state.run_id)
    if not (parts := segments([entry.envelope for entry in entries])) or state.command in {"import", "read", "train"}:
        raise UsageError(f"Run {run_id} went through no gate, so there is nothing to replay.")
    complete, difference = True, None
    for part in parts:
        opening, *rest = entries[part]
        if rest and rest[-1].envelope.kind == QUEUED:  # Nothing was worked out in it.
            complete = complete and part is not parts[-1]
            continue
        verb, player = _verb(opening.envelope.kind.removeprefix("request.")), Player(run_id, rest)
        try:
            engine.play(verb, verb.request.model_validate_json(opening.body), player, threading.Event())
            player.finish()
        except EndOfRecord:
            complete = False
        except UsageError as error:
            if not (rest and rest[-1].envelope.kind == "fault.failed" and rest[-1].content["message"] == str(error)):
                raise
            complete = False
        except Diverged as error:
            difference = error.difference
            break
    return Replay(
        run_id=run_id,
        identical=difference is None,
        complete=complete,
        entries=len(entries),
        recorded_by_version=next((e.content["version"] for e in entries if e.envelope.kind == "value.settings"), None),
        difference=difference,
    )


def _verb(name: str) -> Verb[Any, Any]:
    """The gates are imported late, since `iris log` and `iris verify` load this module too."""
    from irisgate.engine.approving import APPROVE, EXPIRE, RECOVER, REJECT, SALVAGE
    from irisgate.engine.calling import PERFORM
    from irisgate.engine.conversing import RESPOND
    from irisgate.engine.deliberating import ASK, CHECK
    from irisgate.engine.killing import KILL
    from irisgate.engine.proposing import CALL, DO, MODIFY, RUN, UNDO
    from irisgate.engine.queueing import REFUSE, WITHDRAW
    from irisgate.engine.remembering import FORGET, REMEMBER
    from irisgate.engine.routing import CHAT
    from irisgate.engine.rules import ADOPT, REVOKE

    verbs: tuple[Verb[Any, Any], ...] = (CHECK, ASK, DO, RUN, MODIFY, UNDO, APPROVE, REJECT, KILL, EXPIRE, RECOVER)
    for verb in (*verbs, SALVAGE, CALL, PERFORM, ADOPT, REVOKE, CHAT, RESPOND, REMEMBER, FORGET, REFUSE, WITHDRAW):
        if verb.name == name:
            return verb
    raise UsageError(f"This version of IRIS cannot replay a run of `{name}`. Upgrade IRIS.")
