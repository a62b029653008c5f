import json
from contextlib import closing
from itertools import islice

import pytest
from support import LEASE, fill, sql

from irisgate.engine.batch import LineResult, read_lines, run_batch
from irisgate.engine.core import Caller
from irisgate.interfaces.cli.batch import Tally

CLAIMS = ["The tenant pays for electricity.", "There is a lift.", "There is a lift.", "The monthly rent is 950 euros."]


@pytest.fixture
def batch(make_iris, tmp_path):
    source = str(fill(tmp_path / "documents", {"lease.txt": LEASE}))

    def run(claims=CLAIMS, stop_after=None, **settings):
        lines = [json.dumps({"claim": claim, "sources": [source]}) for claim in claims]
        results = run_batch(make_iris(**settings)._engine, "check", "name", read_lines("check", lines), Caller("cli"))
        with closing(results):
            return list(islice(results, stop_after))

    return run


def resumed(results):
    return [result.resumed for result in results]


def test_a_batch_resumes_with_one_run_for_each_line_and_starts_afresh_once_finished(batch, home):
    before, after = batch(stop_after=2), batch()
    assert resumed(after) == [True, True, False, False]
    assert [result.as_json() for result in after[:2]] == [result.as_json() for result in before]
    assert sql(home, "SELECT count(DISTINCT run_id) FROM entries") == [(4,)]
    assert not any(resumed(batch()))


def test_lines_can_be_edited_before_resuming(batch):
    batch(stop_after=2)
    assert resumed(batch(["The flat has a balcony.", CLAIMS[1], CLAIMS[0]])) == [False, True, True]


@pytest.mark.parametrize("files", [{"lease.txt": "The landlord pays for electricity."}, {"more.txt": "It has a lift."}])
def test_a_line_whose_sources_changed_is_run_again(batch, tmp_path, files):
    batch(stop_after=2)
    fill(tmp_path / "documents", files)
    assert not any(resumed(batch()))


def test_other_settings_start_afresh(batch):
    batch(stop_after=2)
    assert not any(resumed(batch(config="[deliberation]\nthreshold = 0.9")))


def test_a_line_that_was_not_audited_is_run_again(batch):
    (failed,) = batch(stop_after=1, scores=[{"claim": "electricity", "fail": "provider_error"}])
    assert (failed.status, batch()[0].status) == ("unaudited", "supported")


def test_time_left_leaves_out_resumed_lines_and_the_loading_of_models(batch):
    report, tally = batch(stop_after=1)[0].outcome, Tally(100)
    shown = [tally.add(LineResult(1, report, was), now) for was, now in [(True, 0), (False, 30), (False, 32)]]
    assert shown == ["1 of 100 lines done", "2 of 100 lines done", "3 of 100 lines done, about 0:03:14 left"]
