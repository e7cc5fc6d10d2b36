"""Brings a database's schema up to date, and checks that this release can use it."""

import asyncio
import io
from pathlib import Path

from sqlalchemy import URL, Connection, column, inspect, select, table, text
lazy from alembic import command
lazy from alembic.config import Config

from tickwell.values.version import VERSION
from tickwell_scheduler.settings import StartupError
from tickwell_scheduler.store.database import as_database_down
from tickwell_scheduler.store.engines import open_engine
from tickwell_scheduler.store.tables import metadata, schema
from tickwell_scheduler.store.url import describe, parse_url

# Oldest first. Listed here so that a start with nothing to migrate need not import Alembic.
REVISIONS = ("0001",)
VERSION_TABLE = "tickwell_migrations"
_LOCK = 0x7469636B77656C6C  # "tickwell"


def migrate_database(url: str) -> str:
    """Migrates, and says in a sentence what it did."""
    parsed = parse_url(url)
    before = asyncio.run(prepare_schema(parsed, migrate=True))
    if _behind(before):
        return f"Migrated {describe(parsed)} to schema {REVISIONS[-1]}."
    return f"{describe(parsed)} is up to date, at schema {before}."


def migration_sql(url: str) -> str:
    """The SQL that `migrate_database` would run. It only reads the database."""
    parsed = parse_url(url)
    current = asyncio.run(_look(parsed, migrate=False))
    if not _behind(current):
        return f"-- Up to date, at schema {current}.\n"
    output = io.StringIO()
    config = _config(
        dialect_name=parsed.get_backend_name(), literal_binds=True, output_buffer=output
    )
    command.upgrade(config, f"{current}:head" if current else "head", sql=True)
    return output.getvalue()


async def prepare_schema(url: URL, *, migrate: bool) -> str | None:
    """Leaves the database usable or raises `StartupError`. Gives the revision that it found."""
    found = await _look(url, migrate=migrate)
    if _behind(found) and not migrate:
        state = f"has schema {found}" if found else "has no Tickwell tables"
        raise StartupError(
            f"{describe(url)} {state} and this release needs schema {REVISIONS[-1]}. "
            "Run `tickwell migrate`, or apply the output of `tickwell migrate --sql`."
        )
    return found


async def _look(url: URL, *, migrate: bool) -> str | None:
    engine = open_engine(url, size=1, patient=True)
    try:
        async with engine.begin() as connection:
            return await connection.run_sync(_check_and_migrate, migrate)
    except Exception as error:
        if down := as_database_down(error, url):
            raise StartupError(str(down)) from None
        raise
    finally:
        await engine.dispose()


def _check_and_migrate(connection: Connection, migrate: bool) -> str | None:
    _check_encoding(connection)
    if migrate:
        _wait_for_turn(connection)  # First, since even reading takes locks that a migration needs.
    found = _revision(connection)
    if migrate and _behind(found):
        command.upgrade(_config(connection=connection), "head")
    elif not _behind(found):
        oldest = connection.execute(select(schema.c.oldest_release)).scalar_one()
        if _release(VERSION) < _release(oldest):
            raise StartupError(
                f"The database's schema needs Tickwell {oldest} or newer, and this is {VERSION}. "
                "Upgrade this node."
            )
        _check_tables(connection, exactly=found == REVISIONS[-1])
    return found


def _check_tables(connection: Connection, *, exactly: bool) -> None:
    """Early builds had another schema under the same revision, and a restore can be partial."""
    found = {
        name: {(column["name"], column["nullable"]) for column in columns}
        for (_, name), columns in inspect(connection)
        .get_multi_columns(filter_names=list(metadata.tables))
        .items()
    }
    for name, wanted in sorted(metadata.tables.items()):
        columns = {(column.name, column.nullable) for column in wanted.c if exactly}
        if name not in found or not columns <= found[name]:
            raise StartupError(
                f"The database lacks tables as this release needs them, such as {name}. It was "
                "restored in part, or made by an early build that cannot be migrated. Restore all "
                "of it, or use an empty database as CHANGELOG.md describes; for `tickwell dev`, "
                "delete .tickwell/."
            )


def _behind(revision: str | None) -> bool:
    """A revision that this release does not know comes from a newer one."""
    return revision is None or revision in REVISIONS[:-1]


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.execute(select(table(VERSION_TABLE, column("version_num")))).scalar()


def _check_encoding(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        encoding = connection.execute(text("SHOW server_encoding")).scalar()
        if encoding != "UTF8":
            raise StartupError(f"The database's encoding is {encoding}. Create it with UTF8.")


def _wait_for_turn(connection: Connection) -> None:
    """Makes nodes that start together take turns. Each lock ends with the connection."""
    if connection.dialect.name == "postgresql":
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_LOCK})"))
    elif connection.dialect.name == "mysql":
        connection.execute(text("SELECT GET_LOCK(CONCAT('tickwell', MD5(DATABASE())), 86400)"))


def _config(**settings: object) -> Config:
    config = Config(attributes={"settings": {"version_table": VERSION_TABLE, **settings}})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config
