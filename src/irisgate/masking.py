"""Keeping credentials out of all that IRIS stores or shows."""

import json
from collections.abc import Mapping

from irisgate.errors import UsageError

# Servers that need no key are given words such as "none" or "anything", which must stay readable in a document.
_SHORTEST = 12
# Text is shortened in places before it gets here. This much of a key is more than a vendor's common prefix.
_FRAGMENT = 16


class Mask:
    """The values of some environment variables, by the variables' names."""

    def __init__(self, values: Mapping[str, str] | None = None, shortest: int = _SHORTEST) -> None:
        self._forms: dict[bytes, tuple[str, bytes]] = {}
        for name, value in (values or {}).items():
            if len(secret := value.strip()) >= shortest:
                in_json = json.dumps(secret, ensure_ascii=False)[1:-1]
                for form in (
                    json.dumps(in_json, ensure_ascii=False)[1:-1],
                    in_json,
                    in_json.replace("/", "\\/"),
                    secret,
                ):
                    self._forms[form.encode(errors="replace")] = name, b"*" * len(secret)

    def found_in(self, data: bytes) -> str | None:
        """The name of a variable whose value is there, as it is or as JSON writes it."""
        return next((name for form, (name, _) in self._forms.items() if form in data), None)

    def refuse(self, request: bytes) -> None:
        """A request cannot be masked, since it would then be another request."""
        if name := self.found_in(request):
            raise UsageError(f"The request holds the secret in {name}, which the ledger must not keep. Take it out.")

    def over(self, data: bytes) -> bytes:
        """A star for each character, so that offsets into a text still hold. A long start or end is masked too."""
        for form, (_, stars) in self._forms.items():
            data = data.replace(form, stars)
        for form in self._forms:
            if b"\\" not in form and b'"' not in form and (form[:_FRAGMENT] in data or form[-_FRAGMENT:] in data):
                for size in range(len(form) - 1, _FRAGMENT - 1, -1) if form.isascii() else ():
                    data = data.replace(form[:size], b"*" * size).replace(form[-size:], b"*" * size)
        return data
