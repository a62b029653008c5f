import asyncio
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import LEASE, plan, sql, text, write_home

import irisgate
from irisgate import AsyncIris, Iris, Report, Source, UsageError
from irisgate.models.scripted import Scripted

CLAIM = "The tenant pays for electricity."


def test_every_public_name_exists_and_importing_loads_nothing_heavy():
    assert all(getattr(irisgate, name).__name__ == name for name in irisgate.__all__)
    code = "import irisgate, sys; sys.exit(bool({'torch', 'pydantic', 'sqlalchemy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_report_is_frozen_and_serialises_to_the_documented_json(iris):
    report = iris.check(CLAIM, [Source(id="lease", text=LEASE)])
    data = report.model_dump(mode="json")
    assert (data["schema"], data["sources"][0]["source_id"], data["claims"][0]["claim_id"]) == (
        1,
        "source-001",
        "claim-001",
    )
    assert Report.model_validate(data) == report
    with pytest.raises(ValueError, match="frozen"):
        report.run_id = "other"


def test_threads_share_one_instance(iris):
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda _: iris.check(CLAIM, [text(LEASE)]).released, range(12)))
    assert (iris.verify().intact, iris.verify().runs) == (True, 12)


@pytest.mark.parametrize(
    "call",
    [
        lambda iris: iris.check(CLAIM, []),
        lambda iris: iris.check(CLAIM, [{"id": "x"}]),
        lambda iris: iris.check(None, [text(LEASE)]),
        lambda iris: iris.propose(),
        lambda iris: iris.propose("x", workspace="no/such/folder"),
        lambda iris: iris.propose(plan={"steps": {1, 2}}),
        lambda iris: iris.reject("no such run"),
    ],
)
def test_wrong_arguments_raise_a_usage_error(iris, call):
    with pytest.raises(UsageError):
        call(iris)


def test_the_async_twin(home, workspace):
    async def main():
        async with AsyncIris(home=write_home(home)) as iris:
            report, run = await asyncio.gather(
                iris.check(CLAIM, [text(LEASE)]),
                iris.propose(plan=plan(("delete", {"path": "a.csv"})), workspace=workspace),
            )
            return report.released, (await iris.approve(run.run_id, digest=run.preview.digest)).status

    assert asyncio.run(main()) == (True, "executed")
    assert {name for name in dir(AsyncIris) if name[0] != "_"} == {name for name in dir(Iris) if name[0] != "_"}


def test_cancelling_a_task_cancels_its_run(home, monkeypatch):
    started = threading.Event()

    def endless(self, pairs, deadline):
        started.set()
        while True:
            deadline.check()
            time.sleep(0.01)

    async def main():
        task = asyncio.create_task(AsyncIris(home=write_home(home)).check(CLAIM, [text(LEASE)]))
        await asyncio.to_thread(started.wait)
        task.cancel()
        await task

    monkeypatch.setattr(Scripted, "score", endless)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert sql(home, "SELECT kind FROM entries ORDER BY position")[-1] == ("fault.cancelled",)
