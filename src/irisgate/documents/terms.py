"""The words by which texts are compared."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_NAME = re.compile(
    r"(?:\b(?:de|del|la|van|von|der|di|da) ){0,2}\b[A-Z]\w+(?: [A-Z]\w+)+|\b(?:de|del|van|von) (?:la )?[A-Z]"
)
_SPANISH_MARK = re.compile(r"[¿¡]|^(?:El|La|Los|Las|Un|Una) [a-z]|\b[a-z]*[áíóúñ]")
_ENGLISH = frozenset(
    """a an the and or but if of to in on at by for with from as into about than then so that this these those there
    is are was were be been being am has have had do does did will would shall should can could may might must
    it its they them their he his him she her we our you your i my s t which who whom whose what when where why how
    any some such also each other""".split()  # noqa: SIM905
)
_OTHER = frozenset(
    """el la los las un una unos unas de del al y o que en es son por para con se su sus lo le les como pero este esta
    estos estas ese esa fue fueron ha han habia eran ser sera sido cual cuales quien quienes cuando donde cuanto cuantos
    cuanta cuantas sobre entre tambien desde et est des du une dans der die das und ist ein eine nicht mit von il di che
    da em os um uma het een van""".split()  # noqa: SIM905
)
# "no" and "not" are terms: they are what tells a rule from its opposite.
_STOP_WORDS = _ENGLISH | _OTHER


def words(text: str) -> list[str]:
    """In lower case and without accents. A figure stays whole, so that 5 is not found in 1.5."""
    folded = text.casefold()
    if not folded.isascii():
        folded = "".join(c for c in unicodedata.normalize("NFKD", folded) if not unicodedata.combining(c))
    return _TOKEN.findall(folded)


def terms(text: str) -> list[str]:
    """The stems of the words that carry content."""
    return [_stem(word) for word in words(text) if word not in _STOP_WORDS]


def looks_english(text: str) -> bool:
    unnamed = _NAME.sub(" ", text)
    found = words(unnamed)
    foreign = sum(word in _OTHER or not word.isascii() for word in found) + len(_SPANISH_MARK.findall(unnamed))
    return foreign < 2 or foreign <= sum(word in _ENGLISH for word in found)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    if word[0].isdecimal():
        return word.replace(",", "").removesuffix(".00").removesuffix(".0")
    # A stemmer must not be shared between threads, and making one is cheap.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))
