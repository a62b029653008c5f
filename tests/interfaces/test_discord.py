"""`iris discord`: the real discord.py client against a stand-in for Discord, with scripted models."""

import asyncio
import copy
import json
import re
import signal
import socket
import subprocess
import sys
import threading

import discord
import pytest
import yarl
from hypothesis import given
from hypothesis import strategies as st
from standins.discord import (
    BOT,
    ELSEWHERE,
    GENERAL,
    GUILD,
    LOBBY,
    MEMBER,
    NEIGHBOUR,
    OLD_THREAD,
    OWNER,
    PARTNER,
    STRANGER,
    THREAD,
    TOKEN,
    Discord,
    direct,
)
from support import LEASE, carried_out, claims, cli, fill, holding, plan, sql, texts, write_home

from irisgate import Iris
from irisgate.config import load_config
from irisgate.engine.core import Engine
from irisgate.errors import UsageError
from irisgate.interfaces.discord import bot, posts, serving, work
from irisgate.interfaces.discord.buttons import Button
from irisgate.interfaces.discord.desk import Desk
from irisgate.models.scripted import Scripted

ALL = plan(("delete", {"path": "logs/*"}))
SOME = plan(("delete", {"path": "logs/*", "exclude": ["keep.log"]}))
CLEAR = "Delete everything in logs"
TWO_STEPS = "delete a.csv and then move b.csv to archive"
QUESTION = "How much is the monthly rent?"
REPLIES = [
    {"when": "but keep", "reply": SOME},
    {"when": CLEAR, "reply": ALL},
    {
        "when": "then move",
        "reply": plan(("delete", {"path": "a.csv"}), ("move", {"source": "b.csv", "destination": "archive/"})),
    },
    {"when": "show notes.txt", "reply": plan(("read_file", {"path": "notes.txt"}))},
    {"when": "show .env", "reply": plan(("read_file", {"path": ".env"}))},
    {"when": "delete ./notes.txt", "reply": plan(("delete", {"path": "notes.txt"}))},
    {"when": '"up"', "reply": plan(("replace_text", {"path": "long.txt", "old": "up", "new": "down"}))},
    {"when": "monthly rent", "reply": claims("The monthly rent is 950 euros.", answer="950 euros")},
]
ANSWERS = [{"claim": f"{QUESTION} ", "supported": 0.9}]


def configure(home, replies=REPLIES, more="", **settings):
    settings = {"guilds": [GUILD], "channels": [GENERAL], "trusted": [OWNER, PARTNER]} | settings
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    write_home(home, replies, ANSWERS, config=f"{more}\n[roles]\nresponse = false\n[discord]\n{table}")


def text(messages):
    return "\n".join(message.content for message in messages)


def logs(workspace):
    return sorted(path.name for path in workspace.glob("logs/*"))


class Room:
    """A bot and its users. Each method returns the messages that followed, once the bot is done."""

    def __init__(self, server, home, workspace):
        self.server, self.home, self.workspace = server, home, workspace
        self.told, self.client = [], None

    def start(self, workspace=True):
        self.stop()
        self.engine, sessions = Engine(home=self.home, tell=self.told.append), self.server.sessions
        root = str(self.workspace if workspace is True else workspace) if workspace else None
        self.client = bot.Bot(Desk(self.engine, root), lambda: load_config(None, self.home).discord, self.clock)
        self.running = asyncio.run_coroutine_threadsafe(serving.run(self.client, TOKEN, "TOKEN"), self.server.loop)
        self.server.until(lambda: self.server.sessions > sessions or (self.running.done() and self.running.result()))
        return self

    def stop(self):
        if self.client:
            self.server.run(self.client.close())
            self.running.exception(30)
            self.engine.close()
        self.client = None

    def clock(self):
        return self.server.now

    def after(self, *acts):
        async def idle():
            names = ("discord.py: on_", "CommandTree-invoker")
            while tasks := [task for task in asyncio.all_tasks() if task.get_name().startswith(names)]:
                await asyncio.wait(tasks)

        seen = len(self.server.messages)
        self.last = [act() for act in acts][-1]
        self.server.run(idle())
        return copy.deepcopy(self.server.messages[seen:])

    def mention(self, user, words, files=None, channel=GENERAL):
        return self.after(lambda: self.server.write(user, channel, f"<@{BOT}> {words}", files))

    def write(self, user, words, files=None):
        return self.after(lambda: self.server.write(user, direct(user), words, files))

    def slash(self, user, name, channel=GENERAL, **values):
        return self.after(lambda: self.server.command(user, channel, name, **values))

    def propose(self, request=CLEAR, user=OWNER):
        """The message with the buttons."""
        return self.slash(user, "do", request=request)[-1]

    def press(self, user, message, label):
        return self.after(lambda: self.server.press(user, message, label))

    def modify(self, user, message, words):
        assert self.press(user, message, "Modify") == []
        opened = self.last
        return self.after(lambda: self.server.submit(opened, words))


@pytest.fixture
def server(monkeypatch):
    """discord.py is pointed at the stand-in, and no name can be looked up, so nothing reaches Discord itself."""

    def no_lookup(host, *args, **kwargs):
        assert host == "127.0.0.1"
        return lookup(host, *args, **kwargs)

    lookup, standin = socket.getaddrinfo, Discord()
    monkeypatch.setattr(socket, "getaddrinfo", no_lookup)
    monkeypatch.setattr(discord.http.Route, "BASE", standin.api)
    monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(standin.gateway))
    monkeypatch.setenv("DISCORD_TOKEN", TOKEN)
    yield standin
    standin.close()
    assert standin.violations == []
    assert [ping for message in standin.messages for ping in message.pings] == []


@pytest.fixture
def room(server, home, workspace):
    configure(home)
    room = Room(server, home, workspace)
    yield room
    room.stop()


@pytest.fixture
def in_model(monkeypatch):
    """Call this with what should happen during each call of the generator."""

    def during(happening):
        def generate(self, prompts, deadline):
            happening(deadline)
            return original(self, prompts, deadline)

        monkeypatch.setattr(Scripted, "generate", generate)

    original = Scripted.generate
    return during


@pytest.fixture
def hold(server, in_model):
    """Call this to keep the generator at work until it is called off. It gives an event for the start of that."""

    def holding_up():
        def wait(deadline):
            entered.set()
            server.until(deadline.cancel.is_set)

        entered = threading.Event()
        in_model(wait)
        return entered

    return holding_up


def test_mentions_direct_messages_and_commands_reach_the_gates(room, home, workspace):
    fill(workspace, {"lease.md": LEASE})
    room.start()
    answer = room.mention(MEMBER, QUESTION)
    assert ("SUPPORTED" in answer[0].content, answer[0].replies_to) == (True, room.last)
    assert "950 euros" in answer[-1].content
    assert "│ call the plumber" in text(room.write(OWNER, "show notes.txt"))
    assert "lease.md" in text(room.slash(MEMBER, "ask", question=QUESTION))
    assert "SUPPORTED" in text(room.slash(MEMBER, "check", text="The tenant pays for electricity."))
    assert {actor for (actor,) in sql(home, "SELECT actor FROM entries WHERE kind = 'request.chat'")} == {
        f"{MEMBER}@discord",
        f"{OWNER}@discord",
    }


def test_each_user_and_channel_has_its_own_conversation(room, monkeypatch):
    monkeypatch.setattr(work, "MAX_CONVERSATIONS", 3)
    room.start().mention(OWNER, "show notes.txt")
    assert "Name the file" in text(room.mention(PARTNER, "delete it"))
    assert "Name the file" in text(room.write(OWNER, "delete it"))
    assert '"it" was taken for notes.txt' in text(room.mention(OWNER, "delete it"))
    assert "Approve" in room.mention(OWNER, "yes")[-1].buttons
    for user in (PARTNER, MEMBER, NEIGHBOUR):
        room.mention(user, "hello")
    assert [one.buttons for one in room.mention(OWNER, "yes")] == [{}]


def test_it_answers_only_where_it_is_allowed_and_addressed(room, server, home):
    room.start()
    assert room.mention(OWNER, "hello", channel=LOBBY) == room.mention(STRANGER, "hello", channel=ELSEWHERE) == []
    assert room.after(lambda: server.write(MEMBER, GENERAL, "hello")) == []
    assert room.after(lambda: server.write(MEMBER, GENERAL, f"<@{BOT}> hello", is_bot=True)) == []
    assert room.after(lambda: server.write(BOT, direct(OWNER), "hello")) == []
    (refusal,) = room.slash(OWNER, "do", LOBBY, request="show notes.txt")
    assert (refusal.only_for, "I do not answer here" in refusal.content) == (OWNER, True)
    for thread in (THREAD, OLD_THREAD):
        assert [one.channel for one in room.mention(MEMBER, "hello", channel=thread)] == [thread]
    configure(home, channels=[])
    assert "Hello" in text(room.mention(MEMBER, "hello", channel=LOBBY))
    configure(home, guilds=[])
    assert room.mention(OWNER, "hello") == []


def test_direct_messages_are_not_for_strangers(room, home):
    room.start()
    for setting, admitted in {"trusted": [OWNER], "members": [OWNER, MEMBER], "nobody": []}.items():
        configure(home, **({} if setting == "trusted" else {"direct_messages": setting}))
        for user in (OWNER, MEMBER, STRANGER):
            expected = "plumber" if user in admitted else "I do not take direct messages from you"
            assert expected in text(room.write(user, "show notes.txt"))
            assert expected in text(room.slash(user, "do", direct(user), request="show notes.txt"))


def test_attachments_are_the_only_sources_and_are_measured_first(room, server, home, workspace):
    configure(home, attachment_megabytes=1)
    fill(workspace, {"lease.md": LEASE})
    room.start()
    answer = text(room.mention(MEMBER, QUESTION, {"sent.txt": LEASE.encode()}))
    assert ("950 euros" in answer, "sent.txt" in answer, "lease.md" in answer) == (True, True, False)
    large = dict.fromkeys(("a.txt", "b.txt"), b"x" * 600_000)
    assert "limit of 1 MB" in text(room.mention(MEMBER, QUESTION, large))
    assert "Ask a question" in text(room.mention(MEMBER, "", {"alone.txt": b"x"}))
    assert server.downloads == ["sent.txt"]
    assert "broken.pdf" in text(room.slash(MEMBER, "ask", question=QUESTION, file={"broken.pdf": b"broken"}))


def test_without_a_workspace_there_are_only_attachments(room, server, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    preview = room.start().propose()
    room.start(workspace=None)
    assert set(server.commands) == {"ask", "check", "stop"}
    assert "only from attachments" in text(room.mention(OWNER, "show notes.txt"))
    lease = {"lease.txt": LEASE.encode()}
    assert "950 euros" in text(room.slash(MEMBER, "ask", question=QUESTION, file=lease))
    assert "SUPPORTED" in text(room.slash(MEMBER, "check", text="The tenant pays for electricity.", file=lease))
    assert "this bot's workspace" in text(room.press(OWNER, preview, "Approve"))


def test_ten_requests_a_minute(room, server):
    preview = room.start().propose()
    server.now += 20
    assert all("Hello" in text(room.mention(OWNER, "hello")) for _ in range(9))
    assert text(room.mention(OWNER, "hello")) == "You have made 10 requests in a minute. Try again in 40 s."
    assert room.write(OWNER, "hello") == []
    assert [(one.only_for, "40 s" in one.content) for one in room.slash(OWNER, "pending")] == [(OWNER, True)]
    assert "Hello" in text(room.mention(MEMBER, "hello"))
    assert "KILLED" in text(room.press(OWNER, preview, "Kill"))
    server.now += 40
    assert "Hello" in text(room.mention(OWNER, "hello"))
    assert "Try again in 20 s" in text(room.mention(OWNER, "hello"))


def test_only_a_trusted_user_changes_files(room, home, workspace):
    denied = room.start().slash(MEMBER, "do", request=CLEAR)
    assert ("DENIED" in text(denied), any(one.buttons for one in denied)) == (True, False)
    preview = room.propose()
    assert list(preview.buttons) == ["Approve", "Modify", "Reject", "Kill"]
    for label in preview.buttons:
        (refusal,) = room.press(MEMBER, preview, label)
        assert (refusal.only_for, "trusted in the configuration" in refusal.content) == (MEMBER, True)
    assert (len(logs(workspace)), room.server.latest(preview).buttons) == (3, preview.buttons)
    (result,) = room.press(PARTNER, preview, "Approve")
    assert (result.only_for, logs(workspace), room.server.latest(preview).buttons) == (None, [], {})
    assert f"<@{PARTNER}> chose to approve.\n```\nEXECUTED" in result.content
    assert sql(home, "SELECT actor FROM entries WHERE kind = 'request.approve'") == [(f"{PARTNER}@discord",)]


def test_a_press_is_checked_against_the_configuration_as_it_is_now(room, home, workspace):
    preview = room.start().propose()
    configure(home, channels=[LOBBY])
    assert "I do not answer here" in text(room.press(OWNER, preview, "Approve"))
    (home / "config.toml").write_text("[discord")
    assert "I do not answer here" in text(room.press(OWNER, preview, "Approve"))
    assert "not valid TOML" in room.told[-1]
    configure(home, trusted=[PARTNER])
    assert "trusted in the configuration" in text(room.press(OWNER, preview, "Approve"))
    assert "REJECTED" in text(room.press(OWNER, preview, "Reject"))
    assert len(logs(workspace)) == 3


def test_a_second_person_can_be_required(room, home, workspace):
    configure(home, more="[actions]\nsecond_person = true")
    preview = room.start().propose()
    assert "second person" in text(room.press(OWNER, preview, "Approve"))
    assert "EXECUTED" in text(room.press(PARTNER, preview, "Approve"))


def test_buttons_outlast_a_restart_and_the_token(room, server, workspace, tmp_path):
    preview = room.start().propose()
    room.start(fill(tmp_path / "another", {"logs/x.log": "x"}))
    for label in ("Approve", "Reject", "Kill"):
        assert "this bot's workspace" in text(room.press(OWNER, preview, label))
    room.start()
    server.now += 16 * 60
    assert "EXECUTED" in text(room.press(OWNER, preview, "Approve"))
    room.start()
    assert "no change here" in text(room.slash(PARTNER, "undo"))
    undo = room.slash(OWNER, "undo")[-1]
    assert (list(undo.buttons), logs(workspace)) == (["Approve", "Reject", "Kill"], [])
    room.press(OWNER, undo, "Approve")
    assert logs(workspace) == ["app.log", "keep.log", "old.log"]


def test_a_double_press_applies_once(room, home):
    preview = room.start().propose()
    said = text(
        room.after(*(lambda user=user: room.server.press(user, preview, "Approve") for user in (OWNER, PARTNER)))
    )
    assert (said.count("EXECUTED"), said.count("that press did nothing")) == (1, 1)
    assert "executed already" in text(room.press(OWNER, preview, "Approve"))
    assert sql(home, "SELECT count(*) FROM entries WHERE kind = 'request.approve'") == [(1,)]


def test_a_file_that_changed_since_the_preview_is_left_alone(room, workspace):
    preview = room.start().propose()
    fill(workspace, {"logs/app.log": "new\n"})
    assert "STALE" in text(room.press(OWNER, preview, "Approve"))
    assert len(logs(workspace)) == 3


def test_modify_voids_every_button_of_the_old_preview(room, server, workspace):
    first = room.start().propose()
    room.press(OWNER, first, "Modify")
    opened = room.last
    room.start()
    second = room.after(lambda: server.submit(opened, "but keep keep.log"))[-1]
    assert ("2 to delete" in second.content, room.server.latest(first).buttons) == (True, {})
    for label in ("Approve", "Reject", "Kill"):
        assert "was replaced" in text(room.press(OWNER, first, label))
    assert "was replaced" in text(room.modify(OWNER, first, CLEAR))
    third = room.modify(OWNER, second, f"{CLEAR}, but keep keep.log")[-1]
    assert Button.read(third.buttons["Approve"]).digest == Button.read(second.buttons["Approve"]).digest
    assert "was replaced" in text(room.press(OWNER, second, "Approve"))
    room.press(OWNER, third, "Approve")
    assert logs(workspace) == ["keep.log"]


def test_a_button_with_another_digest_does_nothing(room, workspace):
    preview = room.start().propose()
    for button in preview.components[0]["components"]:
        button["custom_id"] = button["custom_id"][:-64] + "0" * 64
    assert all("was replaced" in text(room.press(OWNER, preview, label)) for label in ("Approve", "Reject", "Kill"))
    assert "1 run" in text(room.slash(OWNER, "pending"))


def test_each_step_is_agreed_to_by_one_person(room, workspace):
    before, first = texts(workspace), room.start().propose(TWO_STEPS)
    (second,) = room.press(OWNER, first, "Agree to 1 of 2")
    assert (second.only_for, "2 of 2: move" in second.content, texts(workspace)) == (OWNER, True, before)
    assert "REJECTED" in text(room.press(OWNER, second, "Reject"))
    (second,) = room.press(OWNER, room.propose(TWO_STEPS), "Agree to 1 of 2")
    (result,) = room.start().press(OWNER, second, "Approve 2 of 2")
    assert (result.only_for, set(texts(workspace)) ^ set(before)) == (None, {"a.csv", "b.csv", "archive/b.csv"})


def test_a_reading_of_a_conflict_can_be_picked(room, home, workspace):
    configure(home, [{"when": "The person says:", "reply": SOME}, {"reply": ALL}])
    conflict = room.start().propose()
    assert "trusted" in text(room.press(MEMBER, conflict, "Preview reading 1"))
    preview = room.press(OWNER, conflict, "Preview reading 2")[-1]
    assert "was replaced" in text(room.press(OWNER, conflict, "Kill"))
    room.press(OWNER, preview, "Approve")
    assert logs(workspace) == ["keep.log"]


def test_pending_and_undo_keep_to_this_bots_runs(room, home, workspace):
    with Iris(home=home) as iris:
        local = carried_out(iris, iris.propose(plan=plan(("delete", {"path": "a.csv"})), workspace=workspace))
        iris.propose(plan=ALL, workspace=workspace)
    room.start()
    assert text(room.slash(OWNER, "pending")) == "Nothing awaits approval."
    assert "no change here" in text(room.slash(OWNER, "undo"))
    for run in (local.run_id, "nonsense @everyone"):
        assert "this bot's workspace" in text(room.slash(OWNER, "undo", run=run))
    room.write(OWNER, CLEAR)
    assert text(room.slash(MEMBER, "pending")) == "Nothing awaits approval."
    listed = room.slash(PARTNER, "pending")
    revised = room.modify(PARTNER, listed[-1], "but keep keep.log")
    assert {one.only_for for one in listed + revised} == {PARTNER}
    run_id = re.search("/undo run:(\\w+)", text(room.press(PARTNER, revised[-1], "Approve")))[1]
    assert "DENIED" in text(room.slash(MEMBER, "undo", run=run_id))
    assert "2 to create" in text(room.slash(OWNER, "undo", run=run_id))


def test_a_secret_is_shown_only_to_who_approves_reading_it(room, server, home, workspace):
    fill(workspace, {".env": f"KEY=hush\nDISCORD_TOKEN={TOKEN}\n"})
    preview = room.start().propose("show .env", MEMBER)
    assert "trusted" in text(room.press(NEIGHBOUR, preview, "Reject"))
    room.press(OWNER, preview, "Approve")
    assert "EXECUTED" in text(room.mention(MEMBER, "what did you just do?"))
    assert [one.only_for for one in server.messages if "hush" in one.content] == [OWNER]
    assert (TOKEN in text(server.messages), holding(home, TOKEN)) == (False, [])
    assert "REJECTED" in text(room.press(MEMBER, room.propose("show .env", MEMBER), "Reject"))


def test_a_secret_does_not_fall_back_to_the_channel(room, server, workspace, monkeypatch):
    def slowly(*args):
        server.now += 16 * 60
        return answer(*args)

    answer = Desk.answer
    fill(workspace, {".env": "KEY=hush\n"})
    preview = room.start().propose("show .env")
    monkeypatch.setattr(Desk, "answer", slowly)
    said = text(room.press(OWNER, preview, "Approve"))
    assert ("EXECUTED" in said, "for you alone" in said, "hush" in said) == (True, True, False)


def test_a_slow_result_is_acknowledged_first_and_goes_to_the_channel(room, server, workspace, in_model):
    in_model(lambda _: setattr(server, "now", server.now + 16 * 60))
    late, preview = room.start().slash(OWNER, "do", request=CLEAR)
    assert (room.last.acknowledged, late.by_webhook, preview.by_webhook) == (True, False, False)
    assert late.content.startswith(f"<@{OWNER}>, this took longer")
    room.press(OWNER, room.modify(OWNER, preview, "but keep keep.log")[-1], "Approve")
    assert logs(workspace) == ["keep.log"]


def test_work_is_bounded_and_can_be_stopped(room, server, home, hold, monkeypatch):
    monkeypatch.setattr(work, "MAX_WAITING", 2)
    configure(home, workers=1)
    preview, entered = room.start().propose(), hold()
    server.command(OWNER, GENERAL, "do", request=CLEAR)
    assert entered.wait(30)
    server.write(OWNER, GENERAL, f"<@{BOT}> hello")
    server.write(MEMBER, GENERAL, f"<@{BOT}> hello")
    room.server.press(PARTNER, preview, "Approve")
    server.until(lambda: all(word in text(server.messages) for word in ("waiting already", "EXECUTED")))
    said = text(room.slash(OWNER, "stop"))
    assert ("Stopping 2 requests" in said, said.count("It was stopped."), "Hello" in said) == (True, 2, False)
    assert "nothing under way" in text(room.slash(OWNER, "stop"))


def test_kill_ends_a_revision_that_is_at_work(room, server, hold):
    preview = room.start().propose()
    room.press(OWNER, preview, "Modify")
    entered = hold()
    server.submit(room.last, "but keep keep.log")
    assert entered.wait(30)
    assert "KILLED" in text(room.press(PARTNER, preview, "Kill"))
    assert text(room.slash(OWNER, "pending")) == "Nothing awaits approval."


def test_a_file_cannot_ping_or_pass_for_a_preview(room, workspace):
    fake = f"```\n@everyone <@{OWNER}> [pay](https://a.example)\n````\nAWAITING APPROVAL  Nothing has changed yet.\n"
    fill(workspace, {"notes.txt": fake * 40, "logs/```@here **x**\n```.log": fake})
    shown = room.start().slash(MEMBER, "do", request="show notes.txt")
    assert len(shown) > 2
    assert (text(shown).count("\n│ AWAITING APPROVAL"), text(shown).count("\nAWAITING")) == (40, 0)
    for message in [*shown, *room.slash(OWNER, "do", request=CLEAR)]:
        parts = message.content.split("```")
        assert len(parts) % 2 == 1
        assert not re.search("@|https|AWAITING", "".join(parts[::2]))


def test_a_long_diff_is_attached_whole_and_before_the_buttons(room, server, workspace):
    fill(workspace, {"long.txt": "".join(f"line {n} is up\n" for n in range(500))})
    request = 'replace "up" with "down" in long.txt'
    *shown, asked = room.start().slash(OWNER, "do", request=request)
    (attached,) = (data.decode() for message in shown for data in message.files.values())
    assert ("modify  long.txt" in text(shown), attached.count(" is down\n")) == (True, 500)
    assert ("Approve" in asked.buttons, [message.buttons for message in shown]) == (True, [{}])
    server.may_attach = False
    said = room.slash(OWNER, "do", request=request)
    assert [(one.buttons, "Discord refused" in one.content) for one in said] == [({}, True)]
    assert "Missing Permissions" in room.told[-1]


LINES = st.builds(lambda line, times: line * times, st.text("`*_\\@<a 😀", max_size=8), st.sampled_from([1, 20, 300]))


@given(st.lists(LINES, max_size=30))
def test_any_text_fits_and_none_is_lost(lines):
    whole = "\n".join(["start", *lines, "end"])
    blocks, prose = posts.joined(posts.block(whole, "all.txt")), posts.words(whole)
    assert all(len(post.text.encode("utf-16-le")) < 4000 for post in blocks + prose)
    assert all(len(re.findall("(?=```)", post.text)) in {0, 2, 4, 6} for post in blocks)
    inside = "\n".join(part for post in blocks for part in re.findall("```\n(.*?)\n```", post.text, re.S))
    assert (blocks[-1].file[1][:-1] if blocks[-1].file else inside.replace("\u200b", "")) == whole
    escaped = "".join(post.text for post in prose)
    assert not set(re.sub(r"\\.", "", escaped)) & set("`*_\\@<")
    assert "".join(re.sub(r"\\(.)", r"\1", escaped).split()) == "".join(whole.split())


def test_the_largest_text_and_id_are_within_discords_limits():
    files = [post.file[1] for post in posts.block("😀" * 4_000_001, "all.txt") if post.file]
    assert (sum(map(len, files)), max(len(file.encode()) for file in files) <= 10 * 2**20) == (4_000_001, True)
    button = Button("approve", 200, "0" * 26, 3, "f" * 64)
    assert (len(button.custom_id) <= 100, Button.read(button.custom_id)) == (True, button)


def test_a_fault_is_explained_to_the_operator_only(room, monkeypatch):
    monkeypatch.setattr(Desk, "pending", lambda *_: open(f"/nowhere/{TOKEN}"))  # noqa: SIM115
    assert text(room.start().slash(OWNER, "pending")) == "That ended in a fault. My operator has been told the cause."
    assert ("/nowhere/***" in room.told[-1], "Hello" in text(room.mention(OWNER, "hello"))) == (True, True)


def test_a_lost_connection_is_reported_and_resumed(room, server, monkeypatch):
    monkeypatch.setattr(bot, "OUTAGE_SECONDS", 0)
    room.start().mention(OWNER, "hello")
    server.hang_up(4000)
    server.until(lambda: "The connection to Discord is back." in room.told)
    assert "is lost" in room.told[-2]
    assert "Hello" in text(room.mention(OWNER, "hello"))
    server.hang_up(4004)
    with pytest.raises(UsageError, match="does not accept the token"):
        room.running.result(30)


@pytest.mark.parametrize(
    ("trouble", "code", "said"),
    [
        ("no token", 2, "DISCORD_TOKEN is not set"),
        ("wrong token", 2, "does not accept the token in DISCORD_TOKEN"),
        ("no one", 2, "would answer no one"),
        ("no extra", 2, "pip install '.[discord]'"),
        ("endpoint", 2, "Interactions Endpoint URL"),
        ("no gateway", 1, "cannot be reached at its gateway"),
        ("no network", 1, "Discord cannot be reached"),
    ],
)
def test_a_bad_start_says_why(server, home, monkeypatch, trouble, code, said):
    configure(home, **({"guilds": [], "trusted": []} if trouble == "no one" else {}))
    monkeypatch.setenv("DISCORD_TOKEN", {"no token": "", "wrong token": "wrong"}.get(trouble, TOKEN))
    server.gateway_is_up, server.endpoint_url = trouble != "no gateway", server.url if trouble == "endpoint" else None
    if trouble == "no extra":
        monkeypatch.setattr("irisgate.extras.find_spec", lambda _: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if trouble == "no network":
            monkeypatch.setattr(discord.http.Route, "BASE", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        done = cli("discord")
    assert (done.exit_code, said in done.stderr) == (code, True), done.stderr


POINTED = """
import socket, sys, discord, yarl
from irisgate.interfaces.entry import main
socket.getaddrinfo = None
discord.http.Route.BASE = sys.argv.pop(1)
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(sys.argv.pop(1))
main()
"""


def test_the_command_serves_until_it_is_told_to_end(server, home, workspace):
    configure(home, guilds=[GUILD, 7])
    command = [sys.executable, "-c", POINTED, server.api, server.gateway, "discord", "-C", str(workspace)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            server.until(lambda: server.sessions)
            server.command(OWNER, GENERAL, "do", request=CLEAR)
            server.press(OWNER, server.until(lambda: server.messages)[0], "Approve")
            server.until(lambda: "EXECUTED" in text(server.messages))
            said = [process.stderr.readline() for _ in range(3)]
            process.send_signal(signal.SIGTERM)
            said += process.communicate(timeout=30)[1].splitlines()
        finally:
            process.kill()
    assert (process.returncode, logs(workspace)) == (130, [])
    starts = ["The workspace on offer", "Connected to Discord as IRIS", "The bot is not in the guild 7", "Interrupted."]
    assert [line.startswith(f"iris: {start}") for line, start in zip(said, starts, strict=True)] == [True] * 4, said
