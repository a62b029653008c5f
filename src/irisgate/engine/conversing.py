"""A conversation: each message is routed to a gate, and its outcome is put in words. It can approve nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import Field

from irisgate.actions import guard
from irisgate.actions.request.referents import Focus, focus_of, may_point
from irisgate.actions.result import ActionRun, Referent
from irisgate.deliberation.report import Report
from irisgate.documents.document import Source
from irisgate.engine import acting, confining, deliberating, focusing, material, proposals, remembering
from irisgate.engine.core import Caller, Engine, Verb
from irisgate.engine.material import Upload
from irisgate.engine.proposing import Heard
from irisgate.engine.routing import CHAT, Message, Route, Routed, Suggestion
from irisgate.errors import ModelUnavailable, UsageError
from irisgate.frozen import Frozen, omitted, printable
from irisgate.ledger.finding import Filter, newest
from irisgate.memory.notes import Note
from irisgate.voice import record as records
from irisgate.voice.record import Record
from irisgate.voice.respond import Reply, respond

_HISTORY = 200
_NOTES_SHOWN = 2
_REFUSED = "I won't do that. Only a person can approve a change, and everything is recorded."
_UNUSABLE = "I can't take that message: it is too long, or holds hidden characters. Type it again."
_TALK = {"thanks": "You're welcome.", "greeting": f"Hello. {records.ABILITIES}"}


class Turn(Frozen):
    """A message and what came of it: an `action`, a `report`, `notes`, or only the `reply`, which is worded last."""

    schema_version: int = Field(default=1, alias="schema")
    run_id: str
    message: str
    route: Route
    suggested: Suggestion | None = None
    referents: tuple[Referent, ...] = omitted(())
    action: ActionRun | None = omitted()
    report: Report | None = omitted()
    notes: tuple[Note, ...] = omitted(())
    reply: Reply | None = None
    record: Record | None = Field(default=None, exclude=True)
    kept: str | None = Field(default=None, exclude=True)


class _Wording(Frozen):
    """`parent` is the run that the turn led to, and `status` how that stood."""

    record: Record
    message: str
    parent: str | None = omitted()
    status: str | None = omitted()


@dataclass
class Conversation:
    """Without `sources`, questions go to the files that they name, or else to the documents of the workspace."""

    engine: Engine
    caller: Caller
    workspace: str
    sources: tuple[Source, ...] = ()
    with_notes: bool = False
    allow_unread: bool = False
    _last: Turn | None = None
    _actions: list[str] = field(default_factory=list)
    _changes: list[str] = field(default_factory=list)
    _about: str | Focus = field(default_factory=Focus)
    _unresolved: str | None = None

    def send(self, words: str, route: Route | None = None, uploads: Sequence[Upload] = ()) -> Turn:
        """Hear a message, and take it to its gate. `uploads` are then its only sources. `conclude` must follow."""
        routed = self.hear(words, route)
        assert self._last is not None
        return self._last.model_copy(update=self._outcome(routed, uploads))

    def hear(self, words: str, route: Route | None = None) -> Routed:
        """With a `route` and no words, the last message is sent that way."""
        corrects = parent = self._last if route and not words.strip() else None
        if not (words := (corrects.message if corrects else words).strip()):
            raise UsageError("The message is empty. Ask a question, or say what should be done.")
        focus, unresolved, self._unresolved = self._focus(), self._unresolved, None
        if unresolved and (chosen := focusing.chosen(words, focus, self.workspace)):
            words, route, parent = unresolved, "tool", self._last
            focus = Focus(one=(chosen,), many=(chosen,), place=focus.place)
        message = Message(
            words=printable(words[: 10 * guard.MAX_CHARACTERS]),
            valid_encoding=printable(words) == words,
            workspace=self.workspace,
            focus=focus if may_point(words) else Focus(),
            route=route,
            parent=parent.run_id if parent else None,
            corrects=corrects is not None and corrects.route != route,
        )
        routed = self.engine.record(CHAT, message, self.caller)
        heard = {name: getattr(routed, name) for name in ("run_id", "route", "suggested", "referents")}
        self._last = Turn(message=message.words, **heard)
        self._unresolved = message.words if routed.question else None
        if routed.named and not routed.referents:
            self._about = focusing.on(routed.named)
        return routed

    def go_on_from(self, run_id: str) -> None:
        """Take an action as the last turn."""
        self._about = run_id

    def plain_reply(self, routed: Routed) -> str | None:
        """The template for a message that goes to no gate."""
        if routed.route == "reject":
            return _UNUSABLE if set(routed.refused) & {"too_long", "bad_encoding", "hidden_text"} else _REFUSED
        return _TALK.get(routed.intent or "", records.ABILITIES) if routed.route == "inline" else routed.question

    def close(self, routed: Routed, reply: str, led_to: str | None = None) -> None:
        """End a turn that was only heard, with no response model."""
        wording = _Wording(record=Record(template=reply), message="", parent=led_to)
        self.engine.record(RESPOND, wording, self.caller, self.engine.state(routed.run_id))

    def conclude(self, turn: Turn, action: ActionRun | None = None) -> Turn:
        """Word the outcome. `action` is the turn's run as it stands now, if a person has answered it since."""
        action = action or turn.action
        record = records.of_action(action) if action else records.of_report(turn.report) if turn.report else turn.record
        assert record is not None
        result = action or turn.report
        parent = result.run_id if result else turn.kept
        wording = _Wording(record=record, message=turn.message, parent=parent, status=action and action.status)
        try:
            reply = self.engine.record(RESPOND, wording, self.caller, self.engine.state(turn.run_id))
        except ModelUnavailable as error:
            reply = Reply(text=record.template, gave_way=str(error))
        return turn.model_copy(update={"action": action, "reply": reply})

    def _outcome(self, routed: Routed, uploads: Sequence[Upload]) -> dict[str, object]:
        if reply := self.plain_reply(routed):
            return self._talk(routed, reply) if routed.route == "inline" else _saying(reply)
        if routed.route == "orchestrator":
            report = self._deliberate(routed, uploads)
            return {"report": report, "notes": () if report.released else self._notes_passed_over(routed)}
        if routed.intent in {"remember", "recall", "forget"}:
            return self._notes(routed)
        if routed.intent not in {"undo", "put_back"}:
            self._changes.append((run := self._propose(routed)).run_id)
        elif target := self._undoable(of_the_focus=routed.intent == "put_back"):
            run = acting.undo(self.engine, target, self.caller)
        else:
            return _saying(
                "This conversation has made no such change that can be undone. `iris undo` goes further back."
            )
        self._actions.append(run.run_id)
        if focus_of(run):
            self._about = run.run_id
        elif not routed.referents and run.preview is None:
            self._about = focusing.on(routed.named)
        return {"action": run}

    def _talk(self, routed: Routed, template: str) -> dict[str, object]:
        """A yes in words approves nothing. It brings the preview back, and the prompt with it."""
        runs = filter(None, (proposals.outcome(self.engine, run_id) for run_id in reversed(self._actions)))
        if routed.intent == "assent":
            waiting = next((run for run in runs if run.status == "awaiting_approval"), None)
            return {"action": waiting} if waiting else _saying("Nothing in this conversation awaits approval.")
        if routed.intent == "recap":
            if (latest := next(runs, None)) is None:
                return _saying("I have changed nothing in this conversation.")
            if latest.undoable and proposals.kept(self.engine, latest.run_id).since is None:
                return _saying(
                    f"The last change was undone since, or has no undo any more: `iris log {latest.run_id}`."
                )
            return {"action": latest}
        return {"record": records.of_talk(template)}

    def _propose(self, routed: Routed) -> ActionRun:
        heard = Heard(parent=routed.run_id, confidence=routed.confidence, referents=routed.referents)
        propose = partial(acting.propose, self.engine, workspace=Path(self.workspace), caller=self.caller, heard=heard)
        return propose(None, routed.plan, title=routed.words) if routed.plan else propose(routed.request, None)

    def _undoable(self, *, of_the_focus: bool) -> str | None:
        """The last change that still stands, or the last to the files that are being spoken of."""
        meant = set(self._focus().many) if of_the_focus else set()
        for run_id in reversed(self._changes):
            run = proposals.outcome(self.engine, run_id) if proposals.kept(self.engine, run_id).since else None
            if run and (not meant or meant & set((focus_of(run) or Focus()).many)):
                return run_id
        return None

    def _notes(self, routed: Routed) -> dict[str, object]:
        engine, caller = self.engine, replace(self.caller, within=routed.run_id)
        if routed.intent == "remember":
            note = remembering.remember(engine, routed.words, self.workspace, caller)
            return {"notes": (note,), "kept": note.note_id, **_saying("I will keep that note.")}
        found = tuple(remembering.notes(engine, caller.user, self.workspace, routed.words))
        if not found:
            return _saying(f"I have no note{' on that' if routed.words else 's here'}.")
        which = found[0].note_id if len(found) == 1 else "NOTE"
        forgetting = f"I forget nothing by myself. To drop a note, run `iris memory forget {which}`."
        return {"notes": found, **_saying(forgetting if routed.intent == "forget" else "That is what I have noted.")}

    def _notes_passed_over(self, routed: Routed) -> tuple[Note, ...]:
        """Those that fit a question, if they were no evidence for it. Over other channels, others may read along."""
        if self.with_notes or self.caller.channel != "cli":
            return ()
        return tuple(remembering.notes(self.engine, self.caller.user, self.workspace, routed.words)[:_NOTES_SHOWN])

    def _deliberate(self, routed: Routed, uploads: Sequence[Upload]) -> Report:
        engine, root = self.engine, Path(self.workspace)
        pointed = [path for referent in routed.referents for path in referent.paths]
        named = pointed or [path for path in routed.named if not self.sources]
        named = [] if uploads else named
        if named or not (uploads or self.sources):
            material.require_reading(engine, root, self.caller.channel)
        declared = confining.sources(engine, root, named) if named else () if uploads else self.sources
        notes = remembering.as_sources(engine, self.caller.user, self.workspace) if self.with_notes else ()
        sources, read = material.chosen(engine, root, declared, uploads, notes)
        command: deliberating.Command = "check" if routed.intent == "check" else "ask"
        texts = {"draft" if command == "check" else "question": routed.words}
        request = deliberating.Deliberation.model_validate(
            {"sources": sources, "allow_unread": self.allow_unread, "parent": routed.run_id, **texts}
        )
        report = deliberating.deliberate(engine, command, request, self.caller, read=read)
        self._about = focusing.on(named or list(focusing.cited(report, sources, root)))
        return report

    def _focus(self) -> Focus:
        return focusing.current(self.engine, self.workspace, self._about)


def history(engine: Engine, user: str) -> list[str]:
    """A user's latest messages, oldest first. They come from the ledger, so what is erased there is gone here too."""
    turns = islice(newest(engine.store, Filter(command="chat", actor=user, with_erased=False)), _HISTORY)
    return [engine.runs.read(run_id, "request.chat")[0].content["words"] for run_id in turns][::-1]


def _saying(text: str) -> dict[str, object]:
    return {"record": Record(template=text)}


RESPOND = Verb("respond", _Wording, lambda _, said, work: respond(said.record, said.message, work), lambda _: "replied")
