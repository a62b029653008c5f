"""Wording an outcome: the response model's reply if the record bears it out, and else the template."""

from typing import Literal

from irisgate.frozen import Frozen, omitted
from irisgate.models.protocols import Failure
from irisgate.voice.clauses import objection, quoted
from irisgate.voice.record import Record
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.registry import RESPONDER, ResponderInput, ResponderOutput
from irisgate.workers.worker import Task

_MESSAGE = 400


class Reply(Frozen):
    """`gave_way` says why the model's words were not used. They are in the ledger."""

    text: str
    by: Literal["model", "template"] = "template"
    gave_way: str | None = omitted()


def respond(record: Record, message: str, work: Coordinator) -> Reply:
    model, persona = work.config.responder, work.config.voice.persona
    if model is None or record.outcome is None:
        return Reply(text=record.template)

    def check(output: ResponderOutput) -> Failure | None:
        problem = objection(output.text, record, persona)
        return Failure(kind="invalid_output", message=problem) if problem else None

    said = " ".join(message.split())[:_MESSAGE]
    opening = next((f"{phrase[:1].upper()}{phrase[1:].rstrip('.,!')}. " for phrase in quoted(persona)), "")
    given = ResponderInput(persona=persona, opening=opening, outcome=record.outcome, record=record.text, message=said)
    task = Task("response", model, given, check, examples=not work.config.models[model].tuned)
    with work.stage("respond"):
        (output,) = work.spawn(RESPONDER, [task])
    if isinstance(output, Failure):
        return Reply(text=record.template, gave_way=str(output))
    return Reply(text=" ".join(output.text.split()), by="model")
