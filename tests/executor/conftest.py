import itertools
import json

import pytest

from tests.executor.helpers import Shop
from tests.node.shop import Shop as RawShop
from tickwell import App
from tickwell.executor import stream


@pytest.fixture
def app(node, app_name):
    return App(app_name, url=node.address, token=node.token)


@pytest.fixture
def shop(processes, app_name, tmp_path):
    return Shop(processes, app_name, tmp_path)


@pytest.fixture
def raw(node, app_name):
    """Edits the app's jobs as an administrator."""
    return RawShop(node, app_name)


@pytest.fixture
def program(raw):
    """Makes a job with this program and one attempt, and gives a run of it."""
    names = (f"program{number}" for number in itertools.count())

    def submit(arguments=None, *, key=None, timeout_us=0, **program):
        raw.edit(job := next(names), program=program, retry={"attempts": 1}, timeout_us=timeout_us)
        return raw.get(raw.submit(job, key=key, arguments_json=json.dumps(arguments or {})))

    return submit


@pytest.fixture
def quick_beats(monkeypatch):
    """Progress goes out with an executor's heartbeat."""
    monkeypatch.setattr(stream, "HEARTBEAT_SECONDS", 0.02)
    monkeypatch.setattr(stream, "PROGRESS_SECONDS", 0.01)
