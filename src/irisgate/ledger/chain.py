"""The hash chain.

Invariants:
- An entry's hash is the SHA-256 of its envelope as canonical JSON (RFC 8785). Hashed bytes cannot be migrated, so the
  envelope's fields never change within a format.
- Positions count from 1 without a gap, and each entry names the hash of the one before it.
- Within a run, sequence numbers count from 1 without a gap.
- No text from a user or a model is in an envelope, only its salted digest. Text can go, and the chain still holds.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass

import rfc8785

from irisgate.frozen import Frozen

FORMAT = 1
GENESIS = "0" * 64


@dataclass(frozen=True)
class Envelope:
    """The part of an entry that is hashed."""

    format: int
    position: int
    previous: str
    run_id: str
    sequence: int
    kind: str
    actor: str
    time: str
    content: str

    def digest(self) -> str:
        return hashlib.sha256(rfc8785.dumps(asdict(self))).hexdigest()


@dataclass(frozen=True)
class Link:
    """An entry as it is stored: its envelope, the hash kept beside it, and the digest of the content that was found."""

    envelope: Envelope
    stored_hash: str
    found_content: str | None


class Damage(Frozen):
    """The first place where the ledger does not hold."""

    position: int
    run_id: str
    reason: str


class Verification(Frozen):
    """What `verify` found. `entries`, `runs` and `head` describe the part before any damage."""

    intact: bool
    entries: int
    runs: int
    head: str
    damage: Damage | None = None


def content_digest(salt: bytes, body: bytes) -> str:
    """Salted, so that a short text cannot be guessed from its digest."""
    return hashlib.sha256(salt + body).hexdigest()


def verify(links: Iterable[Link]) -> Verification:
    """Walk the entries in order of position, and stop at the first damage."""
    count, head, damage = 0, GENESIS, None
    sequences: dict[str, int] = {}
    for link in links:
        envelope = link.envelope
        if reason := _flaw(link, count + 1, head, sequences):
            damage = Damage(position=count + 1, run_id=str(envelope.run_id), reason=reason)
            break
        count, head = count + 1, link.stored_hash
        sequences[envelope.run_id] = envelope.sequence
    return Verification(intact=damage is None, entries=count, runs=len(sequences), head=head, damage=damage)


def own_flaw(link: Link) -> str | None:
    """What is wrong with an entry, as far as it shows without its neighbours."""
    try:
        if link.envelope.digest() != link.stored_hash:
            return "the entry was changed"
    except rfc8785.CanonicalizationError:
        return "the entry was changed"
    if link.envelope.format != FORMAT:
        return f"the entry has format {link.envelope.format}, which needs a later version of IRIS"
    if link.found_content is None:
        return "the entry's content is missing"
    return None if link.found_content == link.envelope.content else "the entry's content was changed"


def _flaw(link: Link, position: int, previous: str, sequences: dict[str, int]) -> str | None:
    envelope = link.envelope
    if envelope.position != position:
        return "the entry is missing"
    if reason := own_flaw(link):
        return reason
    if envelope.previous != previous:
        return "the entry does not follow the one before it"
    if envelope.sequence != sequences.get(envelope.run_id, 0) + 1:
        return "the entry is out of order within its run"
    return None
