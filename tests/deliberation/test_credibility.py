from hypothesis import given, settings
from hypothesis import strategies as st
from support import text

from irisgate.deliberation.credibility import score, terms_of
from irisgate.deliberation.report import Objection
from irisgate.deliberation.support import Signals
from irisgate.deliberation.support import support as fitted
from irisgate.models.protocols import Scores

shares = st.floats(0, 1)
objection = st.builds(
    Objection,
    kind=st.sampled_from(["weak_evidence", "contradiction"]),
    severity=st.sampled_from(["major", "minor"]),
    text=st.just(""),
    answered=st.booleans(),
    evidence=st.none(),
)
objections = st.lists(objection, max_size=4)


def test_the_published_formula():
    minor = Objection(kind="unresolved_objection", severity="minor", text="")
    weak = Objection(kind="weak_evidence", severity="minor", text="")
    terms = terms_of(0.9, 0.8, [minor, minor, weak])
    assert (score(terms), terms.cap) == (0.722, "reliability")


@given(shares, shares, objections)
def test_a_score_never_exceeds_support_or_reliability(support, reliability, raised):
    assert 0 <= score(terms_of(support, reliability, raised)) <= min(support, reliability)


@given(shares, shares, shares, objections, objection)
def test_less_support_or_one_more_objection_never_raises_a_score(support, other, reliability, raised, more):
    before = score(terms_of(support, reliability, raised))
    assert score(terms_of(min(support, other), reliability, raised)) <= before
    assert score(terms_of(support, reliability, [*raised, more])) <= before


@given(shares, shares, shares, st.integers(0, 30), st.booleans())
def test_fitted_support_moves_with_its_signals(supported, contradicted, less, lacking, consulted):
    def chance(supported=supported, contradicted=contradicted, lacking=lacking):
        scores = Scores(supported=supported, contradicted=contradicted)
        return fitted(Signals(first=scores, second=scores if consulted else None, lacking=lacking), fitted=True)

    assert chance(supported=supported * less) <= chance() <= chance(contradicted=contradicted * less)
    assert chance(lacking=lacking + 1) <= chance()
    assert chance(supported=0.19 * less) < 0.5


FACTS = {"The rent is 950 euros.": 0.9, "The tenant pays for gas.": 0.6, "A lift serves each floor.": 0.75}


@settings(max_examples=8)
@given(st.data())
def test_the_gate_keeps_its_invariants_on_any_draft_and_sources(make_iris, data):
    iris = make_iris(scores=[{"evidence": fact, "claim": fact, "supported": s} for fact, s in FACTS.items()])
    sources = [text(fact, fact, reliability=data.draw(st.sampled_from([0.55, 0.8, 1]))) for fact in FACTS]
    draft = data.draw(st.lists(st.sampled_from(list(FACTS)), min_size=1, max_size=3))

    def credibility(sentences=draft, given=sources):
        return iris.check(" ".join(sentences), given).conclusion.credibility

    weakest = min(min(FACTS[s["text"]], s["reliability"]) for s in sources if s["text"] in draft)
    assert credibility() == weakest
    assert credibility(given=data.draw(st.permutations([*sources, sources[0]]))) == weakest
    assert credibility(["Sure!", *draft, *draft, *FACTS]) <= weakest
    assert credibility(given=[s for s in sources if s["text"] != draft[0]]) == 0
