from hypothesis import given
from hypothesis import strategies as st

from irisgate.deliberation.credibility import score, terms_of
from irisgate.deliberation.report import Objection

shares = st.floats(0, 1)
objection = st.builds(
    Objection,
    kind=st.just("weak_evidence"),
    severity=st.sampled_from(["major", "minor"]),
    text=st.just(""),
    answered=st.booleans(),
    evidence=st.none(),
)
objections = st.lists(objection, max_size=4)


def test_the_published_formula():
    minor = Objection(kind="weak_evidence", severity="minor", text="")
    terms = terms_of(0.9, 0.8, [minor, minor])
    assert (score(terms), terms.cap) == (0.722, "reliability")


@given(shares, shares, objections)
def test_a_score_never_exceeds_support_or_reliability(support, reliability, raised):
    assert 0 <= score(terms_of(support, reliability, raised)) <= min(support, reliability)


@given(shares, shares, shares, objections, objection)
def test_less_support_or_one_more_objection_never_raises_a_score(support, other, reliability, raised, more):
    before = score(terms_of(support, reliability, raised))
    assert score(terms_of(min(support, other), reliability, raised)) <= before
    assert score(terms_of(support, reliability, [*raised, more])) <= before
