"""The rungs, their budgets, and the models that aid the verifier on them."""

import pytest
from support import LEASE, aides, claims, entries, text

from irisgate import UsageError
from irisgate.config import Config
from irisgate.models.scripted import Scripted

CLAIM = "The tenant covers electricity."
BROKEN = {"scores": [{"fail": "provider_error"}]}


@pytest.fixture
def check(make_iris, home):
    def run(first, second, policy="", claim=CLAIM, **options):
        config = f"[deliberation]\n{policy}\n" + aides(home, second_opinion=second)
        return make_iris(scores=[first], config=config).check(claim, [text(LEASE)], **options)

    return run


def says(supported):
    return {"scores": [{"supported": supported}]}


@pytest.mark.parametrize(
    ("first", "second", "effort", "credibility"),
    [(0.95, 0.1, "quick", 0.95), (0.1, 0.95, "quick", 0.1), (0.4, 0.95, "standard", 0.95), (0.7, 0.1, "standard", 0.1)],
)
def test_only_a_claim_near_the_threshold_gets_a_second_opinion(check, first, second, effort, credibility):
    report = check({"supported": first}, says(second))
    assert (report.audit.effort, report.conclusion.credibility) == (effort, credibility)
    assert ("second_opinion" in report.audit.models) == (effort == "standard")


@pytest.mark.parametrize(("effort", "first", "credibility"), [("quick", 0.7, 0.7), ("deep", 0.95, 0.6)])
def test_a_chosen_rung_is_the_only_one(check, effort, first, credibility):
    report = check({"supported": first}, says(0.6), effort=effort)
    assert (report.audit.effort, report.conclusion.credibility) == (effort, credibility)


@pytest.mark.parametrize(("second", "status"), [(0.99, "blocked"), (0.1, "insufficient_support")])
def test_a_block_needs_the_second_judges_consent(check, second, status):
    first, other = {"evidence": "electricity", "contradicted": 0.99}, {"scores": [{"contradicted": second}]}
    assert check(first, other).conclusion.status == status


@pytest.mark.parametrize("budget", ["calls = 1", "seconds = 1e-9"])
def test_a_spent_budget_stops_the_climb_and_the_result_says_so(check, make_iris, budget):
    report = check({"supported": 0.7}, says(0.1), f"budget = {{ {budget} }}")
    assert (report.audit.effort, report.conclusion.status) == ("quick", "supported_with_reservations")
    assert budget.split()[0] in report.audit.budget_spent
    assert "budget" in report.unresolved[0].reason


def test_a_second_opinion_that_fails_is_no_pass(check):
    report = check({"supported": 0.7}, BROKEN)
    assert (report.conclusion.status, report.audit.verification_completed) == ("unaudited", False)


def test_a_second_judge_that_cannot_read_a_passage_erases_no_contradiction(make_iris, home, monkeypatch):
    score = Scripted._score
    monkeypatch.setattr(Scripted, "_score", lambda own, pair: None if "second" in own.info.model else score(own, pair))
    scores = [{"evidence": "540", "contradicted": 0.99}]
    iris = make_iris(scores=scores, config=aides(home, second_opinion=says(0.99)))
    sources = [text("The fee is 480 euros.", "a"), text("The fee is 540 euros.", "b")]
    assert iris.check("The fee is 480 euros.", sources, effort="standard").conclusion.status == "blocked"


def test_a_paraphrase_is_found_by_its_meaning(make_iris, home):
    config = aides(home, retriever={"alike": [["Physicians", "Doctors"]]})
    iris = make_iris(scores=[{"evidence": "Doctors", "supported": 0.9}], config=config)
    source = [text("The hall is old. " * 9 + "Doctors pay less.")]
    report = iris.check("Physicians get a discount.", source)
    assert [quote.quote for quote in report.claims[0].evidence] == ["Doctors pay less."]
    assert iris.replay(report.run_id).identical
    assert not iris.check("Physicians get a discount.", source, effort="quick").released


def test_the_glossary_reaches_the_search_and_the_judge(make_iris):
    scores = [{"evidence": '"lessee" means "tenant". The lessee', "supported": 0.9}]
    iris = make_iris(scores=scores, config='[deliberation.glossary]\ntenant = ["lessee"]')
    assert iris.check("The tenant covers gas.", [text("The hall is old. " * 9 + "The lessee pays.")]).released


def test_spanish_goes_to_the_multilingual_judge(make_iris, home):
    iris = make_iris(scores=[{"supported": 0.99}], config=aides(home, multilingual=says(0.6)))
    source = [text("La fianza es de 800 euros.")]
    assert iris.check("The deposit is 800 euros.", source).conclusion.credibility == 0.6
    assert not iris.check("The deposit is 900 euros.", source).released


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"verdict": "supported"}, "supported"),
        ({"verdict": "mostly supported"}, "insufficient_support"),
        ({"verdict": "contradicted"}, "blocked"),
        ("I think so.", "unaudited"),
    ],
)
def test_a_generator_can_judge(make_iris, home, reply, status):
    config = aides(home, verifier={"replies": [{"reply": reply}]}) + "chat = true"
    assert make_iris(config=config).check(CLAIM, [text(LEASE)]).conclusion.status == status


@pytest.mark.parametrize(
    ("objection", "status"), [("The gate is locked in winter.", "blocked"), ("It may rain.", "supported")]
)
def test_a_critics_objection_counts_only_if_the_material_bears_it_out(make_iris, home, objection, status):
    config = aides(home, critic={"replies": [{"reply": {"objection": objection}}]})
    scores = [{"evidence": "open. The gate", "claim": "always", "contradicted": 0.99}]
    source = [text("The park is always open. Dogs are welcome. The gate is locked in winter.")]
    iris = make_iris(scores=scores, config=config)
    assert iris.check("The park is always open.", source, effort="deep").conclusion.status == status
    assert "critic" not in iris.check("The park is always open.", source).audit.models


def test_the_default_aides_come_only_with_the_default_verifier(make_iris, home):
    assert Config().aide("second_opinion") == "large_judge"
    assert Config(roles={"second_opinion": False}).aide("second_opinion") is None
    assert Config(models={"judge": {"model": "/my/own"}}).aide("reader") is None
    with pytest.raises(UsageError, match="different model"):
        make_iris(config='[roles]\nsecond_opinion = "generator"')


@pytest.fixture
def ask(make_iris, home):
    def run(question, replies, found=0.999, sources=(LEASE,), answer="landlord", scores=()):
        reader = {"scores": [{"evidence": a, "supported": found, "answer": a} for a in answer.split("|")]}
        config = aides(home, reader=reader, ranker=says(found))
        iris = make_iris(replies, [*scores, {"claim": "? ", "supported": 0.9}], config=config)
        report = iris.ask(question, [text(source) for source in sources])
        assert iris.replay(report.run_id).identical
        return report

    return run


REPAIRS = "The landlord pays for structural repairs."
SILENT = [{"reply": {"missing": "it"}}]


def test_the_readers_quotation_answers_where_no_producer_does(ask):
    report = ask("Who pays for repairs?", SILENT)
    (claim,) = report.claims
    assert (report.conclusion.text, claim.classification, claim.short_answer) == (REPAIRS, "declared", "landlord")
    worded = ask("Who pays for repairs?", [{"reply": claims("The landlord pays", answer="landlord")}])
    assert worded.conclusion.text == "The landlord pays"


def test_no_producer_is_asked_where_the_passages_hold_no_answer(ask, home):
    report = ask("Who pays for repairs?", [{"reply": claims(REPAIRS, answer="landlord")}], found=0.0001)
    assert (report.conclusion.status, entries(home, report.run_id, "call.produce.producer")) == (
        "insufficient_support",
        [],
    )


def test_the_answer_is_the_amended_value(ask):
    old, new = "The monthly fee is 480 euros.", "Amendment 1: the monthly fee is 540 euros."
    stale = [{"reply": claims(old, answer="480 euros")}]
    report = ask("What is the monthly fee?", stale, sources=[old, new], answer="480 euros|540 euros")
    assert report.conclusion.text == new
    assert [claim.verdict for claim in report.claims if "480" in claim.statement] == ["contradicted"] * 2


def test_answers_with_different_figures_are_pointed_out(ask):
    sources = ["The monthly fee is 480 euros.", "The monthly fee is 540 euros."]
    report = ask("What is the monthly fee?", SILENT, sources=sources, answer="480 euros|540 euros")
    assert report.conclusion.status == "supported_with_reservations"
    assert report.unresolved[0].question == "Which applies: claim-001 or claim-002?"


@pytest.mark.parametrize(("effort", "reached"), [("auto", "deep"), ("quick", "quick")])
def test_each_part_of_a_question_is_answered_or_left_open(make_iris, effort, reached):
    replies = [{"when": "Question: Who pays for repairs?", "reply": claims(REPAIRS, answer="landlord")}, *SILENT]
    iris = make_iris(replies, [{"claim": "? ", "supported": 0.9}])
    report = iris.ask("Who pays for repairs, and when is the lift serviced?", [text(LEASE)], effort=effort)
    assert (report.audit.effort, report.conclusion.text) == (reached, REPAIRS)
    assert [item.question for item in report.unresolved] == ["When is the lift serviced?"]


@pytest.mark.parametrize(("answer", "released"), [("no", True), ("yes", False)])
def test_a_yes_or_no_must_agree_with_its_claim(make_iris, answer, released):
    iris = make_iris([{"reply": claims("Pets are not allowed in the flat.", answer=answer)}])
    assert iris.ask("Are pets allowed in the flat?", [text(LEASE)]).released == released
