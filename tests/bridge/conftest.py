import pytest

from tests.bridge.rig import Service, start_bridge
from tests.harness import Processes


@pytest.fixture(scope="session")
def _shared_bridge(_shared_node, tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("bridge")) as processes:
        yield start_bridge(processes, _shared_node, "--app-token", "own=its-own-token")


@pytest.fixture
def bridge(_shared_bridge):
    start = len(_shared_bridge.output)
    yield _shared_bridge
    print(news := _shared_bridge.output[start:])
    assert _shared_bridge.running and "Traceback" not in news


@pytest.fixture
def service(node, app_name):
    with Service(node, app_name) as service:
        yield service
