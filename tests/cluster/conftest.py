"""Small rigged clusters, on the servers that the test session shares."""

from contextlib import ExitStack

import pytest

from tests.chaos.cluster import Cluster


@pytest.fixture
def start_cluster(request, tmp_path):
    """Two nodes and one executor, on PostgreSQL and etcd, unless it is told otherwise."""
    with ExitStack() as stack:

        def start(database=None, *, nodes=2, executors=1, with_etcd=True):
            database = database or request.getfixturevalue("postgresql_server")
            etcd = request.getfixturevalue("etcd") if with_etcd else None
            url = database.create_database()
            stack.callback(database.drop_database, url)
            cluster = Cluster(tmp_path, database, url, etcd, nodes=nodes, executors=executors)
            return stack.enter_context(cluster)

        yield start
    for log in sorted(tmp_path.glob("*.log")):  # Shown only if the test has failed.
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-6000:]}")
