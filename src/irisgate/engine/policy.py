"""The action policy as it holds in one workspace, whose `iris.toml` may tighten it."""

from pathlib import Path

from irisgate.actions import local_policy
from irisgate.actions.workspace import Workspace
from irisgate.config import ActionPolicy
from irisgate.engine.core import Engine


def policy_in(engine: Engine, root: Path) -> ActionPolicy:
    return local_policy.read(root, engine.own_paths).over(engine.config.actions)


def workspace_at(engine: Engine, root: Path) -> Workspace:
    """It refuses denied paths and IRIS's own state."""
    return Workspace(root, engine.own_paths, policy_in(engine, root).denied_paths)
