"""One run as a file that can be verified without the ledger."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from irisgate.errors import LedgerError, UsageError
from irisgate.frozen import Frozen, omitted
from irisgate.ledger import chain, scanning
from irisgate.ledger.chain import Damage, Envelope, Link, Verification
from irisgate.ledger.checkpoints import Checkpoints
from irisgate.ledger.entry import Entry
from irisgate.ledger.files import read_json
from irisgate.ledger.signing import Checkpoint, Count, Hash, Signed, Signer, key_id
from irisgate.ledger.store import Store

MAX_BYTES = 1_000_000_000
_MAX_BETWEEN = 200_000


class Seal(Signed):
    """That the file's entries are these, and hold all of the run. `hash` is over their hashes, in order."""

    type: Literal["iris-export"]
    run_id: str
    entries: Count
    hash: Hash


class Item(Frozen):
    """An entry. One of another run, which only leads on to a checkpoint, has no content."""

    format: Count
    position: Count
    previous: str
    run_id: str
    sequence: Count
    kind: str
    actor: str
    time: str
    content: str
    hash: str
    salt: str | None = omitted(pattern=r"^([0-9a-f]{2})*$")
    body: str | None = omitted()

    @property
    def envelope(self) -> Envelope:
        return Envelope(*(getattr(self, name) for name in Envelope._fields))

    @property
    def entry(self) -> Entry:
        return Entry(self.envelope, bytes.fromhex(self.salt or ""), (self.body or "").encode(errors="surrogatepass"))


class Bundle(Frozen):
    seal: Seal
    entries: tuple[Item, ...] = Field(min_length=1)

    @property
    def run(self) -> list[Entry]:
        return [item.entry for item in self.entries if item.run_id == self.seal.run_id]


def read(path: Path) -> Bundle:
    return read_json(path, Bundle, "export", MAX_BYTES)


def make(store: Store, checkpoints: Checkpoints, signer: Signer, run_id: str, reach: Checkpoint | None) -> Bundle:
    """With a checkpoint to `reach`, it also holds the envelopes of all that lies between the run's start and that."""
    run = store.read(run_id)
    first, last = run[0].envelope, run[-1].envelope
    anchors = [checkpoint.anchor for checkpoint in (checkpoints.latest(), reach) if checkpoint]
    if reach and not last.position <= reach.position <= first.position + _MAX_BETWEEN:
        raise UsageError(
            f"The checkpoint must be from after the run, and within {_MAX_BETWEEN:,} entries of its start."
        )
    # An entry that was forged with a fresh hash shows only further down the chain, and must not get a signature.
    links = scanning.envelopes(store, first.position, store.head()[0])
    if damage := chain.verify(links, anchors, (first.position - 1, first.previous)).damage:
        raise LedgerError(f"The ledger is damaged at entry {damage.position}: {damage.reason}. Run `iris verify`.")
    own = {e.envelope.position: {"salt": e.salt.hex(), "body": e.body.decode()} for e in run}
    between = scanning.envelopes(store, first.position, reach.position) if reach else None
    envelopes = [link.envelope for link in between] if between else [entry.envelope for entry in run]
    items = tuple(Item(**e._asdict(), hash=e.digest(), **own.get(e.position, {})) for e in envelopes)
    seal = signer.sign(Seal, type="iris-export", run_id=run_id, entries=len(items), hash=_hash_of(items))
    return Bundle(seal=seal, entries=items)


def verify(bundle: Bundle, key: str | None, checkpoint: Checkpoint | None) -> Verification:
    seal, items = bundle.seal, bundle.entries
    damage, problem = next(_damage(bundle), None), None
    if flaw := seal.flaw(key):
        problem = f"The export {flaw}."
    elif not damage and (len(items), _hash_of(items), bool(bundle.run)) != (seal.entries, seal.hash, True):
        problem = "The export's entries are not those that were signed."
    elif not damage and checkpoint:
        problem = _apart(items, checkpoint, key)
    found = Verification(
        intact=False, entries=len(bundle.run), runs=1, head=items[-1].hash, damage=damage, problem=problem
    )
    if damage or problem:
        return found
    return found.model_copy(update={"intact": True, "signed": found.entries, "signer": key and key_id(key)})


def _damage(bundle: Bundle) -> Iterator[Damage]:
    before, sequence = None, 0
    for item in bundle.entries:
        own, entry = item.run_id == bundle.seal.run_id, item.entry
        sequence += own
        found = None if item.body is None and item.salt is None else chain.content_digest(entry.salt, entry.body)
        reason = chain.own_flaw(Link(entry.envelope, item.hash, found, erased=not own))
        if not reason and not own and item.model_fields_set & {"salt", "body"}:
            reason = "the entry is of another run, and has content"
        if not reason and before and item.position == before.position + 1 and item.previous != before.hash:
            reason = "the entry does not follow the one before it"
        if not reason and ((own and item.sequence != sequence) or (before and item.position <= before.position)):
            reason = "the entry is out of order, or the one before it is missing"
        if reason:
            yield Damage(position=item.position, run_id=bundle.seal.run_id, reason=reason)
        before = item


def _apart(items: Sequence[Item], checkpoint: Checkpoint, key: str | None) -> str | None:
    """Why the entries are not part of the chain that the checkpoint signs."""
    if flaw := checkpoint.flaw(key):
        return f"The checkpoint {flaw}."
    if items[-1].position != checkpoint.position or len(items) != items[-1].position - items[0].position + 1:
        return "The export does not lead up to that checkpoint. Ask for one made with `iris export --checkpoint`."
    return (
        None
        if items[-1].hash == checkpoint.hash
        else f"The chain was rewritten since the checkpoint of {checkpoint.time}."
    )


def _hash_of(items: Iterable[Item]) -> str:
    return hashlib.sha256("".join(item.hash for item in items).encode(errors="replace")).hexdigest()
