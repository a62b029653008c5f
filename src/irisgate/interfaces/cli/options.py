"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", readable=False, help="Settings. By default, config.toml in IRIS_HOME."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The id of a run.")]
Folder = Annotated[
    Path, typer.Option("-C", "--workspace", metavar="FOLDER", readable=False, help="The only folder that it may touch.")
]
AllowUnread = Annotated[bool, typer.Option("--allow-unread", help="Go on without pages and files that cannot be read.")]
Notes = Annotated[bool, typer.Option("--notes", help="Your notes in this workspace are evidence too, but no model's.")]
PublicKey = Annotated[
    Path | None, typer.Option("--key", metavar="FILE", readable=False, help="The public key that must have signed it.")
]
SourceName = Annotated[
    list[str] | None,
    typer.Option(
        "--source", metavar="FILE", help="The runs that read or changed this file, folder or glob. May be repeated."
    ),
]
Words = Annotated[
    list[str] | None, typer.Option("--text", metavar="TEXT", help="The runs that hold this text. May be repeated.")
]
