"""What deploy/ asks of Tickwell exists: commands, flags, variables, probes and metrics."""

import json
import os
import re
import tomllib
from urllib.request import ProxyHandler, Request, build_opener

import click
import pytest

from tests.deploy.files import DEPLOY, manifests, uses
from tests.harness import REPOSITORY
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell import Client
from tickwell.executor.capacity import Capacity
from tickwell.executor.core import REPORT_SECONDS, STOP_SECONDS
from tickwell.values.version import VERSION
from tickwell_admin.cli import tickwell
from tickwell_admin.cli.welcome import DEMO
from tickwell_scheduler.api import health
from tickwell_scheduler.api.authentication import FIRST_TOKEN
from tickwell_scheduler.node import STOP_GRACE
from tickwell_scheduler.store.database import PATIENCE

TEXTS = {path: path.read_text() for path in DEPLOY.rglob("*") if path.is_file()}


@pytest.mark.parametrize("use", uses(), ids=lambda use: use.where)
def test_each_command_takes_its_flags_and_variables_and_gets_time_to_stop(use, monkeypatch):
    monkeypatch.setattr(os, "environ", use.variables)
    name, *arguments = use.arguments
    root = click.Context(tickwell)
    command = tickwell.get_command(root, name)
    given = command.make_context(name, arguments, root).params
    known = {each.envvar for each in command.params} | {FIRST_TOKEN if name == "server" else None}
    assert {each for each in use.variables if each.startswith("TICKWELL_")} <= known

    if name == "executor":
        assert given["target"] in (DEMO, "%i:app")
        drain = Capacity.resolve(drain=given["drain"]).drain_seconds
        assert use.grace > drain + STOP_SECONDS + REPORT_SECONDS
    else:
        assert use.grace > STOP_GRACE + 2 * PATIENCE  # To hand over and to leave, if SQL hangs.


def test_every_kind_of_process_is_covered():
    kinds = {(use.where.partition("-")[0], use.arguments[0]) for use in uses()}
    for platform in ("compose", "kubernetes"):
        assert {(platform, name) for name in ("server", "executor", "xxl-bridge")} <= kinds
    assert {("systemd", "server"), ("systemd", "executor")} <= kinds


def test_the_probes_ask_for_health_that_a_node_reports():
    asked = set(re.findall(r"'grpc': \{'port': 7470, 'service': '(\w+)'", str(manifests())))
    assert {health.LIVENESS} < asked <= {health.LIVENESS, *health.READINESS}


def test_images_and_packages_have_this_version():
    tags = re.findall(r"(?:tickwell:|newTag: )(\d+\.[\d.]*\d)", "".join(TEXTS.values()))
    projects = [REPOSITORY / "pyproject.toml", REPOSITORY / "executor/pyproject.toml"]
    versions = [tomllib.loads(path.read_text())["project"]["version"] for path in projects]
    assert {*tags, *versions} == {VERSION}


def test_the_rules_and_the_dashboard_use_metrics_and_labels_that_a_node_serves(
    processes, sqlite_url
):
    port = free_port()
    node = processes.node(sqlite_url, f"--metrics={port}")
    processes.executor(node, "tests.node.journal_app:app", env={"JOURNAL": os.devnull})
    with Client("shop", url=node.address, token=node.token) as client:
        client.wait(client.submit("job").id, timeout=60)
    dashboard = json.loads(TEXTS[DEPLOY / "grafana/dashboard.json"])
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries.append(TEXTS[DEPLOY / "prometheus/alerts.yaml"])
    used = re.findall(r"\b((?:tickwell|process)_\w+)(\{.*?\})?", "\n".join(queries))
    assert len(used) > 20

    def scrape():
        credential = {"Authorization": f"Bearer {node.token}"}
        request = Request(f"http://127.0.0.1:{port}/metrics", headers=credential)
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            text = response.read().decode()
        return "tickwell_runs_total{" in text and text

    served = wait_until(scrape)
    for name, selector in used:
        assert re.search(rf"^(# TYPE )?{name}\b", served, re.MULTILINE), name
        for label in set(re.findall(r"(\w+)[=!]", selector)) - {"job"}:
            assert re.search(rf"^{name}\{{.*\b{label}=", served, re.MULTILINE), (name, label)
