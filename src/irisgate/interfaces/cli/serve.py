"""`iris serve` and `iris token`."""

import io
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from irisgate.errors import UsageError
from irisgate.interfaces.cli.options import ConfigFile, Json
from irisgate.interfaces.cli.terminal import Terminal, print_json, terminal

if TYPE_CHECKING:
    from irisgate.engine.remote.access import Terms

_PORT = 8740
_EVERYTHING = ("read", "propose", "approve")

Workspaces = Annotated[
    list[str] | None,
    typer.Option("-C", "--workspace", metavar="[NAME=]FOLDER", help="A folder that it may reach. May be repeated."),
]
Port = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The server's port.")]


def serve(
    port: Port = _PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="By default, only this machine can connect.")
    ] = "127.0.0.1",
    workspace: Workspaces = None,
    pair: Annotated[
        bool, typer.Option("--pair", help="Show a link that signs one browser in, as you. -C implies it.")
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Serve both gates over HTTP, with a client for the browser and the phone."""
    with terminal(config, as_json) as session:
        from irisgate.engine.remote import access
        from irisgate.interfaces.web import serving
        from irisgate.interfaces.web.guards import LOOPBACK

        engine = session.engine
        url, is_first = engine.config.server.url, session.has_person and not access.listed(engine.home)
        if host not in LOOPBACK and url is None:
            raise UsageError(f"To listen on {host}, set `url` under [server] to the address that others will use.")
        own = access.terms(session.caller.user, _EVERYTHING, workspace or ()) if pair or workspace or is_first else None

        def announce(bound: int) -> None:
            local = f"http://{f'[{host}]' if ':' in host else host}:{bound}"
            session.say(f"Listening on {local}" + f", for {url}" * bool(url) + ". Ctrl-C stops it.")
            if host not in LOOPBACK:
                session.say("It speaks plain HTTP. Let only a proxy that adds HTTPS reach it.")
            link = _pairing(session, own, url or local) if own else None
            if own is None:
                session.say("To sign a browser in: `iris token pair`. For a program: `iris token add NAME`.")
            if as_json:
                print_json({"schema": 1, "url": url or local, "port": bound, "pairing": link})

        serving.serve(engine, host, port, announce)


def token(
    what: Annotated[
        Literal["list", "add", "pair", "revoke"], typer.Argument(metavar="[list|add|pair|revoke]")
    ] = "list",
    names: Annotated[list[str] | None, typer.Argument(metavar="[USER|TOKEN]...")] = None,
    can: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help="propose, approve or both. Every token can read.")
    ] = None,
    workspace: Workspaces = None,
    port: Port = _PORT,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """List, add or revoke the server's tokens, or pair a browser or a phone."""
    with terminal(config, as_json) as session:
        from irisgate.engine.remote import access
        from irisgate.render.tokens import render_tokens

        home, names = session.engine.home, names or []
        if what in {"list", "revoke"}:
            if can or workspace or bool(names) != (what == "revoke"):
                raise UsageError("Use `iris token list`, or `iris token revoke` with the ids of tokens or their users.")
            found = access.revoke(home, names) if what == "revoke" else access.listed(home)
            session.show(
                {"schema": 1, "revoked" if names else "tokens": found}, render_tokens(found, revoked=bool(names))
            )
            return
        if len(names) > 1 or (what == "add" and not names):
            raise UsageError(f"Name one user, as in `iris token {what} ana --can propose,approve -C ~/documents`.")
        terms = access.terms(names[0] if names else session.caller.user, can or (), workspace or ())
        if len(terms.capabilities) > 1 and not terms.workspaces:
            raise UsageError("A token can propose and approve only in its workspaces. Name one with -C FOLDER.")
        if what == "pair":
            link = _pairing(session, terms, session.engine.config.server.url or f"http://127.0.0.1:{port}")
            session.show({"schema": 1, "pairing": link}, ())
            return
        made, secret = access.create(home, terms)
        session.write(render_tokens([made]), stderr=True)
        session.say("This is the only time that its secret is shown:")
        session.show({"schema": 1, "token": secret, **made.model_dump()}, [secret])


def _pairing(session: Terminal, terms: "Terms", url: str) -> str:
    """The code is in the fragment, which no browser sends to a server, a proxy or a link preview."""
    import segno

    from irisgate.engine.remote import access
    from irisgate.render.tokens import allowed

    link = f"{url}/pair#{access.offer_pairing(session.engine.home, terms)}"
    if sys.stderr.isatty():
        segno.make(link, error="l").terminal(drawn := io.StringIO(), compact=True, border=2)
        print(f"\x1b[97;40m{drawn.getvalue().rstrip()}\x1b[0m", file=sys.stderr)
    session.say(
        f"\nOpen this once, within {access.PAIRING_MINUTES} minutes, to sign in as {allowed(terms)}:\n  {link}\n"
    )
    if not session.engine.config.server.url:
        session.say("A phone cannot reach that address. Put the server behind HTTPS, and set `url` under [server].")
    return link
