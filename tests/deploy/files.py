"""Reads the `tickwell` commands out of the files in deploy/."""

import configparser
import re
import shlex
from typing import NamedTuple

import yaml

from tests.harness import REPOSITORY

DEPLOY = REPOSITORY / "deploy"
_REFERENCE = re.compile(r"\$\{.*\}|\$\(\w+\)")  # To a secret, or to the pod's address.
_FILLED_IN = "filled-in"


class Use(NamedTuple):
    where: str
    arguments: list[str]
    variables: dict[str, str]
    grace: int  # The seconds between its SIGTERM and its SIGKILL.


def uses():
    return [*_of_compose(), *_of_kubernetes(), *_of_systemd()]


def manifests():
    paths = sorted((DEPLOY / "kubernetes").rglob("*.yaml"))
    return [each for path in paths for each in yaml.safe_load_all(path.read_text())]


def _of_compose():
    for name, service in yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].items():
        if service["image"].startswith("tickwell:"):
            variables = {
                k: _REFERENCE.sub(_FILLED_IN, v) for k, v in service["environment"].items()
            }
            grace = int(service["stop_grace_period"].removesuffix("s"))
            yield Use(f"compose-{name}", service["command"], variables, grace)


def _of_kubernetes():
    for manifest in manifests():
        pod = manifest.get("spec", {}).get("template", {}).get("spec", {})
        for container in pod.get("containers", ()):
            if container["image"] == "tickwell":
                pause = container.get("lifecycle", {}).get("preStop")
                yield Use(
                    f"kubernetes-{container['name']}",
                    [_REFERENCE.sub(_FILLED_IN, each) for each in container["args"]],
                    {each["name"]: each.get("value", _FILLED_IN) for each in container["env"]},
                    pod["terminationGracePeriodSeconds"]
                    - (int(pause["exec"]["command"][1]) if pause else 0),
                )


def _of_systemd():
    for path in sorted((DEPLOY / "systemd").glob("*.service")):
        unit = configparser.ConfigParser(interpolation=None)
        unit.read(path)
        service = unit["Service"]
        example = re.fullmatch(r"/etc/tickwell/(\w+)(-%i)?\.env", service["EnvironmentFile"])[1]
        text = path.with_name(f"{example}.env").read_text()
        settings = re.findall(r"^#?(\w+)=(.*)", text, re.MULTILINE)
        variables = {k: __file__ if v.startswith("/etc/") else v for k, v in settings}
        arguments = shlex.split(service["ExecStart"])[1:]
        yield Use(f"systemd-{path.stem}", arguments, variables, int(service["TimeoutStopSec"]))
