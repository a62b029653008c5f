"""A pack's required questions: an answer in its domain has a reservation for each that the material leaves open."""

from collections.abc import Callable, Sequence

from irisgate.deliberation.report import Report, Unresolved
from irisgate.documents.terms import words

_WHY = {"blocked": "the sources disagree about it", "unaudited": "the check of it did not finish"}


def with_required(report: Report, questions: Sequence[str], answer: Callable[[str], Report]) -> Report:
    """This can only add doubt, so the lock's finding on the report still holds."""
    left_open = []
    for question in questions if report.released else ():
        if words(question) != words(report.question or "") and not (other := answer(question)).released:
            why = _WHY.get(other.conclusion.status, "the sources do not settle it")
            left_open.append(Unresolved(question=question, reason=f"The domain requires an answer, and {why}."))
    if not left_open:
        return report
    conclusion = report.conclusion.model_copy(update={"status": "supported_with_reservations"})
    return report.model_copy(update={"conclusion": conclusion, "unresolved": (*report.unresolved, *left_open)})
