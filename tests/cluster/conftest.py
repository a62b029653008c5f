import pytest
from cluster.fleet import Fleet, Temporal
from ledger.conftest import postgres, server

__all__ = ["postgres", "server"]


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    temporal = Temporal(tmp_path_factory.mktemp("temporal"))
    yield temporal
    temporal.kill()


@pytest.fixture
def fleet(tmp_path, temporal, postgres):
    fleet = Fleet(tmp_path, temporal, "silence_seconds = 3")
    yield fleet
    fleet.stop()
