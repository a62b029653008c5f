"""Signing the head of the chain, and holding the chain against what was signed."""

import os
from pathlib import Path

from irisgate.errors import LedgerError, UsageError
from irisgate.ledger import scanning
from irisgate.ledger.chain import Verification
from irisgate.ledger.files import read_json, write_whole
from irisgate.ledger.signing import Checkpoint, Signer, key_id
from irisgate.ledger.store import Store

_START_ANEW = "If the ledger was restored or replaced on purpose, delete"


class Checkpoints:
    """The latest checkpoint is kept in the home, out of reach of someone who can only write to the database."""

    def __init__(self, store: Store, signer: Signer, home: Path) -> None:
        self._store = store
        self._signer = signer
        self.path = home / f"checkpoint-{store.database.tag}.json"

    def latest(self) -> Checkpoint | None:
        """It raises if the chain no longer has the entry that was signed."""
        kept = self._read()
        if kept and (kept.flaw(None) or self._store.hash_at(kept.position) != kept.hash):
            raise LedgerError(
                f"The ledger does not match its last checkpoint, so nothing more is signed. Run `iris verify`.\n"
                f"{_START_ANEW} {self.path}."
            )
        return kept

    def advance(self, head: tuple[int, str] | None = None) -> Checkpoint:
        """Sign the head. A checkpoint that no longer holds is evidence, and is never replaced."""
        self.latest()
        position, digest = head or self._store.head()
        signed = self._signer.sign(Checkpoint, type="iris-checkpoint", position=position, hash=digest)
        try:
            write_whole(self.path, signed.model_dump_json().encode())
        except OSError as error:
            raise LedgerError(f"Cannot write {self.path}: {error.strerror}. Check the free disk space.") from error
        return signed

    def verify(self, key: str | None = None, given: Checkpoint | None = None) -> Verification:
        """Hold the whole chain against the kept checkpoint and a `given` one. `key` is for the latter, if any."""
        try:
            kept, problem = self._read(), None
        except LedgerError as error:
            kept, problem = None, str(error)
        anchors = []
        for noun, checkpoint, signer in (
            ("The checkpoint", given, key),
            (str(self.path), kept, None if given else key),
        ):
            if checkpoint and (flaw := checkpoint.flaw(signer)):
                problem = problem or f"{noun} {flaw}."
            elif checkpoint:
                anchors.append(checkpoint.anchor)
        if key and not anchors:
            problem = problem or "There is no checkpoint to hold against the key. Give one with --checkpoint."
        found = scanning.verify(self._store, anchors)
        if problem or not found.intact:
            return found.model_copy(update={"intact": False, "problem": problem})
        signed = anchors[0].position if anchors else 0
        return found.model_copy(update={"signed": signed, "signer": key and key_id(key)})

    def _read(self) -> Checkpoint | None:
        try:
            return read_json(self.path, Checkpoint, "checkpoint") if os.path.lexists(self.path) else None
        except UsageError as error:
            raise LedgerError(f"The checkpoint {self.path} cannot be read. Restore it, or else delete it.") from error
