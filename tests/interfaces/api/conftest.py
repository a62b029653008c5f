import threading

import pytest
from interfaces.api.asking import ANSWERS, REPLIES
from interfaces.web_support import Running
from support import write_home

from irisgate.models.scripted import Scripted


@pytest.fixture
def serve(home):
    servers = []

    def start(config=""):
        servers.append(Running(write_home(home, REPLIES, ANSWERS, config)).__enter__())
        return servers[-1]

    yield start
    for server in servers:
        server.__exit__()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def ana(server, workspace):
    return server.client(workspace)


@pytest.fixture
def held(monkeypatch):
    """The judge works on until this is set, or it is told to stop."""
    released, score = threading.Event(), Scripted.score

    def slowly(self, pairs, deadline):
        while not released.wait(0.01):
            deadline.check()
        return score(self, pairs, deadline)

    monkeypatch.setattr(Scripted, "score", slowly)
    yield released
    released.set()
