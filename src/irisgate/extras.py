"""The parts of IRIS that need packages of their own."""

from importlib.util import find_spec

from irisgate.errors import UsageError

_MODULES = {
    "cluster": ("temporalio", "psycopg"),
    "discord": ("discord",),
    "mcp": ("mcp", "mcp_types"),
    "train": ("trl", "peft", "datasets"),
}


def require_extra(extra: str) -> None:
    """The command names a folder, since IRIS is on no package index."""
    if missing := next((module for module in _MODULES[extra] if find_spec(module) is None), None):
        raise UsageError(
            f"This needs {missing}, which is not installed. In IRIS's folder, run: pip install '.[{extra}]'"
        )
