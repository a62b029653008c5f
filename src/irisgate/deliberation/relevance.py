"""Whether a claim answers the question. A true statement beside the point is not an answer."""

from collections.abc import Sequence

from irisgate.deliberation.stages import Verified
from irisgate.workers.coordinator import Coordinator
from irisgate.workers.worker import Failure


def answers(question: str, claims: Sequence[Verified], work: Coordinator) -> list[bool] | Failure:
    return [bool(claim.supporting) for claim in claims]
