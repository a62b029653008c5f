import asyncio
import re
from pathlib import Path

import pytest
from support import LEASE, claims, entries, fill, text, write_home

from irisgate import AsyncIris, Extraction, Iris, UsageError
from irisgate.deliberation import pipeline
from irisgate.deliberation.domains.pack import load_pack, shipped
from irisgate.deliberation.domains.standing import matching, precedence
from irisgate.engine.batch import read_lines, run_batch
from irisgate.engine.core import Caller

ROOT = Path(__file__).parents[2]
RENT, TENANT = "The monthly rent is 950 euros.", "The tenant pays for electricity."
FIELDS = '[[fields]]\nname = "monthly_rent"\ntype = "money"\n[[fields]]\nname = "deposit"\ntype = "money"\n'
REPLIES = [
    {"when": "What is the monthly rent?", "reply": claims(RENT, answer="950 euros")},
    {"when": "Who pays for electricity?", "reply": claims(TENANT, answer="the tenant")},
    {"reply": {"missing": "that"}},
]
SCORES = [{"claim": "?", "supported": 0.95}]


@pytest.fixture
def pack(tmp_path):
    return lambda content: fill(tmp_path, {"leases.toml": content}) / "leases.toml"


def test_each_shipped_pack_loads_and_has_documents_to_try():
    assert shipped() == ["contracts", "incident-reports", "research-papers"]
    for name in shipped():
        assert (load_pack(name).name, len(load_pack(name).fields) >= 5) == (name, True)
        assert len(list((ROOT / "examples" / name).iterdir())) >= 2


def test_the_documented_pack_loads_as_notepad_saves_it(pack):
    (documented,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/domains.md").read_text(encoding="utf-8"), re.S)
    loaded = load_pack(str(pack(documented.replace("\n", "\r\n").encode("utf-8-sig"))))
    assert (loaded.name, loaded.fields[0].asked) == ("leases", "What is the monthly rent?")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("threshold = ", "not valid TOML"),
        (b"name = '\xe9'", "not UTF-8"),
        ("#" * 1_000_001, "larger than 1 MB"),
        ("treshold = 0.6", "treshold: unknown name. Use one of: name, description, positions, threshold"),
        ("threshold = 60", "threshold: Input should be less than or equal to 1"),
        ("threshold = 0", "threshold: Input should be greater than 0"),
        ("threshold = nan", "threshold: "),
        ("positions = ['Only me.']", "two or more"),
        ("[reliability]\nnotes.txt = 0.5", "in quotes"),
        ("[glossary]\nthreshold = 0.5", "Move threshold above"),
        ("[fields]\nname = 'rent'", "[[fields]]"),
        ("fields = ['rent']", "field 1: "),
        ("[[fields]]\ntype = 'money'", "field 1, name: Field required"),
        ("[[fields]]\nname = 'rent'\ntype = 'cash'", "field 'rent', type: Input should be 'text', 'number', 'money'"),
        ("[[fields]]\nname = 'rent'\nquestions = ['Why?']", "Move questions above"),
        ("[[fields]]\nname = 'rent'\nkind = 'money'", "Use one of: name, type"),
        ("[[fields]]\nname = 'pets'\ntype = 'boolean'", "field 'pets': a boolean needs a question"),
        ("[[fields]]\nname = 'risk'\ntype = 'choice'\nchoices = ['low', 'LOW']", "two or more choices"),
        ("[[fields]]\nname = 'rent'\n[[fields]]\nname = 'Rent'", "'rent' is the name of 2 fields"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_a_mistake_in_a_pack_is_named(pack, content, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load_pack(str(pack(content)))


def test_an_unknown_pack_lists_the_shipped_ones(iris):
    with pytest.raises(UsageError, match="contracts, incident-reports, research-papers"):
        iris.check(RENT, [text(LEASE)], domain="contract")


def test_a_pack_and_an_effort_hold_for_one_run_alone(make_iris, pack, home):
    iris = make_iris(REPLIES, SCORES)
    path = pack('positions = ["Be one.", "Be two.", "Be three."]\nthreshold = 0.7\n[glossary]\nrent = "hire"')
    runs = [
        iris.ask("What is the monthly rent?", [text(LEASE)], **how) for how in ({"domain": path, "effort": "deep"}, {})
    ]
    laid_over, plain = (entries(home, run.run_id, "value.settings")[0][1]["config"] for run in runs)
    assert [laid_over["deliberation"][key] for key in ("threshold", "effort", "glossary")] == [
        0.7,
        "deep",
        {"rent": ["hire"]},
    ]
    assert plain == iris._engine.config.model_dump(mode="json") != laid_over
    assert ["Be three." in str(entries(home, run.run_id, "call.")) for run in runs] == [True, False]
    assert runs[0].audit.threshold == 0.7


def test_the_last_glob_that_matches_caps_a_source(iris, pack, tmp_path):
    folder = fill(tmp_path / "drafts", {"Lease-DRAFT.txt": LEASE, "signed/a.txt": "It is signed.", "b.txt": "It is b."})
    path = pack('[reliability]\n"*" = 0.8\n"*draft*" = 0.3\n"signed/*" = 1')
    report = iris.check(RENT, [folder, text("It is c.", "signed/c", reliability=0.6)], domain=path)
    assert [source.reliability for source in report.sources] == [0.3, 0.8, 1, 0.6]
    assert (report.released, iris.check(RENT, folder).released) == (False, True)


def test_a_required_question_that_is_left_open_is_a_reservation(make_iris, pack):
    def ask(required):
        return iris.ask("What is the monthly rent?", [text(LEASE)], domain=pack(f"questions = [{required!r}]"))

    iris = make_iris(REPLIES, SCORES)
    answered, left_open = ask("Who pays for electricity?"), ask("Who is the agent?")
    assert (answered.conclusion.status, answered.unresolved) == ("supported", ())
    assert (left_open.conclusion.status, left_open.conclusion.text) == ("supported_with_reservations", RENT)
    assert [item.question for item in left_open.unresolved] == ["Who is the agent?"]
    assert iris.replay(left_open.run_id).identical


def test_each_field_is_a_run_that_replays_without_the_pack(make_iris, pack, home):
    path = pack(f'questions = ["Who pays for electricity?"]\n{FIELDS}')
    found = make_iris(REPLIES, SCORES).extract([text(LEASE)], domain=path)
    assert found.values == {"monthly_rent": 950, "deposit": None, "Who pays for electricity?": TENANT}
    assert (found.status, found.scripted, found.fields[0].evidence[0].quote) == ("incomplete", True, RENT)
    assert Extraction.model_validate_json(found.model_dump_json()) == found
    path.unlink()
    for field in found.fields:
        assert entries(home, field.run_id, "field") == [("field", field.model_dump(mode="json"))]
        assert Iris(home=home).replay(field.run_id).identical


def test_a_check_that_fails_leaves_the_extraction_unaudited(make_iris, pack):
    found = make_iris(REPLIES, [{"fail": "timeout"}]).extract([text(LEASE)], domain=pack(FIELDS))
    assert (found.status, found.fields[0].status, found.fields[0].value) == ("unaudited", "unaudited", None)


def test_the_async_twin_extracts(home, pack):
    async def main():
        async with AsyncIris(home=write_home(home, REPLIES, SCORES)) as iris:
            return await iris.extract([text(LEASE)], domain=pack(FIELDS), effort="quick")

    assert asyncio.run(main()).values["monthly_rent"] == 950


@pytest.mark.parametrize("wrong", [{"domain": None}, {"domain": 3}, {"effort": "hard"}, {"supersedes": ["a"]}])
def test_wrong_arguments_raise_a_usage_error(iris, wrong):
    with pytest.raises(UsageError):
        iris.extract([text(LEASE)], **{"domain": "contracts"} | wrong)


NAMES = ["deal/lease.pdf", "deal/Amendment 1.pdf", "deal/late/amendment [2].pdf", "lease.pdf"]


@pytest.mark.parametrize(
    ("pattern", "places"),
    [
        ("./lease.pdf", {3}),
        ("deal/lease.pdf", {0}),
        ("*amendment*", {1, 2}),
        ("amendment [2].pdf", {2}),
        ("deal/*", {0, 1}),
        ("deal/**", {0, 1, 2}),
        ("**/lease.*", {0, 3}),
        ("ease.pdf", set()),
        ("*deal*", set()),
    ],
)
def test_names_and_globs(pattern, places):
    assert matching(pattern, NAMES) == places


def test_supersession_follows_chains_and_a_packs_glob_may_match_nothing():
    assert precedence(["a", "b", "c"], {"c": ["b"], "b": ["a"]}, {"z*": ["*"]}) == ((1, 0), (2, 0), (2, 1))
    assert precedence(NAMES[:3], {}, {"*amendment*": ["*"]}) == ((1, 0), (2, 0))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"new": "odl"}, "'odl' in supersedes matches no source. Use a source's name: old, new"),
        ({"new": "new"}, "same source"),
        ({"new": "old", "old": ["new"]}, "in a circle"),
    ],
)
def test_a_wrong_supersession_is_refused(iris, rules, message):
    with pytest.raises(UsageError, match=message):
        iris.check(RENT, [text(LEASE, "old"), text(RENT, "new")], supersedes=rules)


def test_supersession_reaches_the_gate_from_python_a_pack_and_a_batch(iris, pack, monkeypatch):
    seen, check = [], pipeline.check
    monkeypatch.setattr(pipeline, "check", lambda *a, **k: seen.append(a[1].supersedes) or check(*a, **k))
    sources = [text(LEASE, "old"), text(RENT, "new")]
    first = iris.check(RENT, sources, supersedes={"new": "old"})
    iris.check(RENT, sources, domain=pack('[supersedes]\n"o*" = "*"'))
    line = str({"claim": RENT, "sources": sources, "supersedes": {"new": ["old"]}}).replace("'", '"')
    list(run_batch(iris._engine, "check", "name", read_lines("check", [line]), Caller("cli")))
    assert iris.replay(first.run_id).identical
    assert seen == [((1, 0),), ((0, 1),), ((1, 0),), ((1, 0),)]
