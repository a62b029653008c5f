"""The server's tokens at a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from irisgate.engine.remote.access import Terms, Token
from irisgate.render.text import name


def allowed(terms: Terms) -> str:
    places = ", ".join(f"{label} ({folder})" for label, folder in terms.workspaces.items())
    return name(f"{terms.user}, who can {', '.join(terms.capabilities)} in {places or 'no workspace'}")


def render_tokens(tokens: Sequence[Token], *, revoked: bool = False) -> Iterator[RenderableType]:
    for token in tokens:
        made = f"  {'paired' if token.paired else 'added'} {token.created_at[:10]}"
        yield Text.assemble((token.token_id, "bold"), f"  {'revoked: ' * revoked}{allowed(token)}", (made, "dim"))
    if not tokens:
        yield Text(
            "The pairing code was withdrawn." if revoked else "There is no token. `iris token add USER` makes one."
        )
