"""Settings: one TOML file laid over the defaults."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self, get_args

import platformdirs
from pydantic import Field, ValidationError, field_validator, model_validator

from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem


class ModelSpec(Frozen):
    """Where a model comes from: a Hugging Face name or a folder, or the script of the scripted provider."""

    provider: Literal["embedded", "scripted"] = "embedded"
    model: str = Field(min_length=1)
    revision: str | None = None
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    quantise: bool = True
    multilingual: bool = False
    chat: bool = False


_DEFAULT_MODELS = {
    "judge": ModelSpec(
        model="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", revision="6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
    ),
    "generator": ModelSpec(
        model="HuggingFaceTB/SmolLM2-1.7B-Instruct", revision="31b70e2e869a7173562077fd711b654946d38674"
    ),
    "large_judge": ModelSpec(
        model="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        revision="b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    ),
    "multilingual_judge": ModelSpec(
        model="MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        revision="b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        multilingual=True,
    ),
    "embedder": ModelSpec(
        model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
    "reader": ModelSpec(model="deepset/roberta-base-squad2", revision="adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"),
    "ranker": ModelSpec(
        model="cross-encoder/ms-marco-MiniLM-L6-v2", revision="233902d25c440f23af6f7d6e94d2946bac0bee0a"
    ),
}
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


class ActionPolicy(Frozen):
    """What the action gate refuses, flags and waits for."""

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
    sandbox: Sandbox = Sandbox()

    def granted(self, channel: str) -> tuple[Capability, ...]:
        """What a request that came over this channel may do."""
        return self.capabilities.get(channel, ("read",) if channel == "discord" else get_args(Capability))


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
    models: dict[str, ModelSpec] = Field(default_factory=lambda: dict(_DEFAULT_MODELS))
    roles: Roles = Roles()
    profiles: dict[str, Profile] = Field(default_factory=dict)
    deliberation: DeliberationPolicy = DeliberationPolicy()
    actions: ActionPolicy = ActionPolicy()
    resident: Residence = Residence()

    @field_validator("models")
    @classmethod
    def _keep_default_models(cls, models: dict[str, ModelSpec]) -> dict[str, ModelSpec]:
        return _DEFAULT_MODELS | models

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        roles = self.roles
        producers = [producer.model for producer in roles.producers]
        aides = [name for aide in (*get_args(Aide), "slot_3") if (name := getattr(roles, aide))]
        others = roles.verifier, roles.adversary, roles.consolidator, roles.slot_1, roles.slot_2
        for name in (*producers, *others, *aides):
            if name not in self.models:
                raise ValueError(f"a role names the model '{name}', but there is no [models.{name}]")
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

    def is_default(self, name: str, default: str) -> bool:
        """Whether the entry `name` is the model that the entry `default` is unless it is set."""
        return self.models[name].model == _DEFAULT_MODELS[default].model

    @property
    def limits(self) -> Profile:
        """The chosen profile."""
        return Profile() if self.profile is None else self.profiles[self.profile]


def default_home() -> Path:
    """The folder that holds the ledger and all other state."""
    return Path(os.environ.get("IRIS_HOME") or platformdirs.user_data_dir("irisgate")).expanduser().resolve()


def load_config(path: Path | None, home: Path) -> Config:
    """Read `path`, else the home's `config.toml` if there is one."""
    if path is None:
        path = home / "config.toml"
        if not os.path.lexists(path):
            return Config()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Config.model_validate(_anchor_models(table, path.resolve().parent))
    except OSError as error:
        raise UsageError(f"Cannot read the configuration {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The configuration {path} is not UTF-8. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"The configuration {path} is not valid TOML: {error}. Correct that line.") from error
    except ValidationError as error:
        raise UsageError(f"Bad configuration in {path}: {first_problem(error)}. Correct or remove it.") from error


def _anchor_models(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Let a model's folder or script be named relative to the configuration file."""
    models = table.get("models")
    for spec in models.values() if isinstance(models, dict) else ():
        if isinstance(spec, dict) and (name := spec.get("model")):
            local = folder / os.path.expanduser(str(name))
            if os.path.exists(local):
                spec["model"] = str(local.resolve())
    return table
