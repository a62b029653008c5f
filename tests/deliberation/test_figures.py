"""The examples are model-written."""

import pytest

from irisgate.deliberation.figures import aligned, conflicts, settle_range, unmet

MET = [
    ("The lease runs for two years.", "The lease runs for 24 months."),
    ("The fund holds $4,200,000.", "The fund holds $4.2 million."),
    ("The fund holds 4.2 million euros.", "El fondo tiene 4,2 millones de euros."),
    ("It sold 5k units.", "It sold 5,000 units."),
    ("The deposit is 1,500.50 euros.", "La fianza es de 1.500,50 €."),
    ("Notice is 30 days.", "Give thirty (30) days' notice."),
    ("El plazo es de 35 días.", "El plazo es de treinta y cinco días."),
    ("It expires on 2027-03-04.", "It expires on 4 March 2027."),
    ("It expires in March 2027.", "Caduca el 4 de marzo de 2027."),
    ("It was signed on January 2, 2024.", "Signed 01/02/2024."),
    ("It was signed on 1 February 2024.", "Signed 01/02/2024."),
    ("It opened on 5 June 2019.", "The 2019 season was long. It opened on June 5th."),
    ("It is open from 9 AM to 5:00 PM.", '"Monday": "9:0-17:0"'),
    ("More than 100 people came.", "132 people came."),
    ("About 5,000 people came.", "4,870 people came."),
    ("Revenue was $4.2 million.", "Revenue was $4,213,550."),
    ("The road is 16 km long.", "The road is 10 miles long."),
    ("The yield was between 70% and 80%.", "The yield was 72%."),
    ("They cost 300 euros in total.", "The desk cost 120 euros and the chair 180 euros."),
    ("The rent rose by 70 euros.", "The rent was 950 euros. It is now 1,020 euros."),
    ("Sales rose by 25%.", "Sales went from 120 to 150."),
    ("Sales fell by 3%.", "The change in sales was -3%."),
    ("He served from 2010 to 2012.", "He served 2010–12."),
    ("It was built in the 1960s.", "It was built in 1962."),
    ("It cost £40.", "It cost 40 pounds."),
    ("It takes 90 minutes.", "It takes an hour and a half."),
    ("Two men were held.", "Smith and Jones were held."),
]
NO_QUANTITY = [
    "One of them was first, and won a second time.",
    "1. Mix it.\n2. Bake it (passage 2).",
    "See passages 1 and 3 [4].",
    "COVID-19 care is offered 24/7.",
    "Here is a summary in 120 words:",
    "You may march on, as they did long ago.",
]
UNMET = [
    ("The rent is 950 dollars.", "The rent is 950 euros.", "950 dollars", "950 euros"),
    ("The rent is 590 euros.", "The rent is 950 euros for 24 months.", "590 euros", "950 euros"),
    ("The fund holds $4.2 billion.", "The fund holds $4.2 million.", "$4.2 billion", "$4.2 million"),
    ("The lease runs for 24 weeks.", "The lease runs for 24 months.", "24 weeks", "24 months"),
    ("It expires on 4 May 2027.", "It expires on 4 March 2027.", "4 May 2027", "4 March 2027"),
    ("It closes at 5 am.", "It closes at 17:00.", "5 am", "17:00"),
    ("More than 200 people came.", "132 people came.", "200", "132"),
    ("Give at least 30 days' notice.", "Give at least 60 days' notice.", "30 days", "60 days"),
    ("Three men were held.", "Two men were held.", "Three", "Two"),
    ("It is a 5-star hotel.", "It is a 4-star hotel.", "5", "4"),
    ("La fianza es de 1.500,50 euros.", "La fianza es de 1.050,50 euros.", "1.500,50 euros", "1.050,50 euros"),
]


@pytest.mark.parametrize(("claim", "evidence"), MET)
def test_a_quantity_is_met_in_any_spelling(claim, evidence):
    assert unmet(claim, evidence) == []


@pytest.mark.parametrize("claim", NO_QUANTITY)
def test_words_that_only_look_like_quantities_raise_no_alarm(claim):
    assert unmet(claim, "Nothing is counted here.") == []


@pytest.mark.parametrize(("claim", "evidence", "own", "rival"), UNMET)
def test_a_wrong_quantity_is_unmet_and_has_its_rival(claim, evidence, own, rival):
    assert unmet(claim, evidence) == [own]
    assert conflicts(claim, evidence) == [(own, rival)]


@pytest.mark.parametrize(
    ("claim", "evidence", "own"),
    [
        ("It expires on 4 March 2027.", "It expires in March 2027.", "4 March 2027"),
        ("Parking costs 40 euros.", "The rent is 950 euros.", "40 euros"),
        ("The lamp cost 300 euros.", "A desk is 120 euros and a chair 180 euros.", "300 euros"),
    ],
)
def test_an_absent_quantity_is_unmet_without_a_conflict(claim, evidence, own):
    assert unmet(claim, evidence) == [own]
    assert conflicts(claim, evidence) == []


@pytest.mark.parametrize(
    ("claim", "evidence", "expected"),
    [
        ("It runs for two years at €950.", "950 euros for 24 months", "It runs for 24 months at 950 euros."),
        ("It holds $4,200,000.", "It holds $4.2 million.", "It holds $4.2 million."),
        ("It ends on 2027-03-04.", "It ends on 4 March 2027.", "It ends on 4 March 2027."),
        ("It ends in March 2027.", "It ends on 4 March 2027.", "It ends in March 2027."),
        ("It costs 950 dollars.", "It costs 950 euros.", "It costs 950 dollars."),
    ],
)
def test_equal_figures_take_the_spelling_of_the_evidence(claim, evidence, expected):
    assert aligned(claim, evidence) == expected


@pytest.mark.parametrize(
    ("claim", "last", "expected"),
    [
        ("All three trials had a yield between 70% and 80%.", "79.5%", True),
        ("All three trials had a yield between 70% and 80%.", "84%", False),
        ("None of the three trials had a yield above 80%.", "80%", True),
        ("None of the trials had a yield above 80%.", "84%", False),
        ("All three trials had a yield of at least 72%.", "84%", True),
        ("Every trial had a yield of at least 72%.", "84%", None),
        ("All four trials had a yield between 70% and 80%.", "79.5%", None),
        ("All three trials had a purity between 70% and 80%.", "79.5%", None),
        ("Not all trials had a yield above 70%.", "79.5%", None),
    ],
)
def test_limits_on_every_listed_figure(claim, last, expected):
    evidence = f"The yield was 72% in the first trial, 75% in the second and {last} in the third."
    assert settle_range(claim, evidence) is expected


def test_a_period_from_a_month_to_a_decade_needs_both_its_ends():
    assert unmet("It ran between March 1985 and 1990s.", "It opened in 1987.") == ["March 1985 and 1990s"]
