"""The ledger's tables, and opening the database that holds them."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from irisgate.errors import LedgerError

REVISION = "0001"
_BUSY_SECONDS = 30

metadata = sa.MetaData()

entries = sa.Table(
    "entries",
    metadata,
    sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("previous", sa.Text, nullable=False),
    sa.Column("run_id", sa.Text, nullable=False),
    sa.Column("sequence", sa.Integer, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("time", sa.Text, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
    sa.Column("hash", sa.Text, nullable=False),
    sa.UniqueConstraint("run_id", "sequence", name="one_entry_per_step"),
    sa.Index("entries_by_kind", "kind"),
    sa.Index("entries_by_sequence", "sequence", "position"),
)

contents = sa.Table(
    "contents",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    # Set only on content that runs share, such as a document, so that it is stored once.
    sa.Column("fingerprint", sa.Text),
    sa.Column("salt", sa.LargeBinary, nullable=False),
    sa.Column("body", sa.LargeBinary, nullable=False),
    sa.Index("contents_by_fingerprint", "fingerprint"),
)

_version = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def connect(path: Path) -> sa.Engine:
    """Open the database, creating or migrating it where needed."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": _BUSY_SECONDS}, hide_parameters=True
    )
    sa.event.listen(engine, "connect", _configure)
    sa.event.listen(engine, "begin", _begin)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            path.touch(mode=0o600)
        with engine.connect() as connection:
            known = sa.inspect(connection).has_table(_version.name)
            revision = connection.scalar(_version.select()) if known else None
        if revision is not None and revision > REVISION:
            raise LedgerError(f"The ledger {path} was written by a later version of IRIS. Upgrade IRIS.")
        if revision is None:
            _create(engine)
        elif revision != REVISION:
            migrate(engine)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


def _begin(connection: sa.Connection) -> None:
    """A writer takes the lock before it reads the head, so two of them never extend the same entry."""
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")


def _create(engine: sa.Engine) -> None:
    """Build what the migrations would, without the time that it takes to import them."""
    with engine.execution_options(writes=True).begin() as connection:
        metadata.create_all(connection)
        _version.create(connection, checkfirst=True)
        connection.execute(_version.insert(), {"version_num": REVISION})


def migrate(engine: sa.Engine) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "irisgate.ledger:migrations")
    with engine.execution_options(writes=True).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, REVISION)
