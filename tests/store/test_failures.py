"""A database that refuses a value, or has become a replica, is told from one that is down."""

import pytest
from sqlalchemy import text

from tickwell_scheduler.store import new_runs
from tickwell_scheduler.store.database import Database, DatabaseDown, DataRefused
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.new_runs import NewRun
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
