"""Who may talk to the bot, where and how often, and who may answer a run. What a request may do is the gate's."""

import math
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from irisgate.config.serving import DiscordSettings
from irisgate.errors import NotPermitted
from irisgate.interfaces.discord.buttons import Choice

REQUESTS = 10
_SECONDS = 60


@dataclass(frozen=True)
class Visitor:
    """A user in a channel, as the configuration sees them at this moment."""

    user: int
    channel: int
    trusted: bool


def admits(settings: DiscordSettings, guild: int, *channels: int | None) -> bool:
    """`channels` are a channel and, if it is a thread, its parent."""
    return guild in settings.guilds and (not settings.channels or any(one in settings.channels for one in channels))


def require_right(visitor: Visitor, choice: Choice, proposers: Collection[str] = ()) -> None:
    """Trusted users answer any run. Anyone else can only drop their own."""
    drops = choice in {"reject", "kill"}
    if not (visitor.trusted or (drops and str(visitor.user) in proposers)):
        who = "its proposer, or a user" if drops else "a user"
        raise NotPermitted(f"Only {who} who is trusted in the configuration can do that. Nothing was changed.")


class Pace:
    """Each user's requests in the last minute. One that is turned away does not count."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._times: OrderedDict[int, list[float]] = OrderedDict()
        self._warned: set[int] = set()

    def wait(self, user: int) -> int:
        """The seconds until the user may ask again, or 0 if this request is taken."""
        now = self._clock()
        while self._times and next(iter(self._times.values()))[-1] <= now - _SECONDS:
            self._warned.discard(self._times.popitem(last=False)[0])
        recent = [one for one in self._times.get(user, ()) if one > now - _SECONDS]
        if len(recent) >= REQUESTS:
            return max(1, math.ceil(recent[0] + _SECONDS - now))
        self._times[user] = [*recent, now]
        self._times.move_to_end(user)
        self._warned.discard(user)
        return 0

    def warn(self, user: int) -> bool:
        """True once for each wait, so that a flood of messages gets no flood of replies."""
        is_new = user not in self._warned
        self._warned.add(user)
        return is_new
