import json

import pytest
from support import LEASE, PETS, entries, fill, pdf, text

from irisgate import UsageError


def test_a_supported_claim_is_released_with_a_verbatim_quote(iris):
    report = iris.check("The tenant pays for electricity.", [text(LEASE)])
    (claim,) = report.claims
    assert (report.conclusion.status, report.conclusion.text) == ("supported", "The tenant pays for electricity.")
    assert (claim.classification, claim.verdict) == ("declared", "supported")
    assert [(e.quote, e.locator, e.supports_claim) for e in claim.evidence] == [(claim.statement, "line 1", True)]
    assert report.audit.coherence_lock_passed
    assert report.audit.scripted
    assert "block_reason" not in report.model_dump()


def test_a_contradicted_claim_blocks_even_beside_an_unconfirmed_one(make_iris):
    report = make_iris(scores=[PETS]).check("There is a lift. Pets are allowed in the flat.", [text(LEASE)])
    assert (report.conclusion.status, report.conclusion.credibility, report.conclusion.text) == ("blocked", 0, "")
    assert (report.block_reason.code, report.block_reason.affected_claims) == (
        "COHERENCE_CONTRADICTION",
        ("claim-002",),
    )
    assert report.claims[1].evidence[0].quote == "Pets are not allowed in the flat."


def test_one_unconfirmed_claim_withholds_the_draft(iris):
    draft = "- The tenant pays for electricity\n- The rent includes a gym"
    report = iris.check(draft, [text(LEASE)])
    assert (report.conclusion.status, report.conclusion.text) == ("insufficient_support", "")
    assert [claim.verdict for claim in report.claims] == ["supported", "insufficient"]
    assert [draft[claim.start : claim.end] for claim in report.claims] == [c.statement for c in report.claims]
    assert report.claims[1].objections[0].kind == "unsupported_claim"


def test_a_refusal_is_marked_as_having_no_claims(iris):
    report = iris.check("Sorry, I could not find that in the documents.", [text(LEASE)])
    assert (report.conclusion.status, report.no_claims) == ("insufficient_support", True)
    assert [other.kind for other in report.not_claims] == ["refusal"]


def test_sources_that_disagree_block(make_iris):
    iris = make_iris(scores=[{"evidence": "did not arrive", "contradicted": 0.99}])
    sources = [text("The parcel arrived on Monday.", "gate"), text("The parcel did not arrive on Monday.", "driver")]
    report = iris.check("The parcel arrived on Monday.", sources)
    assert (report.conclusion.status, report.claims[0].verdict) == ("blocked", "disputed")


def test_a_fact_about_another_item_is_no_contradiction(make_iris):
    iris = make_iris(scores=[{"evidence": "Room 102", "claim": "Room 101", "contradicted": 0.99}])
    assert iris.check("Room 101 was painted.", [text("Room 101 was painted. Room 102 was painted.")]).released


def test_a_figure_that_the_source_lacks_is_not_supported_whatever_the_judge_says(make_iris):
    iris = make_iris(scores=[{"supported": 0.99}])
    assert iris.check("The monthly rent is 950 euros.", [text(LEASE)]).released
    report = iris.check("The monthly rent is 590 euros.", [text(LEASE)])
    assert not report.released
    assert "590" in report.claims[0].objections[0].text


@pytest.mark.parametrize(
    ("together", "status", "severity", "answered"),
    [
        ({"contradicted": 0.95}, "blocked", "major", False),
        ({"supported": 0.6}, "supported_with_reservations", "minor", False),
        ({"supported": 0.95}, "supported", "minor", True),
    ],
)
def test_the_adversary_finds_an_exception_and_evidence_weighs_it(make_iris, together, status, severity, answered):
    iris = make_iris(scores=[{"evidence": "allowed. However", **together}])
    report = iris.check("Visitors are allowed.", [text("Visitors are allowed. However, nobody may come in winter.")])
    (objection,) = report.claims[0].objections
    assert (report.conclusion.status, objection.severity, objection.answered) == (status, severity, answered)
    assert objection.evidence.quote == "However, nobody may come in winter."


@pytest.mark.parametrize(
    ("claim", "source", "kind"),
    [
        ("Salt harms the pump.", "Tests suggest that salt harms the pump.", "excessive_confidence"),
        ("The fee is due", "The fee is due unless it was waived.", "unresolved_objection"),
        (
            "Frost caused the pipe leak.",
            "Frost caused the pipe leak. Rust caused the pipe leak.",
            "alternative_explanation",
        ),
    ],
)
def test_an_open_minor_objection_is_a_reservation(iris, claim, source, kind):
    report = iris.check(claim, [text(source)])
    assert [objection.kind for objection in report.claims[0].objections] == [kind]
    assert (report.conclusion.status, report.conclusion.credibility) == ("supported_with_reservations", 0.95)


def test_an_inference_is_never_shown_as_verified(make_iris):
    scores = [
        {"claim": "So Ana"},
        {"evidence": "Ana is a member. Members vote.", "claim": "Ana votes", "supported": 0.95},
    ]
    sources = [text("Ana is a member.", "list", reliability=0.7), text("Members vote.", "rules")]
    report = make_iris(scores=scores).check("Ana is a member. Members vote. So Ana votes.", sources)
    drawn = report.claims[2]
    assert (drawn.classification, drawn.premises, drawn.confidence) == ("inferred", ("claim-001", "claim-002"), 0.7)
    assert report.conclusion.status == "supported_with_reservations"


@pytest.mark.parametrize(("role", "verified"), [("verifier", False), ("adversary", True)])
@pytest.mark.parametrize("failure", ["timeout", "provider_error"])
def test_no_score_without_both_verification_and_challenge(make_iris, home, role, verified, failure):
    fill(home, {"broken.json": f'{{"scores": [{{"fail": "{failure}"}}]}}'})
    config = f'[roles]\n{role} = "broken"\n[models.broken]\nprovider = "scripted"\nmodel = "broken.json"'
    report = make_iris(config=config).check("Visitors are allowed.", [text("Visitors are allowed. But not at night.")])
    assert (report.conclusion.status, report.conclusion.credibility, report.conclusion.text) == ("unaudited", None, "")
    assert [claim.confidence for claim in report.claims] == [None]
    assert (report.audit.verification_completed, report.audit.adversarial_challenge_completed) == (verified, False)
    assert failure.replace("_", " ") in report.unresolved[0].reason
    assert len(entries(home, report.run_id, "failure.")) == 3


def test_an_unread_page_withholds_until_it_is_allowed(iris, tmp_path):
    (source := tmp_path / "lease.pdf").write_bytes(pdf([], ["The deposit is 800 euros."], None))
    report = iris.check("The deposit is 800 euros.", [source])
    assert report.conclusion.status == "insufficient_support"
    assert [item.question for item in report.unresolved] == [f"What does {source}, page 3 say?"]
    report = iris.check("The deposit is 800 euros.", [source], allow_unread=True)
    assert (report.conclusion.status, report.audit.unread_allowed) == ("supported_with_reservations", True)
    assert report.claims[0].evidence[0].locator == "page 2"


def test_an_english_judge_releases_nothing_in_another_language(iris):
    spanish = "El contrato prohíbe subarrendar la vivienda."
    report = iris.check(spanish, [text(spanish)])
    assert report.conclusion.status == "insufficient_support"
    assert "multilingual" in report.unresolved[0].reason
    named = "Maria de la Cruz left Los Angeles."
    assert iris.check(named, [text(named)]).conclusion.status == "supported"


def test_neither_order_nor_copies_of_sources_change_the_result(make_iris):
    iris = make_iris(scores=[{"evidence": "950", "supported": 0.65}])
    lease, other = text(LEASE), text("The rent was paid late.", "letter")
    reports = [iris.check("The rent is 950 euros.", s) for s in ([lease, other], [other, lease], [lease, other, lease])]
    assert {(r.conclusion.status, r.conclusion.credibility, len(r.claims[0].evidence)) for r in reports} == {
        ("supported_with_reservations", 0.65, 1)
    }


def test_the_same_input_gives_the_same_analysis(make_iris):
    def analysis():
        report = make_iris(scores=[PETS]).check(f"{LEASE} Pets are allowed.", [text(LEASE)])
        return (
            report.conclusion,
            [c.model_dump(exclude={"evidence", "objections"}) for c in report.claims],
            report.block_reason,
        )

    assert analysis() == analysis()


def test_context_resolves_a_pronoun_and_is_never_evidence(iris):
    source = [text("The bridge is 410 metres long.")]
    report = iris.check("It is 410 metres long.", source, context="The bridge opened in 1962.")
    assert (report.released, report.claims[0].checked_as) == (True, "The bridge is 410 metres long.")
    assert not iris.check("The bridge opened in 1962.", source, context="The bridge opened in 1962.").released


@pytest.mark.parametrize("draft", ["", " \n", "x" * 200_001, "It rains. " * 1001, "caf\udce9"], ids=range(5))
def test_a_draft_past_the_limits_is_refused(iris, draft):
    with pytest.raises(UsageError):
        iris.check(draft, [text(LEASE)])
    assert iris.verify().intact


def test_passages_cannot_support_together_what_one_of_them_contradicts(make_iris):
    both = {"evidence": "Ada Quill. Role is Treasurer", "supported": 0.98}
    iris = make_iris(scores=[both, {"evidence": "Ada Quill", "claim": "is the treasurer", "contradicted": 0.99}])
    table = [text("| Role | Name |\n|---|---|\n| Chair | Ada Quill |\n| Treasurer | Tom Wren |")]
    (swapped,) = iris.check("Ada Quill is the treasurer.", table).claims
    assert (swapped.verdict, [e.quote for e in swapped.evidence]) == ("contradicted", ["| Chair | Ada Quill |"])
    (joined,) = iris.check("Ada Quill and Tom Wren are the chair and treasurer.", table).claims
    assert joined.verdict == "supported"


@pytest.mark.parametrize("key", [None, "the paragraphs of the lease agreement"])
def test_an_empty_string_beside_the_evidence_is_passed_over(iris, key):
    lines = ["The monthly rent is 950 euros.", "", *(f"Clause {n} is about the keys of the flat." for n in range(20))]
    source = text(json.dumps({key: lines} if key else lines))
    assert iris.check("The monthly rent is 590 euros.", [source]).conclusion.status == "insufficient_support"
