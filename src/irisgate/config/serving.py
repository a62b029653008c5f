"""Settings of the server, the Discord bot and the cluster. They have no bearing on a result, so no run records them."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from irisgate.frozen import Frozen

_Snowflake = Annotated[int, Field(gt=0, lt=2**64)]


class ServerSettings(Frozen):
    """`url` is where others reach the server, as through a proxy. `queue` is how many runs may wait for a worker."""

    url: str | None = None
    workers: int = Field(default=2, ge=1, le=256)
    queue: int = Field(default=100, ge=1, le=100_000)
    upload_megabytes: int = Field(default=50, ge=1, le=200)
    push: bool = False

    @field_validator("url")
    @classmethod
    def _is_an_origin(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = re.fullmatch(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?/?", url.lower())
        if not parts:
            raise ValueError("it is not an address such as https://iris.example, with no path")
        scheme, host, port = parts.groups()
        return f"{scheme}://{host}" + f":{port}" * (port not in {None, "443" if scheme == "https" else "80"})


class DiscordSettings(Frozen):
    """The bot answers only in `guilds`, and there only in `channels` if any is listed.

    Only `trusted` users may change files or approve. `members` are those of `guilds`.
    """

    token_env: str = Field(default="DISCORD_TOKEN", pattern=r"^[A-Z_][A-Z0-9_]{0,63}$")
    guilds: tuple[_Snowflake, ...] = ()
    channels: tuple[_Snowflake, ...] = ()
    trusted: tuple[_Snowflake, ...] = ()
    direct_messages: Literal["nobody", "trusted", "members"] = "trusted"
    attachment_megabytes: int = Field(default=25, ge=1, le=200)
    workers: int = Field(default=2, ge=1, le=256)


class ClusterSettings(Frozen):
    """With an `address`, the server hands its checks and questions to the cluster. `ahead` is counted in lines."""

    address: str | None = Field(default=None, pattern=r"^[\w.\-\[\]:]+:[0-9]{1,5}$")
    namespace: str = Field(default="default", min_length=1)
    task_queue: str = Field(default="iris", min_length=1, max_length=200)
    ahead: int = Field(default=1000, ge=1, le=1_000_000)
    silence_seconds: float = Field(default=30, ge=2, le=3600)
