"""Which source counts for a claim: look-alikes, several at once, and one that replaces another."""

import pytest
from support import text

OLD, NEW = "The monthly fee is 480 euros.", "The monthly fee is 540 euros."
RIVALS = [
    {"evidence": "540", "claim": "480", "contradicted": 0.99},
    {"evidence": "480", "claim": "540", "contradicted": 0.99},
]


def verdicts(iris, sources, **options):
    return [iris.check(claim, sources, **options).claims[0].verdict for claim in (OLD, NEW)]


@pytest.mark.parametrize(
    "later",
    [
        f"Amendment to the hosting agreement\n\n{NEW}",
        f"Correction: {NEW}",
        f"Clause 4 is replaced by the following. {NEW}",
        f"This letter supersedes our offer. {NEW}",
    ],
)
@pytest.mark.parametrize("scores", [RIVALS, []], ids=["by the judge", "by the figures"])
def test_a_source_replaces_another_by_its_own_words(make_iris, later, scores):
    iris, sources = make_iris(scores=scores), [text(OLD, "first"), text(later, "later")]
    assert verdicts(iris, sources) == verdicts(iris, sources[::-1]) == ["contradicted", "supported"]
    report = iris.check(NEW, sources)
    assert report.released
    quotes = [(e.source_id, e.supports_claim, e.superseded) for e in report.claims[0].evidence]
    assert quotes == [("source-002", True, False), ("source-001", False, True)]


@pytest.mark.parametrize(
    "later",
    [
        f"Letter of 3 May 2030\n\n{NEW}",
        f"Draft amendment\n\n{NEW}",
        f"No term is amended by this letter. {NEW}",
        f"# Terms\n## Amendment\n{NEW}",
        f"This price list is no longer valid. {NEW}",
        f"This offer is superseded by the contract. {NEW}",
        f"The car park is no longer free. {NEW}",
        f"Price variation report\n\n{NEW}",
        f"Amendment\n\nIt has not been signed. It is for discussion. {NEW}",
        f"Amendment to the Birch agreement\n\n{NEW}",
    ],
)
def test_a_date_a_proposal_or_another_matter_replaces_nothing(make_iris, later):
    assert verdicts(make_iris(scores=RIVALS), [text(OLD, "first"), text(later, "later")]) == ["disputed"] * 2


def test_the_higher_of_two_numbered_amendments_stands(make_iris):
    iris, first = make_iris(scores=RIVALS), text(f"Amendment No. 1\n\n{OLD}")
    assert verdicts(iris, [text(f"Second Amendment\n\n{NEW}", "2"), first]) == ["contradicted", "supported"]
    assert verdicts(iris, [text(f"Addendum\n\n{NEW}", "2"), first]) == ["disputed"] * 2


def test_the_users_declaration_outranks_a_sources_words(make_iris):
    sources = [text(f"Amendment\n\n{OLD}", "amendment"), text(NEW, "renewal")]
    found = verdicts(make_iris(scores=RIVALS), sources, supersedes={"renewal": "amendment"})
    assert found == ["contradicted", "supported"]


def test_evidence_counts_only_for_the_contract_that_the_claim_names(make_iris):
    iris = make_iris(scores=[{"evidence": "540", "claim": "540", "supported": 0.99}])
    sources = [text(f"Hosting for Alder\n\n{OLD}", "a"), text(f"Hosting for Birch\n\n{NEW}", "b")]
    assert iris.check("The monthly fee of Birch is 540 euros.", sources).released
    assert not iris.check("The monthly fee of Alder is 540 euros.", sources).released


def test_a_name_that_is_the_disputed_value_hides_no_source(make_iris):
    iris = make_iris(scores=[{"evidence": "Braga", "claim": "Porto", "contradicted": 0.99}])
    sources = [text("The council sits in Porto.", "a"), text("The council sits in Braga.", "b")]
    assert iris.check("The council sits in Porto.", sources).claims[0].verdict == "disputed"


@pytest.mark.parametrize(
    ("other", "released"),
    [("A café stands on the museum roof.", True), ("Bo Lund charges 12 euros for a café lunch.", False)],
)
def test_sources_are_read_together_unless_one_would_lend_a_strangers_figure(make_iris, other, released):
    iris = make_iris(
        scores=[
            {"evidence": e, "supported": 0.99} for e in ("museum. A café", "roof. Ines", "museum. Bo", "lunch. Ines")
        ]
    )
    sources = [text("Ines Varga designed the museum.", "a"), text(other, "b")]
    report = iris.check("Ines Varga designed the museum with a café.", sources)
    assert report.released == released
    assert len({quote.source_id for quote in report.claims[0].evidence}) == 2 * released


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("The camp has hot showers.", "supported"),
        ("The camp has hot showers but is not dog friendly.", "supported"),
        ("The camp is dog friendly.", "contradicted"),
        ("Hot showers are not available at the camp.", "contradicted"),
        ("The camp has a laundry.", "insufficient"),
    ],
)
def test_a_records_flags_decide_whatever_the_judge_says(make_iris, claim, verdict):
    record = '{"name": "camp", "facilities": {"hot_showers": true, "dogFriendly": false, "laundry": null}}'
    assert make_iris(scores=[{"supported": 0.99}]).check(claim, [text(record)]).claims[0].verdict == verdict


def test_code_settles_a_table_and_shows_its_working(make_iris):
    iris = make_iris(scores=[{"supported": 0.99}])
    table = [text("| Depot | Vans |\n|---|---|\n| Leeds | 14 |\n| Hull | 9 |")]
    (right,), (wrong,) = (
        iris.check(f"{a} has more vans than {b}.", table).claims for a, b in [("Leeds", "Hull"), ("Hull", "Leeds")]
    )
    assert (right.verdict, wrong.verdict) == ("supported", "contradicted")
    assert {quote.quote for quote in right.evidence} == {"| Leeds | 14 |", "| Hull | 9 |"}
    assert "14" in right.working


def test_a_declaration_about_a_copy_holds_for_the_original(make_iris):
    sources = [text(OLD, "old"), text(NEW, "new"), text(OLD, "copy")]
    assert verdicts(make_iris(scores=RIVALS), sources, supersedes={"new": "copy"}) == ["contradicted", "supported"]


@pytest.mark.parametrize(
    ("headings", "found"),
    [
        ("# Alder", ["supported", "contradicted"]),
        ("# Alder\n## Birch\n# Birch\n## Fees", ["contradicted", "supported"]),
        ("# Alder\n# Fees", ["disputed", "disputed"]),
    ],
)
def test_a_heading_says_which_contract_a_claim_is_about(make_iris, headings, found):
    iris = make_iris(scores=RIVALS)
    sources = [text(f"Hosting for Alder\n\n{OLD}", "a"), text(f"Hosting for Birch\n\n{NEW}", "b")]
    assert [iris.check(f"{headings}\n\n{claim}", sources).claims[0].verdict for claim in (OLD, NEW)] == found


@pytest.mark.parametrize(
    ("supersedes", "found"), [({}, ["disputed", "disputed"]), ({"new": "old"}, ["contradicted", "supported"])]
)
def test_tables_disagree_and_replace_each_other_as_sentences_do(iris, supersedes, found):
    sources = [
        text(f"| Depot | Vans |\n|---|---|\n| Leeds | {n} |\n| Hull | 9 |", s) for s, n in [("old", 14), ("new", 3)]
    ]
    reports = [iris.check(f"Leeds has {n} vans.", sources, supersedes=supersedes) for n in (14, 3)]
    assert [report.claims[0].verdict for report in reports] == found


def test_a_correction_replaces_a_cell(iris):
    table = text("| Depot | Vans |\n|---|---|\n| Leeds | 14 |\n| Hull | 9 |")
    assert iris.check("Leeds has 3 vans.", [table, text("Correction: Leeds has 3 vans.", "note")]).released


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        (
            "Leeds has more vans than Hull, which is bankrupt.",
            "| Depot | Vans |\n|---|---|\n| Leeds | 14 |\n| Hull | 9 |",
        ),
        ("All rooms cost under 200 euros.", "Rooms cost 120 euros. Some rooms cost 150 euros. The loft is 900 euros."),
    ],
)
def test_code_releases_nothing_that_it_has_checked_only_in_part(iris, claim, source):
    assert not iris.check(claim, [text(source)]).released


@pytest.mark.parametrize("weak", [f"{OLD} Hello there.", f"Zoo. {OLD}"])
def test_an_unreliable_source_that_agrees_lowers_nothing(iris, weak):
    sources = [text(f"Zed is here. {OLD}", "good"), text(weak, "weak", reliability=0.2)]
    assert iris.check(OLD, sources).conclusion.credibility == 1


def test_that_the_sources_are_silent_is_left_open(iris):
    report = iris.check(f"{OLD} The document does not mention a penalty.", [text(OLD)])
    assert report.conclusion.status == "supported_with_reservations"
    assert "penalty" in report.unresolved[0].question


def test_an_amendment_on_the_claims_matter_is_at_least_an_objection(iris):
    report = iris.check(OLD, [text(OLD), text("Amendment\n\nThe monthly fee is reviewed each May.", "later")])
    assert report.conclusion.status == "supported_with_reservations"
    assert "reviewed" in report.claims[0].objections[0].evidence.quote
