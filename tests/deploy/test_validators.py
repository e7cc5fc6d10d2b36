"""Each file in deploy/ passes its own validator. `make test-slow` installs them."""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.deploy.files import DEPLOY
from tests.harness import REPOSITORY, environment
from tests.servers import MissingServer
from tests.servers.process import find_program, run

pytestmark = pytest.mark.slow


def validator(name):
    if not (program := find_program(name, REPOSITORY / ".venv/validators/bin")):
        raise MissingServer(f"{name} is not installed: `make test-slow` installs it")
    return program


def test_the_dockerfile():
    run([validator("hadolint"), DEPLOY / "Dockerfile"])


def test_the_compose_file():
    def services(*flags):
        command = [validator("docker-compose"), "-f", DEPLOY / "compose.yaml", *flags, "config"]
        secrets = environment(POSTGRES_PASSWORD="one", TICKWELL_ADMIN_TOKEN="two")
        return yaml.safe_load(run(command, env=secrets))["services"].keys()

    assert services("--profile=xxl-job") - services() == {"xxl-bridge"}


def test_the_kubernetes_manifests(tmp_path):
    folder = shutil.copytree(DEPLOY / "kubernetes", tmp_path / "kubernetes")
    choices = folder / "kustomization.yaml"
    choices.write_text(choices.read_text().replace("# - xxl-bridge", "- xxl-bridge"))
    built = run([validator("kustomize"), "build", folder])
    assert "name: tickwell-xxl-bridge" in built
    (tmp_path / "all.yaml").write_text(built)
    report = run([validator("kubernetes-validate"), "--strict", tmp_path / "all.yaml"])
    assert report.count("passed for resource") == len(list(yaml.safe_load_all(built)))


def test_the_systemd_units(tmp_path):
    units = []
    for unit in (DEPLOY / "systemd").glob("*.service"):
        units.append(tmp_path / unit.name)  # It checks that the program is there.
        units[-1].write_text(unit.read_text().replace("/opt/tickwell/bin/tickwell", "/bin/true"))
    command = [validator("systemd-analyze"), "verify", *units]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "tickwell" not in done.stderr, done.stderr  # Not a warning.


def test_the_prometheus_rules_fire_when_they_should():
    folder, promtool = DEPLOY / "prometheus", validator("promtool")
    run([promtool, "check", "config", "--syntax-only", "prometheus.yaml"], cwd=folder)
    run([promtool, "test", "rules", "alerts_test.yaml"], cwd=folder)
    groups = yaml.safe_load((folder / "alerts.yaml").read_text())["groups"]
    tests = yaml.safe_load((folder / "alerts_test.yaml").read_text())["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    fired = {check["alertname"] for check in checks if "exp_alerts" in check}
    assert fired == {rule["alert"] for group in groups for rule in group["rules"]}


def test_the_dashboards_queries_are_promql(tmp_path):
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"query{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(queries)
    ]
    (tmp_path / "rules.yaml").write_text(yaml.dump({"groups": [{"name": "all", "rules": rules}]}))
    run([validator("promtool"), "check", "rules", tmp_path / "rules.yaml"])
