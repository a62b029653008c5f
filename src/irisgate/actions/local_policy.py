"""The `iris.toml` of a workspace. Whoever wrote the workspace wrote it too, so it can only tighten the policy."""

import tomllib
from pathlib import Path

from pydantic import Field, ValidationError

from irisgate.config import ActionPolicy, Capability
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem, omitted

_MAX_BYTES = 100_000


class _Sandbox(Frozen):
    on_host: bool = True


class _Actions(Frozen):
    denied_paths: tuple[str, ...] = ()
    destructive_terms: tuple[str, ...] = ()
    approval_minutes: int | None = Field(default=None, ge=1)
    capabilities: dict[str, tuple[Capability, ...]] = Field(default_factory=dict)
    separate_approver: bool = omitted(False)
    second_person: bool = omitted(False)
    sandbox: _Sandbox = _Sandbox()


class LocalPolicy(Frozen):
    actions: _Actions = _Actions()

    def over(self, policy: ActionPolicy) -> ActionPolicy:
        own = self.actions
        fewer = {name: tuple(c for c in policy.granted(name) if c in kept) for name, kept in own.capabilities.items()}
        on_host = policy.sandbox.on_host and own.sandbox.on_host
        return policy.model_copy(
            update={
                "denied_paths": policy.denied_paths + own.denied_paths,
                "destructive_terms": policy.destructive_terms + own.destructive_terms,
                "approval_minutes": min(policy.approval_minutes, own.approval_minutes or policy.approval_minutes),
                "capabilities": policy.capabilities | fewer,
                "separate_approver": policy.separate_approver or own.separate_approver,
                "second_person": policy.second_person or own.second_person,
                "sandbox": policy.sandbox.model_copy(update={"on_host": on_host}),
            }
        )


def read(root: Path, own_paths: tuple[Path, ...]) -> LocalPolicy:
    """A file that the user gave as the configuration is not read a second time."""
    path = root / "iris.toml"
    if not path.is_file() or path.resolve() in own_paths:
        return LocalPolicy()
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES // 1000} kB")
        return LocalPolicy.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else error
        raise UsageError(
            f"Cannot use {path}: {cause}.\nSuch a file can only tighten [actions]; give others with --config."
        ) from error
