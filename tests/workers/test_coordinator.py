import threading

import pytest

from irisgate.config import Config, Profile
from irisgate.config.ledger import LedgerSettings
from irisgate.ledger.ledger import Ledger
from irisgate.ledger.tape import Recorder
from irisgate.masking import Mask
from irisgate.models.protocols import Completion, Failure, ModelInfo
from irisgate.workers import coordinator
from irisgate.workers.bus import BUFFER, Bus
from irisgate.workers.events import Event
from irisgate.workers.registry import PLANNER, Limits, PlannerInput
from irisgate.workers.worker import Task

GOOD = Completion(text='{"cannot_plan": "Which?"}')
TASK = Task("slot_1", "generator", PlannerInput(listing="", request="go"), check=lambda _: None)


class Replies:
    """A pool whose generator gives, raises or calls each reply in turn."""

    info = ModelInfo(provider="scripted", model="replies")

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def untuned_generator(self, _):
        return self

    def generate(self, prompts, deadline):
        self.prompts += prompts
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return [reply() if callable(reply) else reply]


@pytest.fixture
def spawn(home):
    def run(pool, config=None, stage="plan", bus=None):
        bus = bus or Bus()
        tape = Recorder(Ledger(home, LedgerSettings(), print), Mask(), "RUN", "ana@test")
        work = coordinator.Coordinator(config or Config(), tape, pool, bus, threading.Event())
        with bus.subscribe() as subscription, work.stage(stage):
            (result,) = work.spawn(PLANNER, [TASK])
            return result, [event for event in subscription.drain()[0] if event.worker == "slot_1"]

    return run


def test_a_bad_reply_is_retried_with_its_problem(spawn):
    pool = Replies(Completion(text="{"), GOOD)
    result, events = spawn(pool)
    assert result.cannot_plan == "Which?"
    assert "Invalid JSON" in pool.prompts[1].messages[-1].content
    assert [(e.kind, e.turn) for e in events if e.kind in {"spawned", "failure", "decision", "completed"}] == [
        ("spawned", 1),
        ("failure", 1),
        ("decision", 2),
        ("completed", 2),
    ]
    assert {(event.parent, event.root, len(event.context_hash)) for event in events} == {("plan", "RUN", 64)}


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (TimeoutError(), "timeout"),
        (MemoryError(), "provider_error"),
        (Completion(text="no"), "invalid_output"),
        (GOOD.model_copy(update={"cut_off": True}), "cut_off"),
    ],
)
def test_three_failures_of_one_kind_escalate_and_come_back_as_a_value(spawn, reply, kind):
    result, events = spawn(Replies(reply, reply, reply))
    assert (type(result), result.kind) == (Failure, kind)
    assert [(event.kind, event.detail) for event in events[-2:]] == [("escalated", kind), ("completed", kind)]


def test_a_profile_can_only_restrict(spawn):
    assert Limits(3, 400, 60).within(Profile(turns=9, tokens=100, seconds=999)) == Limits(3, 100, 60)
    pool = Replies(TimeoutError(), GOOD)
    result, _ = spawn(pool, Config(profile="tight", profiles={"tight": Profile(turns=1, tokens=7)}))
    assert (result.kind, [prompt.max_tokens for prompt in pool.prompts]) == ("timeout", [7])


def test_only_its_own_stage_may_spawn_a_role(spawn):
    with pytest.raises(RuntimeError, match="may not spawn"):
        spawn(Replies(GOOD), stage="verify")


def test_a_silent_call_sends_heartbeats(spawn, monkeypatch):
    monkeypatch.setattr(coordinator, "HEARTBEAT_SECONDS", 0.01)
    beat = threading.Event()

    class Listening(Bus):
        def publish(self, event):
            super().publish(event)
            if event.kind == "heartbeat":
                beat.set()

    _, events = spawn(Replies(lambda: beat.wait(30) and GOOD), bus=Listening())
    assert "heartbeat" in [event.kind for event in events]


def test_a_slow_consumer_loses_the_oldest_events_and_is_told_how_many():
    bus = Bus()
    with bus.subscribe() as subscription:
        for turn in range(BUFFER + 5):
            bus.publish(Event("heartbeat", "w", "p", "r", 0.0, turn))
        events, dropped = subscription.drain()
    assert (dropped, [event.turn for event in events]) == (5, list(range(5, BUFFER + 5)))
