"""Whether a word compares, and which way, given the words around it."""

import re

from irisgate.deliberation.tables import vocabulary as v
from irisgate.deliberation.tables.mentions import Word

ARTICLES = ("el", "la", "los", "las", "su")
_MERITS = (
    "accurate",
    "effective",
    "useful",
    "helpful",
    "beneficial",
    "robust",
    "competitive",
    "successful",
    "important",
)
_BE = frozenset(["is", "are", "was", "were", "be", "been", "being"])
_REACHES = frozenset(["achieve", "achieves", "achieved", "achieving", "obtain", "obtains", "sets", "reaches", "new"])
_SMALL = re.compile("(?:baj|barat|pequen)[oa]s?|joven")


def cue_at(claim: str, words: list[Word], at: int) -> v.Cue | None:
    word = words[at]
    before = [""] * 6 + [other.text for other in words[max(0, at - 6) : at]]
    after = [other.text for other in words[at + 1 :]] + [""] * 4
    if word.text == "bajo" and claim[word.end - 1] != "ó":
        return None
    cue = v.CUES.get(word.text)
    return _in_context(cue, word.text, before, after) if cue else _in_a_phrase(word, before, after)


def _in_a_phrase(word: Word, before: list[str], after: list[str]) -> v.Cue | None:
    """A word that compares only together with its neighbours."""
    text = word.text
    if text in ("up", "down") and (before[-1] in _BE or before[-1] == "went" or "," in word.gap):
        return v.Cue("change", 1 if text == "up" else -1)
    if text == after[1] == "as" and after[0] in ("good", "well", "high") and {"not", "t"} & set(before[-5:]):
        return v.Cue("beats", 1, after[0] != "high")
    if text == "art" and before[-3:] == ["state", "of", "the"] and _REACHES.intersection(before[-6:]):
        return v.Cue("top", 1, True)
    if text == "loss" and after[0] in ("in", "of") and v.key(after[1]) in v.RESULTS:
        return v.Cue("change", -1, True)
    if text in ("positive", "negative") and after[0] in ("effect", "impact", "influence"):
        return v.Cue("change", 1 if text == "positive" else -1, True)
    performs = any(other.startswith("perform") for other in before[-3:]) and "as" not in before[-3:]
    if text in ("well", "poorly", "badly") and performs:
        return v.Cue("than", 1 if text == "well" else -1, True)
    if text in ("high", "low") and "compared" in after[:4]:
        return v.Cue("than", 1 if text == "high" else -1)
    return v.Cue("than", 1) if text in v.FACTORS else None


def _in_context(cue: v.Cue, text: str, before: list[str], after: list[str]) -> v.Cue | None:
    """A word that usually compares can be turned round, or mean something else."""
    if (
        (after[0] == "than" and after[1] in v.FACTORS)
        or (cue.kind == "change" and after[0] in ("above", "below"))
        or (text == "most" and not {"the", "its"} & set(before[-2:]))
        or (text == "flat" and before[-1] not in ("was", "were", "stayed", "remained"))
        or (text in ("above", "below") and not after[0])
        or (text in _MERITS and before[-1] in ("more", "less", "most", "least"))
    ):
        return None
    passive = cue.kind == "beats" and text.endswith(("ed", "en")) and after[0] == "by" and _BE.intersection(before[-3:])
    if passive or (text in ("mas", "menos") and _SMALL.fullmatch(after[0])):
        cue = cue._replace(sign=-cue.sign)
    if text.removesuffix("es") in ("mas", "menos", "mayor", "menor", "mejor", "peor") and "que" not in after:
        return cue._replace(kind="top") if {*ARTICLES, "que", "quien"} & set(before[-3:]) else None
    return cue._replace(merit=True) if text in ("more", "less", "most", "least") and after[0] in _MERITS else cue
