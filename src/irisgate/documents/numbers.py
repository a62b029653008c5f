"""The numbers that a text states."""

import re
from decimal import Decimal

from irisgate.documents.terms import words

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "trillion": 12}
NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_UNITS)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
}
_MONTH_NUMBERS = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])}
_GROUPED = re.compile(r"\d{1,3}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_ISO_DATE = re.compile(r"(?<![\w-])(\d{4})-(0[1-9]|1[0-2])-([0-2]\d|3[01])(?![\w-])")
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \u00a0\u202f']\d{3})+(?!\d)")
# These make a number a bound or an estimate, which a source need not state in order to support it.
_BOUND = re.compile(
    r"\b(?:between \S+ (?:\w+ )?and|than|over|under|above|below|least|most|about|around|approximately|nearly|almost"
    r"|roughly|before|after)\s+\W?\d[\d.,]*",
    re.I,
)


def unstated(claim: str, evidence: str, *, with_bounds: bool = False) -> list[str]:
    """The figures of a claim that the evidence does not state in any spelling."""
    stated = {value for _, values in _numbers(evidence) + _numbers(_joined(evidence)) for value in values}
    figures = _numbers(_joined(claim if with_bounds else _BOUND.sub(" ", claim)))
    return [word for word, values in figures if word[0].isdecimal() and not values & stated]


def with_dates_in_words(text: str) -> str:
    """An entailment model reads "4 March 2027", and takes 2027-03-04 for another day."""
    return _ISO_DATE.sub(lambda date: f"{int(date[3])} {MONTHS[int(date[2]) - 1].title()} {date[1]}", text)


def _joined(text: str) -> str:
    return _SPACED.sub(lambda match: re.sub(r"\D", "", match[0]), text)


def _numbers(text: str) -> list[tuple[str, set[Decimal]]]:
    """Each number with every value that it could have: 1.500 is one and a half, or fifteen hundred."""
    found = []
    tokens = words(text)
    for word, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if word[0].isdecimal():
            values = _readings(word)
        elif (value := NUMBER_WORDS.get(word, _MONTH_NUMBERS.get(word))) is not None:
            values = {Decimal(value), Decimal(value + (NUMBER_WORDS.get(following, 0) if word in _TENS else 0))}
        else:
            continue
        found.append((word, values | {value.scaleb(_SCALES.get(following, 0)) for value in values}))
    return found


def _readings(figure: str) -> set[Decimal]:
    values = set()
    if grouped := _GROUPED.fullmatch(figure):
        values.add(Decimal(figure.replace(grouped[1], "").replace(",", ".")))
    parts = re.split(r"[.,]", figure)
    if len(parts) <= 2:
        values.add(Decimal(".".join(parts)))
    return values or {Decimal(part) for part in parts}
