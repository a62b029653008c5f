import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console
from servers import chromium_launcher
from support import LEASE, PETS, claims, fill, text

from irisgate.deliberation.report import Report
from irisgate.engine.auditing import record_of
from irisgate.errors import UsageError
from irisgate.interfaces.cli.reports import check_path, save
from irisgate.render.excerpts import ALL_CONTEXT, CONTEXT, Excerpts
from irisgate.render.files import report_html, report_markdown
from irisgate.render.page import Page
from irisgate.render.report import render_report

CLAIM = "The tenant pays for electricity."
SCORES = [PETS, {"claim": "zebra", "fail": "timeout"}, {"evidence": "rent", "claim": "Rent costs", "supported": 0.6}]
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def both(*arguments):
    return report_html(*arguments), MARKDOWN.render(report_markdown(*arguments))


def recorded(iris, report):
    record = record_of(iris._engine, report)
    return report, record.draft, record.texts


def made(words="word", quotes=({},), source="word", **claim):
    """A released report in which every text is `words`."""
    base = {"source_id": "s", "retrieved_at": "", "supports_claim": True, "quote": words, "locator": words}
    evidence = [base | quote for quote in quotes]
    one = {"claim_id": "claim-001", "statement": words, "classification": "verified", "verdict": "supported"}
    one |= {"confidence": 0.9, "checked_as": words, "evidence": evidence, "start": 0, "end": len(words)}
    one["objections"] = [{"kind": "weak_evidence", "severity": "minor", "text": words, "evidence": evidence[0]}]
    checks = ("verification_completed", "adversarial_challenge_completed", "coherence_lock_passed")
    report = Report(
        run_id="1",
        question=words,
        conclusion={"text": words, "status": "supported_with_reservations", "credibility": 0.9},
        claims=[one | claim],
        not_claims=[{"text": words, "kind": "heading", "start": 0, "end": 0}],
        unresolved=[{"question": words, "reason": words}],
        sources=[{"source_id": "s", "name": words, "sha256": "0", "retrieved_at": ""}],
        audit=dict.fromkeys(checks, True),
    )
    return report, words, {"s": source}


@pytest.mark.parametrize(
    ("draft", "headline", "standing"),
    [
        (CLAIM, "Supported", "In the source's own words"),
        ("Rent costs 950 euros.", "Supported, with reservations", "Supported, with an objection"),
        ("There is a lift.", "Withheld: not enough support", "Not confirmed"),
        ("Pets are allowed in the flat.", "Blocked", "Contradicted"),
        ("The tenant pays for a zebra.", "Not checked: a check did not finish", "Not checked"),
        ("Sorry, I cannot answer that.", "Nothing to check", "assert nothing"),
    ],
)
def test_the_verdict_comes_first_and_nothing_against_the_text_is_left_out(make_iris, draft, headline, standing):
    iris = make_iris(scores=SCORES)
    report = iris.check(draft, [text(LEASE)])
    against = [objection.text for claim in report.claims for objection in claim.objections]
    for page in both(*recorded(iris, report)):
        assert re.search(r"<h[1-4].*?>(.*?)<", page)[1] == headline
        shown = Parsed(page).text
        assert all(part in shown for part in [draft, standing, *against, *(u.reason for u in report.unresolved)])
        assert ("✓" in shown) == (headline == "Supported")


@pytest.mark.parametrize("unread", [False, True])
def test_a_withheld_answer_does_not_look_like_one(make_iris, tmp_path, unread):
    folder = fill(tmp_path / "papers", {"lease.txt": LEASE} | ({"lost.pdf": "damaged"} if unread else {}))
    iris = make_iris([{"reply": claims(CLAIM, answer="the tenant")}], [{"claim": "Who pays", "supported": 0.95}])
    report = iris.ask("Who pays for electricity?", [str(folder)])
    assert (report.released, report.claims[0].verdict) == (not unread, "supported")
    for page in both(*recorded(iris, report)):
        assert bool(re.search(">Answer:?<", page)) != unread
        assert ("None of these is an answer" in page) == ("No answer" in page) == unread
        assert not (unread and "✓" in page)


def test_the_context_is_what_the_run_read_and_ends_near_the_quote(iris, tmp_path):
    filler = " Doors close at night." * 20
    folder = fill(tmp_path, {"lease.txt": f"The safe's code is Opal.{filler} {CLAIM}{filler} The key is under Onyx."})
    report = iris.check(CLAIM, [str(folder / "lease.txt")])
    (folder / "lease.txt").unlink()
    for page in both(*recorded(iris, report)):
        assert f"Doors close at night. {CLAIM} Doors close" in Parsed(page).text
        assert not re.search("Opal|Onyx", page)


def test_many_quotes_share_one_allowance_of_context():
    source = "word and more of it. " * 5000
    report, _, texts = made(quotes=[{"start": 21 * place} for place in range(0, 5000, 5)], source=source)
    excerpts = Excerpts(report, texts).of(report.claims[0].evidence)
    assert ALL_CONTEXT / 2 < sum(len(e.before.strip("… ") + e.after.strip("… ")) for e in excerpts) <= ALL_CONTEXT


@pytest.mark.parametrize(
    ("source", "start", "around"),
    [
        ("a word b word c", 9, ("a word b ", " c")),
        ("a word b", None, ("a ", " b")),
        ("a word b word c", None, ("", "")),
        (f"1{'0' * CONTEXT} euros word 9{'0' * CONTEXT}", None, ("… euros ", " …")),
    ],
)
def test_context_is_never_of_another_place_nor_half_a_figure(source, start, around):
    report, _, texts = made(quotes=[{"start": start}], source=source)
    (excerpt,) = Excerpts(report, texts).of(report.claims[0].evidence)
    assert (excerpt.before, excerpt.after) == around


def test_a_quote_from_a_scan_says_so():
    assert all("read from a scan" in page for page in both(*made(quotes=[{"ocr": True}])))
    assert not any("read from a scan" in page for page in both(*made()))


def test_working_old_values_and_budgets_are_shown_everywhere(capsys):
    old = {"quote": "It was 900.", "supports_claim": False, "superseded": True}
    report, *texts = made(quotes=[{}, old], working="2 times 950 is 1900.")
    audit = report.audit.model_copy(update={"effort": "deep", "budget_spent": "seconds"})
    report = report.model_copy(update={"audit": audit})
    Console(width=200).print(*render_report(report))
    for shown in (*both(report, *texts), capsys.readouterr().out):
        assert all(part in shown for part in ("2 times 950 is 1900.", "It was 900.", "deep", "stopped it (seconds)"))
        assert re.search("superseded|no longer holds", shown)


def test_a_score_is_never_rounded_across_the_threshold():
    report, draft, texts = made()
    assert Page(report, draft, texts).figure(0.4999) == "0.49"
    strict = report.model_copy(update={"audit": report.audit.model_copy(update={"threshold": 0.735})})
    assert Page(strict, draft, texts).figure(0.7361) == "0.7361"


NASTY = [
    *("<script>a()</script>", '"><img src=x>', "</style>", "<!--", "&lt;", "{{ 7*7 }}", "![a](b)", "[a]: b", "<a:b>"),
    *("```", "---", "===", "1. ", "12) ", "1.", "\n", "\n\n    ", " ", "~~a~~", "a", *"*_`#>|\\-+&[]()!:"),
]


@given(st.lists(st.sampled_from(NASTY), min_size=1, max_size=5).map(lambda parts: "".join(parts).strip()).filter(bool))
def test_a_users_text_stays_text(words):
    for page, harmless in zip(both(*made(words, source=words)), both(*made("Qzx", source="Qzx")), strict=True):
        parsed, expected = Parsed(page), Parsed(harmless)
        assert parsed.tags == expected.tags
        assert parsed.text.split() == expected.text.replace("Qzx", words).split()


def test_text_cannot_turn_the_page_around_or_become_a_link():
    page, markdown = (
        render(*made("a\u202eb https://a.example www.a.example")) for render in (report_html, report_markdown)
    )
    assert "\u202e" not in page + markdown
    assert not re.search(r"https://|www\.", markdown)


@pytest.mark.parametrize(
    ("name", "inputs", "cause"),
    [
        ("report.pdf", [], "must end in"),
        ("nowhere/report.md", [], "no folder"),
        ("folder.html", [], "is a folder"),
        ("papers/lease.md", ["-", "papers/../papers/lease.md"], "overwrite an input"),
        ("papers/lease.md", ["papers"], "overwrite an input"),
        ("papers/lease.md", ["**/*.md"], "overwrite an input"),
        ("link.md", ["papers/lease.md"], "overwrite an input"),
    ],
)
def test_a_path_that_cannot_or_must_not_be_written_is_refused(tmp_path, monkeypatch, name, inputs, cause):
    monkeypatch.chdir(fill(tmp_path, {"papers/lease.md": LEASE, "folder.html/": ""}))
    (tmp_path / "link.md").symlink_to("papers/lease.md")
    with pytest.raises(UsageError, match=cause):
        check_path(tmp_path / name, inputs)


def test_an_earlier_report_is_replaced_and_a_new_one_among_the_sources_draws_a_warning(tmp_path, capsys):
    fill(tmp_path, {"papers/lease.md": LEASE, "old.HTML": "old"})
    (old := tmp_path / "old.HTML").chmod(0o600)
    check_path(old, [str(tmp_path / "papers")])
    save(old, "new")
    assert (old.read_text(), old.stat().st_mode & 0o777, capsys.readouterr().err) == ("new", 0o600, "")
    check_path(tmp_path / "papers/new.md", [str(tmp_path / "papers")])
    assert "read as evidence" in capsys.readouterr().err


@pytest.fixture
def browser():
    with chromium_launcher() as (kind, options):
        yield kind.launch(**options)


def test_in_a_browser_a_claim_opens_its_context_by_click_or_key_and_print_opens_all(make_iris, tmp_path, browser):
    iris = make_iris(scores=SCORES)
    report = iris.check(f"{CLAIM} Pets are allowed in the flat.", [text(LEASE, name="x" * 200)])
    save(path := tmp_path / "report.html", report_html(*recorded(iris, report)))
    page = browser.new_page(java_script_enabled=False, offline=True, viewport={"width": 360, "height": 640})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    first, second = (page.locator(f"#claim-00{number} blockquote").first for number in (1, 2))
    assert (first.inner_text(), second.inner_text()) == (CLAIM, "Pets are not allowed in the flat.")
    page.locator(".draft a").first.click()
    assert (first.inner_text(), first.locator("mark").inner_text()) == (LEASE, CLAIM)
    assert 0 < first.bounding_box()["y"] < 640
    page.locator(".draft a").last.press("Enter")
    assert (first.inner_text(), second.inner_text()) == (CLAIM, LEASE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(media="print")
    assert (first.inner_text(), second.inner_text(), requests) == (LEASE, LEASE, [path.as_uri()])
