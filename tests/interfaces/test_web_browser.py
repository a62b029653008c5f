"""The pages in Chromium, at a desk and on a phone. Any error in its console fails the test."""

import threading

import pytest
from interfaces.web_support import ALL, Running
from servers import chromium_launcher, until
from support import LEASE, PETS, claims, fill, plan, texts

from irisgate.engine.remote import access, push
from irisgate.models.scripted import Scripted

SIZES = {
    "desk": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"},
}
REPLIES = [
    {"when": "monthly rent", "reply": claims("The monthly rent is 950 euros.", answer="950 euros")},
    {"when": "but keep", "reply": plan(("delete", {"path": "logs/*", "exclude": ["keep.log"]}))},
    {"reply": plan(("delete", {"path": "logs/*"}))},
]
SCORES = [PETS, {"claim": "How much is the monthly rent? ", "supported": 0.9}]
MARKUP = "<img src=x onerror=alert(1)>"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture(scope="module")
def chromium():
    with chromium_launcher() as launcher:
        yield launcher


@pytest.fixture(scope="module")
def browser(chromium):
    kind, options = chromium
    return kind.launch(**options)


@pytest.fixture
def iris(make_iris):
    return make_iris(REPLIES, SCORES, config="[server]\npush = true")


@pytest.fixture
def server(iris, home):
    with Running(home) as running:
        yield running


@pytest.fixture
def visit(browser, server, workspace):
    visits = []

    def paired(size="desk"):
        visits.append(Visit(browser.new_context(**SIZES[size]), server, workspace))
        return visits[-1]

    yield paired
    for one in visits:
        one.page.context.close()
        assert one.errors == []


class Visit:
    def __init__(self, context, server, workspace):
        context.set_default_timeout(60_000)
        self.page, self.errors = context.new_page(), []
        self.page.on("console", lambda said: said.type in {"error", "warning"} and self.errors.append(said.text))
        for event in ("pageerror", "dialog"):
            self.page.on(event, lambda error: self.errors.append(error))
        code = access.offer_pairing(server.home, access.terms("ana", ALL, [str(workspace)]))
        self.page.goto(f"{server.url}/pair#{code}")
        assert self.page.evaluate("location.href") == f"{server.url}/pair"
        self.press("Pair")
        self.sees("Ask, check or request")

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def sees(self, text):
        """On a page that does not scroll sideways."""
        self.page.locator("main").get_by_text(text).first.wait_for()
        self.page.wait_for_load_state()
        assert self.page.evaluate("document.documentElement.scrollWidth") == self.page.viewport_size["width"]

    def tab_to(self, text):
        for _ in range(40):
            self.page.keyboard.press("Tab")
            focused = self.page.locator(":focus")
            if focused.count() and text in focused.evaluate("e => e.ariaLabel ?? (e.labels?.[0] ?? e).innerText"):
                return
        pytest.fail(f"The keyboard does not reach {text}.")


@pytest.mark.parametrize("size", SIZES)
def test_a_check_and_a_question(visit, workspace, monkeypatch, size):
    score, go_on = Scripted.score, threading.Event()
    monkeypatch.setattr(Scripted, "score", lambda *given: (go_on.wait(120), score(*given))[-1])
    page = (ana := visit(size)).page
    page.get_by_role("textbox").fill("The tenant pays for electricity. Pets are allowed in the flat.")
    page.get_by_label("Add documents").set_input_files(workspace / "a.csv")
    page.evaluate(DROP, [f"{MARKUP}{'x' * 150}.md", LEASE])
    ana.sees(MARKUP)
    ana.press("Remove a.csv")
    page.get_by_role("radio", name="Check").check()
    ana.press("Send")
    ana.sees("Verifying")
    assert page.locator(".stages .done").first.inner_text().startswith("Reading the sources")
    go_on.set()
    ana.sees("a text checked against 1 source")
    assert page.locator("h1").inner_text() == "Blocked"
    page.locator(".draft a").last.click()
    quote = page.locator("#claim-002 blockquote").first
    assert (quote.inner_text(), quote.locator("mark").inner_text()) == (LEASE, "Pets are not allowed in the flat.")
    assert page.locator("#sources bdi").inner_text().startswith(MARKUP)

    fill(workspace, {"lease.md": LEASE})
    ana.press("New", "link")
    page.get_by_role("textbox").fill("How much is the monthly rent?")
    ana.press("Send")
    ana.sees("a question put to")
    assert "950 euros" in page.locator(".answer").inner_text()


@pytest.mark.parametrize("size", SIZES)
def test_a_modification_an_approval_and_an_undo(visit, workspace, size):
    before = texts(fill(workspace, {f"logs/{MARKUP}{'x' * 150}.log": f"{MARKUP}{'y' * 300}\n"}))
    page = (ana := visit(size)).page
    page.get_by_role("textbox").fill("Delete everything in logs")
    ana.press("Send")
    ana.sees("4 to delete")
    page.get_by_label("What should be different?").fill("but keep keep.log")
    ana.press("Modify")
    ana.sees("3 to delete")
    ana.press("Inbox 1", "link")
    ana.sees("Review")
    ana.sees(f"-{MARKUP}")
    ana.press("Review", "link")
    ana.sees("Apply exactly this?")
    assert texts(workspace) == before
    page.get_by_role("button", name="Approve").dblclick()
    ana.sees("Applied 3 changes")
    assert [path for path in texts(workspace) if path.startswith("logs")] == ["logs/keep.log"]

    ana.press("History", "link")
    ana.sees("Denied")
    ana.press("Undo")
    ana.sees("3 to create")
    ana.press("Approve")
    ana.sees("What was applied")
    assert texts(workspace) == before
    for place, text in (("Inbox", "Nothing awaits approval"), ("Account", "Sign out"), ("Ledger", "Not verified")):
        ana.press(place, "link")
        ana.sees(text)
    ana.press("Verify now")
    ana.sees("Intact")


def test_the_keyboard_alone_asks_and_approves_step_by_step(visit, iris, workspace):
    iris.propose(plan=plan(("delete", {"path": "a.csv"}), ("delete", {"path": "b.csv"})), workspace=workspace)
    keys = (ana := visit()).page.keyboard
    ana.tab_to("Your question")
    keys.type("hello")
    keys.press("Control+Enter")
    ana.sees("Hello.")
    for target, then in (("awaits approval", "Review"), ("Review", "Agree to each step")):
        ana.tab_to(target)
        keys.press("Enter")
        ana.sees(then)
    ana.tab_to("a.csv")
    keys.press("Space")
    ana.tab_to("Approve")
    keys.press("Enter")
    ana.page.locator("[name=step-2]:focus").wait_for()
    assert "a.csv" in texts(workspace)
    keys.press("Space")
    ana.tab_to("Approve")
    keys.press("Enter")
    ana.sees("Applied 2 changes")


def test_a_refusal_leaves_the_text_and_the_documents_in_the_box(visit, home):
    page = (ana := visit("phone")).page
    page.get_by_role("textbox").fill("Delete everything in logs")
    page.evaluate(DROP, ["lease.md", LEASE])
    ana.press("Send")
    ana.sees("takes no documents")
    access.revoke(home, ["ana"])
    ana.press("Send")
    ana.sees("signed out")
    assert page.get_by_role("textbox").input_value() == "Delete everything in logs"
    assert page.get_by_label("Add documents").evaluate("e => e.files[0].name") == "lease.md"
    ana.errors[:] = [error for error in ana.errors if not ("status of 422" in error or "status of 401" in error)]


def test_it_can_be_installed_keeps_nothing_private_and_says_when_it_is_offline(chromium, iris, home, workspace):
    kind, options = chromium
    with kind.launch_persistent_context(home.parent / "profile", **options, **SIZES["phone"]) as context:
        with Running(home) as server:
            run = iris.propose("Delete everything in logs", workspace)
            page = (ana := Visit(context, server, workspace)).page
            until(lambda: page.evaluate("Boolean(navigator.serviceWorker.controller)"))
            assert context.new_cdp_session(page).send("Page.getInstallabilityErrors") == {"installabilityErrors": []}
            page.goto(server.url.replace("127.0.0.1", "localhost"))  # A link from another site, as in a mail.
            page.evaluate("place => { location.href = place }", f"{server.url}/runs/{run.run_id}")
            ana.sees("Apply exactly this?")
            kept = page.evaluate(
                "caches.keys().then(async ([name]) => (await (await caches.open(name)).keys()).map(r => r.url))"
            )
            assert {url.rpartition("/")[0] for url in kept} == {f"{server.url}/static"}
            assert ana.errors == []
        page.reload()
        ana.sees("IRIS cannot be reached")
        assert page.locator(".primary").evaluate("e => getComputedStyle(e).borderRadius") != "0px"


def test_notifications_are_turned_on_and_off_and_a_push_shows_one(visit, server, home, monkeypatch):
    """The browser's own subscribing is stood in for, since it would reach its maker's push service."""
    monkeypatch.setattr(push, "SERVICES", server.url)
    page = (ana := visit("phone")).page
    page.context.grant_permissions(["notifications"])
    page.add_init_script("""
        const held = {endpoint: `${location.origin}/push`, unsubscribe: async () => localStorage.clear()};
        PushManager.prototype.getSubscription = async () => (localStorage.size ? held : null);
        PushManager.prototype.subscribe = async (o) => ((localStorage.size = o.applicationServerKey.length), held);
    """)
    ana.press("Account", "link")
    ana.press("Turn on")
    ana.sees("Turn off")
    (held,) = access.listed(home)
    assert (push.endpoint_of(server.engine, held), page.evaluate("localStorage.size")) == (
        f"{server.url}/push",
        "87",
    )
    tools, registrations = page.context.new_cdp_session(page), []
    tools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    tools.send("ServiceWorker.enable")
    until(lambda: page.title() and registrations)
    message = {"origin": server.url, "registrationId": registrations[0]["registrationId"], "data": ""}
    shown = "navigator.serviceWorker.ready.then(async r => (await r.getNotifications()).map(n => [n.title, n.actions]))"
    assert until(lambda: (tools.send("ServiceWorker.deliverPushMessage", message), page.evaluate(shown))[-1], 30) == [
        ["An approval waits", []]
    ]
    ana.press("Turn off")
    ana.sees("Turn on")
    assert push.endpoint_of(server.engine, held) is None
