"""The backup and restore of docs/operations.md, while executors go on with what they hold."""

import pytest

from tests.local_cluster import LocalCluster
from tests.node.journal_app import read_journal
from tests.servers import Postgres
from tests.servers.process import run
from tests.waiting import wait_until
from tickwell import Client, NotFound

pytestmark = pytest.mark.slow


def test_a_cluster_carries_on_from_a_dump_though_executors_hold_newer_ids(
    processes, postgresql_server, postgres_url, etcd, journal, tmp_path
):
    cluster = LocalCluster(processes, postgres_url, etcd)
    executor = cluster.executor("tests.node.journal_app:app", JOURNAL=str(journal))
    dump, release = tmp_path / "tickwell.dump", tmp_path / "release"
    programs = Postgres.find().parent

    def started():
        return [start["id"] for start in read_journal(journal)]

    def hold():
        held = client.submit("held", {"until_exists": str(release)})
        wait_until(lambda: held.id in started(), 60)
        return held

    with Client("shop", url=cluster.url, token=cluster.nodes[0].token, deadline=60) as client:
        ended = client.wait(client.submit("job").id, timeout=60)
        waiting = client.submit("job", delay="1h", key="order-42")
        held_before = hold()
        run([programs / "pg_dump", "--format=custom", f"--file={dump}", postgres_url])

        forgotten = client.wait(client.submit("job").id, timeout=60)
        held_after = hold()
        epoch, leader = cluster.status().epoch, cluster.leader()
        assert leader.stop() == 0
        wait_until(lambda: cluster.status().epoch > epoch, 60)
        for node in cluster.nodes:
            node.kill()

        name = postgres_url.rpartition("/")[2]
        postgresql_server.drop_database(postgres_url)
        postgresql_server.execute(f"CREATE DATABASE {name} OWNER {postgresql_server.user}")
        run([programs / "pg_restore", "--exit-on-error", f"--dbname={postgres_url}", dump])
        for node in cluster.nodes:
            node.start()

        assert client.get(ended.id).state == "succeeded"
        assert client.submit("job", delay="1h", key="order-42").id == waiting.id
        with pytest.raises(NotFound):
            client.get(forgotten.id)
        new = client.wait(client.submit("job").id, timeout=60)
        assert new.state == "succeeded" and new.id > held_after.id
        release.touch()
        assert client.wait(held_before.id, timeout=60).state == "succeeded"

    assert started() == [each.id for each in (ended, held_before, forgotten, held_after, new)]
    assert executor.stop() == 0  # It is left holding nothing that it cannot report.
    assert not any("Traceback" in program.output for program in processes.programs)
