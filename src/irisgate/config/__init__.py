"""Settings: one TOML file laid over the defaults."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, ValidationError, field_validator, model_validator

from irisgate.config.ledger import LedgerSettings
from irisgate.config.models import DEFAULT_MODELS, ENDPOINTS, ModelSpec
from irisgate.config.serving import ClusterSettings, DiscordSettings, ServerSettings
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem
from irisgate.masking import Mask

Aide = Literal["second_opinion", "multilingual", "retriever", "reader", "ranker", "critic"]
_DEFAULT_AIDES: dict[Aide, str] = {
    "second_opinion": "large_judge",
    "multilingual": "multilingual_judge",
    "retriever": "embedder",
    "reader": "reader",
    "ranker": "ranker",
}


class Producer(Frozen):
    """One producer: the position that it reads from, and its model."""

    position: str = Field(min_length=1)
    model: str = "generator"


class Roles(Frozen):
    """The entry of `models` that plays each role."""

    producers: tuple[Producer, ...] = Field(
        min_length=2,
        default=(
            Producer(position="Keep to the words of the passages."),
            Producer(position="Include any condition or exception."),
            Producer(position="Bring together all that the passages say on it."),
        ),
    )
    verifier: str = "judge"
    adversary: str = "judge"
    consolidator: str = "generator"
    slot_1: str = "generator"
    slot_2: str = "generator"
    slot_3: str | None = None
    # Unless it is set, the router is a classifier that needs no model, and slot 1's model words the replies.
    router: str | None = None
    response: str | Literal[False] | None = None
    # The aides. `false` does without one, and `Config.aide` says what happens to one that is not set.
    second_opinion: str | Literal[False] | None = None
    multilingual: str | Literal[False] | None = None
    retriever: str | Literal[False] | None = None
    reader: str | Literal[False] | None = None
    ranker: str | Literal[False] | None = None
    critic: str | Literal[False] | None = None


class Profile(Frozen):
    """Limits on each worker. They can only lower those in the registry."""

    turns: int | None = Field(default=None, ge=1)
    tokens: int | None = Field(default=None, ge=1)
    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)


class Budget(Frozen):
    """A run that has spent one of these climbs no further. The rung that it is on is always finished."""

    calls: int = Field(default=200, ge=1)
    tokens: int = Field(default=50_000, ge=1)
    seconds: float = Field(default=300, gt=0, allow_inf_nan=False)


class DeliberationPolicy(Frozen):
    """What a conclusion needs in order to be released."""

    threshold: float = Field(default=0.5, gt=0, le=1)
    effort: Literal["auto", "quick", "standard", "deep"] = "auto"
    glossary: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    budget: Budget = Budget()


class Sandbox(Frozen):
    """What a shell command may see and use. `on_host` allows one to run outside the sandbox, once it is approved."""

    toolchains: tuple[str, ...] = ()
    seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    megabytes: int = Field(default=2000, ge=1)
    on_host: bool = True


Capability = Literal["read", "write", "delete", "run"]
# Whoever calls over these has no account on this machine, and reaches nothing outside a workspace.
REMOTE_CHANNELS = ("http", "discord")


class ActionPolicy(Frozen):
    """What the action gate refuses, flags and waits for.

    `rule_hours` is the life of a standing rule. With `separate_approver`, no run is approved over the channel that
    proposed it, and with `second_person` none by the user who did. `passed_tools` are globs for the names of an
    agent's tools that only read.
    """

    denied_paths: tuple[str, ...] = ()
    aliases: dict[str, str] = Field(default_factory=dict)
    approval_minutes: int = Field(default=24 * 60, ge=1, le=366 * 24 * 60)
    destructive_terms: tuple[str, ...] = (
        *("clean", "clear", "remove", "prune", "reset", "purge", "wipe", "flush"),
        *("limpiar", "borrar", "eliminar", "podar", "restablecer", "purgar", "vaciar"),
    )
    undo_days: float = Field(default=30, ge=0, le=36_500)
    undo_megabytes: int = Field(default=5000, ge=0)
    capabilities: dict[str, tuple[Capability, ...]] = Field(default_factory=dict)
    rule_hours: float = Field(default=8, ge=0, le=366 * 24)
    separate_approver: bool = False
    second_person: bool = False
    passed_tools: tuple[str, ...] = ()
    sandbox: Sandbox = Sandbox()

    def granted(self, channel: str) -> tuple[Capability, ...]:
        """The most that a request over this channel may do. From another machine, that is by default no command."""
        usual: tuple[Capability, ...] = (
            ("read", "write", "delete") if channel in REMOTE_CHANNELS else get_args(Capability)
        )
        return self.capabilities.get(channel, usual)

    def allowed(self, channel: str, trusted: bool) -> tuple[Capability, ...]:
        """On Discord, someone who is not `trusted` can only read."""
        return tuple(one for one in self.granted(channel) if trusted or channel != "discord" or one == "read")


class Voice(Frozen):
    """The manner of the replies in a conversation. A word that it quotes may stand in them as a courtesy."""

    persona: str = Field(default="Direct, brief and calm.", min_length=1, max_length=1000)


class Residence(Frozen):
    """Whether the command line keeps embedded models loaded between commands, and for how long."""

    enabled: bool = True
    idle_minutes: float = Field(default=15, gt=0, allow_inf_nan=False)

    @property
    def idle_seconds(self) -> float:
        """0 if it is switched off, here or in the environment."""
        off = os.environ.get("IRIS_RESIDENT", "").strip().lower() in {"0", "false", "no", "off"}
        return self.idle_minutes * 60 if self.enabled and not off else 0


class Config(Frozen):
    """All settings. Each run records them, so that it can be replayed."""

    profile: str | None = None
    models: dict[str, ModelSpec] = Field(default_factory=lambda: dict(DEFAULT_MODELS))
    roles: Roles = Roles()
    profiles: dict[str, Profile] = Field(default_factory=dict)
    deliberation: DeliberationPolicy = DeliberationPolicy()
    actions: ActionPolicy = ActionPolicy()
    voice: Voice = Voice()
    resident: Residence = Residence()
    # Where the ledger lies has no bearing on a run, and is no business of whoever gets an export.
    ledger: LedgerSettings = Field(default=LedgerSettings(), exclude=True)
    server: ServerSettings = Field(default=ServerSettings(), exclude=True)
    cluster: ClusterSettings = Field(default=ClusterSettings(), exclude=True)
    discord: DiscordSettings = Field(default=DiscordSettings(), exclude=True)

    @field_validator("models")
    @classmethod
    def _keep_default_models(cls, models: dict[str, ModelSpec]) -> dict[str, ModelSpec]:
        return DEFAULT_MODELS | models

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        roles = self.roles
        producers = [producer.model for producer in roles.producers]
        aides = [name for aide in (*get_args(Aide), "slot_3", "router", "response") if (name := getattr(roles, aide))]
        others = roles.verifier, roles.adversary, roles.consolidator, roles.slot_1, roles.slot_2
        for name in (*producers, *others, *aides):
            if name not in self.models:
                raise ValueError(f"a role names the model '{name}', but there is no [models.{name}]")
        for aide in ("retriever", "reader", "ranker"):
            if (name := getattr(roles, aide)) and self.models[name].is_remote:
                raise ValueError(f"the {aide} must be an embedded model, and '{name}' is on a server")
        for name, played in self.in_use().items():
            if self.models[name].tuned and (other := next((role for role in played if role != "response"), None)):
                raise ValueError(f"'{name}' was tuned to word replies, and cannot be the {other}")
        if self.profile is not None and self.profile not in self.profiles:
            raise ValueError(f"profile is '{self.profile}', but there is no [profiles.{self.profile}]")
        judges = {
            self.models[name].model for name in (roles.verifier, roles.second_opinion, roles.multilingual) if name
        }
        if judges & {self.models[name].model for name in producers}:
            raise ValueError("the verifier must be a different model from the producers")
        return self

    def aide(self, role: Aide) -> str | None:
        """The entry of `models` that plays a role which the gate can do without.

        The default aides come with the default verifier only. A set-up that names its own may be offline, and must not
        start downloads that it never asked for.
        """
        chosen: str | Literal[False] | None = getattr(self.roles, role)
        if chosen is not None or not self.is_default(self.roles.verifier, "judge"):
            return chosen or None
        if role == "critic":
            return self.roles.producers[0].model
        return name if self.is_default(name := _DEFAULT_AIDES[role], name) else None

    @property
    def responder(self) -> str | None:
        """The entry of `models` that words replies. Without one, they come from templates."""
        return self.roles.slot_1 if self.roles.response is None else self.roles.response or None

    def is_default(self, name: str, default: str) -> bool:
        """Whether the entry `name` is the model that the entry `default` is unless it is set."""
        return self.models[name].model == DEFAULT_MODELS[default].model

    def in_use(self) -> dict[str, list[str]]:
        """The entries of `models` that a run may call, each with its roles."""
        roles = self.roles
        cast: list[tuple[str, str | None]] = [("producer", producer.model) for producer in roles.producers]
        cast += [(role, getattr(roles, role)) for role in ("verifier", "adversary", "consolidator")]
        cast += [(slot, getattr(roles, slot)) for slot in ("slot_1", "slot_2", "slot_3", "router")]
        cast += [("response", self.responder)]
        cast += [(aide, self.aide(aide)) for aide in get_args(Aide)]
        found: dict[str, list[str]] = {}
        for role, name in dict.fromkeys(cast):
            if name:
                found.setdefault(name, []).append(role)
        return found

    def mask(self) -> Mask:
        """The credentials that these settings use."""
        names = {name for spec in self.models.values() if (name := spec.key_variable)} | {self.discord.token_env}
        return Mask({name: os.environ.get(name, "") for name in sorted(names)} | self.ledger.passwords())

    @property
    def limits(self) -> Profile:
        """The chosen profile."""
        return Profile() if self.profile is None else self.profiles[self.profile]


def load_config(path: Path | None, home: Path) -> Config:
    """Read `path`, else the home's `config.toml` if there is one."""
    if path is None:
        path = home / "config.toml"
        if not os.path.lexists(path):
            return Config()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Config.model_validate(_anchor(table, path.resolve().parent))
    except OSError as error:
        raise UsageError(f"Cannot read the configuration {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The configuration {path} is not UTF-8. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"The configuration {path} is not valid TOML: {error}. Correct that line.") from error
    except ValidationError as error:
        raise UsageError(f"Bad configuration in {path}: {first_problem(error)}. Correct or remove it.") from error


def _anchor(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Let a model's folder, a script or the signing key be named relative to the configuration file."""
    models, ledger = table.get("models"), table.get("ledger")
    if isinstance(ledger, dict) and isinstance(key := ledger.get("signing_key"), str):
        ledger["signing_key"] = os.path.realpath(folder / os.path.expanduser(key))
    for spec in models.values() if isinstance(models, dict) else ():
        if isinstance(spec, dict) and (name := spec.get("model")) and str(spec.get("provider")) not in ENDPOINTS:
            local = folder / os.path.expanduser(str(name))
            if os.path.exists(local):
                spec["model"] = str(local.resolve())
    return table
