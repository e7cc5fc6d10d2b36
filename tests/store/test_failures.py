"""A database that refuses a value, or has become a replica, is told from one that is down."""

import asyncio

import pytest
from sqlalchemy import func, select, text

from tickwell_scheduler.store import new_runs
from tickwell_scheduler.store.database import Database, DatabaseDown, DataRefused
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.url import parse_url

RUN = NewRun(3049, 0, 1, 1, 0, 0, 1)


@pytest.fixture
async def database(server_database_url):
    await prepare_schema(url := parse_url(server_database_url), migrate=True)
    yield (opened := Database(url))
    await opened.close()


async def test_each_failure_is_taken_for_what_it_is(database):
    tries = []

    def store(tx, run):
        tries.append(run)
        new_runs.insert(tx, [run])

    # The server refuses the first. On PostgreSQL, the driver refuses the second.
    for bad in (RUN._replace(key="k" * 1000), RUN._replace(arguments=5, priority=2**40)):
        with pytest.raises(DataRefused, match="refused a value") as refusal:
            await database.write(lambda tx, bad=bad: store(tx, bad))
        assert (tries.count(bad), refusal.value.outcome_unknown) == (1, False)

    postgres = database.url.get_backend_name() == "postgresql"
    demote = f"SET SESSION {'CHARACTERISTICS AS ' * postgres}TRANSACTION READ ONLY"
    await database.write(lambda tx: tx.execute(text(demote)))
    with pytest.raises(DatabaseDown, match=r"(?i)cannot use.*read.only") as failure:
        await database.write(lambda tx: store(tx, RUN))
    assert not failure.value.outcome_unknown
    await database.write(lambda tx: store(tx, RUN))  # On a new connection.

    with pytest.raises(DataRefused):
        await database.write(lambda tx: store(tx, RUN))


async def test_a_statement_that_is_given_up_does_not_go_on_in_postgresql(postgres_url):
    """Or each timeout would leave a session behind, with its locks."""
    database = Database(parse_url(postgres_url))
    sleep = Statement(lambda _: select(func.pg_sleep(60)))
    asleep = text(
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE wait_event = 'PgSleep' AND datname = current_database()"
    )

    async def sleepers(count):
        async with asyncio.timeout(20):
            while await database.read(lambda tx: tx.execute(asleep).scalar()) != count:
                await asyncio.sleep(0.02)

    sleeping = asyncio.create_task(database.write(sleep.fetch, patience=60))
    await sleepers(1)
    sleeping.cancel()
    await sleepers(0)
    await database.close()
