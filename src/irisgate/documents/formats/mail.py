"""An e-mail: its header lines, its body, and its attachments."""

import email
import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import CloseBoundaryNotFoundDefect, MessageError, StartBoundaryNotFoundDefect
from email.message import EmailMessage
from typing import Any

from irisgate.documents.document import MAX_DEPTH, TooDeep, Unread, Unreadable
from irisgate.documents.formats import webpage
from irisgate.documents.formats.outline import Content, Outline
from irisgate.documents.text import decode, unix_lines

_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_SIGNATURES = {"application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature"}
_SUFFIXES = {"message/rfc822": ".eml", "text/csv": ".csv", "text/html": ".html", "application/json": ".json"}
_MAX_HEADER = 10_000


def read(data: bytes) -> tuple[Content, list[tuple[str, bytes]]]:
    """The message, and the name and bytes of each attachment."""
    try:
        return _read(email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default))
    except RecursionError as error:
        raise TooDeep from error
    except (MessageError, ValueError, LookupError, AttributeError, TypeError) as error:  # A header is broken.
        raise Unreadable("is damaged, or is not an e-mail. Save it again from your mail program") from error


def _read(message: EmailMessage) -> tuple[Content, list[tuple[str, bytes]]]:
    outline = Outline()
    raw = {name.title(): value[:_MAX_HEADER] for name, value in message.raw_items()}
    for name in ("Subject", "From", "To", "Cc", "Date"):
        value: Any = email.policy.default.header_fetch_parse(name, raw.get(name, ""))
        if moment := getattr(value, "datetime", None):
            value = f"{moment:%Y-%m-%d %H:%M}"
        outline.paragraph(_encodable(value), f"{name} line", "# " if name == "Subject" else f"{name}: ")
    attachments: list[tuple[str, bytes]] = []
    paragraphs = 0
    for part in _leaves(message, 1):
        kind, name = part.get_content_type(), _encodable(part.get_filename() or "")
        if kind in {"text/plain", "text/html"} and not name and not part.is_attachment():
            paragraphs = _body(part, outline, paragraphs)
        elif kind not in _SIGNATURES and not _is_decoration(part):
            suffix = "" if "." in name else _SUFFIXES.get(kind, "")
            attachments.append((f"{name or len(attachments) + 1}{suffix}", _bytes(part)))
    cut_short = StartBoundaryNotFoundDefect | CloseBoundaryNotFoundDefect
    if any(isinstance(defect, cut_short) for defect in message.defects):
        outline.unread.append(Unread(place="its end", reason="is missing. Save the message again"))
    return outline.content(), attachments


def _leaves(part: Any, depth: int) -> Iterator[EmailMessage]:
    """Of alternatives, only the last counts: it is the one that a mail program shows."""
    if depth > MAX_DEPTH:
        raise TooDeep
    if part.get_content_type() in _ENCRYPTED:
        raise Unreadable("is encrypted, or wrapped in a signature. Save a plain copy from your mail program")
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    members = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        texts = [m for m in members if m.get_content_subtype() in {"plain", "html"} or m.is_multipart()]
        members = [m for m in texts if m.is_multipart() or _bytes(m).strip()][-1:] or members
    for member in members:
        yield from _leaves(member, depth + 1)


def _body(part: EmailMessage, outline: Outline, paragraphs: int) -> int:
    text = _text(part)
    if part.get_content_subtype() == "html":
        return webpage.write(text, outline, paragraphs)
    if str(part.get_param("format")).lower() == "flowed":
        text = re.sub(
            r"(?<!^--) \n>* ?", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text, flags=re.M
        )
    for block in filter(str.strip, re.split(r"\n[> \t]*\n", text)):
        paragraphs += 1
        outline.paragraph(block, f"paragraph {paragraphs}")
    return paragraphs


def _text(part: EmailMessage) -> str:
    """Mail that calls itself Latin-1 or ASCII is often Windows-1252 or UTF-8."""
    charset = part.get_content_charset("us-ascii")
    if charset not in {"us-ascii", "iso-8859-1"}:
        with suppress(LookupError, UnicodeError):
            return _encodable(unix_lines(_bytes(part).decode(charset)))
    return unix_lines(decode(_bytes(part))[0])


def _bytes(part: Any) -> bytes:
    if part.is_multipart():  # A forwarded message.
        return b"".join(member.as_bytes(policy=email.policy.compat32) for member in part.get_payload())
    return bytes(part.get_payload(decode=True) or b"")


def _is_decoration(part: EmailMessage) -> bool:
    """A picture that the body shows, such as a logo."""
    return part.get_content_maintype() == "image" and "Content-ID" in part and not part.is_attachment()


def _encodable(text: str) -> str:
    return str(text).encode(errors="replace").decode()
