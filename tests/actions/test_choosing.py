"""Requests in words that call a tool which a user added."""

import json
from datetime import date
from pathlib import Path

import pytest
from llguidance import LLMatcher
from pydantic import BaseModel
from support import carried_out, entries, plan, write_home

from irisgate import Iris, tool

CHOOSER, SECOND, FILES = "Tools:", "The functions:", "Files:"
NONE = {"cannot_plan": "No tool fits."}
WORDS = "Charge Ana a fee of 15% for two rooms"
CALL = plan(("charge_fee", {"guest": "Ana", "rate": 0.15, "rooms": 2}))


@pytest.fixture
def charged():
    return []


@pytest.fixture
def hotel(home, charged):
    @tool("write")
    def charge_fee(guest: str, rate: float, rooms: int = 1) -> None:
        """Charge a guest, and add it to the notes."""
        charged.append((guest, rate, rooms))

    return lambda *replies: Iris(home=write_home(home, replies), tools=[charge_fee])


def test_a_tool_that_changes_something_needs_both_slots_and_an_approval(hotel, charged, home, workspace):
    with hotel({"reply": CALL}) as iris:
        run = iris.propose(WORDS, workspace)
        assert (run.status, charged, len(entries(home, run.run_id, "call."))) == ("awaiting_approval", [], 2)
        carried_out(iris, run)
    assert charged == [("Ana", 0.15, 2)]
    with Iris(home=home) as without:
        assert without.replay(run.run_id).identical


@pytest.mark.parametrize(
    "args",
    [{"guest": "Bob", "rate": 0.15}, {"guest": "Ana", "rate": 0.2}, {"guest": "Ana", "rate": "Ana"}, {"guest": "Ana"}],
)
def test_a_value_that_the_request_does_not_give_gets_a_question(hotel, workspace, args):
    with hotel({"reply": plan(("charge_fee", args))}) as iris:
        assert iris.propose(WORDS, workspace).status == "cannot_plan"


def test_a_call_can_be_picked_from_a_conflict(hotel, charged, workspace):
    other = plan(("charge_fee", {"guest": "Ana", "rate": 15}))
    with hotel({"when": SECOND, "reply": other}, {"reply": CALL}) as iris:
        run = iris.propose(WORDS, workspace)
        assert run.status == "conflict"
        carried_out(iris, iris.modify(run.run_id, pick=2))
    assert charged == [("Ana", 15, 1)]


def test_the_chooser_can_call_nothing_but_what_it_was_offered(hotel, workspace):
    with hotel({"reply": plan(("run", {"command": "true"}))}) as iris:
        assert iris.propose(WORDS, workspace).status == "failed"


@pytest.mark.parametrize(("words", "calls"), [("Which files mention a guest?", 2), ("Show me the notes", 1)])
def test_a_request_about_files_still_reaches_their_planner(hotel, home, workspace, words, calls):
    step = ("search", {"text": "guest"}) if calls == 2 else ("read_file", {"path": "notes.txt"})
    with hotel({"when": CHOOSER, "reply": NONE}, {"when": FILES, "reply": plan(step)}) as iris:
        run = iris.propose(words, workspace)
    assert (run.status, len(entries(home, run.run_id, "call."))) == ("executed", calls)


class Stay(BaseModel):
    start: date
    invoice: Path


def test_the_decoder_accepts_the_schema_of_nested_arguments_and_paths(home, workspace):
    @tool("read")
    def price_stays(stays: list[Stay]) -> None: ...

    with Iris(home=write_home(home, [{"reply": NONE}]), tools=[price_stays]) as iris:
        run = iris.propose("Price the stays", workspace)
    ((_, call),) = entries(home, run.run_id, "call.plan.chooser")
    schema = call["workers"]["slot_1"]["json_schema"]
    assert '"format": "date"' in json.dumps(schema)
    assert LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(schema)) == ""
