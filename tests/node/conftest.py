"""`shop` is an app of its own on a node that tests share, once on each kind of database."""

import pytest

from tests.harness import Processes
from tests.node.shop import Shop


@pytest.fixture(scope="session")
def _nodes(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("nodes")) as processes:
        yield processes, {}


@pytest.fixture(params=["sqlite", "postgresql", "mariadb", "mysql"])
def shop(request, _nodes, app_name):
    processes, nodes = _nodes
    kind = request.param
    if kind == "sqlite":
        nodes[kind] = request.getfixturevalue("node")
    else:
        server = request.getfixturevalue(f"{kind}_server")
        server.start()  # Another test may have stopped it.
        if kind not in nodes:
            nodes[kind] = processes.node(server.create_database())
    node = nodes[kind]
    start = len(node.output)
    with Shop(node, app_name) as shop:
        shop.wait_until_led()
        yield shop
    print(news := node.output[start:])
    assert "Traceback" not in news
    assert node.running


@pytest.fixture
def lite(node, app_name):
    """A `shop` on SQLite alone, for what does not depend on the database."""
    with Shop(node, app_name) as shop:
        yield shop
