"""The bodies of requests: JSON, or a form with files. They are read only once the caller is known."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self, TypeVar

from fastapi import Request
from pydantic import ConfigDict, Field, JsonValue, model_validator
from starlette.exceptions import HTTPException

from irisgate.actions.plan import Premise
from irisgate.documents.document import Source
from irisgate.engine.deliberating import Effort
from irisgate.engine.remote.access import Token
from irisgate.engine.remote.orders import Domain, File, Inquiry, Proposal
from irisgate.errors import UsageError
from irisgate.frozen import Frozen
from irisgate.interfaces.web import reading
from irisgate.ledger.entry import stamp

_Body = TypeVar("_Body", bound=Frozen)
_Name = Annotated[str, Field(min_length=1, max_length=255)]


class _Deliberation(Frozen):
    """A source is a `text` with an `id`, or a `path` in the workspace. With none, the workspace's documents serve."""

    sources: tuple[Source, ...] = Field(default=(), max_length=1000)
    workspace: _Name | None = Field(default=None, description="The name of one of the token's workspaces.")
    allow_unread: bool = False
    domain: Domain | None = None
    effort: Effort | None = None
    supersedes: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    deadline_seconds: float | None = Field(
        default=None, gt=0, le=86_400, description="If it has no result by then, queue included, it ends as unaudited."
    )

    def _order(self, kind: Literal["check", "ask"], token: Token, files: tuple[File, ...], **texts: str) -> Inquiry:
        needs_one = any(source.path is not None for source in self.sources) or self.workspace is not None
        if not (self.sources or files or self.workspace):
            raise UsageError('Give "sources", send files, or name a "workspace" to answer from.')
        seconds = self.deadline_seconds
        return Inquiry(
            kind=kind,
            workspace=token.workspace(self.workspace) if needs_one else None,
            files=files,
            supersedes={new: (old,) if isinstance(old, str) else old for new, old in self.supersedes.items()},
            deadline=stamp(datetime.now(UTC) + timedelta(seconds=seconds)) if seconds else None,
            **self.model_dump(include={"sources", "allow_unread", "domain", "effort"}),
            **texts,
        )


class Check(_Deliberation):
    """A text to check. `question`, `title` and `context` only resolve references, such as "it"."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"claim": "The rent is 950 euros.", "sources": [{"id": "lease", "text": "The rent is 950 euros."}]}
            ]
        }
    )

    claim: str = Field(min_length=1)
    question: str = ""
    title: str = ""
    context: str = ""

    def order(self, token: Token, files: tuple[File, ...]) -> Inquiry:
        return self._order(
            "check", token, files, draft=self.claim, **self.model_dump(include={"question", "title", "context"})
        )


class Question(_Deliberation):
    question: str = Field(min_length=1)

    def order(self, token: Token, files: tuple[File, ...]) -> Inquiry:
        return self._order("ask", token, files, question=self.question)


class Action(Frozen):
    """A `request` in words, or a `plan`. Its paths, and the sources of its premises, lie in the workspace."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"plan": {"steps": [{"action": "make_dir", "args": {"path": "archive"}}]}}]}
    )

    request: Annotated[str, Field(pattern=r"\S")] | None = None
    plan: dict[str, JsonValue] | None = None
    workspace: _Name | None = None
    premises: tuple[Premise, ...] = Field(default=(), max_length=200)

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.request is None) == (self.plan is None):
            raise ValueError('give either a "request" or a "plan"')
        return self

    def order(self, token: Token, _: tuple[File, ...]) -> Proposal:
        return Proposal(
            workspace=token.workspace(self.workspace), words=self.request, plan=self.plan, premises=self.premises
        )


class Approval(Frozen):
    digest: str = Field(max_length=200, description="That of the preview which was shown.")


class Modification(Frozen):
    """A `revision` in words, or the reading to `pick` from a conflict."""

    revision: str | None = None
    pick: Literal[1, 2] | None = None


async def read(request: Request, kind: type[_Body]) -> tuple[_Body, tuple[File, ...]]:
    """In a form, each `files` is an upload, and each `sources` a path."""
    if (media := reading.media_of(request)) == "application/json":
        return kind.model_validate_json(await reading.json_of(request)), ()
    if media != "multipart/form-data" or not issubclass(kind, _Deliberation):
        raise HTTPException(415, "Send the body as `Content-Type: application/json`.")
    pairs, files = await reading.form_of(request)
    fields = reading.once_each([pair for pair in pairs if pair[0] != "sources"])
    sources = [{"path": value} for name, value in pairs if name == "sources"]
    return kind.model_validate(fields | {"sources": sources}), files


def fingerprint(request: Request, body: Frozen | None, files: tuple[File, ...] = ()) -> str:
    """The same for the same request, however its JSON or its form is laid out."""
    sent = [(file.name, hashlib.sha256(file.data).hexdigest()) for file in files]
    return json.dumps([request.url.path, body and body.model_dump(mode="json"), sent], sort_keys=True)


def described(kind: type[Frozen]) -> dict[str, Any]:
    """The body of an operation, for OpenAPI."""
    content: dict[str, Any] = {"application/json": {"schema": {"$ref": f"#/components/schemas/{kind.__name__}"}}}
    if issubclass(kind, _Deliberation):
        whole = kind.model_json_schema()
        fields = {name: field for name, field in whole["properties"].items() if name not in {"sources", "supersedes"}}
        fields["files"] = {
            "type": "array",
            "maxItems": reading.MAX_FILES,
            "items": {"type": "string", "format": "binary"},
        }
        fields["sources"] = {"type": "array", "items": {"type": "string"}, "description": "Paths in the workspace."}
        content["multipart/form-data"] = {
            "schema": {"type": "object", "properties": fields, "required": whole["required"]}
        }
    return {"requestBody": {"required": True, "content": content}}


KINDS = (Check, Question, Action, Approval, Modification)
