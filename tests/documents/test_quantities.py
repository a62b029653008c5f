"""The examples are model-written."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irisgate.documents.quantities import quantities


@pytest.mark.parametrize(
    ("text", "kind", "unit", "values"),
    [
        ("1.500", "number", "", "1.5 1500"),
        ("1.500,50 €", "money", "EUR", "1500.5"),
        ("USD 1,500.50", "money", "USD", "1500.5"),
        ("1 250 000", "number", "", "1250000"),
        ("0.125", "number", "", "0.125"),
        ("$4.2 million", "money", "USD", "4200000"),
        ("£3bn", "money", "GBP", "3000000000"),
        ("4,2 millones de euros", "money", "EUR", "4200000"),
        ("dos mil millones", "number", "", "2000000000"),
        ("5k", "number", "", "5000"),
        ("two hundred and five", "number", "", "205"),
        ("thirty (30) days", "duration", "day", "30"),
        ("once meses", "duration", "month", "11"),
        ("two and a half years", "duration", "year", "2.5"),
        ("1 1/2 hours", "duration", "hour", "1.5"),
        ("-3.5 %", "percent", "percent", "-3.5"),
        ("410 m", "length", "metre", "410"),
        ("17:0", "time", "", "1020"),
        ("5:00 PM", "time", "", "1020"),
        ("12 a.m.", "time", "", "0"),
        ("5 de la tarde", "time", "", "1020"),
    ],
)
def test_an_amount_has_its_kind_unit_and_values(text, kind, unit, values):
    [found] = quantities(f"Es de {text} en la casa.")
    assert (found.text, found.kind, found.unit) == (text, kind, unit)
    assert found.values == tuple(map(Decimal, values.split()))


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("2027-03-04", [(2027, 3, 4)]),
        ("March 4th, 2027", [(2027, 3, 4)]),
        ("4 de marzo de 2027", [(2027, 3, 4)]),
        ("4-Mar-2027", [(2027, 3, 4)]),
        ("Sept. 2027", [(2027, 9, None)]),
        ("4 March", [(None, 3, 4)]),
        ("2027", [(2027, None, None)]),
        ("01/02/2024", [(2024, 2, 1), (2024, 1, 2)]),
        ("13.02.2024", [(2024, 2, 13)]),
    ],
)
def test_a_date_has_only_the_parts_that_are_given(text, days):
    [found] = quantities(f"It ends: {text}.")
    assert (found.text, found.kind, list(found.days)) == (text, "date", days)


@pytest.mark.parametrize(
    ("text", "bound", "low", "high"),
    [
        ("at least 5 kg", "at_least", 5, None),
        ("no more than 5 kg", "at_most", 5, None),
        ("más de 5 kg", "above", 5, None),
        ("under 5 kg", "below", 5, None),
        ("about 5 kg", "about", 5, None),
        ("5 kg or more", "at_least", 5, None),
        ("between 5 and 8 kg", "range", 5, 8),
        ("$2-3 million", "range", 2_000_000, 3_000_000),
        ("2010–12", "range", 2010, 2012),
    ],
)
def test_bounds_and_ranges(text, bound, low, high):
    [found] = quantities(text)
    assert (found.bound, found.values[0], found.upper and found.upper.values[0]) == (bound, low, high)


PIECES = "1 20 2024 1.500 0 , . - / : ( ) $ % m k a an and one half mil May de between 5pm ½ İ ß é ² ٣".split()  # noqa: SIM905


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " ", " ", " ", "\n"]), max_size=14).map("".join))
def test_quantities_are_slices_in_order(text):
    end = 0
    for found in quantities(text):
        assert found.start >= end
        assert text[found.start : found.end] == found.text
        end = found.end
