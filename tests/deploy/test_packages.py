"""The wheels and the git URL, installed away from the checkout as a user would."""

import os
import re
import shutil
import sys
import zipfile

import pytest

from tests.deploy.browsing import Browser
from tests.harness import REPOSITORY, environment
from tests.servers import free_port
from tests.servers.process import run
from tests.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900), pytest.mark.xdist_group("packages")]

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
PINNED = ["--constraint", REPOSITORY / "constraints.txt"]
OLDEST = ["protobuf==5.27.2", "grpcio==1.84.0"]
SHOP = """
from tickwell import App

app = App("{name}")

@app.job
def double(number: int) -> int:
    return 2 * number
"""
USE_THE_SDK = """
import importlib.util, pkgutil, shop, tickwell

for name in ("tickwell_scheduler", "tickwell_admin", "sqlalchemy", "click"):
    assert not importlib.util.find_spec(name), name
for module in pkgutil.walk_packages(tickwell.__path__, "tickwell."):
    if not any(extra in module.name for extra in ("django", "sqlalchemy", "plugin")):
        importlib.import_module(module.name)
with tickwell.Client(shop.app.name) as client:
    print(client.wait(shop.double.submit(number=21).id, timeout=60).result)
"""


class Installation:
    """A virtual environment, and a folder in which nothing of the checkout can be imported."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"])
        self.env = {name: value for name, value in environment().items() if name != "PYTHONPATH"}

    def install(self, *arguments):
        pip = [*PIP, "--python", self.bin / "python", "install", "--no-compile"]
        run([*pip, *arguments], env=self.env, cwd=self.folder)

    def run(self, program, *arguments, **variables):
        return run([self.bin / program, *arguments], env=self.env | variables, cwd=self.folder)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A clone of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    run([*git, "init"])
    run([*git, f"--work-tree={REPOSITORY}", "add", "--all"])
    run([*git, "commit", "--no-gpg-sign", "--message=Everything"])
    run([*git, "checkout", "."])
    return folder


@pytest.fixture(scope="module")
def wheels(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    build = [*PIP, "wheel", "--no-deps", "--no-build-isolation", f"--wheel-dir={folder}"]
    run([*build, repository, repository / "executor"])
    return {path.name.partition("-")[0]: path for path in folder.iterdir()}


def test_the_wheels_hold_every_file_of_their_packages_and_no_other(repository, wheels):
    def files(*parts):
        found = [(part, path) for part in parts for path in repository.glob(f"{part}/*/**/*")]
        return {str(path.relative_to(repository / part)) for part, path in found if path.is_file()}

    expected = {
        "tickwell": files("executor", "scheduler", "admin"),
        "tickwell_sdk": files("executor"),
    }
    for name, wanted in expected.items():
        with zipfile.ZipFile(wheels[name]) as wheel:
            held = set(wheel.namelist())
        assert {each for each in held if ".dist-info/" not in each} == wanted
        assert any(each.endswith(".dist-info/licenses/LICENSE") for each in held), name


def test_dev_runs_the_demo_from_the_wheel_and_from_a_git_url(
    processes, repository, wheels, tmp_path
):
    user = Installation(tmp_path)
    from_git = ["--force-reinstall", "--no-deps", f"git+{repository.as_uri()}"]
    for source in ([*PINNED, wheels["tickwell"]], from_git):
        user.install(*source)
        address = f"127.0.0.1:{free_port()}"
        command = [user.bin / "tickwell", "dev", f"--listen={address}", f"--console={free_port()}"]
        dev = processes.run(command, env=user.env, cwd=tmp_path)
        wait_until(lambda dev=dev: "Ctrl-C stops it" in dev.output or not dev.running, 120)
        submit = ["submit", "close_order", "order_id=42", "--wait", "--json"]
        assert '"succeeded"' in user.run("tickwell", *submit, TICKWELL_URL=address)

        browser = Browser()
        browser.follow_link(re.search(r"http://\S+/link/\S+", dev.output)[0])
        for path in browser.paths():  # Every page in the menu, and every file that it loads.
            browser.open(path)
        assert "close_order" in browser.open("/jobs")
        assert "任务" in browser.open("/jobs", language="zh-CN")
        assert dev.stop() == 0 and "Traceback" not in dev.output
        shutil.rmtree(tmp_path / ".tickwell")


def test_the_sdk_works_alone_beside_the_oldest_protobuf_and_the_newest(
    processes, node, app_name, repository, wheels, tmp_path
):
    user = Installation(tmp_path)
    (tmp_path / "shop.py").write_text(SHOP.format(name=app_name))
    connection = {"TICKWELL_URL": node.address, "TICKWELL_TOKEN": node.token}
    from_git = f"git+{repository.as_uri()}#subdirectory=executor"
    majors = []
    for source in (
        [wheels["tickwell_sdk"], *OLDEST],
        ["--upgrade", from_git, "protobuf", "grpcio"],
    ):
        user.install(*source)
        command = [user.bin / "python", "-m", "tickwell", "shop:app"]
        executor = processes.run(command, env=user.env | connection, cwd=tmp_path)
        assert user.run("python", "-Werror::UserWarning", "-c", USE_THE_SDK, **connection) == "42\n"
        assert executor.stop() == 0
        (found,) = tmp_path.glob("venv/lib/*/site-packages/protobuf-*")
        majors.append(int(re.search(r"-(\d+)", os.path.basename(found))[1]))
    assert majors[0] == 5 and majors[1] >= 7
