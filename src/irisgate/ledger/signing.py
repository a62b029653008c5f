"""Ed25519 keys, and the statements that are signed with them."""

import hashlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field, StrictInt

from irisgate.errors import LedgerError, UsageError
from irisgate.frozen import Frozen
from irisgate.ledger.chain import GENESIS, Anchor, canonical
from irisgate.ledger.entry import now
from irisgate.ledger.files import private_key, read_limited, write_whole

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = Annotated[StrictInt, Field(ge=0, lt=2**53)]


class Signed(Frozen):
    """The signature is over all the other fields, as canonical JSON. `key` is the public key, in hex."""

    type: str
    format: StrictInt = Field(ge=1, le=1)
    time: str = Field(pattern=r"^[0-9:.TZ-]+$")
    key: Hash
    signature: str = Field(pattern=r"^[0-9a-f]{128}$")

    def flaw(self, key: str | None) -> str | None:
        """Why it does not hold, as the end of a sentence. With no `key`, anyone may have signed it."""
        statement = canonical(self.model_dump(exclude={"signature"}))
        try:
            Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.key)).verify(bytes.fromhex(self.signature), statement)
        except InvalidSignature:
            return "was changed after it was signed"
        if key not in {None, self.key}:
            return f"was signed by the key {key_id(self.key)}, and not by the given key {key_id(key or '')}"
        return None


class Checkpoint(Signed):
    """That the ledger had `position` entries, and the last of them this `hash`."""

    type: Literal["iris-checkpoint"]
    position: Count
    hash: Hash

    def flaw(self, key: str | None) -> str | None:
        return super().flaw(key) or ("signs no possible chain" if not self.position and self.hash != GENESIS else None)

    @property
    def anchor(self) -> Anchor:
        return Anchor(self.position, self.hash, self.time)


S = TypeVar("S", bound=Signed)


class Signer:
    """The key is made when it is first needed. Its public half is kept as `public`, to be handed out."""

    def __init__(self, private: Path, public: Path) -> None:
        self.private = private
        self.public = public

    def sign(self, kind: type[S], **fields: Any) -> S:
        statement: dict[str, Any] = fields | {"format": 1, "time": now(), "key": self.key}
        return kind(**statement, signature=self._key.sign(canonical(statement)).hex())

    @property
    def key(self) -> str:
        return self._key.public_key().public_bytes_raw().hex()

    @cached_property
    def _key(self) -> Ed25519PrivateKey:
        try:
            if not isinstance(key := private_key(self.private, Ed25519PrivateKey.generate), Ed25519PrivateKey):
                raise TypeError
            public = key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
            if not self.public.exists() or self.public.read_bytes() != public:
                write_whole(self.public, public)
        except (OSError, ValueError, TypeError, UnsupportedAlgorithm) as error:
            cause = getattr(error, "strerror", None) or "it is not an Ed25519 key in PEM without a password"
            raise LedgerError(
                f"Cannot use the signing key {self.private}: {cause}.\nRestore it, or move it away to get a new one."
            ) from error
        return key


def key_id(key: str) -> str:
    """Short enough to compare over the phone."""
    return hashlib.sha256(bytes.fromhex(key)).hexdigest()[:32]


def read_key(path: Path) -> str:
    data = read_limited(path, "key")
    with suppress(ValueError, UnsupportedAlgorithm):
        if isinstance(key := pem.load_pem_public_key(data), Ed25519PublicKey):
            return key.public_bytes_raw().hex()
    what = "is a private key, which must stay secret" if b"PRIVATE" in data else "is not an Ed25519 public key in PEM"
    raise UsageError(f"{path} {what}. Give the signer's public-key.pem, as it is.")
