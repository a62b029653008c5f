import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest
from support import fill, pdf

from irisgate import cache as module
from irisgate.cache import Cache
from irisgate.documents import passages
from irisgate.models.protocols import Deadline, Pair, Scores
from irisgate.models.remembering import RememberingJudge


def edit_a_value(folder):
    with closing(sqlite3.connect(folder / "values.db")) as database, database:
        database.execute("UPDATE kept SET value = x'00'")


@pytest.mark.parametrize("damage", [shutil.rmtree, edit_a_value, lambda f: (f / "values.db").write_text("x" * 999)])
def test_a_damaged_cache_counts_as_empty_and_then_works_again(tmp_path, damage):
    cache = Cache(tmp_path / "cache")
    assert [cache.remember("a", lambda v=value: v) for value in (b"1", b"2")] == [b"1", b"1"]
    damage(cache.folder)
    assert [cache.remember("a", lambda v=value: v) for value in (b"3", b"4")] == [b"3", b"3"]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    cache = Cache(fill(tmp_path, {"cache": "a file"}) / "cache")
    assert [cache.remember("a", lambda v=value: v) for value in (b"1", b"2")] == [b"1", b"2"]


def test_past_its_size_the_oldest_values_go(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 100_000)
    cache = Cache(tmp_path)
    for number in range(40):
        cache.put({str(number): bytes(10_000)})
    assert list(cache.get(["0", "39"])) == ["39"]
    assert (tmp_path / "values.db").stat().st_size < 150_000


def test_no_pair_is_scored_twice_by_the_same_judge(tmp_path):
    scored = []

    class Counting:
        info = None

        def score(self, pairs, deadline):
            scored.extend(pair.claim for pair in pairs)
            return [Scores(supported=len(p.claim) / 10, contradicted=0) if p.claim else None for p in pairs]

    def score(identity, *claims):
        judge = RememberingJudge(Counting(), identity, Cache(tmp_path))
        deadline = Deadline(time.monotonic() + 60, threading.Event())
        return [s and s.supported for s in judge.score([Pair(evidence="e", claim=c) for c in claims], deadline)]

    assert score("one", "a", "bb", "a", "") == [0.1, 0.2, 0.1, None]
    assert score("one", "", "ccc", "bb") == [None, 0.3, 0.2]
    assert score("another", "a") == [0.1]
    assert scored == ["a", "bb", "", "ccc", "a"]


def test_a_document_is_parsed_once_until_its_bytes_change(make_iris, tmp_path, monkeypatch):
    path, claim = tmp_path / "lease.pdf", "The rent is 950 euros."
    path.write_bytes(pdf(["The flat is on the first floor."], [claim]))
    first = make_iris().check(claim, path)
    with monkeypatch.context() as patch:
        patch.setattr(passages, "_cut", None)
        patch.setattr("pypdfium2.PdfDocument", None)
        again = make_iris().check(claim, path)
    assert [(e.quote, e.locator) for e in again.claims[0].evidence] == [
        (e.quote, e.locator) for e in first.claims[0].evidence
    ]
    path.write_bytes(pdf(["The flat is on the first floor."], ["The rent is 590 euros."]))
    assert (first.released, make_iris().check(claim, path).released) == (True, False)
