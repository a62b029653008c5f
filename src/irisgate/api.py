"""The Python interface."""

import asyncio
import copy
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from irisgate.actions.result import ActionRun
from irisgate.actions.tools.custom import CustomTool
from irisgate.deliberation.domains.pack import load_pack
from irisgate.deliberation.domains.result import Extraction
from irisgate.deliberation.report import Report
from irisgate.documents.document import Source
from irisgate.engine import acting, approving, auditing, deliberating, extracting, killing
from irisgate.engine.auditing import Replay
from irisgate.engine.core import Caller, Engine
from irisgate.engine.deliberating import Deliberation, Effort
from irisgate.errors import UsageError
from irisgate.frozen import first_problem
from irisgate.ledger.chain import Verification

PathLike = str | os.PathLike[str]
Sources = PathLike | Source | Iterable[PathLike | Source | Mapping[str, Any]]
Supersedes = Mapping[str, str | Iterable[str]]
T = TypeVar("T")


class Iris:
    """Both gates over one ledger. It is thread safe, and loads each model when it is first needed.

    `config` is a TOML file, and `home` the folder for state, by default `IRIS_HOME`. A blocked or denied run
    is returned like any other. Wrong input raises `UsageError`, and any other fault an `IrisError`.

    `domain` is a pack: a TOML file, or the name of a shipped one. `supersedes` maps the name of a source to the names
    of those that it replaces where they disagree.
    """

    def __init__(
        self, config: PathLike | None = None, *, home: PathLike | None = None, tools: Iterable[CustomTool] = ()
    ) -> None:
        added = list(tools)
        if not all(isinstance(tool, CustomTool) for tool in added):
            raise UsageError("Bad argument: each of `tools` needs the @tool decorator.")
        self._engine = Engine(Path(config) if config else None, Path(home) if home else None)
        self._engine.tools = {tool.function.__name__: tool for tool in added}
        self._caller = Caller("python")

    def check(
        self,
        draft: str,
        sources: Sources,
        *,
        question: str = "",
        title: str = "",
        context: str = "",
        allow_unread: bool = False,
        domain: PathLike | None = None,
        effort: Effort | None = None,
        supersedes: Supersedes | None = None,
    ) -> Report:
        """Check each claim of a text. `question`, `title` and `context` only resolve references, such as "it"."""
        texts = {"draft": draft, "question": question, "title": title, "context": context}
        request = _request(sources, allow_unread, domain, effort, supersedes, **texts)
        return deliberating.check(self._engine, request, self._caller)

    def ask(
        self,
        question: str,
        sources: Sources,
        *,
        allow_unread: bool = False,
        domain: PathLike | None = None,
        effort: Effort | None = None,
        supersedes: Supersedes | None = None,
    ) -> Report:
        """Answer a question from the sources, or withhold the answer."""
        request = _request(sources, allow_unread, domain, effort, supersedes, question=question)
        return deliberating.ask(self._engine, request, self._caller)

    def extract(
        self,
        sources: Sources,
        *,
        domain: PathLike,
        allow_unread: bool = False,
        effort: Effort | None = None,
        supersedes: Supersedes | None = None,
    ) -> Extraction:
        """Each field of a pack with its value and quote, or unresolved. The sources are read as one matter."""
        return extracting.extract(
            self._engine, _request(sources, allow_unread, domain, effort, supersedes), self._caller
        )

    def propose(
        self, request: str | None = None, workspace: PathLike = ".", *, plan: Mapping[str, Any] | None = None
    ) -> ActionRun:
        """Preview a request in words, or a `plan`. A read is carried out; a change waits for `approve`."""
        if (request is None) == (plan is None) or not isinstance(request, str | None):
            raise UsageError("Give either a request in words or `plan=`.")
        given = dict(plan) if isinstance(plan, Mapping) else plan
        return acting.propose(self._engine, request, given, Path(workspace), self._caller)

    def run(self, command: str, workspace: PathLike = ".", *, on_host: bool = False) -> ActionRun:
        """Run a shell command in the sandbox. What it changed waits for `approve`, as does a command `on_host`."""
        return acting.run(self._engine, command, Path(workspace), self._caller, on_host=on_host)

    def modify(self, run_id: str, revision: str | None = None, *, pick: int | None = None) -> ActionRun:
        """Revise a request in words, or `pick` reading 1 or 2 of a conflict. It is previewed again."""
        return acting.modify(self._engine, run_id, revision, pick, self._caller)

    def undo(self, run_id: str | None = None) -> ActionRun:
        """Preview taking a run back, by default the latest change. Like any change, it waits for `approve`."""
        return acting.undo(self._engine, run_id, self._caller)

    def kill(self, run_id: str) -> ActionRun:
        """End an action, and stop any work on it, also in another process."""
        return killing.kill(self._engine, run_id, self._caller)

    def approve(self, run_id: str, digest: str) -> ActionRun:
        """Apply the change whose preview has this digest."""
        return approving.approve(self._engine, run_id, digest, self._caller)

    def reject(self, run_id: str) -> ActionRun:
        """End a proposal without applying it."""
        return approving.reject(self._engine, run_id, self._caller)

    def pending(self) -> list[ActionRun]:
        """The proposals that await approval, oldest first."""
        return approving.pending(self._engine)

    def verify(self) -> Verification:
        """Check the ledger's whole chain and all its content."""
        return self._engine.store.verify()

    def replay(self, run_id: str) -> Replay:
        """Run a recorded run again from its record alone, and report the first difference."""
        return auditing.replay(self._engine, run_id)

    def close(self) -> None:
        """Close the ledger's connections."""
        self._engine.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncIris:
    """The twin of `Iris`. Each call runs in a thread, and cancelling its task cancels the run."""

    def __init__(
        self, config: PathLike | None = None, *, home: PathLike | None = None, tools: Iterable[CustomTool] = ()
    ) -> None:
        self._iris = Iris(config, home=home, tools=tools)

    async def check(
        self,
        draft: str,
        sources: Sources,
        *,
        question: str = "",
        title: str = "",
        context: str = "",
        allow_unread: bool = False,
        domain: PathLike | None = None,
        effort: Effort | None = None,
        supersedes: Supersedes | None = None,
    ) -> Report:
        return await self._run(
            lambda iris: iris.check(
                draft,
                sources,
                question=question,
                title=title,
                context=context,
                allow_unread=allow_unread,
                domain=domain,
                effort=effort,
                supersedes=supersedes,
            )
        )

    async def ask(
        self,
        question: str,
        sources: Sources,
        *,
        allow_unread: bool = False,
        domain: PathLike | None = None,
        effort: Effort | None = None,
        supersedes: Supersedes | None = None,
    ) -> Report:
        return await self._run(
            lambda iris: iris.ask(
                question, sources, allow_unread=allow_unread, domain=domain, effort=effort, supersedes=supersedes
            )
        )

    async def extract(
        self,
        sources: Sources,
        *,
        domain: PathLike,
        allow_unread: bool = False,
        effort: Effort | None = None,
        supersedes: Supersedes | None = None,
    ) -> Extraction:
        return await self._run(
            lambda iris: iris.extract(
                sources, allow_unread=allow_unread, domain=domain, effort=effort, supersedes=supersedes
            )
        )

    async def propose(
        self, request: str | None = None, workspace: PathLike = ".", *, plan: Mapping[str, Any] | None = None
    ) -> ActionRun:
        return await self._run(lambda iris: iris.propose(request, workspace, plan=plan))

    async def run(self, command: str, workspace: PathLike = ".", *, on_host: bool = False) -> ActionRun:
        return await self._run(lambda iris: iris.run(command, workspace, on_host=on_host))

    async def modify(self, run_id: str, revision: str | None = None, *, pick: int | None = None) -> ActionRun:
        return await self._run(lambda iris: iris.modify(run_id, revision, pick=pick))

    async def undo(self, run_id: str | None = None) -> ActionRun:
        return await self._run(lambda iris: iris.undo(run_id))

    async def kill(self, run_id: str) -> ActionRun:
        return await self._run(lambda iris: iris.kill(run_id))

    async def approve(self, run_id: str, digest: str) -> ActionRun:
        """A commit that has begun is finished, even if the task is cancelled."""
        return await self._run(lambda iris: iris.approve(run_id, digest))

    async def reject(self, run_id: str) -> ActionRun:
        return await self._run(lambda iris: iris.reject(run_id))

    async def pending(self) -> list[ActionRun]:
        return await self._run(Iris.pending)

    async def verify(self) -> Verification:
        return await self._run(Iris.verify)

    async def replay(self, run_id: str) -> Replay:
        return await self._run(lambda iris: iris.replay(run_id))

    async def close(self) -> None:
        await self._run(Iris.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, call: Callable[[Iris], T]) -> T:
        iris = copy.copy(self._iris)
        iris._caller = Caller("python")
        work = asyncio.ensure_future(asyncio.to_thread(call, iris))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            iris._caller.cancel.set()
            with suppress(Exception):  # Wait until the ledger has the end of the run.
                await work
            raise


def _request(
    sources: Sources,
    allow_unread: bool,
    domain: PathLike | None,
    effort: Effort | None,
    supersedes: Supersedes | None,
    **texts: str,
) -> Deliberation:
    if not isinstance(domain, str | os.PathLike | None):
        raise UsageError("Bad argument: domain is the path of a TOML file, or the name of a shipped pack.")
    pack = None if domain is None else load_pack(os.fspath(domain))
    options = {"allow_unread": allow_unread, "domain": pack, "effort": effort, "supersedes": supersedes or {}}
    listed = [sources] if isinstance(sources, str | os.PathLike | Source | Mapping) else sources
    try:
        declared = [{"path": os.fspath(s)} if isinstance(s, str | os.PathLike) else s for s in listed]
        return Deliberation.model_validate({"sources": declared, **options, **texts})
    except ValidationError as error:
        raise UsageError(f"Bad argument: {first_problem(error)}.") from error
