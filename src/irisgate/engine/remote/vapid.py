"""The key by which a push service knows this server (RFC 8292)."""

import base64
import json
import time
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256

from irisgate.errors import IrisError
from irisgate.ledger.files import private_key

_VALID_SECONDS = 12 * 3600
_RENEW_SECONDS = 3600


class Vapid:
    """The key is made when it is first needed. `url` is given as the contact, if it is one that the RFC allows."""

    def __init__(self, home: Path, url: str | None) -> None:
        self._key = _key(home / "push-key.pem")
        self._contact = {"sub": url} if url and url.startswith("https://") else {}
        self._tokens: dict[str, tuple[float, str]] = {}
        self.public = _encoded(
            self._key.public_key().public_bytes(pem.Encoding.X962, pem.PublicFormat.UncompressedPoint)
        )

    def authorization(self, origin: str) -> str:
        """One token serves a service for hours, so that the service can keep its check of the signature."""
        expires, token = self._tokens.get(origin, (0, ""))
        if expires < time.time() + _RENEW_SECONDS:
            expires = int(time.time()) + _VALID_SECONDS
            parts = {"typ": "JWT", "alg": "ES256"}, {"aud": origin, "exp": expires, **self._contact}
            signed = ".".join(_encoded(json.dumps(part, separators=(",", ":")).encode()) for part in parts)
            r, s = decode_dss_signature(self._key.sign(signed.encode(), ec.ECDSA(SHA256())))
            token = f"{signed}.{_encoded(r.to_bytes(32) + s.to_bytes(32))}"
            self._tokens[origin] = expires, token
        return f"vapid t={token}, k={self.public}"


def _key(path: Path) -> ec.EllipticCurvePrivateKey:
    try:
        key = private_key(path, lambda: ec.generate_private_key(ec.SECP256R1()))
        if not (isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1)):
            raise TypeError
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm) as error:
        cause = getattr(error, "strerror", None) or "it is not a P-256 key in PEM without a password"
        raise IrisError(
            f"Cannot use the push key {path}: {cause}.\nRestore it, or delete it and turn notifications on again."
        ) from error
    return key


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
