"""Discord's gateway and REST API (version 10) on loopback, written from its documentation.

It runs in a thread of its own, and the public methods are what users do. What breaks a documented limit is refused and
kept in `violations`. Time passes only through `now`.
"""

import asyncio
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

TOKEN = "MTAwMDAwMDAwMDAwMDAwMDAx.stand_in.not-a-real-token-of-any-bot"
BOT, APPLICATION = 100000000000000001, 100000000000000002
GUILD, GENERAL, LOBBY, THREAD, OLD_THREAD = range(200000000000000001, 200000000000000006)
OTHER_GUILD, ELSEWHERE = 300000000000000001, 300000000000000002
OWNER, PARTNER, MEMBER, NEIGHBOUR, STRANGER = range(400000000000000001, 400000000000000006)
EPHEMERAL = 1 << 6

_GUILDS = {GUILD: (GENERAL, LOBBY, THREAD, OLD_THREAD), OTHER_GUILD: (ELSEWHERE,)}
_MEMBERS = {GUILD: (OWNER, PARTNER, MEMBER, NEIGHBOUR), OTHER_GUILD: (STRANGER,)}
_PRIVILEGED = 1 << 1 | 1 << 8 | 1 << 15
_GUILD_MESSAGES, _DIRECT_MESSAGES = 1 << 9, 1 << 12
_FILE_BYTES = 10 * 2**20
_DATE = "2026-01-01T00:00:00+00:00"
_PATIENCE = 30


def direct(user):
    """The channel of a user's direct messages."""
    return user + 10**17


class Refused(Exception):
    """Carries a status, Discord's error code and a message."""


@dataclass
class Message:
    """One of the bot's. `only_for` is the user who sees an ephemeral one."""

    id: int
    channel: int
    only_for: int | None = None
    content: str = ""
    components: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    pings: list = field(default_factory=list)
    replies_to: int | None = None
    by_webhook: bool = False

    @property
    def buttons(self):
        return {one["label"]: one["custom_id"] for row in self.components for one in row["components"]}


@dataclass
class Interaction:
    id: int
    type: int
    user: int
    channel: int
    created: float
    source: Message | None
    original: Message | None = None
    acknowledged: bool = False
    form: dict | None = None


class Discord:
    def __init__(self):
        self.now = 0.0
        self.messages, self.violations, self.downloads, self.commands = [], [], [], {}
        self.may_attach, self.gateway_is_up, self.endpoint_url = True, True, None
        self.sessions = 0
        self._interactions, self._files = {}, {}
        self._ids, self._sequence = itertools.count(900000000000000001), itertools.count(1)
        self._socket, self._intents, self._beat = None, 0, None
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self._start())

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(_PATIENCE)

    def close(self):
        self.run(self._stop())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.005)
        return found

    def write(self, user, channel, content, files=None, *, is_bot=False):
        """Without the privileged intent, a guild's message has content only if it mentions the bot."""
        guild, mentions = _guild_of(channel), [int(one) for one in re.findall(r"<@!?(\d+)>", content)]
        is_shown = guild is None or BOT in mentions
        data = _message(next(self._ids), channel, _user(user, is_bot), content * is_shown)
        data |= {"mentions": [_user(one) for one in mentions], "attachments": self._attached(files) * is_shown}
        data |= {"guild_id": str(guild), "member": _member()} if guild else {}
        if self._intents & (_GUILD_MESSAGES if guild else _DIRECT_MESSAGES):
            self.run(self._dispatch("MESSAGE_CREATE", data))
        return int(data["id"])

    def command(self, user, channel, name, **values):
        """The value of an attachment is {name: bytes}."""
        declared = {one["name"]: one for one in self.commands[name].get("options", [])}
        assert all(key in values for key, one in declared.items() if one.get("required"))
        data = {"id": self.commands[name]["id"], "name": name, "type": 1, "options": []}
        for key, value in values.items():
            if declared[key]["type"] == 11:
                (file,) = self._attached(value)
                data["resolved"], value = {"attachments": {file["id"]: file}}, file["id"]
            data["options"].append({"name": key, "type": declared[key]["type"], "value": value})
        return self._interact(2, user, channel, data)

    def press(self, user, message, label):
        """`message` may be an earlier copy, as on a screen that was not refreshed."""
        assert message.only_for in {None, user}
        data = {"custom_id": message.buttons[label], "component_type": 2}
        return self._interact(3, user, message.channel, data, self.latest(message))

    def latest(self, message):
        return next(one for one in self.messages if one.id == message.id)

    def submit(self, opened, text):
        """Fill in the form with which the bot answered the interaction `opened`."""
        (label,) = opened.form["components"]
        value = {"type": 4, "id": 2, "custom_id": label["component"]["custom_id"], "value": text}
        data = {"custom_id": opened.form["custom_id"], "components": [{"type": 18, "id": 1, "component": value}]}
        return self._interact(5, opened.user, opened.channel, data, opened.source)

    def hang_up(self, code):
        self.run(self._socket.close(code=code))

    def _attached(self, files):
        found = []
        for name, data in (files or {}).items():
            self._files[number := str(next(self._ids))] = name, data
            url = f"{self.url}/attachments/{number}"
            found.append({"id": number, "filename": name, "size": len(data), "url": url, "proxy_url": url})
        return found

    def _interact(self, kind, user, channel, data, source=None):
        one = Interaction(next(self._ids), kind, user, channel, self.now, source)
        self._interactions[token := f"token-{one.id}"] = one
        event = {"id": str(one.id), "application_id": str(APPLICATION), "type": kind, "token": token, "version": 1}
        event |= {"data": data, "channel_id": str(channel), "channel": _channel(channel)}
        event |= {"attachment_size_limit": _FILE_BYTES} | ({"message": _as_json(source)} if source else {})
        guild = _guild_of(channel)
        event |= {"guild_id": str(guild), "member": _member(user)} if guild else {"user": _user(user)}
        self.run(self._dispatch("INTERACTION_CREATE", event))
        return one

    async def _dispatch(self, name, data):
        """It asks for a heartbeat too, whose arrival shows that the client has taken the event."""
        self._beat = asyncio.Event()
        await self._socket.send_json({"op": 0, "t": name, "s": next(self._sequence), "d": data})
        await self._socket.send_json({"op": 1, "d": None})
        await self._beat.wait()

    async def _start(self):
        app = web.Application(client_max_size=3 * _FILE_BYTES)
        app.router.add_get("/gateway", self._gateway)
        app.router.add_get("/attachments/{id}", self._download)
        app.router.add_route("*", "/api/v10/{path:.*}", self._rest)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api, self.gateway = f"{self.url}/api/v10", f"{self.url.replace('http', 'ws')}/gateway"

    async def _stop(self):
        await self._runner.cleanup()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _gateway(self, request):
        if not self.gateway_is_up:
            return web.Response(status=503)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            op, data = (frame.json()[key] for key in ("op", "d"))
            if op == 1:
                await socket.send_json({"op": 11})
                if self._beat:
                    self._beat.set()
            elif op in {2, 6} and data["token"] != TOKEN:
                await socket.close(code=4004)
            elif op == 2 and data["intents"] & _PRIVILEGED:
                await socket.close(code=4014)
            elif op in {2, 6}:
                self._socket, self._intents = socket, data.get("intents", self._intents)
                for name, event in self._opening() if op == 2 else [("RESUMED", {})]:
                    await socket.send_json({"op": 0, "t": name, "s": next(self._sequence), "d": event})
                self.sessions += 1
        return socket

    def _opening(self):
        ready = {"v": 10, "user": _user(BOT), "session_id": "one", "resume_gateway_url": self.gateway}
        ready["application"] = {"id": str(APPLICATION), "flags": 0}
        yield "READY", ready | {"guilds": [{"id": str(guild), "unavailable": True} for guild in _GUILDS]}
        for guild, channels in _GUILDS.items():
            active = [_channel(one) for one in channels if one != OLD_THREAD]
            event = {"id": str(guild), "name": "guild", "unavailable": False, "members": [_member(BOT)]}
            event["channels"], event["threads"] = ([one for one in active if one["type"] == kind] for kind in (0, 11))
            yield "GUILD_CREATE", event

    async def _download(self, request):
        name, data = self._files[request.match_info["id"]]
        self.downloads.append(name)
        return web.Response(body=data)

    async def _rest(self, request):
        path = request.match_info["path"].split("/")
        try:
            body, files = await _read(request)
            if path[0] in {"interactions", "webhooks"}:
                reply = self._on_token(request.method, path, body, files)
            elif request.headers.get("Authorization") != f"Bot {TOKEN}":
                raise Refused(401, 0, "401: Unauthorized")
            else:
                reply = self._on_bot(request.method, path, body, files)
        except Refused as refusal:
            status, code, message = refusal.args
            return _json({"code": code, "message": message}, status)
        return web.Response(status=204) if reply is None else _json(reply)

    def _on_bot(self, method, path, body, files):
        match method, path:
            case "GET", ["users", "@me"]:
                return _user(BOT)
            case "GET", ["oauth2", "applications", "@me"]:
                about = {"id": str(APPLICATION), "name": "IRIS", "description": "", "icon": None, "verify_key": ""}
                about |= {"bot_public": False, "bot_require_code_grant": False, "owner": _user(OWNER)}
                return about | {"interactions_endpoint_url": self.endpoint_url}
            case "PUT", ["applications", _, "commands"]:
                for one in (*body, *(option for command in body for option in command.get("options", []))):
                    self._require(re.fullmatch(r"[-_a-z0-9]{1,32}", one["name"]), "a command's name")
                    self._require(1 <= len(one["description"]) <= 100, "a description holds 100 characters")
                ids = {"application_id": str(APPLICATION)}
                self.commands = {one["name"]: one | ids | {"id": str(next(self._ids))} for one in body}
                return list(self.commands.values())
            case "GET", ["channels", channel]:
                return _channel(int(channel))
            case "GET", ["guilds", guild, "members", user]:
                if int(user) not in _MEMBERS[int(guild)]:
                    raise Refused(404, 10007, "Unknown Member")
                return _member(int(user))
            case "POST", ["channels", _, "typing"]:
                return None
            case "POST", ["channels", channel, "messages"]:
                return _as_json(self._put(Message(next(self._ids), int(channel)), body, files))
        return self._require(False, f"no route {method} {'/'.join(path)}")

    def _on_token(self, method, path, body, files):
        one = self._interactions[path[2]]
        if path[0] == "interactions":
            return self._callback(one, body["type"], body.get("data") or {}, files)
        self._require(one.acknowledged, "a follow-up comes after the response", 404, 10015)
        if self.now - one.created > 15 * 60:
            raise Refused(401, 50027, "Invalid Webhook Token")
        if (method, path[3:]) == ("PATCH", ["messages", "@original"]):
            return _as_json(self._put(one.original, body, files))
        self._require((method, path[3:]) == ("POST", []), f"no route {method} {'/'.join(path)}")
        self._require(one.original in self.messages, "a follow-up to a loading message is deprecated")
        return _as_json(self._put(self._new(one, body), body, files))

    def _callback(self, one, kind, data, files):
        self._require(not one.acknowledged, "an interaction is acknowledged once", 400, 40060)
        self._require(self.now - one.created <= 3, "an interaction is acknowledged in 3 seconds", 404, 10062)
        self._require(kind in {2: {4, 5, 9}, 3: {4, 5, 6, 9}, 5: {4, 5, 6}}[one.type], "the type of a response")
        if kind == 9:
            self._require(len(data["custom_id"]) <= 100, "a custom_id holds 100 characters")
            titles = data["title"], *(label["label"] for label in data["components"])
            self._require(all(len(title) <= 45 for title in titles), "a form's titles hold 45 characters")
            one.form = data
        else:
            one.original = one.source if kind == 6 else self._new(one, data)
        if kind == 4:
            self._put(one.original, data, files)
        one.acknowledged = True
        return {"interaction": {"id": str(one.id), "type": one.type}}

    def _new(self, one, body):
        only_for = one.user if body.get("flags", 0) & EPHEMERAL else None
        return Message(next(self._ids), one.channel, only_for, by_webhook=True)

    def _put(self, message, body, files):
        content, rows = body.get("content", message.content) or "", body.get("components", message.components)
        buttons = [one for row in rows for one in row["components"]]
        self._require(content.strip() or files or rows, "a message is not empty", 400, 50006)
        self._require(len(content.encode("utf-16-le")) <= 4000, "a message holds 2,000 characters")
        self._require(len(rows) <= 5 and all(len(row["components"]) <= 5 for row in rows), "5 rows of 5 buttons")
        self._require(all(1 <= len(one["custom_id"]) <= 100 for one in buttons), "a custom_id holds 100 characters")
        self._require(len({one["custom_id"] for one in buttons}) == len(buttons), "each custom_id is unique")
        self._require(all(len(one["label"]) <= 80 for one in buttons), "a label holds 80 characters")
        self._require(len(files) <= 10 and sum(map(len, files.values())) <= _FILE_BYTES, "10 MiB of files", 413, 40005)
        if files and not self.may_attach:
            raise Refused(403, 50013, "Missing Permissions")
        message.content, message.components, message.files = content, rows, message.files | files
        if reference := body.get("message_reference"):
            message.replies_to = int(reference["message_id"])
        if "content" in body:
            message.pings += _pings(content, body.get("allowed_mentions"), bool(reference))
        if message not in self.messages:
            self.messages.append(message)
        return message

    def _require(self, holds, rule, status=400, code=50035):
        if not holds:
            self.violations.append(rule)
            raise Refused(status, code, rule)


def _pings(content, allowed, is_reply):
    """Without `allowed_mentions`, every mention counts, and so does the author of the message replied to."""
    allowed = {"parse": ["users", "roles", "everyone"], "replied_user": True} if allowed is None else allowed
    patterns = {"users": r"<@!?\d+>", "roles": r"<@&\d+>", "everyone": "@everyone|@here"}
    found = [one for kind in allowed.get("parse", []) for one in re.findall(patterns[kind], content)]
    named = [one for kind in ("users", "roles") for one in allowed.get(kind, []) if str(one) in content]
    return found + named + ["the author"] * bool(is_reply and allowed.get("replied_user"))


async def _read(request):
    if request.content_type != "multipart/form-data":
        return await request.json() if request.can_read_body else None, {}
    form = await request.post()
    files = {one.filename: one.file.read() for key, one in form.items() if key.startswith("files[")}
    return json.loads(form["payload_json"]), files


def _json(data, status=200):
    """With no charset, as Discord sends it."""
    return web.Response(body=json.dumps(data).encode(), status=status, content_type="application/json")


def _guild_of(channel):
    return next((guild for guild, channels in _GUILDS.items() if channel in channels), None)


def _user(user, is_bot=False):
    name = "IRIS" if user == BOT else f"user{user % 10}"
    return {"id": str(user), "username": name, "discriminator": "0", "avatar": None, "bot": is_bot or user == BOT}


def _member(user=None):
    member = {"roles": [], "joined_at": _DATE, "deaf": False, "mute": False, "flags": 0}
    return member | ({"user": _user(user)} if user else {})


def _channel(channel):
    if (guild := _guild_of(channel)) is None:
        return {"id": str(channel), "type": 1, "recipients": [_user(channel - direct(0))]}
    common = {"id": str(channel), "guild_id": str(guild), "name": "channel"}
    if channel not in {THREAD, OLD_THREAD}:
        return common | {"type": 0, "position": 0}
    about = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": _DATE, "locked": False}
    common |= {"type": 11, "parent_id": str(GENERAL), "owner_id": str(OWNER), "thread_metadata": about}
    return common | {"message_count": 1, "member_count": 1}


def _message(number, channel, author, content):
    message = {"id": str(number), "channel_id": str(channel), "author": author, "content": content, "type": 0}
    return message | {"timestamp": _DATE, "mentions": [], "mention_roles": [], "attachments": [], "embeds": []}


def _as_json(message):
    extra = {"components": message.components, "flags": EPHEMERAL * bool(message.only_for)}
    return _message(message.id, message.channel, _user(BOT), message.content) | extra
