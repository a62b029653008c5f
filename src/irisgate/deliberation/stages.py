"""What each stage hands to the next. Each type holds the one before it, so no stage can be skipped."""

from dataclasses import dataclass

from irisgate.deliberation.report import ObjectionKind, Verdict
from irisgate.deliberation.support import Signals
from irisgate.documents.document import Passage
from irisgate.models.protocols import Scores


@dataclass(frozen=True)
class Statement:
    """A claim as it was made. `reading` stands on its own: its pronoun is resolved and its lead-in is in front.

    A statement that only repeats the passages in `quoted` has its question and its answer as its reading.
    """

    text: str
    reading: str
    span: tuple[int, int] | None = None
    producers: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    question: str = ""
    quoted: tuple[Passage, ...] = ()
    # The title and the headings under which it stands in a draft.
    under: str = ""

    @property
    def matter(self) -> str:
        """What it is about."""
        return self.question if self.quoted else self.reading


@dataclass(frozen=True)
class Verified:
    """A statement with the verifier's findings. `premises` are the places of other claims from which it follows.

    `superseded` passages were replaced by a later source. `working` says what code calculated. `unsure` marks a claim
    whose verdict the next rung may change.
    """

    statement: Statement
    verdict: Verdict
    support: float = 0.0
    supporting: tuple[Passage, ...] = ()
    opposing: tuple[Passage, ...] = ()
    premises: tuple[int, ...] = ()
    gap: str = ""
    superseded: tuple[Passage, ...] = ()
    working: str = ""
    signals: Signals | None = None
    unsure: bool = False


@dataclass(frozen=True)
class Attack:
    """An objection before it is weighed.

    `alone` is the judge's view of the claim given the passage, and `together` given the claim's own evidence as well.
    """

    kind: ObjectionKind
    text: str
    passage: Passage | None = None
    alone: Scores | None = None
    together: Scores | None = None


@dataclass(frozen=True)
class Challenged:
    """A verified statement with all that the adversary could hold against it."""

    verified: Verified
    attacks: tuple[Attack, ...]
