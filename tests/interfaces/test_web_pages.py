"""The pages over plain HTTP, as a browser with no script sees them."""

import threading
from urllib.parse import parse_qs, urlsplit

import lxml.html
import pytest
from interfaces.web_support import Running, token
from servers import until
from support import LEASE, carried_out, cli, fill, plan, sql, texts

from irisgate.engine import attesting
from irisgate.engine.remote import access
from irisgate.errors import LedgerUnavailable
from irisgate.interfaces.web import pages
from irisgate.ledger.store import Store
from irisgate.models.scripted import Scripted

EVERY = plan(("delete", {"path": "logs/*"}))
SOME = plan(("delete", {"path": "logs/*", "exclude": ["keep.log"]}))
WORDS = "Delete everything in logs"
REPLIES = [
    {"when": "show notes.txt", "reply": plan(("read_file", {"path": "notes.txt"}))},
    {"when": "move ./notes.txt to", "reply": plan(("move", {"source": "notes.txt", "destination": "archive/"}))},
    {"when": "but keep", "reply": SOME},
    {"reply": EVERY},
]
MARKUP = "<img src=x onerror=alert(1)>'\"><b id=in>{{7+7}}"
ROUTES = [(method, route.path) for router in pages.ROUTERS for route in router.routes for method in route.methods]


class Visitor:
    def __init__(self, server, *workspaces, **terms):
        self.http = server.using(None)
        self.http.headers["Origin"] = server.url
        self.http.follow_redirects = True
        self.secret = token(server.home, *workspaces, **terms)
        self.http.post("/sign-in", data={"token": self.secret})

    def open(self, path):
        """Once its run is no longer under way."""
        return until(lambda: [one for one in [Seen(self.http.get(path))] if not one.html.xpath("//*[@id='stages']")])[0]

    def post(self, path, files=None, **fields):
        seen = Seen(self.http.post(path, data=fields, files=files))
        return self.open(seen.path) if seen.html.xpath("//*[@id='stages']") else seen

    def press(self, seen, button, **fields):
        (form,) = seen.html.xpath("//form[.//button=$label]", label=button)
        return self.post(form.action, **dict(form.form_values()) | fields)


class Seen:
    def __init__(self, response):
        self.status, self.path, self.source = response.status_code, response.url.path, response.text
        self.html = lxml.html.fromstring(response.text)
        self.text = " ".join(self.html.xpath("//main")[0].text_content().split())
        self.buttons = self.html.xpath("//main//button/text()")


@pytest.fixture
def iris(make_iris):
    return make_iris(REPLIES)


@pytest.fixture
def server(iris, home):
    with Running(home) as running:
        yield running


@pytest.fixture
def ana(server, workspace):
    return Visitor(server, workspace)


def test_without_a_token_every_page_leads_to_sign_in_and_does_nothing(server, iris, workspace):
    run, stranger = iris.propose(WORDS, workspace), server.using(None)
    guarded = [(method, path) for method, path in ROUTES if path not in {*pages.SIGN_IN, "/static/{name}"}]
    assert len(guarded) == len(ROUTES) - 5 > 15
    unreadable = {"content": b"no form", "headers": {"Content-Type": "multipart/form-data"}}
    for method, path in guarded:
        answer = stranger.request(method, path.format(id=run.run_id, number=1), **unreadable)
        place = urlsplit(answer.headers["location"])
        assert (answer.status_code, place.path, answer.text) == (303, "/sign-in", "")
        assert "{id}" not in path or parse_qs(place.query) == {"next": [f"/runs/{run.run_id}"]}
    assert iris.pending() == [run]
    assert not {path for _, path in ROUTES} & set(stranger.get("/openapi.json").json()["paths"])


def test_sign_in_leads_back_only_to_a_page_of_this_server(server):
    stranger, secret = server.using(None), token(server.home)
    stranger.headers["Origin"] = server.url
    for back in ("//other.invalid", "/\\other.invalid", "https://other.invalid/", "/\t/other.invalid", "/inbox\n", ""):
        assert stranger.post("/sign-in", data={"token": secret, "next": back}).headers["location"] == "/"
    back = "/history?status=executed"
    assert stranger.post("/sign-in", data={"token": f" {secret}\n", "next": back}).headers["location"] == back
    refused = stranger.post("/sign-in", data={"token": "iris_wrong"})
    assert (refused.status_code, "set-cookie" in refused.headers, "iris_wrong" in refused.text) == (403, False, False)


def test_a_code_pairs_once_and_signing_out_revokes_only_a_paired_token(server, ana, home):
    ana.post("/sign-out")
    assert (ana.open("/inbox").path, len(access.listed(home))) == ("/sign-in", 1)
    first, second = (access.offer_pairing(home, access.terms(user, [], [])) for user in ("bo", "cy"))
    assert ana.post("/pair", code=first).path == "/"
    assert "used already" in ana.post("/pair", code=first).text
    assert ana.post("/sign-in", token=f"{server.url}/pair#{second}").path == "/"
    assert [one.user for one in access.listed(home)] == ["ana", "cy"]
    ana.post("/sign-out")
    assert [one.user for one in access.listed(home)] == ["ana"]


@pytest.mark.parametrize(
    ("can", "buttons", "refused"),
    [
        ("read", [], {"approve", "modify", "reject", "kill", "undo"}),
        ("propose", ["Modify", "Undo"], {"approve", "reject", "kill"}),
        ("approve", ["Approve", "Reject", "Kill", "Reject"], {"modify", "undo"}),
    ],
)
def test_a_token_is_offered_only_what_it_can_do(server, iris, workspace, can, buttons, refused):
    done = carried_out(iris, iris.propose(plan=plan(("make_dir", {"path": "new"})), workspace=workspace))
    run, visitor = iris.propose(WORDS, workspace), Visitor(server, workspace, can=[can])
    places = (f"/runs/{run.run_id}", "/inbox", "/history")
    assert [button for place in places for button in visitor.open(place).buttons] == buttons
    for verb in refused:
        place = f"/runs/{(done if verb == 'undo' else run).run_id}/{verb}"
        assert visitor.post(place, digest=run.preview.digest, revision="but keep keep.log").status == 403
    assert bool(visitor.open("/").html.xpath("//input[@value='do']")) == (can == "propose")
    assert can == "propose" or visitor.post("/", words=WORDS, mode="do").status == 403
    assert visitor.post("/account/push", endpoint="x").status == 403
    assert iris.pending() == [run]


def test_a_run_outside_the_token_s_workspaces_is_not_there(server, iris, workspace, tmp_path):
    run, outsider = iris.propose(WORDS, workspace), Visitor(server, fill(tmp_path / "other", {}))
    for method, path in (route for route in ROUTES if "{id}" in route[1]):
        fields = {"digest": run.preview.digest, "revision": "but keep keep.log"}
        answer = outsider.http.request(method, path.format(id=run.run_id, number=1), data=fields)
        assert (answer.status_code, "logs" in answer.text) == (404, False)
    assert not any(run.run_id in outsider.http.get(place).text for place in ("/", "/inbox/waiting", "/history"))
    assert iris.pending() == [run]


def test_the_policy_s_refusal_stands_in_place_of_approve(ana, workspace):
    fill(workspace, {"iris.toml": "[actions]\nseparate_approver = true\n"})
    seen = ana.post("/", words=WORDS, mode="do")
    assert ("Approve" in seen.buttons, "over the channel that proposed it" in seen.text) == (False, True)


def test_markup_and_control_characters_stay_text_on_every_page(server, iris, workspace):
    name, line = f"{MARKUP}\u202e.txt", f"</pre></textarea><script>alert(1)</script>{MARKUP}\x1b[2J\u202e"
    folder = fill(workspace / MARKUP, {name: f"{MARKUP} is due.\n"})
    ana = Visitor(server, folder, workspace)
    premises = {"premises": [{"statement": f"{MARKUP} is due.", "sources": [name]}]}
    edit = plan(("append_file", {"path": name, "content": f"{line}\u200f\n"}), ("make_dir", {"path": MARKUP}))
    run, read = (
        iris.propose(plan=one, workspace=folder) for one in (edit | premises, plan(("read_file", {"path": name})))
    )
    assert run.status == "awaiting_approval", run.message
    upload = [("files", (name, f"{MARKUP} is due. {line}".encode()))]
    checked = ana.post("/", upload, words=f"{MARKUP} is due.", mode="check")
    preview, refused = ana.open(f"/runs/{run.run_id}"), ana.post("/", words=line, mode="check", workspace=MARKUP + "?")
    places = ("/", "/inbox", "/history", "/account", f"/runs/{read.run_id}", f"/?again={checked.path[6:]}")
    for seen in (checked, preview, *map(ana.open, places), refused):
        assert MARKUP in seen.text
        assert not seen.html.xpath("//b | //main//img | //body//script | //*[@onerror]")
        assert seen is refused or not {"\x1b", "\u202e", "\u200f"} & set(seen.source)
    spelled = f"+</pre></textarea><script>alert(1)</script>{MARKUP}\\x1b[2J\\u202e\\u200f"
    assert spelled in preview.html.xpath("//pre[@class='diff']/span/text()")
    assert all(seen.html.xpath("//mark/text()")[0].startswith(f"{MARKUP} is due.") for seen in (preview, checked))
    whole = ana.http.get(f"/runs/{run.run_id}/changes/2")
    assert (whole.headers["content-type"], spelled in whole.text) == ("text/plain; charset=utf-8", True)


def test_a_form_that_is_refused_keeps_what_was_typed(ana, iris, workspace):
    refused = ana.post("/", [("files", ("lease.pdf", b"%PDF-1.4 torn"))], words="\nThe rent\r\nis low.", mode="check")
    kept = (refused if refused.status == 422 else ana.open(f"/?again={refused.path[6:]}")).html.forms[0].fields
    assert "lease.pdf" in refused.text
    assert (kept["words"], kept["mode"]) == ("\n\nThe rent\nis low.", "check")  # A browser drops the first break.
    assert "choose Check" in ana.post("/", words="word " * 1000).text
    seen = ana.post("/", words=WORDS, mode="do")
    iris.reject(seen.path[6:])
    late = ana.press(seen, "Modify", revision="but keep keep.log")
    assert (late.status, "but keep keep.log" in late.text) == (409, True)


def test_a_form_that_is_sent_twice_acts_once(ana, iris, workspace):
    def twice(seen, button, **fields):
        first, second = (ana.press(seen, button, **fields) for _ in range(2))
        assert (first.path, first.status, second.status) == (second.path, 200, 200)
        return second

    box = ana.open("/")
    revised = twice(twice(box, "Send", words=WORDS, mode="do"), "Modify", revision="but keep keep.log")
    assert [run.attempts for run in iris.pending()] == [(WORDS,)]
    undoing = twice(twice(revised, "Approve"), "Undo")
    assert len(iris.pending()) == 1
    assert "Rejected" in twice(undoing, "Reject").text
    assert ana.press(box, "Send", words=f"{WORDS} now", mode="do").path != revised.path


def test_only_the_preview_that_was_shown_is_approved_and_each_step_must_be_agreed(ana, iris, workspace):
    before, old = texts(workspace), ana.post("/", words=WORDS, mode="do")
    iris.modify(old.path[6:], "but keep keep.log")
    late = ana.press(old, "Approve")
    assert (late.status, "revised since" in late.text) == (409, True)
    assert "revised since" in ana.open(f"{old.path}?of=another&part=2").text
    two = iris.propose(plan=plan(("delete", {"path": "a.csv"}), ("delete", {"path": "b.csv"})), workspace=workspace)
    seen = ana.open(f"/runs/{two.run_id}")
    assert (ana.press(seen, "Approve", **{"step-1": "on"}).status, texts(workspace)) == (422, before)
    ana.press(seen, "Approve", **{"step-1": "on", "step-2": "on"})
    assert set(before) - set(texts(workspace)) == {"a.csv", "b.csv"}


def test_a_read_shows_its_output_and_it_then_means_that_file(ana):
    read = ana.post("/", words="show notes.txt")
    assert "call the plumber" in read.text
    assert "“it” was taken for notes.txt" in ana.press(read, "Send", words="Now move it to archive").text
    assert "Words approve nothing" in ana.post("/", words="yes").text


def test_a_preview_says_what_is_not_simulated_and_what_was_undone_before(ana, iris, workspace):
    on_host = iris.propose(plan=plan(("run", {"command": "true", "on_host": True})), workspace=workspace)
    seen = ana.open(f"/runs/{on_host.run_id}")
    assert all(text in seen.text for text in ("not simulated", "for real, with no undo?", "irreversible"))
    edit = plan(("append_file", {"path": "notes.txt", "content": "again\n"}))
    carried_out(iris, iris.undo(carried_out(iris, iris.propose(plan=edit, workspace=workspace)).run_id))
    assert "applied once, undone once" in ana.open(f"/runs/{iris.propose(plan=edit, workspace=workspace).run_id}").text


def test_an_error_is_a_page_that_says_why(ana, server, monkeypatch):
    def down(*_):
        raise LedgerUnavailable(f"Cannot open {server.home}.")

    checked = ana.post("/", {"files": ("lease.md", LEASE)}, words="The tenant pays for electricity.", mode="check")
    cli("erase", checked.path[6:], "--yes")
    for place, status, text in (
        (checked.path, 410, "Erased"),
        ("/static/..%2Fapp.py", 404, "no page"),
        ("/history?limit=0", 422, "limit"),
    ):
        assert ((seen := ana.open(place)).status, text in seen.text) == (status, True)
    monkeypatch.setattr(Store, "rows", down)
    seen = ana.open("/inbox")
    assert (seen.status, "Try again" in seen.text, str(server.home) in seen.source) == (503, True, False)


def test_a_conflict_shows_both_readings_and_one_can_be_previewed(make_iris, home, workspace):
    make_iris([{"when": "The person says:", "reply": SOME}, {"reply": EVERY}])
    with Running(home) as server:
        ana = Visitor(server, workspace)
        seen = ana.post("/", words=WORDS, mode="do")
        assert (len(seen.html.xpath("//mark")), "Approve" in seen.buttons) == (2, False)
        picked = ana.press(seen, "Preview reading 2")
        assert picked.html.xpath("//li[@class='change']//bdi/text()") == ["logs/app.log", "logs/old.log"]
        assert "Killed" in ana.press(picked, "Kill").text


def test_every_change_of_a_large_preview_can_be_reached_from_small_pages(ana, iris, workspace):
    fill(workspace, {f"old/{n:03}.txt": "x\n" for n in range(300)} | {"old/__pycache__/a.pyc": b"\0"})
    long = "".join(f"line {n}\n" for n in range(20_000))
    steps = plan(("write_file", {"path": "long.txt", "content": long}), ("delete", {"path": "old"}))
    run = iris.propose(plan=steps, workspace=workspace)
    first = ana.open(f"/runs/{run.run_id}")
    assert ("folded old/__pycache__/" in first.text, "shows part of the preview" in first.text) == (True, True)
    assert ana.http.get(first.html.xpath("//*[@class='note cut']/a/@href")[0]).text == run.preview.changes[0].diff
    links, paths = first.html.xpath("//a[.='Unfold']/@href"), []
    while links:
        seen = ana.open(links[0])
        assert len(seen.source) < 100_000
        paths += seen.html.xpath("//li[@class='change']//bdi/text()")
        links = seen.html.xpath("//a[.='Next']/@href")
    assert [path.rstrip("/") for path in paths] == [change.path for change in run.preview.changes]


def test_a_check_can_be_killed_while_it_is_under_way(ana, monkeypatch):
    monkeypatch.setattr(Scripted, "score", lambda _, pairs, deadline: until(deadline.check))
    sent = ana.http.post("/", data={"words": "Rent is low.", "mode": "check"}, files={"files": ("lease.md", LEASE)})
    assert "It was stopped" in ana.press(Seen(sent), "Kill").text


def test_a_report_can_be_saved_as_its_file(ana):
    seen = ana.post("/", {"files": ("lease.md", LEASE)}, words="The tenant pays for electricity.", mode="check")
    saved = ana.http.get(f"{seen.path}/report")
    assert ("attachment" in saved.headers["content-disposition"], "<script" in saved.text) == (True, False)
    assert "<mark>The tenant pays for electricity.</mark>" in saved.text


def test_the_ledger_is_called_intact_only_by_a_verification_that_ran(ana, iris, home, workspace, monkeypatch):
    iris.propose(WORDS, workspace)
    entries, head = iris._engine.store.head()
    assert f"Entries{entries} Head{head}" in ana.open("/ledger").text
    verify, begun, go_on, first = attesting.verify, threading.Event(), threading.Event(), []
    monkeypatch.setattr(attesting, "verify", lambda *given: (begun.set(), go_on.wait(), verify(*given))[-1])
    (thread := threading.Thread(target=lambda: first.append(ana.post("/ledger")))).start()
    begun.wait()
    second = ana.post("/ledger")
    go_on.set()
    thread.join()
    headings = [seen.html.xpath("//h2/text()") for seen in (*first, second, ana.open("/ledger"))]
    assert (second.status, headings) == (409, [["Intact"], ["Not verified"], ["Not verified"]])
    for (trigger,) in sql(home, "SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        sql(home, f"DROP TRIGGER {trigger}")
    sql(home, "UPDATE entries SET actor = 'eve@cli' WHERE position = 2")
    assert "Damaged At entry 2" in ana.post("/ledger").text
    next(home.glob("checkpoint-*.json")).write_text("torn")
    seen = ana.post("/ledger")
    assert ("cannot be read" in seen.text, str(home) in seen.source) == (True, False)
