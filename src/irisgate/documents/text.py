"""Bytes to text."""

import charset_normalizer

from irisgate.documents.document import Unreadable

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes) -> tuple[str, str]:
    """The text, without a byte order mark, and the name of its encoding."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or "\0" in str(match) or data.startswith(b"%PDF-"):
        raise Unreadable("is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text or as a PDF")
    return str(match), match.encoding


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
