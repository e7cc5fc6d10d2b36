"""Once a node has taken over, nothing that the last leader writes is accepted."""

import asyncio
from functools import partial
from operator import methodcaller

import pytest
from sqlalchemy import delete, insert, update

from tickwell.values.instants import HOUR
from tickwell_scheduler.store import cluster, tables
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.ids import Ids
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.tables import counters
from tickwell_scheduler.store.url import parse_url


@pytest.fixture
async def database(database_url):
    await prepare_schema(parse_url(database_url), migrate=True)
    database = Database(parse_url(database_url))
    await database.write(lambda tx: cluster.identity(tx, "test"))
    yield database
    await database.close()


async def test_of_nodes_that_saw_one_seat_one_takes_it_and_fences_the_last(database):
    async def take(lead, name):
        return await database.write(partial(cluster.take, seen=lead, holder=name, address=name))

    old = await take(await database.read(cluster.lead), "old")
    lead = await database.read(cluster.lead)
    results = await asyncio.gather(*(take(lead, name) for name in "abc"), return_exceptions=True)
    assert sorted(type(each).__name__ for each in results) == ["Fenced", "Fenced", "int"]
    for check in (cluster.fence, cluster.fence_results, cluster.beat):
        await database.write(partial(check, epoch=old + 1))
        with pytest.raises(cluster.Fenced):
            await database.write(partial(check, epoch=old))


async def test_a_quiet_beat_renews_the_heartbeat_only_if_sql_has_nothing_to_tell(database):
    async def beats(epoch, version, now=0):
        await database.write(lambda tx: tx.execute(update(tables.cluster).values(heartbeat_at=0)))
        quiet = await database.duty(lambda tx: cluster.beat_if_quiet(tx, epoch, version, now))
        assert quiet == ((await database.read(cluster.lead)).heartbeat_age < HOUR)
        return quiet

    epoch = (await database.read(cluster.lead)).epoch
    version = await database.write(cluster.next_jobs_version)
    assert await beats(epoch, version)
    assert not await beats(epoch - 1, version) and not await beats(epoch, version - 1)
    for table, row in (
        (tables.arrivals, {"lane": 1, "ready_at": 1, "run_id": 1}),
        (tables.notices, {"run_id": 1, "state": 1}),
    ):
        await database.write(methodcaller("execute", insert(table).values(row)))
        assert not await beats(epoch, version)
        await database.write(methodcaller("execute", delete(table)))

    run = dict.fromkeys(["id", "lane", "ready_at", "job_id", "created_at", "due_at", "origin"], 1)
    expiring = insert(tables.runs).values(**run, arguments="{}", expires_at=100)
    await database.write(lambda tx: tx.execute(expiring))
    assert await beats(epoch, version, now=99) and not await beats(epoch, version, now=100)


async def test_ids_are_never_given_twice_even_after_a_restore(database, monkeypatch):
    monkeypatch.setattr("tickwell_scheduler.store.ids.FRESH_FOR", 0)
    nodes = [Ids(database) for _ in range(3)]
    blocks = await asyncio.gather(*(ids.reserve(1000) for ids in nodes))
    given = [each for block in blocks for each in block]
    assert len(set(given)) == 3000

    await asyncio.sleep(0.2)  # No restore is quicker than the blocks that were reserved ahead.
    await database.write(lambda tx: tx.execute(update(counters).values(value=0)))
    assert (await nodes[0].reserve(1))[0] > max(given)
