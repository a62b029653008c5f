"""Model-written cases of each kind of fault that a checker of claims can have, on the default models."""

import json
from pathlib import Path

import pytest

from irisgate import Iris

pytestmark = pytest.mark.models
CASES = [json.loads(line) for line in Path(__file__).with_name("claims.jsonl").read_bytes().splitlines()]
ALLOWED = {
    "released": {"supported", "supported_with_reservations"},
    "blocked": {"blocked"},
    "withheld": {"blocked", "insufficient_support"},
}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with Iris(home=tmp_path_factory.mktemp("home")) as iris:
        yield iris


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['id']} {case['kind']}")
def test_case(real, case):
    report = real.check(case["claim"], case["sources"])
    assert report.conclusion.status in ALLOWED[case["expect"]]
    texts = {source.source_id: given["text"] for source, given in zip(report.sources, case["sources"], strict=True)}
    for quote in (quote for claim in report.claims for quote in claim.evidence):
        assert texts[quote.source_id][quote.start : quote.end] == quote.quote
    assert real.replay(report.run_id).identical
