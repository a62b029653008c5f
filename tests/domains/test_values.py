"""From a report to a typed value. The reports are made here, so that no test rests on what a model would say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irisgate import Report
from irisgate.deliberation.domains.pack import FieldSpec, Pack
from irisgate.deliberation.domains.values import settle

SEVERITY = {"choices": ("high", "very high", "low")}


def quoted(quote, supports=True):
    return {"source_id": "source-001", "retrieved_at": "", "supports_claim": supports, "quote": quote, "locator": "p"}


def claim(answer, quote, statement=None, **more):
    verified = {"classification": "verified", "verdict": "supported", "confidence": 0.9, "short_answer": answer}
    return verified | {"statement": statement or f"It is {answer}.", "evidence": [quoted(quote)]} | more


def report(*claims, status="supported", rests_on=None, **more):
    claims = [{"claim_id": f"claim-{number}", **c} for number, c in enumerate(claims, 1)]
    sentences = [{"text": "So.", "claims": rests_on or [c["claim_id"] for c in claims]}]
    conclusion = {"text": "So.", "status": status, "credibility": 0.9, "sentences": sentences}
    audit = dict.fromkeys(["verification_completed", "adversarial_challenge_completed", "coherence_lock_passed"], True)
    return Report(run_id="R", conclusion=conclusion, claims=claims, sources=(), audit=audit, **more)


def field(kind, given, question="What is it?", **pack):
    spec = FieldSpec(name="it", type=kind, question=question, **(SEVERITY if kind == "choice" else {}))
    return settle(spec, given, Pack(name="test", **pack))


@pytest.mark.parametrize(
    ("kind", "answer", "quote", "value", "unit"),
    [
        ("money", "1900 euros", "The rent is 950 euros and the deposit is €1,900.", 1900, "EUR"),
        ("money", "950", "The rent is EUR 950.", 950, "EUR"),
        ("money", "990 euros", "The rent is raised from 950 to 990 euros.", 990, "EUR"),
        ("money", "1.500 euros", "La renta es de 1.500 euros por el piso.", 1500, "EUR"),
        ("money", "1234.56 euros", "La renta es de 1.234,56 €.", 1234.56, "EUR"),
        ("money", "2,500,000 dollars", "The price is $2.5 million.", 2_500_000, "$"),
        ("money", "$40", "The fee is USD 40.", 40, "USD"),
        ("money", "500", "The fee is 500 SEK.", 500, "SEK"),
        ("money", "NZ$500", "The fee is NZ$500.", 500, "NZ$"),
        ("money", "£300", "The fee is three hundred pounds.", 300, "GBP"),
        ("money", "950 euros", "| Rent | 950 |", 950, None),
        ("money", "950 euros a month", "The rent is 950 euros a month.", 950, "EUR"),
        ("number", "240 patients", "We enrolled 240 patients at 3 sites.", 240, None),
        ("number", "2000", "There were 2000 participants.", 2000, None),
        ("number", "12%", "Sales rose by 12 percent.", 12, "percent"),
        ("number", "0", "There were 0 injuries.", 0, None),
        ("number", "1.234", "The ratio was 1.234 in the end.", 1.234, None),
        ("duration", "3 months", "Give three (3) months' notice.", 3, "month"),
        ("duration", "one year", "The term is 12 months.", 12, "month"),
        ("duration", "2 hours 15 minutes", "It lasted 2 hours and 15 minutes.", 135, "minute"),
        ("duration", "10 business days", "Pay in ten working days.", 10, "working day"),
        ("date", "March 1, 2027", "It starts on the 1st day of March, 2027.", "2027-03-01", None),
        ("date", "1 March 2027", "Comienza el 1 de marzo de 2027.", "2027-03-01", None),
        ("date", "1 March 2027", "It starts in March 2027.", "2027-03", None),
        ("date", "2027", "It starts on 4 March 2027.", "2027-03-04", None),
        ("date", "2027", "It starts in 2027.", "2027", None),
        ("date", "25/12/2024", "Signed 25/12/2024.", "2024-12-25", None),
        ("date", "28 February 2029", "It runs from 1 March 2027 to 28 February 2029.", "2029-02-28", None),
        ("text", "alder court ltd.", "The landlord is Alder\nCourt Ltd, of York.", "Alder Court Ltd", None),
        ("text", "the Irish law", "It is governed by Irish law.", "Irish law", None),
        ("text", "Jose Pena", "Firma José Peña.", "José Peña", None),
        ("text", "C++", "It is written in C++.", "C++", None),
        ("choice", "Very high", "The risk is very high.", "very high", None),
        ("choice", "low", "The risk is not high but low.", "low", None),
    ],
)
def test_the_value_is_read_from_the_quote(kind, answer, quote, value, unit):
    found = field(kind, report(claim(answer, quote)))
    assert (found.status, found.value, found.unit, found.reason) == ("resolved", value, unit, "")
    assert [evidence.quote for evidence in found.evidence] == [quote]


@pytest.mark.parametrize(
    ("kind", "answer", "quote", "reason"),
    [
        ("money", "11,400 euros", "The rent is 950 euros for 12 months.", "not in the quote"),
        ("money", "950 dollars", "The rent is 950 euros.", "not in the quote"),
        ("money", "500 euros", "The fee is NOK 500.", "not in the quote"),
        ("date", "1 March 2027", "It starts 30 days after 1 March 2027.", "before or after"),
        ("money", "30 euros", "Pay within 30 days.", "not in the quote"),
        ("money", "12", "See clause 12.", "not in the quote"),
        ("money", "the market rate", "The rent is the market rate, and the deposit 500 euros.", "no amount of money"),
        ("money", "900 euros", "The rent is between 900 and 950 euros.", "a range"),
        ("money", "950 euros", "The rent is raised from 950 to 990 euros.", "not in the quote"),
        ("money", "990 euros", "Rents run from 950 to 990 euros.", "a range"),
        ("money", "950 euros, then 990 euros", "The rent is 950 euros, and later 990 euros.", "different values"),
        ("money", "1.500 euros", "The rent is 1.500 euros.", "1.5 or 1500"),
        ("money", "1,500 pesos", "La renta es de 1,500 pesos por el piso.", "decimal_mark"),
        ("number", "19", "They had COVID-19.", "not in the quote"),
        ("duration", "30 days", "Give one month's notice.", "not in the quote"),
        ("duration", "10 days", "Pay in 10 business days.", "not in the quote"),
        ("date", "1 February 2024", "It starts on 01/02/2024.", "day first or month first"),
        ("date", "25 December 2024", "It starts on 25/12/24.", "century"),
        ("date", "1 March", "It starts on 1 March.", "its year"),
        ("date", "1 March 2027", "It starts on 1 March.", "not in the quote"),
        ("date", "1 March 2027", "It starts in 2027.", "not in the quote"),
        ("date", "1 March 2027", "It starts on 2 March 2027.", "not in the quote"),
        ("date", "31 February 2027", "It starts on 31 February 2027.", "calendar"),
        ("date", "on signature", "The lease of 1 March 2027 starts on signature.", "no date"),
        ("text", "Alder Court", "The landlord is Alderney Court.", "not in the quote"),
        ("text", "950", "The code is 1,950.", "not in the quote"),
        ("text", "the", "It is the law.", "not in the quote"),
        ("choice", "high", "The risk is very high.", "not in the quote"),
        ("choice", "high", "The risk is not high.", "not in the quote"),
        ("choice", "moderate", "The risk is moderate.", "no listed choice"),
    ],
)
def test_what_the_quote_does_not_plainly_give_is_unresolved(kind, answer, quote, reason):
    found = field(kind, report(claim(answer, quote)))
    assert (found.status, found.value, found.credibility) == ("unresolved", None, None)
    assert reason in found.reason
    assert found.evidence[0].quote == quote


@pytest.mark.parametrize(
    ("kind", "written", "pack", "value"),
    [
        ("date", "01/02/2024", {"date_order": "day-month"}, "2024-02-01"),
        ("date", "01/02/2024", {"date_order": "month-day"}, "2024-01-02"),
        ("date", "25/02/2024", {"date_order": "month-day"}, "2024-02-25"),
        ("money", "1.500 euros", {"decimal_mark": ","}, 1500),
        ("money", "$3.459", {"decimal_mark": "."}, 3.459),
        ("choice", "P1", {"glossary": {"High": ["P1"]}}, "high"),
    ],
)
def test_a_pack_says_how_its_documents_write_things(kind, written, pack, value):
    assert field(kind, report(claim(written, f"It is {written}.")), **pack).value == value


@pytest.mark.parametrize(
    ("answer", "statement", "value"),
    [
        ("Yes", "Subletting is allowed.", True),
        ("yes, unless refused", "Subletting is allowed if the landlord does not object.", True),
        ("no", "No, subletting isn't allowed.", False),
        ("No", "Subletting is prohibited.", False),
        ("yes", "Subletting is not allowed.", None),
        ("no", "Subletting is allowed if no rent is owed.", None),
        ("sometimes", "Subletting is allowed.", None),
    ],
)
def test_yes_or_no_must_agree_with_the_verified_statement(answer, statement, value):
    found = field("boolean", report(claim(answer, statement, statement)), "Is subletting allowed?")
    assert (found.value, found.status) == (value, "unresolved" if value is None else "resolved")


def test_a_bound_stays_with_its_value():
    found = field("duration", report(claim("30 days", "Give at least 30 days' notice.")))
    assert (found.value, found.qualifier) == (30, "at least")


def test_an_answer_must_be_the_figure_that_was_verified():
    mixed = claim("1,900 euros", "The rent is 950 euros and the deposit 1,900 euros.", "The rent is 950 euros.")
    assert "not what was verified" in field("money", report(mixed)).reason


def test_two_values_give_none_and_both_quotes_while_one_value_twice_is_one():
    first, second = claim("12 months", "It runs for 12 months."), claim("2 years", "The term is 2 years.")
    found = field("duration", report(first, second))
    assert (found.value, len(found.evidence), "'12 months' and '2 years'" in found.reason) == (None, 2, True)
    assert field("duration", report(first, claim("a year", "It lasts one year."))).value == 12
    assert (
        field("text", report(claim("Alder", "Alder lets it."), claim("Alder Ltd", "By Alder Ltd."))).value
        == "Alder Ltd"
    )
    assert field("duration", report(first, second, rests_on=["claim-2"])).value == 2


def test_only_a_supporting_quote_gives_a_value():
    against = claim("900 euros", "", evidence=[quoted("The rent is lower."), quoted("It was 900 euros.", False)])
    assert field("money", report(against)).value is None


@pytest.mark.parametrize("status", ["insufficient_support", "unaudited"])
def test_a_report_that_is_not_released_gives_no_value(status):
    left_open = [{"question": "What does page 2 say?", "reason": "It is an image."}]
    found = field("money", report(claim("950 euros", "It is 950 euros."), status=status, unresolved=left_open))
    assert (found.value, found.evidence, found.reason) == (None, (), "What does page 2 say? It is an image.")
    assert found.status == ("unaudited" if status == "unaudited" else "unresolved")


def test_a_block_keeps_the_quotes_of_both_sides():
    disputed = claim("950 euros", "", evidence=[quoted("It is 950 euros."), quoted("It is 990 euros.", False)])
    reason = {"code": "COHERENCE_CONTRADICTION", "message": "They disagree.", "affected_claims": ["claim-1"]}
    found = field("money", report(disputed, status="blocked", block_reason=reason))
    assert (found.value, found.reason, [e.supports_claim for e in found.evidence]) == (
        None,
        "They disagree.",
        [True, False],
    )


@given(st.integers(1, 10**9), st.integers(1, 10**9), st.booleans())
def test_an_amount_is_never_one_that_the_quote_lacks(said, stated, same):
    said = stated if same else said
    found = field("money", report(claim(f"{said} euros", f"The price is {stated:,} euros.")))
    assert found.value == (stated if said == stated else None)


PIECES = [
    *"0123456789",
    *"/.,- $%",
    "March",
    "2027",
    " to ",
    " and ",
    " days",
    " hours",
    " euros",
    "31",
    "one",
    "1990s",
]
SCRAPS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map("".join)


@given(SCRAPS, SCRAPS)
def test_any_answer_and_quote_give_a_value_or_a_reason(answer, rest):
    for kind in ("text", "number", "money", "date", "duration", "choice"):
        found = field(kind, report(claim(answer, f"{answer} {rest}")), date_order="day-month")
        assert found.reason if found.value is None else found.evidence
