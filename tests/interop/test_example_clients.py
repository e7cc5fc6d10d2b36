"""The Go and Java clients in examples/, built from proto/ as their README says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import REPOSITORY
from tickwell import Client

pytestmark = pytest.mark.timeout(900)

CLIENTS = {
    "go_client": ([["go", "generate"], ["go", "build", "-o", "client", "."]], ["./client"]),
    "java_client": (
        [["mvn", "--batch-mode", "--quiet", "compile"]],
        ["java", "-cp", "target/classes:target/dependency/*", "SubmitAndCancel"],
    ),
}


# Two Mavens at once would race for their repository, but Go can build meanwhile.
@pytest.mark.parametrize(
    "name", ["go_client", pytest.param("java_client", marks=pytest.mark.xdist_group("maven"))]
)
def test_a_client_submits_a_run_and_cancels_it(name, node, app_name, tmp_path):
    builds, command = CLIENTS[name]
    if not shutil.which(builds[0][0]):
        pytest.skip(f"{builds[0][0]} is not installed")
    folder, built = tmp_path / "examples" / name, shutil.ignore_patterns("gen", "target")
    shutil.copytree(REPOSITORY / "examples" / name, folder, ignore=built)
    shutil.copytree(REPOSITORY / "proto", tmp_path / "proto")
    with_buf = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for build in builds:
        subprocess.run(build, cwd=folder, env=os.environ | {"PATH": with_buf}, check=True)

    def run(token):
        variables = node.client_env | {"TICKWELL_TOKEN": token}
        words = [*command, app_name, "close_order"]
        return subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)

    with Client(app_name, url=node.address, token=node.token) as client:
        client.create_job("close_order", command="true")
        ran = run(node.token_for(f"{app_name}:submit"))
        assert "EFFECT_CANCELLED" in ran.stdout, ran
        made = client.get(int(re.search(r"run (\d+)", ran.stdout)[1]))
    assert (made.state, made.key, made.arguments) == ("cancelled", "order-42", {"order_id": 42})
    assert (made.due_at - made.created_at).total_seconds() == pytest.approx(1800, abs=5)
    refused = run(node.token_for(f"{app_name}:view"))
    assert refused.returncode == 1 and "submit" in refused.stderr
