"""Real servers on loopback, from `.servers/` or the PATH."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx2
import psycopg
import pytest

ROOT = Path(__file__).parents[1]


def missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; .ci/run installs it")


def program(name):
    return str(next(ROOT.glob(f".servers/*/bin/{name}"), None) or shutil.which(name) or missing(name))


@contextmanager
def chromium_launcher():
    """Playwright's browser type, and the options that launch this machine's Chromium with it."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Playwright")
    quiet = [f"--disable-{part}" for part in ("gpu", "quic", "background-networking", "component-update", "sync")]
    options = {"executable_path": program("chromium"), "args": quiet}
    with sync_playwright() as playwright:
        yield playwright.chromium, options


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def serving(command, health, log, **environment):
    def is_up():
        assert process.poll() is None, log.read_text()[-2000:]
        with suppress(httpx2.HTTPError):
            return httpx2.get(health, trust_env=False).status_code == 200

    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | environment, start_new_session=True
        )
    try:
        until(is_up)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Postgres:
    """Each ledger is set up with the SQL of the manual."""

    def __init__(self, folder):
        self.folder, self.port, self._names = folder, free_port(), count()
        self.create, self.grant, self.drop_log = re.findall(
            r"```sql\n(.*?)```", (ROOT / "docs/ledger.md").read_text(encoding="utf-8"), re.S
        )
        self._control("initdb", "-o", "--username=admin --auth=trust --no-sync --encoding=UTF8")
        settings = f"port={self.port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\nwal_recycle=off\n"
        (folder / "postgresql.auto.conf").write_text(settings)
        self.start()
        self.run("postgres", self.create)

    def start(self):
        self._control("start", "--log", str(self.folder.with_suffix(".log")))

    def stop(self):
        """As a power cut would."""
        self._control("stop", "--mode=immediate")

    @property
    def is_running(self):
        return (self.folder / "postmaster.pid").exists()

    def url(self, database, role="iris"):
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def run(self, database, script, role="admin"):
        with psycopg.connect(self.url(database, role), autocommit=True) as connection:
            for statement in filter(str.strip, re.sub("--.*", "", script).split(";")):
                connection.execute(statement)

    def empty_database(self):
        name = f"iris_{next(self._names)}"
        self.run("postgres", f"CREATE DATABASE {name} OWNER iris_owner")
        return name

    def _control(self, *arguments):
        # PostgreSQL refuses to run as root.
        as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
        command = [*as_user, program("pg_ctl"), "--pgdata", str(self.folder), "--silent", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
