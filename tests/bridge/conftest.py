import pytest

from tests.bridge.rig import Service, start_bridge
from tests.bridge.stand_in import StandIn
from tests.harness import Processes


@pytest.fixture(scope="session")
def _listed_executor():
    yield (executor := StandIn("by-hand", "2.5").start())
    executor.stop()


@pytest.fixture(scope="session")
def _shared_bridge(_shared_node, _listed_executor, tmp_path_factory):
    listed = ("--executor", f"by-hand={_listed_executor.url}")
    with Processes(tmp_path_factory.mktemp("bridge")) as processes:
        yield start_bridge(processes, _shared_node, "--app-token", "own=its-own-token", *listed)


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
