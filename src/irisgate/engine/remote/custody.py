"""How the ledger stands, for the holder of any token. It shows no run's content, and no path of the server."""

import threading

from irisgate.engine import attesting
from irisgate.engine.core import Engine
from irisgate.engine.remote.office import Conflict
from irisgate.errors import LedgerError, LedgerUnavailable
from irisgate.frozen import Frozen
from irisgate.ledger.chain import Verification
from irisgate.ledger.signing import Checkpoint, key_id

_VERIFYING = threading.Lock()


class Custody(Frozen):
    """What the ledger says of itself, unverified. A `problem` is one with its last checkpoint."""

    entries: int
    head: str
    checkpoint: Checkpoint | None = None
    signer: str | None = None
    problem: str | None = None


def standing(engine: Engine) -> Custody:
    try:
        checkpoint, problem = engine.ledger.checkpoints.latest(), None
    except LedgerUnavailable:
        raise
    except LedgerError as error:
        checkpoint, problem = None, _placeless(engine, str(error).partition("\n")[0])
    entries, head = engine.store.head()
    signer = key_id(checkpoint.key) if checkpoint else None
    return Custody(entries=entries, head=head, checkpoint=checkpoint, signer=signer, problem=problem)


def verify(engine: Engine) -> Verification:
    """It reads the whole ledger, so there is one at a time."""
    if not _VERIFYING.acquire(blocking=False):
        raise Conflict("Another verification is under way, so this one did not run. Try again shortly.")
    try:
        found = attesting.verify(engine, None, None, None)
    finally:
        _VERIFYING.release()
    return found.model_copy(update={"problem": found.problem and _placeless(engine, found.problem)})


def _placeless(engine: Engine, message: str) -> str:
    return message.replace(str(engine.home), "IRIS_HOME")
