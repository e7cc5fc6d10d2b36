"""Small rigged clusters, on the servers that the test session shares."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.chaos.cluster import Cluster


@pytest.fixture
def start_cluster(postgresql_server, etcd, tmp_path):
    """Two nodes and one executor, on PostgreSQL and etcd, unless it is told otherwise.

    Scenes that play side by side may each call it.
    """
    with ExitStack() as stack:

        def start(database=postgresql_server, *, etcd=etcd, nodes=2, executors=1, **options):
            url = database.create_database()
            stack.callback(database.drop_database, url)
            directory = Path(tempfile.mkdtemp(prefix="cluster-", dir=tmp_path))
            options |= {"nodes": nodes, "executors": executors}
            return stack.enter_context(Cluster(directory, database, url, etcd, **options))

        yield start
    for log in sorted(tmp_path.glob("*/*.log")):  # Shown only if the test has failed.
        print(f"--- {log.relative_to(tmp_path)}\n{log.read_text(errors='replace')[-6000:]}")
