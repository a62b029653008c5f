"""Web push (RFC 8030). A message has no payload: it only wakes a browser, which says that an approval waits."""

import logging
import re
import threading
import time
from functools import cached_property

import httpx2

from irisgate.actions.approval import has_expired
from irisgate.engine import proposals
from irisgate.engine.core import Engine
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.database import transaction
from irisgate.engine.remote.vapid import Vapid
from irisgate.errors import IrisError, NotPermitted, UsageError
from irisgate.frozen import Frozen
from irisgate.ledger.entry import now
from irisgate.ledger.finding import touched

# An endpoint comes from a user, so it may name only the services of Chrome, Firefox, Safari and Edge.
SERVICES = (
    r"https://(?:fcm\.googleapis\.com|jmt17\.google\.com|updates\.push\.services\.mozilla\.com"
    r"|[a-z0-9-]+\.push\.apple\.com|[a-z0-9-]+\.notify\.windows\.com)"
)
POLL_SECONDS = 2.0
_RETRY_SECONDS = 60.0

_LOG = logging.getLogger("irisgate")
_HEADERS = {"Topic": "approval", "Urgency": "high"}
_TIMEOUT_SECONDS = 10
_PREVIEWS = 500


class _Subscription(Frozen):
    """It has been told of every preview up to this `position` of the ledger."""

    endpoint: str
    position: int


def origin_of(endpoint: str) -> str | None:
    """None unless it is an address at a known push service."""
    found = re.fullmatch(rf"({SERVICES})/[\w.~%:/?&=+-]{{1,2000}}", endpoint, re.ASCII)
    return found[1] if found else None


def is_offered(engine: Engine, token: Token) -> bool:
    return engine.config.server.push and token.can("approve")


def subscribe(engine: Engine, token: Token, endpoint: str) -> None:
    """A token has one subscription, and a browser has one token."""
    token.require("approve")
    if not engine.config.server.push:
        raise NotPermitted("Notifications are off on this server. Set `push = true` under [server].")
    if origin_of(endpoint) is None:
        raise UsageError("This browser's push service is not one that IRIS knows. Use Chrome, Edge, Firefox or Safari.")
    subscription = _Subscription(endpoint=endpoint, position=engine.store.head()[0])
    with transaction(engine.home) as database:
        database.execute("DELETE FROM pushes WHERE json_extract(subscription, '$.endpoint') = ?", (endpoint,))
        database.execute("REPLACE INTO pushes VALUES (?, ?)", (token.token_id, subscription.model_dump_json()))


def unsubscribe(engine: Engine, token: Token) -> None:
    with transaction(engine.home) as database:
        database.execute("DELETE FROM pushes WHERE token_id = ?", (token.token_id,))


def endpoint_of(engine: Engine, token: Token) -> str | None:
    return next((one.endpoint for held, one in _subscriptions(engine) if held.token_id == token.token_id), None)


def _subscriptions(engine: Engine) -> list[tuple[Token, _Subscription]]:
    with transaction(engine.home) as database:
        rows = database.execute("SELECT terms, subscription FROM pushes JOIN tokens USING (token_id)").fetchall()
    return [(Token.model_validate_json(terms), _Subscription.model_validate_json(one)) for terms, one in rows]


class Notifier:
    """It reads the ledger, so it learns of every process's proposals, and of those made while it was not running."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._resting: dict[str, float] = {}

    def start(self) -> None:
        if self._engine.config.server.push:
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(_TIMEOUT_SECONDS)

    def look(self) -> None:
        """Previews that came since the last look share one message."""
        for token, one in _subscriptions(self._engine):
            if self._stopping.is_set() or time.monotonic() < self._resting.get(token.token_id, 0):
                continue
            head = self._engine.store.head()[0]
            previews = touched(self._engine.store, one.position, head, [proposals.WAITING], _PREVIEWS)
            status = self._send(one.endpoint) if any(self._waits_for(token, run) for _, run in previews) else 204
            if status in {404, 410}:
                self._replace(one, None)
            elif status == 429 or status >= 500:
                self._resting[token.token_id] = time.monotonic() + _RETRY_SECONDS
            elif head != one.position:
                reached = previews[-1][0] if len(previews) == _PREVIEWS else head
                self._replace(one, _Subscription(endpoint=one.endpoint, position=reached))

    def _watch(self) -> None:
        pause = POLL_SECONDS
        while not self._stopping.wait(pause):
            try:
                self.look()
                pause = POLL_SECONDS
            except Exception as error:
                _LOG.error("No push was sent. %s", error, exc_info=not isinstance(error, IrisError))
                pause = _RETRY_SECONDS

    def _waits_for(self, token: Token, run_id: str) -> bool:
        run = proposals.outcome(self._engine, run_id)
        if run is None or run.status != "awaiting_approval" or has_expired(run, now()):
            return False
        return token.can("approve") and token.name_of(run.workspace) is not None

    @cached_property
    def _vapid(self) -> Vapid:
        return Vapid(self._engine.home, self._engine.config.server.url)

    def _send(self, endpoint: str) -> int:
        """The service's status. An endpoint is a secret, so only its origin is logged."""
        if (origin := origin_of(endpoint)) is None:
            return 410
        kept = str(round(self._engine.config.actions.approval_minutes * 60))
        headers = {"Authorization": self._vapid.authorization(origin), "TTL": kept, **_HEADERS}
        try:
            with httpx2.stream(
                "POST", endpoint, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=False
            ) as response:
                status = response.status_code
        except httpx2.HTTPError as error:
            _LOG.warning("The push service %s cannot be reached (%s).", origin, type(error).__name__)
            return 503
        if status >= 300 and status not in {404, 410}:
            _LOG.warning("The push service %s answered %d.", origin, status)
        return status

    def _replace(self, old: _Subscription, new: _Subscription | None) -> None:
        """Unless the browser has subscribed anew since."""
        with transaction(self._engine.home) as database:
            if new is None:
                database.execute("DELETE FROM pushes WHERE subscription = ?", (old.model_dump_json(),))
            else:
                query = "UPDATE pushes SET subscription = ? WHERE subscription = ?"
                database.execute(query, (new.model_dump_json(), old.model_dump_json()))
