import json

import pytest
from support import LEASE, claims, entries, text

QUESTION = "Who pays for what?"
TENANT, LANDLORD = "The tenant pays for electricity.", "The landlord pays for structural repairs."
FIRST, SECOND, CONSOLIDATOR = "Keep to the words", "Include any condition", f"[2] {LANDLORD}\nQuestion"
ANSWERS = {"claim": f"{QUESTION} ", "supported": 0.9}


@pytest.fixture
def ask(make_iris):
    def run(first, second, *more, scores=(ANSWERS,), sources=(LEASE,)):
        replies = [{"when": FIRST, **first}, {"when": SECOND, **second}, *more]
        return make_iris(replies, list(scores)).ask(QUESTION, [text(source) for source in sources])

    return run


def says(*statements):
    return {"reply": claims(*statements, answer="they do")}


def test_equal_claims_merge_and_agreement_is_no_evidence(ask):
    report = ask(says(TENANT), says(TENANT.upper()))
    assert (report.conclusion.status, report.conclusion.text) == ("supported", TENANT)
    assert [claim.producers for claim in report.claims] == [("producer_1", "producer_2")]
    assert set(report.audit.models) == {"producer_1", "producer_2", "verifier", "adversary"}
    invented = ask(says("The agent pays for gas."), says("The agent pays for gas."))
    assert (invented.conclusion.status, invented.conclusion.text) == ("insufficient_support", "")


def test_no_producer_sees_anothers_output_even_on_a_retry(ask, home):
    report = ask(says("The tenant pays a zebra."), {"reply": "not JSON"})
    calls = entries(home, report.run_id, "call.produce")
    assert [list(call["workers"]) for _, call in calls] == [
        ["producer_1", "producer_2"],
        ["producer_2"],
        ["producer_2"],
    ]
    assert "zebra" in json.dumps(entries(home, report.run_id, "value.produce"))
    assert "zebra" not in json.dumps(calls)


def test_the_verifier_sees_only_the_claim_and_finds_its_own_evidence(ask, home):
    report = ask(says(LANDLORD), says(LANDLORD))
    assert report.claims[0].evidence[0].quote == LANDLORD  # The producers cited the passage on rent.
    assert "they do" not in json.dumps(entries(home, report.run_id, "call.verify"))


def test_a_true_statement_beside_the_point_is_not_an_answer(ask):
    report = ask(says(TENANT), says("The monthly rent is 950 euros."), scores=[])
    assert report.conclusion.status == "insufficient_support"
    assert [(claim.verdict, claim.answers_question) for claim in report.claims] == [("supported", False)] * 2


def test_what_is_missing_is_named(ask):
    report = ask(*[{"reply": {"missing": "the bills"}}] * 2)
    assert (report.conclusion.status, report.claims) == ("insufficient_support", ())
    assert "the bills" in report.unresolved[0].reason


def test_a_lost_producer_is_reported_and_losing_all_leaves_it_unaudited(ask):
    cites_nothing = {"reply": {"claims": [{"passage": 99, "statement": TENANT}]}}
    report = ask(says(TENANT), cites_nothing)
    assert (report.conclusion.status, "producer_2" in report.unresolved[0].question) == (
        "supported_with_reservations",
        True,
    )
    assert ask(cites_nothing, cites_nothing).conclusion.status == "unaudited"


def test_an_answer_over_which_sources_disagree_is_blocked(ask):
    scores = [ANSWERS, {"evidence": "never", "contradicted": 0.99}]
    report = ask(says(TENANT), says(LANDLORD), scores=scores, sources=[LEASE, "The tenant never pays for electricity."])
    assert (report.conclusion.status, report.block_reason.affected_claims) == ("blocked", ("claim-001",))


@pytest.mark.parametrize(
    ("wording", "cited", "used"),
    [
        ("Jointly, they pay.", [1, 2], True),
        ("Jointly, they pay 5 euros.", [1, 2], False),
        ("Jointly, they pay.", [1], False),
        ("The agent pays.", [1, 2], False),
        ("Jointly, they pay.", [3], False),
    ],
)
def test_the_consolidators_wording_is_used_only_once_it_is_verified(ask, wording, cited, used):
    scores = [ANSWERS, {"claim": "Jointly", "supported": 0.95}, {"evidence": "Jointly", "supported": 0.95}]
    reply = {"when": CONSOLIDATOR, "reply": {"sentences": [{"claims": cited, "text": wording}]}}
    report = ask(says(TENANT), says(LANDLORD), reply, scores=scores)
    assert report.conclusion.text == (wording if used else f"{TENANT} {LANDLORD}")
    assert [name for sentence in report.conclusion.sentences for name in sentence.claims] == ["claim-001", "claim-002"]
