import json
import random

import pytest
from support import LEASE, text

from irisgate.errors import UsageError
from irisgate.evaluation.intervals import rate
from irisgate.evaluation.observation import Observation, observe
from irisgate.evaluation.rows import Row, read_rows
from irisgate.evaluation.scoring import score
from irisgate.evaluation.threshold import LOWEST, fit

CLAIM = "The tenant pays for electricity."


def seen(good, credibility, threshold=0.5, status=None, group=None, claims=1):
    released = status is None and credibility >= threshold
    passed = "supported" if credibility >= 0.8 else "supported_with_reservations"
    status = status or (passed if released else "insufficient_support")
    row = Row(1, 1, "check", good=good, group=group)
    return Observation(row, status, released=released, credibility=credibility, threshold=threshold, claims=claims)


def row(**given):
    return read_rows([json.dumps({"sources": [text(LEASE)], **given})])[0]


SIX = [seen(True, 1), seen(True, 0.9), seen(True, 0.6), seen(True, 0.2, claims=5), seen(False, 0.6), seen(False, 0)]


def test_the_figures_of_a_small_set():
    figures = score(SIX).claims
    assert figures.balanced_accuracy.value == (3 / 4 + 1 / 2) / 2
    assert [e.value for e in (figures.released_precision, figures.supported_precision)] == [3 / 4, 1]
    assert figures.supported_share.value == 2 / 4
    assert figures.calibration_error.value == round((0.1 + 0.2 + 0.8 + 0) / 6, 4)
    assert figures.brier.value == round((0.01 + 0.16 + 0.64 + 0.36) / 6, 4)
    assert [one.good.of for one in figures.reliability] == [1, 0, 1, 0, 0, 0, 2, 0, 0, 2]
    lengths = {name: e.value for name, e in figures.good_withheld_by_claims.items()}
    assert lengths == {"1": 0, "2-3": None, "4-6": 1, "7+": None}


@pytest.mark.parametrize("status", ["error", "unaudited", "no_claims"])
def test_a_bad_row_that_was_not_checked_is_no_pass(status):
    scores, without = score([*SIX, seen(False, 0, status=status)]), score(SIX).claims
    assert scores.apart[status] == 1
    assert scores.claims.balanced_accuracy_worst_case.value == round((3 / 4 + 1 / 3) / 2, 4)
    assert scores.claims.model_copy(update={"balanced_accuracy_worst_case": without.balanced_accuracy}) == without


def test_what_cannot_be_measured_has_no_value():
    figures = score([seen(True, 0.1), seen(True, 0.2)]).claims
    assert figures.balanced_accuracy.value is figures.released_precision.value is figures.evidence_recall.value is None
    assert score([seen(True, 1, group="a"), seen(False, 0, group="a")]).claims.balanced_accuracy.low is None


@pytest.mark.parametrize(("count", "of", "interval"), [(8, 10, (0.4902, 0.9433)), (0, 20, (0, 0.1611))])
def test_wilsons_interval(count, of, interval):
    estimate = rate(place < count for place in range(of))
    assert (estimate.low, estimate.high) == interval


def test_rows_of_one_group_count_as_one_draw_in_any_order():
    def rows(copies, grouped):
        return [
            seen(n % 2 == 0, n % 7 / 7, group=str(n) if grouped else None) for n in range(40) for _ in range(copies)
        ]

    once, grouped, loose = (score(rows(*how)).claims.balanced_accuracy for how in [(1, True), (9, True), (9, False)])
    assert (grouped.low, grouped.high) == (once.low, once.high)
    assert once.low < loose.low < loose.value < loose.high < once.high
    assert score(rows(2, False)) == score(rows(2, False)[::-1])


@pytest.mark.parametrize(("label", "good"), [("Supported ", True), (True, True), ("insufficient", False), (0, False)])
def test_labels_as_people_write_them(label, good):
    assert (row(claim=CLAIM, label=label).command, row(claim=CLAIM, label=label).good) == ("check", good)


@pytest.mark.parametrize(
    ("gold", "found"),
    [
        ([CLAIM, "The monthly rent is 950 euros."], 1),
        (["the tenant  pays for\nelectricity . The landlord pays"], 1),
        (["electricity"], 1),
        (["The landlord pays for structural repairs."], 0),
    ],
)
def test_gold_quotes_are_found_wherever_they_were_cut(iris, gold, found):
    assert observe(row(claim=CLAIM, label=True, evidence=gold), iris.check(CLAIM, [text(LEASE)])).gold_found == found


def test_a_quote_that_is_not_a_slice_of_its_source_is_counted(iris):
    report = iris.check(CLAIM, [text(LEASE)])
    altered = report.model_validate_json(report.model_dump_json().replace(f'"quote":"{CLAIM}"', '"quote":"It pays."'))
    given, by_path = row(claim=CLAIM, label=True), row(claim=CLAIM, label=True, sources=["lease.txt"])
    quotes = score([observe(given, report), observe(given, altered), observe(by_path, report)]).quotes
    assert (quotes.total, quotes.not_verbatim, quotes.unchecked) == (3, 1, 1)


@pytest.mark.parametrize(
    ("answers", "short", "right"),
    [
        (["a flat", "950 Eurós"], "", True),
        (["50 euros"], "", False),
        (["yes"], "Yes, it is", True),
        (True, "Sí", True),
        (["no"], "yes", False),
        (["no"], None, False),
    ],
)
def test_an_answer_is_compared_by_whole_words_or_by_its_yes_or_no(iris, answers, short, right):
    report = iris.check("The monthly rent is 950 euros.", [text(LEASE)])
    report = report.model_copy(update={"claims": (report.claims[0].model_copy(update={"short_answer": short}),)})
    assert observe(row(question="?", answers=answers), report).right == right


def candidates(good, bad, credibility):
    return [seen(place < good, credibility, LOWEST) for place in range(good + bad)]


def test_the_number_of_labels_that_is_asked_for_is_enough_and_one_fewer_is_not():
    short = fit(candidates(10, 0, 0.99), 0.1, 0.95, 0.5)
    assert (short.status, short.fitted, short.labels_needed) == ("too_few_labels", None, 46)
    assert [fit(candidates(n, 0, 0.99), 0.1, 0.95, 0.5).status for n in (45, 46)] == ["too_few_labels", "fitted"]


def test_the_threshold_keeps_out_the_errors_and_no_more():
    rows = candidates(3, 0, 0.99) + candidates(150, 2, 0.86) + candidates(40, 1, 0.75) + candidates(10, 60, 0.6)
    result = fit([*rows, seen(False, 0, status="blocked", threshold=LOWEST)], 0.1, 0.95, 0.5)
    assert (result.fitted.threshold, result.fitted.wrong.count, result.fitted.good_released.count) == (0.61, 3, 193)
    assert (result.current.wrong.count, result.current.good_released.count) == (63, 203)


def test_a_bound_that_the_gate_misses_is_not_blamed_on_the_labels():
    assert fit(candidates(80, 20, 0.99), 0.1, 0.95, 0.5).status == "out_of_reach"


def test_no_threshold_is_tried_below_that_of_the_results():
    result = fit([seen(True, 0.99, 0.7)] * 50 + [seen(True, 0.6, 0.7)] * 50, 0.1, 0.95, 0.5)
    assert (result.fitted.threshold, result.current) == (0.7, None)
    with pytest.raises(UsageError, match="none to try"):
        fit([seen(True, 1, 0.99)], 0.1, 0.95, 0.5)


def test_the_bound_holds_as_often_as_it_says():
    """Credibility is uniform and is the chance of being good, so the true error at a threshold t is (1 - t) / 2."""
    chance, fitted = random.Random(1), []
    for _ in range(100):
        rows = [seen(chance.random() < score, score, LOWEST) for score in (chance.random() for _ in range(200))]
        fitted += [result.threshold for result in [fit(rows, 0.3, 0.9, 0.5).fitted] if result]
    assert len(fitted) > 80
    assert sum((1 - threshold) / 2 > 0.3 for threshold in fitted) <= 10
