"""The numbers that a text states."""

import re
from decimal import Decimal

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_UNITS)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
}
_SPANISH_UNITS = """cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciseis
    diecisiete dieciocho diecinueve veinte veintiuno veintidos veintitres veinticuatro veinticinco veintiseis
    veintisiete veintiocho veintinueve""".split()  # noqa: SIM905
_SPANISH_TENS = "treinta cuarenta cincuenta sesenta setenta ochenta noventa".split()  # noqa: SIM905
_SPANISH_HUNDREDS = "doscient trescient cuatrocient quinient seiscient setecient ochocient novecient".split()  # noqa: SIM905
CARDINALS = {
    **{word: value for word, value in NUMBER_WORDS.items() if word not in _ORDINALS},
    **{word: value for value, word in enumerate(_SPANISH_UNITS)},
    **{word: 10 * value for value, word in enumerate(_SPANISH_TENS, 3)},
    **{stem + ending: 100 * value for value, stem in enumerate(_SPANISH_HUNDREDS, 2) for ending in ("os", "as")},
    **{"un": 1, "una": 1, "veintiun": 21, "veintiuna": 21, "cien": 100, "ciento": 100},  # noqa: PIE800
}
# Powers of ten. A Spanish "billón" is a million millions.
SCALES = {
    "hundred": 2, "thousand": 3, "mil": 3, "lakh": 5, "million": 6, "millions": 6, "millon": 6, "millones": 6,
    "crore": 7, "billion": 9, "billions": 9, "trillion": 12, "billon": 12, "billones": 12,
}  # fmt: skip
FRACTIONS = {
    "half": 2, "mitad": 2, "medio": 2, "media": 2, "thirds": 3, "tercio": 3, "tercios": 3, "quarter": 4, "quarters": 4,
    "fifths": 5,
}  # fmt: skip
_GROUPED = re.compile(r"\d{1,3}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_INDIAN = re.compile(r"\d\d?(,)(?:\d\d,)+\d{3}(?:\.\d+)?")
_LONGEST_FIGURE = 40
_ISO_DATE = re.compile(r"(?<![\w-])(\d{4})-(0[1-9]|1[0-2])-([0-2]\d|3[01])(?![\w-])")


def with_dates_in_words(text: str) -> str:
    """An entailment model reads "4 March 2027", and takes 2027-03-04 for another day."""
    return _ISO_DATE.sub(lambda date: f"{int(date[3])} {MONTHS[int(date[2]) - 1].title()} {date[1]}", text)


def readings(figure: str) -> tuple[Decimal, ...]:
    """Every value that a figure can have, the English reading first: 1.500 is one and a half, or fifteen hundred."""
    figure = re.sub("[ ']", "", figure)
    if len(figure) > _LONGEST_FIGURE:
        return ()
    parts = re.split(r"[.,]", figure)
    plain = [Decimal(".".join(parts))] if len(parts) <= 2 else []
    grouped = None if figure[0] == "0" else _GROUPED.fullmatch(figure) or _INDIAN.fullmatch(figure)
    if not grouped:
        return tuple(plain or [Decimal(part) for part in parts if part])
    whole = Decimal(figure.replace(grouped[1], "").replace(",", "."))
    return (whole, *plain) if grouped[1] == "," else (*plain, whole)


def spelled_value(spelled: list[str]) -> int | None:
    """The number that some words spell together, if they do."""
    total, group, room = 0, 0, 1000
    for before, word in zip(["", *spelled], spelled, strict=False):
        if word == "dozen":
            group = 12 * (group or 1)
        elif word == "hundred":
            group, room = 100 * (group or 1), 100
        elif word in SCALES:
            size = 10 ** SCALES[word]
            total = ((total + group) or 1) * size if total < size else total + group * size
            group, room = 0, 1000
        elif word in CARDINALS:
            value = CARDINALS[word]
            if value >= room or (before == "and" and room < 100):
                return None
            group, room = group + value, 100 if value >= 100 else 10 if value >= 20 and value % 10 == 0 else 0
    return total + group
