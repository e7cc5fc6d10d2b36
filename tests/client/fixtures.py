"""Fixtures that the client's and the CLI's tests share."""

import os
import secrets

import pytest

from tests.harness import Processes
from tickwell import Client


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    """Nothing from the developer's shell, nor from their own `tickwell dev`."""
    for name in [name for name in os.environ if name.startswith("TICKWELL_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def client(node, app_name):
    """For an app of its own, with the job "work" and no executor, so that runs stay waiting."""
    with Client(app_name, url=node.address, token=node.token) as client:
        client.cancel(client.submit("work", delay="1d", accept_undeclared=True))
        yield client


@pytest.fixture(scope="session")
def shop(_shared_node, tmp_path_factory):
    """A client for tests/client/shop.py, whose executor is running."""
    name = f"shop{secrets.token_hex(4)}"
    with Processes(tmp_path_factory.mktemp("shop")) as started:
        started.executor(_shared_node, "tests.client.shop:app", env={"TEST_APP": name})
        with Client(name, url=_shared_node.address, token=_shared_node.token) as client:
            yield client


def waiting(client):
    return list(client.runs(state="waiting"))
