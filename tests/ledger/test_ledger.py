import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine
from support import LEASE, sql, text

from irisgate import Iris, IrisError
from irisgate.ledger import database
from irisgate.ledger.store import Overtaken, Store


@pytest.fixture
def store(home):
    store = Store(home / "ledger.db")
    for sequence in range(1, 6):
        store.append("RUN", sequence, "request.check", "ana@cli", f'"secret {sequence}"'.encode())
    return store


def test_the_format_can_be_verified_without_iris(store, home):
    names = ["format", "position", "previous", "run_id", "sequence", "kind", "actor", "time", "content"]
    previous = "0" * 64
    query = (
        f"SELECT hash, salt, body, {', '.join(names)} FROM entries JOIN contents ON digest = content ORDER BY position"
    )
    for stored, salt, body, *values in sql(home, query):
        envelope = dict(zip(names, values, strict=True))
        assert (
            hashlib.sha256(json.dumps(envelope, sort_keys=True, separators=(",", ":")).encode()).hexdigest() == stored
        )
        assert (envelope["previous"], envelope["content"]) == (previous, hashlib.sha256(salt + body).hexdigest())
        previous = stored
    assert (store.verify().head, store.verify().entries) == (previous, 5)


@pytest.mark.parametrize(
    "tampering",
    [
        *(
            f"UPDATE entries SET {c} = 'x' WHERE position = 3"
            for c in ("actor", "kind", "time", "run_id", "hash", "previous")
        ),
        "UPDATE entries SET actor = x'00' WHERE position = 3",
        "DELETE FROM entries WHERE position = 3",
        "UPDATE entries SET position = 9 WHERE position = 3",
        "UPDATE contents SET body = 'other' WHERE digest = (SELECT content FROM entries WHERE position = 3)",
        "DELETE FROM contents WHERE digest = (SELECT content FROM entries WHERE position = 3)",
    ],
)
def test_tampering_is_found_and_located(store, home, tampering):
    sql(home, tampering)
    result = store.verify()
    assert (result.intact, result.damage.position) == (False, 3)


def test_changed_content_is_never_served(store, home):
    sql(home, "UPDATE contents SET body = x'31'")
    with pytest.raises(IrisError, match="damaged"):
        store.read("RUN")


def test_no_text_is_in_the_chain_and_a_document_is_stored_once(iris, home):
    for _ in range(2):
        iris.check("The tenant pays for electricity.", [text(LEASE)])
    assert "tenant" not in str(sql(home, "SELECT * FROM entries"))
    assert sql(home, "SELECT count(*), count(DISTINCT content) FROM entries WHERE kind = 'value.source'") == [(2, 1)]


def test_of_two_appends_at_one_step_one_wins(store, home):
    def append(_):
        try:
            Store(home / "ledger.db").append("RUN", 6, "request.approve", "bo@cli", b"{}")
        except Overtaken:
            return False
        return True

    with ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(append, range(6))) == 1
    assert store.verify().intact


def test_the_migrations_build_the_tables_that_the_code_uses(home):
    created, migrated = database.connect(home / "ledger.db"), create_engine(f"sqlite:///{home / 'migrated.db'}")
    database.migrate(migrated)
    for engine in (created, migrated):
        with engine.connect() as connection:
            context = MigrationContext.configure(connection)
            assert compare_metadata(context, database.metadata) == []
            assert context.get_current_revision() == database.REVISION
    assert (home.stat().st_mode & 0o777, (home / "ledger.db").stat().st_mode & 0o777) == (0o700, 0o600)


def test_a_later_or_broken_ledger_is_refused_and_left_alone(store, home):
    sql(home, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(IrisError, match="Upgrade"):
        Iris(home=home)
    (other := home / "other").mkdir()
    (other / "ledger.db").write_text("not a database, but somebody's notes")
    with pytest.raises(IrisError, match="not a database"):
        Iris(home=other)
    assert (other / "ledger.db").read_text() == "not a database, but somebody's notes"
