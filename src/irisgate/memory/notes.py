"""Notes: what someone asked IRIS to keep. No prompt of a planner or a router ever holds one."""

from collections.abc import Sequence
from typing import Literal

from irisgate.documents.terms import terms
from irisgate.frozen import Frozen

MAX_CHARACTERS = 2000

Origin = Literal["person", "file", "model"]

_FROM: dict[Origin, str] = {"person": "from you", "file": "from a file", "model": "from a model"}


class Note(Frozen):
    """Its id is that of the run that made it. `origin` is where its words came from, whoever approved it."""

    note_id: str
    text: str
    origin: Origin
    user: str
    workspace: str
    time: str

    @property
    def label(self) -> str:
        return f"note {self.note_id}, {_FROM[self.origin]}, {self.time[:10]}"

    @property
    def may_be_evidence(self) -> bool:
        return self.origin != "model"


def search(notes: Sequence[Note], words: str) -> list[Note]:
    """Those that share a word with the query or hold it whole: the most words first, then the newest."""
    wanted, phrase = set(terms(words)), " ".join(words.casefold().split())
    scores = {note.note_id: len(wanted & set(terms(note.text))) + (phrase in note.text.casefold()) for note in notes}
    found = [note for note in notes if scores[note.note_id]]
    return sorted(found, key=lambda note: (scores[note.note_id], note.note_id), reverse=True)
