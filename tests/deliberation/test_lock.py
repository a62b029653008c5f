import pytest
from support import LEASE, text

from irisgate import Report
from irisgate.deliberation.lock import Findings, lock

TEXTS = {"source-001": LEASE}
MAJOR = {"kind": "unresolved_objection", "severity": "major", "text": "An amendment applies."}
SURE = "The rent is definitely 950 euros."


@pytest.fixture
def sound(iris):
    return iris.check("The monthly rent is 950 euros. The tenant pays for electricity.", [text(LEASE)])


def altered(report, changes):
    data = report.model_dump(mode="json")
    for path, value in changes.items():
        *parents, last = [int(part) if part.isdigit() else part for part in path.split(".")]
        place = data
        for part in parents:
            place = place[part]
        place[last] = value
    return Report.model_validate(data)


def test_a_sound_report_passes(sound):
    assert lock(sound, Findings(), TEXTS) is None
    assert lock(altered(sound, {"claims.0.objections": [MAJOR | {"answered": True}]}), Findings(), TEXTS) is None


@pytest.mark.parametrize(
    ("changes", "code", "affected"),
    [
        ({"claims.1.verdict": "contradicted"}, "COHERENCE_CONTRADICTION", ["claim-002"]),
        ({"claims.0.objections": [MAJOR]}, "UNANSWERED_OBJECTION", ["claim-001"]),
        ({"claims.1.premises": ["claim-001"]}, "INFERENCE_AS_VERIFIED", ["claim-002"]),
        ({"claims.1.evidence": []}, "INFERENCE_AS_VERIFIED", ["claim-002"]),
        ({"claims.0.confidence": 0.6}, "CONFIDENCE_EXCEEDS_SUPPORT", ["claim-001"]),
        ({"claims.0.terms.support": 0.6}, "CONFIDENCE_EXCEEDS_SUPPORT", ["claim-001"]),
        ({"conclusion.sentences.0.text": SURE}, "CONFIDENCE_EXCEEDS_SUPPORT", ["claim-001"]),
        ({"conclusion.text": "The tenant pays for electricity."}, "INCOMPATIBLE_SECTIONS", ["claim-001"]),
        ({"unresolved": [{"question": "?", "reason": "!"}]}, "INCOMPATIBLE_SECTIONS", []),
        ({"conclusion.sentences.0.claims": ["claim-009"]}, "AUDIT_INCOMPLETE", ["claim-009"]),
        ({"claims.0.evidence.0.quote": "The rent is 5 euros."}, "AUDIT_INCOMPLETE", ["claim-001"]),
        ({"audit.adversarial_challenge_completed": False}, "AUDIT_INCOMPLETE", []),
    ],
)
def test_each_code_fires_on_a_report_that_deserves_it(sound, changes, code, affected):
    reason = lock(altered(sound, changes), Findings(), TEXTS)
    assert (reason.code, list(reason.affected_claims)) == (code, affected)


def test_the_judges_findings_block(sound):
    assert lock(sound, Findings(opposed=("claim-001",)), TEXTS).code == "COHERENCE_CONTRADICTION"
    assert lock(sound, Findings(incompatible=(("claim-001", "claim-002"),)), TEXTS).code == "INCOMPATIBLE_SECTIONS"


def test_a_draft_that_contradicts_itself_is_blocked(make_iris):
    iris = make_iris(scores=[{"evidence": "vary", "supported": 0.9}, {"contradicted": 0.99}])
    report = iris.check("The fee is 5 euros. The fee is 9 euros.", [text("Fees vary from 5 to 9 euros.")])
    assert (report.block_reason.code, report.block_reason.affected_claims) == (
        "INCOMPATIBLE_SECTIONS",
        ("claim-001", "claim-002"),
    )
