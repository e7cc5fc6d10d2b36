"""The examples for web frameworks and RabbitMQ, on a real node and a real broker."""

import importlib
import json
import sys

import pika
import pytest
from fastapi.testclient import TestClient

from tests.examples.shopper import shop
from tests.servers.rabbitmq import RabbitMQ
from tests.waiting import wait_until
from tickwell import Client
from tickwell.testing import Kit

# For `manage shell`, since a process sets Django up only once.
DJANGO_SHOPPER = """
from django.core.management import call_command
from django.test import Client
from tests.examples.shopper import shop

call_command("migrate", verbosity=0)
call_command("makemigrations", check=True)
shop(Client(SERVER_NAME="localhost"))
"""


@pytest.fixture
def load(node, app_name, monkeypatch):
    def load(name, **variables):
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        monkeypatch.delitem(sys.modules, f"examples.{name}", raising=False)
        example = importlib.import_module(f"examples.{name}")
        example.app.name = app_name
        example.app.configure(url=node.address, token=node.token)
        return example

    return load


def assert_one_closed_and_one_cancelled(client):
    expected = {"order-1": "succeeded", "order-2": "cancelled"}
    wait_until(lambda: {run.key: run.state for run in client.runs()} == expected)


def test_flask(load, sqlite_url):
    example = load("flask_shop", SHOP_DB_URL=sqlite_url)
    assert example.web.test_cli_runner().invoke(args="create-tables").exit_code == 0
    with example.app.executor():
        shop(example.web.test_client())
        assert_one_closed_and_one_cancelled(example.app.client)


def test_fastapi_on_a_node_and_then_in_the_kit(load, sqlite_url):
    example = load("fastapi_shop", SHOP_DB_URL=sqlite_url.replace(":", "+aiosqlite:", 1))
    with TestClient(example.web) as browser:
        shop(browser)
        assert_one_closed_and_one_cancelled(example.app.client)
        wait_until(lambda: not example.outbox.backlog())

    with Kit() as tickwell, TestClient(example.web) as browser:
        browser.post("/orders")
        tickwell.assert_submitted(example.close_order, {"order_id": 3}, delay="30m")
        browser.portal.call(tickwell.arun_for, "30m")
        assert browser.get("/orders/3").json() == {"state": "closed"}


def test_django_on_a_node_and_its_own_tests(node, processes, app_name, tmp_path):
    env = {
        "DJANGO_SETTINGS_MODULE": "examples.django_shop.settings",
        "TICKWELL_APP": app_name,
        "SHOP_DB": str(tmp_path / "shop.db"),
    }
    manage = [sys.executable, "-m", "examples.django_shop.manage"]
    processes.executor(node, "tickwell.django.project", env=env, wait=False)
    tests = processes.run(
        [*manage, "test", "examples.django_shop.tests"], env=node.client_env | env
    )
    shopper = processes.run([*manage, "shell", "-c", DJANGO_SHOPPER], env=node.client_env | env)
    assert (shopper.wait(90), tests.wait(90)) == (0, 0)
    assert "Ran 2 tests" in tests.output
    assert_one_closed_and_one_cancelled(Client(app_name, url=node.address, token=node.token))


def test_rabbitmq_gets_a_message_when_it_is_due_and_has_a_queue(load):
    with RabbitMQ() as broker, pika.Connection(pika.URLParameters(broker.url)) as consumer:
        example = load("rabbitmq_publisher", SHOP_AMQP_URL=broker.url)
        client, channel = example.app.client, consumer.channel()
        example.publish_later("orders", {"order": 1}, delay="50ms", key="order-1")
        example.publish_later("orders", {"order": 2}, delay=0, key="order-2")
        example.publish.cancel(key="order-2")
        with example.app.executor():
            error = wait_until(lambda: client.get("publish", key="order-1").error)
            assert "NO_ROUTE" in error
            channel.queue_declare("orders", durable=True)
            client.reschedule("publish", key="order-1", delay=0)
            run = client.wait("publish", key="order-1", timeout=40)
        method, properties, body = channel.basic_get("orders", auto_ack=True)
    assert (run.state, json.loads(body), method.message_count) == ("succeeded", {"order": 1}, 0)
    assert (properties.message_id, properties.delivery_mode) == (f"tickwell-{run.id}", 2)
