"""The schema is made safely, matches the code, and says which releases may use it."""

import ast
import asyncio
import io
import re
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_mock_engine, text
from sqlalchemy.schema import CreateIndex

from tests.harness import TICKWELL
from tests.node.shop import in_sql
from tickwell_scheduler.settings import StartupError
from tickwell_scheduler.store import migration
from tickwell_scheduler.store.migration import migrate_database, migration_sql, prepare_schema
from tickwell_scheduler.store.migrations.steps import NOT_ON_MYSQL
from tickwell_scheduler.store.tables import metadata
from tickwell_scheduler.store.url import parse_url


def execute(url, *statements):
    in_sql(url, lambda tx: [tx.execute(text(each)).close() for each in statements])


def differences(url):
    def compare(tx):
        options = {"version_table": migration.VERSION_TABLE, "compare_type": False}
        if tx.dialect == "mysql":
            options["include_object"] = lambda _, name, *_rest: name not in NOT_ON_MYSQL
        return compare_metadata(MigrationContext.configure(tx._connection, opts=options), metadata)

    return in_sql(url, compare)


def start(url, *, migrate):
    return asyncio.run(prepare_schema(parse_url(url), migrate=migrate))


def test_the_listed_revisions_are_alembics():
    scripts = ScriptDirectory(str(Path(migration.__file__).with_name("migrations")))
    assert [each.revision for each in scripts.walk_revisions()][::-1] == list(migration.REVISIONS)


def test_migrations_import_nothing_of_the_live_code():
    imported = set()
    for path in Path(migration.__file__).with_name("migrations").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                imported.add("." * node.level + (node.module or ""))
            elif isinstance(node, ast.Import):
                imported.update(each.name for each in node.names)
    ours = {name for name in imported if name.startswith(("tickwell", "."))}
    assert ours
    assert all(name.startswith("tickwell_scheduler.store.migrations") for name in ours), ours


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mysql"])
def test_migrations_write_the_codes_column_types_and_index_conditions(kind):
    """Alembic's comparison sees neither collations nor conditions."""
    output = io.StringIO()
    command.upgrade(migration._config(dialect_name=kind, output_buffer=output), "head", sql=True)
    written = output.getvalue()
    dialect = create_mock_engine(f"{kind}://", None).dialect
    for table in metadata.tables.values():
        for column in table.columns:
            name = dialect.identifier_preparer.quote(column.name)
            assert f" {name} {column.type.compile(dialect)}" in written
        for index in table.indexes:
            if kind != "mysql" or index.name not in NOT_ON_MYSQL:
                assert f"{CreateIndex(index).compile(dialect=dialect)};" in written


def test_processes_that_start_together_make_the_schema_that_the_code_describes(
    processes, database_url
):
    running = [processes.run([*TICKWELL, "migrate", "--db", database_url]) for _ in range(3)]
    assert [each.wait() for each in running] == [0, 0, 0]
    assert differences(database_url) == []
    assert "up to date" in migrate_database(database_url)


def test_the_printed_sql_serves_a_site_whose_nodes_may_not_migrate(database_url):
    with pytest.raises(StartupError, match="no Tickwell tables.*tickwell migrate"):
        start(database_url, migrate=False)
    script = re.sub(r"^--.*$", "", migration_sql(database_url), flags=re.MULTILINE)
    statements = [each.strip() for each in script.split(";")]
    execute(database_url, *(each for each in statements if each not in ("", "BEGIN", "COMMIT")))
    assert start(database_url, migrate=False) == migration.REVISIONS[-1]
    assert differences(database_url) == []
    assert migration_sql(database_url).startswith("-- Up to date")


def test_a_newer_schema_is_used_until_it_asks_for_a_newer_release(database_url):
    migrate_database(database_url)
    execute(database_url, "UPDATE tickwell_migrations SET version_num = '9999'")
    assert start(database_url, migrate=True) == "9999"
    execute(database_url, "UPDATE tickwell_schema SET oldest_release = '0.10.0'")
    with pytest.raises(StartupError, match=r"needs Tickwell 0\.10\.0 or newer"):
        start(database_url, migrate=True)


@pytest.mark.parametrize("damage", ["DROP TABLE {}", "ALTER TABLE {} DROP COLUMN created_at"])
def test_a_database_that_lacks_part_of_its_revision_is_refused(sqlite_url, damage):
    migrate_database(sqlite_url)
    execute(sqlite_url, damage.format("tickwell_users"))
    with pytest.raises(StartupError, match="lacks tables.*tickwell_users.*empty database"):
        start(sqlite_url, migrate=True)


@pytest.mark.parametrize("database_server", ["mariadb", "mysql"], indirect=True)
def test_a_migration_that_was_cut_off_is_finished(server_database_url):
    migrate_database(server_database_url)
    execute(
        server_database_url,
        "DELETE FROM tickwell_migrations",
        "DROP TABLE tickwell_tokens",
        "DROP INDEX tickwell_receipts_by_age ON tickwell_receipts",
    )
    migrate_database(server_database_url)
    assert differences(server_database_url) == []
