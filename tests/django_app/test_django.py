"""`tickwell.django`, each time in a process of its own."""

import json
import sys

from tests.harness import TICKWELL
from tests.waiting import wait_until
from tickwell import Client

DJANGO = [sys.executable, "-m", "django"]


def project(node, db, **settings):
    return node.client_env | {
        "DJANGO_SETTINGS_MODULE": "tests.django_app.project.settings",
        "DB": db,
        "SETTINGS": json.dumps(settings),
    }


def test_the_outbox_works_on_every_database(node, processes, app_name, database_url):
    env = project(node, database_url, APP=app_name, OUTBOX_POLL="20ms")
    story = processes.run([sys.executable, "-m", "tests.django_app.outbox_story"], env=env)
    assert story.wait(90) == 0
    assert "Traceback" not in story.output


def test_a_connection_that_timed_out_is_replaced(node, processes, app_name, mariadb_server):
    env = project(node, mariadb_server.create_database(), APP=app_name)
    env["DB_OPTIONS"] = json.dumps({"init_command": "SET SESSION wait_timeout = 1"})
    executor = processes.run([*DJANGO, "tickwell_executor", "--threads", "1"], env=env)
    client = Client(app_name, url=node.address, token=node.token)

    def connection_ids():
        jobs = ("connection_id", "async_connection_id", "isolated_connection_id")
        runs = [client.wait(client.submit(job, accept_undeclared=True), timeout=60) for job in jobs]
        assert [(run.state, run.tries) for run in runs] == [("succeeded", 1)] * 3
        return {run.result for run in runs}

    first = connection_ids()
    assert [each.threads for each in client.status().executors if each.app == app_name] == [1]
    wait_until(
        lambda: first.isdisjoint(row[0] for row in mariadb_server.execute("SHOW PROCESSLIST"))
    )
    assert first.isdisjoint(connection_ids())
    assert executor.stop() == 0


def test_a_misspelt_setting_is_refused_with_its_fix(node, processes, sqlite_url):
    env = project(node, sqlite_url, APP="shop", TOKN="secret")
    executor = processes.run([*TICKWELL, "executor", "tickwell.django.project"], env=env)
    assert executor.wait() != 0
    assert "settings.TICKWELL: 'TOKN' is not an option of Tickwell. Did you mean 'TOKEN'?" in (
        executor.output
    )
    assert "Traceback" not in executor.output
