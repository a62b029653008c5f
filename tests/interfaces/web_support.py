"""A real server on loopback, in a thread or as a process."""

import json
import subprocess
import sys
import threading

import httpx2
from servers import until

from irisgate.engine.core import Engine
from irisgate.engine.remote import access
from irisgate.interfaces.web import serving

ALL = ("read", "propose", "approve")


def token(home, *workspaces, user="ana", can=ALL):
    """The secret of a new token."""
    return access.create(home, access.terms(user, can, [str(folder) for folder in workspaces]))[1]


def client(url, secret=None):
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    return httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False)


class Running:
    """The server of a home, for the length of a `with`."""

    def __init__(self, home):
        self.home, self.engine = home, Engine(home=home)
        self._listener = serving.listening("127.0.0.1", 0)
        self._server = serving.Server(self.engine)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._clients = []
        self.url, self.office = f"http://127.0.0.1:{self._listener.getsockname()[1]}", self._server.office

    def client(self, *workspaces, **terms):
        """With a new token."""
        return self.using(token(self.home, *workspaces, **terms))

    def using(self, secret):
        self._clients.append(client(self.url, secret))
        return self._clients[-1]

    def __enter__(self):
        self._thread.start()
        until(lambda: self._server.started)
        return self

    def __exit__(self, *_):
        for one in self._clients:
            one.close()
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()
        self.engine.close()


def process(port=0):
    """`iris serve` for the home in IRIS_HOME, and its port."""
    command = [sys.executable, "-m", "irisgate", "serve", "--port", str(port), "--json"]
    started = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with started.stdout:
        return started, json.loads(started.stdout.readline())["port"]
