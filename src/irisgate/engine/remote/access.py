"""Tokens. Only their hashes are stored, and each is 256 random bits, so a plain hash will do."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, get_args

from irisgate.engine.acting import root_of
from irisgate.engine.core import Caller
from irisgate.engine.remote.database import transaction
from irisgate.errors import NotPermitted, UsageError
from irisgate.frozen import Frozen, omitted, printable
from irisgate.ledger.entry import now

PAIRING_MINUTES = 10

Right = Literal["read", "propose", "approve"]

_NAME = r"[^\W_][\w.+-]{0,63}"


class Terms(Frozen):
    """What a token allows, and to whom. `workspaces` gives each name its folder."""

    user: str
    capabilities: tuple[Right, ...]
    workspaces: dict[str, str]


class Token(Terms):
    """One that was `paired` lives in a browser, and ends when that signs out."""

    token_id: str
    created_at: str
    paired: bool = omitted(False)

    @property
    def caller(self) -> Caller:
        return Caller("http", self.user)

    def can(self, right: Right) -> bool:
        return right in self.capabilities

    def require(self, right: Right) -> None:
        if not self.can(right):
            raise NotPermitted(f"This token may not {right}. Ask for one that may: `iris token add --can {right}`.")

    def workspace(self, name: str | None) -> str:
        """A token with one workspace need not name it."""
        if name is None and len(self.workspaces) == 1:
            return next(iter(self.workspaces.values()))
        if name not in self.workspaces:
            held = f"Its workspaces are: {', '.join(self.workspaces)}." if self.workspaces else "It has none."
            if name is None and self.workspaces:
                raise UsageError(f"Name a workspace of this token. {held}")
            raise NotPermitted(f"This token does not have that workspace. {held}")
        return self.workspaces[name]

    def name_of(self, folder: str) -> str | None:
        """The workspace that is this folder or holds it, the innermost first."""
        holding = [(len(root), name) for name, root in self.workspaces.items() if Path(folder).is_relative_to(root)]
        return max(holding)[1] if holding else None


def terms(user: str, capabilities: Sequence[str], workspaces: Sequence[str]) -> Terms:
    """From what a person typed: capabilities may be joined by commas, and a workspace is FOLDER or NAME=FOLDER."""
    # The account's own name passes whatever it is, so that `second_person` knows it on every channel.
    if not re.fullmatch(_NAME, user) and user != Caller("http").user:
        raise UsageError("A user's name is 1 to 64 letters, digits, dots, hyphens or underscores. Choose another.")
    wanted = {word.strip().lower() for given in capabilities for word in given.split(",")} - {""}
    if unknown := sorted(wanted - set(get_args(Right))):
        raise UsageError(f"There is no capability {printable(unknown[0])}. They are read, propose and approve.")
    named: dict[str, str] = {}
    for given in workspaces:
        name, _, folder = given.partition("=") if re.match(f"{_NAME}=.", given) else ("", "", given)
        root = root_of(Path(folder))
        if (name := name or Path(root).name or "root") in named:
            raise UsageError(f"Two workspaces are called {name}. Name one of them, as in NAME=FOLDER.")
        named[name] = root
    # Whoever proposes or approves is shown previews, so those include reading.
    rights = tuple(right for right in get_args(Right) if right in wanted | {"read"})
    return Terms(user=user, capabilities=rights, workspaces=named)


def create(home: Path, granted: Terms) -> tuple[Token, str]:
    """The token, and its secret, which cannot be had again."""
    with transaction(home) as database:
        return _insert(database, granted, paired=False)


def find(home: Path, secret: str) -> Token | None:
    with transaction(home) as database:
        row = database.execute("SELECT terms FROM tokens WHERE hash = ?", (_hash(secret),)).fetchone()
    return Token.model_validate_json(row[0]) if row else None


def listed(home: Path) -> list[Token]:
    with transaction(home) as database:
        return [
            Token.model_validate_json(row[0]) for row in database.execute("SELECT terms FROM tokens ORDER BY rowid")
        ]


def revoke(home: Path, names: Sequence[str]) -> list[Token]:
    """By id, or all of a user's, with any pairing code that waits for them. It holds from the next request."""
    tokens = listed(home)
    with transaction(home) as database:
        for name in names:
            codes = database.execute("DELETE FROM pairings WHERE json_extract(terms, '$.user') = ?", (printable(name),))
            if not codes.rowcount and not any(name in {token.token_id, token.user} for token in tokens):
                raise UsageError(f"There is no token or user {printable(name)}. `iris token list` shows them.")
        ended = [token for token in tokens if {token.token_id, token.user} & set(names)]
        database.executemany("DELETE FROM tokens WHERE token_id = ?", [(token.token_id,) for token in ended])
    return ended


def offer_pairing(home: Path, granted: Terms) -> str:
    """A code that one browser can exchange for a token."""
    code = secrets.token_urlsafe(16)
    with transaction(home) as database:
        database.execute("DELETE FROM pairings WHERE expires < ?", (time.time(),))
        row = _hash(code), time.time() + PAIRING_MINUTES * 60, granted.model_dump_json()
        database.execute("INSERT INTO pairings VALUES (?, ?, ?)", row)
    return code


def pair(home: Path, code: str) -> tuple[Token, str] | None:
    """None if the code is unknown, used or expired."""
    with transaction(home) as database:
        query = "DELETE FROM pairings WHERE hash = ? AND expires >= ? RETURNING terms"
        rows = database.execute(query, (_hash(code), time.time())).fetchall()
        return _insert(database, Terms.model_validate_json(rows[0][0]), paired=True) if rows else None


def _insert(database: Connection, granted: Terms, *, paired: bool) -> tuple[Token, str]:
    token = Token(token_id=secrets.token_hex(4), created_at=now(), paired=paired, **granted.model_dump())
    secret = f"iris_{secrets.token_urlsafe(32)}"
    database.execute("INSERT INTO tokens VALUES (?, ?, ?)", (token.token_id, _hash(secret), token.model_dump_json()))
    return token, secret


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
