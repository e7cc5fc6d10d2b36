"""Nodes work through PgBouncer in transaction mode, as safely as they do directly."""

import asyncio

import pytest
from sqlalchemy import text

from tests.chaos.cluster import Cluster
from tests.cluster.scenes import leader_replaced, promises_kept, rejoins
from tests.node.test_survival import assert_each_runs_once_despite, start_executor
from tests.servers.pgbouncer import PgBouncer
from tests.servers.process import run
from tests.waiting import wait_until
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.url import parse_url

SETTINGS = "SELECT current_setting('enable_seqscan'), current_setting('tcp_user_timeout')"


@pytest.fixture
def pooled_url(postgresql_server, postgres_url):
    pooler = PgBouncer(postgresql_server)
    with pooler.running():
        yield pooler.reroute(postgres_url)


@pytest.mark.parametrize("way", ["postgres_url", "pooled_url"])
def test_settings_hold_in_every_transaction_and_reach_no_other_client(
    way, request, postgresql_server
):
    url = request.getfixturevalue(way)

    async def settings():
        database = Database(parse_url(url))
        kinds = [database.read, database.write, database.duty] * 10
        try:
            return await asyncio.gather(
                *(kind(lambda tx: tuple(tx.execute(text(SETTINGS)).one())) for kind in kinds)
            )
        finally:
            await database.close()

    assert set(asyncio.run(settings())) == {("off", "3000")}
    left = f"{SETTINGS}, count(*) FROM pg_prepared_statements"
    psql = [postgresql_server.find().with_name("psql"), "-XAt", *["-c", left] * 20, url]
    assert set(run(psql).split()) == {"on|0|0"}


@pytest.mark.slow
def test_a_frozen_leader_blocks_nobody(postgresql_server, pooled_url, etcd, tmp_path):
    cluster = Cluster(tmp_path, postgresql_server, pooled_url, etcd, nodes=2, executors=1)
    with cluster, promises_kept(cluster):  # Both nodes have migrated through it, at once.
        for point in ("fence", "prepare"):
            with leader_replaced(cluster) as leader:
                leader.freeze_at(point)
                wait_until(lambda leader=leader: leader.frozen)
            leader.thaw()
            rejoins(cluster, leader)


@pytest.mark.slow
def test_sessions_that_end_behind_it_and_its_own_crash_lose_nothing(
    processes, postgresql_server, postgres_url, journal
):
    pooler = PgBouncer(postgresql_server)
    with pooler.running():
        node = processes.node(pooler.reroute(postgres_url))
        start_executor(processes, node, journal)
        faults = [postgresql_server.drop_connections, pooler.restart]
        assert_each_runs_once_despite(faults, node, journal)
    assert "Traceback" not in node.output
