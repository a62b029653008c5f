"""`iris unload`."""

from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import terminal


def unload(config: ConfigFile = None, as_json: Json = False) -> None:
    """Free the memory of the models that stay loaded between commands."""
    with terminal(config, as_json) as session:
        from irisgate.models.resident import client

        count = client.unload()
        message = f"Unloaded {count} model{'s' * (count > 1)}." if count else "No model is loaded."
        session.show({"schema": 1, "unloaded": count}, [message])
