"""What a pronoun at the start of a sentence stands for."""

import re
from dataclasses import dataclass, replace

from irisgate.deliberation.wording import subject

_PRONOUN = re.compile(r"(?:(?P<plain>It|They|He|She|Él|Ella|Ellos|Ellas)|Its|Their|His|Her)\b(?!')")
_EMPTY_IT = re.compile(r"It (?:is|was|seems|appears) (?:\w+ ){1,2}(?:that|to)\b|It follows\b")
_OPENER = re.compile(
    r"(?:In|On|At|By|After|Before|During|From|Since|Despite|Following) [^,]{1,60}, (?=(?:he|she|it)\b)"
)
_NO_REFERENT = re.compile(
    r"(?:this|that|these|those|there|here|one|some|another|other|if|when|while|to|with|for|as|by|in|on|at|we|i|you)\b|.*[:$€£\"]",
    re.I,
)
_NAME = re.compile(r"(?!The |An? )[A-Z][\w.'-]*(?: [A-Z][\w.'-]*)*")
_MAX_WORDS = 6


@dataclass(frozen=True)
class Referents:
    """The latest subject, and the latest one that is a name, since "he" and "she" stand for nothing else.

    It is `stale` once a sentence has come whose subject was not plain to see.
    """

    latest: str = ""
    name: str = ""
    stale: bool = False

    def after(self, sentence: str) -> "Referents":
        found = subject(sentence)
        if not found:
            return replace(self, stale=self.stale or not _PRONOUN.match(sentence))
        if _PRONOUN.match(found[0].upper() + found[1:]):
            return self
        if _NO_REFERENT.match(found) or len(found.split()) > _MAX_WORDS:
            return Referents(name=self.name)
        return Referents(found, found if _NAME.fullmatch(found) else self.name)

    def resolve(self, sentence: str) -> str:
        opener = _OPENER.match(sentence)
        before, rest = (opener[0], sentence[opener.end() :]) if opener else ("", sentence)
        rest = rest[:1].upper() + rest[1:]
        pronoun = _PRONOUN.match(rest)
        if not pronoun or _EMPTY_IT.match(rest):
            return sentence
        referent = (pronoun[0] in {"He", "She", "His", "Her"} and self.name) or self.latest
        if not referent or (self.stale and pronoun[0] in {"They", "Their"} and referent != self.name):
            return sentence
        shown = referent if before else referent[0].upper() + referent[1:]
        return before + shown + ("" if pronoun["plain"] else "'s") + rest[pronoun.end() :]
